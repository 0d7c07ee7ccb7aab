"""Load, locale and misbehaving code cost no verdict its truth."""

import os
import signal
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.processes import workers
from support.project import (
    LADDERPIN,
    SLUG,
    SLUG_EDITED,
    TRIPLE,
    TRIPLE_EDITED,
    WAITS_FOR_EVER,
    wait_until,
)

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
    refs = set(project.pin(SENSITIVE).fitted)
    assert {"app.py::unique", "app.py::month", "app.py::money", "app.py::work"} <= refs
    zones = ("Asia/Tokyo", "America/Los_Angeles", "UTC")
    locales = ("C", "C.UTF-8", "tr_TR.UTF-8", "de_DE.ISO-8859-1")

    def check(n):
        return project.states(
            "--no-cache", PYTHONHASHSEED=str(n), TZ=zones[n % 3], LC_ALL=locales[n % 4]
        )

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
    project.pin({"app.py": "def f():\n    return 1\n", "other.py": SLUG})
    run = f"exec({code!r}, globals())\n"
    body = textwrap.indent(run * (when == "in a call") + "return 1\n", "    ")
    project.write({"app.py": f"{head}{run * (when == 'at import')}def f():\n{body}"})
    states = project.write({"other.py": SLUG_EDITED}).states("--timeout", "4")
    assert states == {"app.py::f": state, "other.py::slug": "changed"}


# What a set-up does, and how to see whether it has run.
STATE = {
    "a table": ("_STATE = {}", "_STATE['k'] = 1", "len(_STATE)"),
    "a global": ("_state = 0", "global _state; _state = 1", "_state"),
    "a class": ("class _State: k = 0", "_State.k = 1", "_State.k"),
    "an object": ("class _S: k = 0\n_state = [_S()]", "_state[0].k = 1", "_state[0].k"),
    "a namesake": ("class Pattern: k = 0\n_state = Pattern()", "_state.k = 1", "_state.k"),
    "a registry": ("import calendar", "calendar.setfirstweekday(6)", "calendar.firstweekday()"),
    "bytes": ("_state = bytearray(1)", "_state[0] = 1", "_state[0]"),
    "decimal": ("import decimal", "decimal.getcontext().prec = 3", "str(decimal.Decimal(1) / 3)"),
    "an import": ("import wsgiref", "import wsgiref.headers", "hasattr(wsgiref, 'headers')"),
}


@pytest.mark.parametrize("state", STATE)
def test_what_one_function_leaves_behind_hides_no_change_in_another(project, state):
    start, act, look = STATE[state]
    source = (
        f"{start}\ndef _set_up():\n    {act}\nREADY = True\n"
        "def a():\n    _set_up()\n    return 1\n"
        f"def b():\n    if READY:\n        _set_up()\n    return {look}\n"
    )
    project.write({"../pyproject.toml": "[tool.ladderpin]\nprivate = false\n"})
    project.pin(source).write(source.replace("True", "False"))
    assert project.states() == {"app.py::a": "held", "app.py::b": "changed"}


def test_functions_that_leave_nothing_behind_need_no_process_each(project):
    # A count that is kept in `os` is out of our sight.
    forks = "getattr(PLACE[0], 'forks', 0)"
    source = "import os, sys\nPLACE = [__import__('os')]\n"
    source += "".join(f"def {e}():\n    return [{forks} < 3, sys.maxsize > 9]\n" for e in "abcdef")
    counting = f"os.register_at_fork(before=lambda: setattr(os, 'forks', {forks} + 1))\n"
    project.pin(source).write(source + counting)
    assert set(project.states("--no-search").values()) == {"held"}


def test_nor_in_lifted_source(project):
    source = "import string\n" + "".join(
        f"def {name}(n):\n    string.digits = 'x'\n    return [n, string.digits]\n"
        for name in "abcdef"
    )
    project.pin(source).write(source.replace("b(n):\n    string.digits = 'x'", "b(n):"))
    assert [ref for ref, state in project.states().items() if state != "held"] == ["app.py::b"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_pin_leaves_the_old_one_whole(project, how):
    before = project.pin(TRIPLE).entries["app.py::triple"]
    project.write(
        {
            "app.py": TRIPLE_EDITED,
            "slow.py": WAITS_FOR_EVER + SLUG,
        }
    )
    with subprocess.Popen(
        [*LADDERPIN, "pin"],
        cwd=project.root,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        wait_until(lambda: workers(command.pid))
        command.send_signal(how)
    assert command.returncode == (130 if how == signal.SIGINT else -how)
    assert project.entries["app.py::triple"] == before
