"""How fast a save and a check are, beside ladderpin 0.1.3 in the same run.

.venv/bin/python benchmarks/speed.py [--pin-again] [save|check|scale|imports|django|soak ...]
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from libraries import CACHE, LADDERPIN, copy_package, environment
from stopwatch import Editor

OURS, THEIRS = "behaviour.pin.json", "reference.json"
PROJECTS = CACHE / "speed"
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
RELEASES = {"boltons": "boltons==26.2.0", "stdnum": "python-stdnum==2.2"}


class Edit(NamedTuple):
    """Each save appends another number to what one function returns."""

    file: str
    line: str

    def saves(self, editor: Editor, number: int) -> Iterator[float]:
        assert editor.text.count(self.line) == 1
        for each in range(number):
            mark = f"~{each}~"
            yield editor.save(editor.text.replace(self.line, f"{self.line} + {mark!r}"), mark)

    def median(self, root: Path, **settings: object) -> float:
        with contextlib.closing(Editor(root, self.file, **settings)) as editor:
            return statistics.median(self.saves(editor, 21))


STRUTILS = Edit(
    "boltons/strutils.py", "''.join(w.capitalize() or '_' for w in under_string.split('_'))"
)
BSN = Edit("stdnum/nl/bsn.py", "number[:4] + '.' + number[4:6] + '.' + number[6:]")


def run(root: Path, *arguments: str, reference: bool = False) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    folder = environment("ladderpin==0.1.3", "assay-checks==0.6.1", "nondet==0.2.1") / "bin"
    tool = str(folder / "ladderpin") if reference else LADDERPIN
    variables = {**os.environ, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    arguments += () if reference else ("--no-cache",)
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [tool, *arguments], cwd=root, env=variables, stdout=quiet, stderr=quiet
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    # In the copies of `tenfold`, a few answers hold the new name, and so count as changed.
    assert os.waitstatus_to_exitcode(status) <= (root.name == "tenfold"), (tool, arguments)
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def seconds(root: Path, *arguments: str, reference: bool = False) -> float:
    return statistics.median(run(root, *arguments, reference=reference)[0] for _ in range(3))


def pinned(package: str, scratch: Path) -> Path:
    """A copy of the library with both pins, which are taken once."""
    root = PROJECTS / package
    if not (root / "behaviour.pin").exists():
        shutil.rmtree(root, ignore_errors=True)
        copy_package(RELEASES[package], package, root / package)
        run(root, "pin", package, "-o", THEIRS, reference=True)
        run(root, "pin", package)
    return Path(shutil.copytree(root, scratch / package))


def tenfold(small: Path, root: Path) -> Path:
    """Ten copies of stdnum under ten names, with one pin."""
    names = ["stdnum", *(f"stdnu{each}" for each in range(9))]
    for name in names:
        for folder in ("", "behaviour.pin"):
            copy = Path(shutil.copytree(small / folder / "stdnum", root / folder / name))
            for file in (*copy.rglob("*.py"), *copy.rglob("*.pin")):
                file.write_text(re.sub(r"\bstdnum\b", name, file.read_text("utf-8")), "utf-8")
    pin = {**json.loads((small / OURS).read_text("utf-8")), "paths": names}
    (root / OURS).write_text(json.dumps(pin, indent=2, sort_keys=True), "utf-8")
    return root


def floor(file: Path) -> float:
    """One parse and one fork, in this process."""
    times = []
    for _ in range(21):
        started = time.perf_counter()
        ast.parse(file.read_bytes())
        os.waitpid(os.fork() or os._exit(0), 0)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def save(scratch: Path) -> Iterator[str]:
    root = pinned("boltons", scratch)
    theirs = seconds(root, "check", THEIRS, STRUTILS.file, reference=True)
    least = floor(root / STRUTILS.file)
    yield f"the reference checks strutils.py in {theirs:.2f} s; the floor is {least * 1000:.0f} ms"
    for pin in (THEIRS, OURS):
        ours = STRUTILS.median(root, pin=pin)
        yield (
            f"save to warning on {pin}: {ours * 1000:.0f} ms, {theirs / ours:.1f} times faster, "
            f"{ours / least:.1f} times the floor"
        )


def check(scratch: Path) -> Iterator[str]:
    root = pinned("stdnum", scratch)
    theirs = seconds(root, "check", THEIRS, "stdnum", reference=True)
    yield f"the reference checks stdnum in {theirs:.1f} s"
    for pin in (THEIRS, OURS):
        ours = seconds(root, "check", pin, "stdnum")
        yield f"cold check on {pin}: {ours:.2f} s, {theirs / ours:.1f} times faster"


def scale(scratch: Path) -> Iterator[str]:
    small = pinned("stdnum", scratch)
    large = tenfold(small, scratch / "tenfold")
    (time_1, memory_1), (time_10, memory_10) = (run(each, "check") for each in (small, large))
    yield f"check at ten times the size: {time_10 / time_1:.1f} times the time"
    yield f"and {memory_10 / memory_1:.1f} times the memory ({memory_10:.0f} MB)"
    with contextlib.closing(Editor(small, BSN.file)) as editor:
        one, all_of_one = statistics.median(BSN.saves(editor, 21)), statistics.median(editor.wholes)
    with contextlib.closing(Editor(large, BSN.file)) as editor:
        line = editor.text.split("def format(")[0].count("\n")
        at, waits = {"line": line, "character": 5}, []
        where = {"range": {"start": at, "end": at}, "context": {"diagnostics": []}}
        while editor.busy:
            document = editor.document
            waits += [editor.ask("textDocument/hover", textDocument=document, position=at)]
            waits += [editor.ask("textDocument/codeAction", textDocument=document, **where)]
            time.sleep(0.05)
        slow = statistics.quantiles(waits, n=20)[-1]
        yield f"hover and actions during its check: 95% of {len(waits)} within {slow * 1000:.0f} ms"
        ten = statistics.median(BSN.saves(editor, 21))
        yield f"save to warning: {one * 1000:.0f} and {ten * 1000:.0f} ms, {ten / one:.2f} times"
        all_of_ten = statistics.median(editor.wholes)
        yield f"all of a save's work: {all_of_one * 1000:.0f} and {all_of_ten * 1000:.0f} ms"
        yield f"server and idle agents: {editor.megabytes():.0f} MB"


def imports(scratch: Path) -> Iterator[str]:
    python = str(environment("pandas==2.3.3") / "bin" / "python")
    total = "str(pandas.Series(values, dtype=float).sum())"
    source = f"import pandas\n\ndef total(values: list[int]) -> str:\n    return {total}\n"
    (scratch / "sums.py").write_text(source)
    run(scratch, "pin", "--python", python)
    started = time.perf_counter()
    subprocess.run([python, "-c", "import pandas"], check=True)
    paid = time.perf_counter() - started
    ours = Edit("sums.py", total).median(scratch, interpreter=python)
    yield f"importing pandas takes {paid * 1000:.0f} ms; save to warning, {ours * 1000:.0f} ms"


def django(scratch: Path) -> Iterator[str]:
    python = str(environment("django==5.2.20") / "bin" / "python")
    root = Path(shutil.copytree(EXAMPLES / "helpdesk", scratch / "helpdesk"))
    variables, tests = {**os.environ, "HELPDESK_SECRET_KEY": "x"}, []
    for _ in range(5):
        started = time.perf_counter()
        test = [python, "manage.py", "test"]
        subprocess.run(test, cwd=root, env=variables, check=True, capture_output=True)
        tests.append(time.perf_counter() - started)
    edit = Edit("tickets/views.py", '"titles": [ticket.title')
    with contextlib.closing(Editor(root, edit.file, interpreter=python)) as editor:
        ours, theirs = statistics.median(edit.saves(editor, 21)), statistics.median(tests)
        yield f"the view's one test takes {theirs * 1000:.0f} ms"
        yield f"save to warning: {ours * 1000:.0f} ms, {theirs / ours:.1f} times faster"
        yield f"server and idle agents: {editor.megabytes():.0f} MB"


def soak(scratch: Path) -> Iterator[str]:
    with contextlib.closing(Editor(pinned("stdnum", scratch), BSN.file)) as editor:
        for number, _ in enumerate(BSN.saves(editor, 1000), 1):
            if number in (100, 1000):
                running = editor.processes()
                yield (
                    f"after {number} saves: {editor.megabytes():.0f} MB, {len(running)} processes, "
                    f"{sum(each.num_fds() for each in running)} descriptors"
                )
        time.sleep(3)
        before = sum(sum(each.cpu_times()[:2]) for each in editor.processes())
        time.sleep(20)
        used = sum(sum(each.cpu_times()[:2]) for each in editor.processes()) - before
        yield f"idle: {used / 20:.2%} of one core"


def main() -> None:
    parts = {each.__name__: each for each in (save, check, scale, imports, django, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--pin-again", action="store_true", help="forget the pins of earlier runs")
    arguments = parser.parse_args()
    if arguments.pin_again:
        shutil.rmtree(PROJECTS, ignore_errors=True)
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            for line in parts[name](Path(scratch).resolve()):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
