"""How fast a save, a check and a pin are, beside the project's own pytest run and pytest-testmon.

.venv/bin/python benchmarks/beside_pytest.py [PROJECT ...]
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from libraries import LADDERPIN, environment, with_a_cache_of_its_own
from stopwatch import Editor
from suites import PYTEST, Checkout

_TIMES, _SAVES = 5, 21
_edits = itertools.count()


class Place(NamedTuple):
    file: str
    line: str
    """The start of a `return` statement, without that word."""


class Places(NamedTuple):
    ordinary: Place
    busiest: Place
    """In a function that many tests run."""


PLACES = {
    "more-itertools": Places(
        Place("more_itertools/more.py", "chain.from_iterable(map(repeat, iterable, repeat(n)))"),
        Place("more_itertools/recipes.py", "list(islice(iterable, n))"),
    ),
    "tomlkit": Places(
        Place("tomlkit/_utils.py", '"".join(res)\n\n\ndef merge_dicts'),
        Place("tomlkit/source.py", "self._current is self.EOF"),
    ),
}


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def with_a_mark(text: str, place: Place, mark: str) -> str:
    """The function then answers otherwise."""
    assert text.count(f"return {place.line}") == 1, place
    return text.replace(f"return {place.line}", f"return {mark!r}, {place.line}")


def rewritten(text: str, place: Place, mark: str) -> str:
    """The function is other code, and answers the same."""
    assert text.count(f"return {place.line}") == 1, place
    return text.replace(f"return {place.line}", f"return {mark!r} and {place.line}")


def check(checkout: Checkout, *flags: str) -> Callable[[], int]:
    """Gives what runs the command as a user types it, and tells its exit code."""
    command = [LADDERPIN, "check", "--python", checkout.python, *flags]
    return lambda: subprocess.run(command, cwd=checkout.root, capture_output=True).returncode


def testmon(checkout: Checkout) -> Callable[[], int]:
    """It keeps its bytecode, as it would for a user."""
    python = environment("pytest-testmon==2.2.0", *checkout.project.needs) / "bin" / "python"
    variables = checkout.variables()
    del variables["PYTHONDONTWRITEBYTECODE"]
    command = [str(python), *PYTEST[:3], "--testmon", "--tb=no"]
    return lambda: (
        subprocess.run(command, cwd=checkout.root, env=variables, capture_output=True).returncode
    )


def after_edits(
    checkout: Checkout, place: Place, edit: Callable[[str, Place, str], str], run: Callable[[], int]
) -> Iterator[float]:
    """Times a run after each edit. No edit has been seen before, nor has the size of its file."""
    file = checkout.root / place.file
    text = file.read_text("utf-8")
    run()
    for number in itertools.islice(_edits, _TIMES):
        file.write_text(edit(text, place, "~" * (number + 1)), "utf-8")
        started = time.perf_counter()
        code = run()
        yield time.perf_counter() - started
        assert code == (edit is with_a_mark), (place, code)
    file.write_text(text, "utf-8")


def saves(checkout: Checkout, place: Place) -> Iterator[float]:
    editor = Editor(checkout.root, place.file, interpreter=checkout.python)
    with contextlib.closing(editor):
        for mark in (f"~{number}~" for number in range(_SAVES)):
            yield editor.save(with_a_mark(editor.text, place, mark), mark)


def measure(name: str, root: Path) -> Iterator[str]:
    checkout, places = Checkout(name, root), PLACES[name]
    suite = statistics.median(seconds(checkout.failing_tests) for _ in range(_TIMES))
    yield f"pytest takes {suite:.1f} s"

    def beside(work: str, ours: float) -> str:
        return f"{work}: {ours * 1000:.0f} ms, {suite / ours:.1f} times as fast as pytest"

    first = seconds(checkout.pin)
    yield f"pin: {first:.0f} s, or {first / suite:.1f} runs of the suite"
    yield beside("the first check", seconds(lambda: checkout.having("held")))
    yield beside("check with nothing edited", seconds(lambda: checkout.having("held")))
    yield beside("a second pin", seconds(checkout.pin))
    other, place = Checkout(name, root.with_name("for-testmon")), places.ordinary
    ours = statistics.median(after_edits(checkout, place, with_a_mark, check(checkout)))
    theirs = statistics.median(after_edits(other, place, with_a_mark, testmon(other)))
    yield beside("check that finds a bug", ours)
    yield f"testmon takes {theirs * 1000:.0f} ms, so check is {theirs / ours:.1f} times as fast"
    for kind, place in places._asdict().items():
        for flags in ([], ["--no-search"]):
            work = " ".join(["check", *flags, f"after a harmless edit to the {kind} function"])
            times = after_edits(checkout, place, rewritten, check(checkout, *flags))
            yield beside(work, statistics.median(times))
    yield beside("save to warning", statistics.median(saves(checkout, places.ordinary)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(PLACES))
    for name in parser.parse_args().projects:
        with tempfile.TemporaryDirectory() as scratch, with_a_cache_of_its_own():
            for line in measure(name, Path(scratch, name).resolve()):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
