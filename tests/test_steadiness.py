"""Load, locale and misbehaving code cost no verdict its truth."""

import os
import signal
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.processes import workers
from support.project import LADDERPIN, SLUG, SLUG_EDITED, TRIPLE, TRIPLE_EDITED, wait_until

SENSITIVE = """
    import datetime, locale
    def unique(words: list[str]):
        return set(words)
    def common(a: str, b: str):
        return sorted(set(a) & set(b))
    def month(day: datetime.date):
        return day.strftime("%B %x")
    def local(seconds: int):
        return datetime.datetime.fromtimestamp(seconds % 10**9).hour
    def money(n: float):
        return locale.format_string("%.2f", n, grouping=True)
    def work(n: int):
        return sum(range(n % 7 * 20_000))
"""


def test_fifty_checks_under_load_and_in_other_places_all_hold(project):
    refs = set(project.pin(SENSITIVE, gate=True, fitted=True).fitted)
    assert {"app.py::unique", "app.py::month", "app.py::money", "app.py::work"} <= refs
    zones = ("Asia/Tokyo", "America/Los_Angeles", "UTC")
    locales = ("C", "C.UTF-8", "tr_TR.UTF-8", "de_DE.ISO-8859-1")

    def check(n):
        return project.states(PYTHONHASHSEED=str(n), TZ=zones[n % 3], LC_ALL=locales[n % 4])

    # More checks at once than there are cores keeps every core loaded.
    with ThreadPoolExecutor(min(3 * os.cpu_count(), 50)) as threads:
        assert list(threads.map(check, range(50))) == [dict.fromkeys(refs, "held")] * 50


HARM = {
    "loops": ("while True: pass", "unprobeable"),
    "swallows": (
        "while True:\n try:\n  while True: pass\n except BaseException: pass",
        "unprobeable",
    ),
    "recurses": ("def down(): down()\ndown()", "unprobeable"),
    "eats memory": ("hoard = bytes(3 << 30)", "unprobeable"),
    "starts threads": ("threading.Thread(target=time.sleep, args=(600,)).start()", "held"),
    "segfaults": ("ctypes.string_at(0)", "unprobeable"),
    "closes descriptors": ("os.closerange(0, 256)", "unprobeable"),
}


@pytest.mark.parametrize("when", ["at import", "in a call"])
@pytest.mark.parametrize("harm", HARM)
def test_misbehaving_code_costs_only_its_own_fitted_rungs(project, harm, when):
    (code, state), head = HARM[harm], "import ctypes, os, threading, time\n"
    project.pin({"app.py": "def f():\n    return 1\n", "other.py": SLUG}, fitted=True)
    run = f"exec({code!r}, globals())\n"
    body = textwrap.indent(run * (when == "in a call") + "return 1\n", "    ")
    project.write({"app.py": f"{head}{run * (when == 'at import')}def f():\n{body}"})
    states = project.write({"other.py": SLUG_EDITED}).states("--timeout", "4")
    assert states == {"app.py::f": state, "other.py::slug": "changed"}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_pin_leaves_the_old_one_whole(project, how):
    before = project.pin(TRIPLE).pin_path.read_bytes()
    project.write({"app.py": TRIPLE_EDITED, "slow.py": "import time\ntime.sleep(600)\n" + SLUG})
    with subprocess.Popen(
        [*LADDERPIN, "pin"],
        cwd=project.root,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        wait_until(lambda: workers(command.pid))
        command.send_signal(how)
    assert command.returncode == (130 if how == signal.SIGINT else -how)
    assert project.pin_path.read_bytes() == before
