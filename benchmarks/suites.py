"""What a pin catches in whole projects beside their own tests, and what it costs beside them.

.venv/bin/python benchmarks/suites.py [--edits N] [--misses] [PROJECT ...]
"""

from __future__ import annotations

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from libraries import (
    LADDERPIN,
    commit_everything,
    environment,
    source_release,
    with_a_cache_of_its_own,
)
from reach import one_edit_at_a_time, rewrite_harmlessly

PYTEST = ("-m", "pytest", "-q", "-rfE", "-p", "no:cacheprovider")
_FAILED = re.compile(r"^(?:FAILED|ERROR) (\S+)", re.MULTILINE)
_SECONDS_FOR_A_SUITE = 240
_IN_MEMORY = "/dev/shm"


class Project(NamedTuple):
    version: str
    package: str
    needs: tuple[str, ...]
    """For its tests."""


PROJECTS = {
    "itsdangerous": Project("2.2.0", "src/itsdangerous", ("freezegun", "pytest")),
    "tinydb": Project("4.8.2", "tinydb", ("pyyaml", "pytest", "pytest-cov")),
    "python-dotenv": Project("1.1.1", "src/dotenv", ("click", "pytest", "sh")),
    "tomlkit": Project("0.13.3", "tomlkit", ("pytest", "pyyaml")),
    "more-itertools": Project("10.5.0", "more_itertools", ("pytest", "pyyaml")),
    "todoman": Project("4.7.0", "todoman", ("todoman[test,repl]==4.7.0",)),
    "ihatemoney": Project("7.2.1", "ihatemoney", ("ihatemoney==7.2.1", "pytest", "pytest-flask")),
}


class Checkout:
    def __init__(self, name: str, root: Path) -> None:
        self.project = project = PROJECTS[name]
        self.root = root
        source_release(f"{name}=={project.version}", root)
        self.python = str(environment(*project.needs) / "bin" / "python")

    def variables(self) -> dict[str, str]:
        """Gives the environment in which its tests run."""
        source = str((self.root / self.project.package).parent)
        variables = os.environ | {"PYTHONPATH": source, "PYTHONDONTWRITEBYTECODE": "1"}
        # A slow disk would make a suite that syncs its files seem slow beside us.
        return variables | ({"TMPDIR": _IN_MEMORY} if os.path.isdir(_IN_MEMORY) else {})

    def failing_tests(self) -> set[str]:
        try:
            done = subprocess.run(
                [self.python, *PYTEST],
                cwd=self.root,
                env=self.variables(),
                capture_output=True,
                text=True,
                timeout=_SECONDS_FOR_A_SUITE,
            )
        except subprocess.TimeoutExpired:
            return {"it hangs"}
        named = set(_FAILED.findall(done.stdout + done.stderr))
        return named or ({"it does not start"} if done.returncode else set())

    def ladderpin(self, *arguments: str, **variables: str) -> dict[str, list[dict[str, str]]]:
        command = [LADDERPIN, *arguments, "--json", "--python", self.python]
        done = subprocess.run(
            command, cwd=self.root, env=os.environ | variables, capture_output=True
        )
        assert done.returncode < 2, done.stderr
        return dict(json.loads(done.stdout))

    def pin(self) -> None:
        self.ladderpin("pin", self.project.package)
        commit_everything(self.root)

    def having(self, state: str, *flags: str, **variables: str) -> set[str]:
        outcomes = self.ladderpin("check", *flags, **variables)["outcomes"]
        return {each["ref"] for each in outcomes if each["state"] == state}


def measure(name: str, root: Path, edits: int, show_misses: bool) -> Counter[str]:
    checkout, times = Checkout(name, root), []
    for _ in range(3):
        started = time.monotonic()
        failing = checkout.failing_tests()
        times.append(time.monotonic() - started)
    started = time.monotonic()
    checkout.pin()
    figures = Counter(pin_ms=round((time.monotonic() - started) * 1000))
    held = checkout.having("held")
    shown = subprocess.check_output([LADDERPIN, "show", "--json"], cwd=root)
    not_pinned = json.loads(shown)["not_pinned"]
    figures.update(pinned=len(held), functions=len(held) + len(not_pinned))
    figures.update(suite_ms=round(statistics.median(times) * 1000))
    for edit in one_edit_at_a_time(root / checkout.project.package, name, edits):
        ours, theirs = bool(checkout.having("changed")), bool(checkout.failing_tests() - failing)
        figures.update(edits=1, ours=ours, theirs=theirs, beyond=ours and not theirs)
        if show_misses and theirs and not ours:
            print(f"missed {edit}", flush=True)
    rewrite_harmlessly(root / checkout.project.package)
    figures["alarms"] = len(held - checkout.having("held", PYTHONHASHSEED="99", TZ="Asia/Tokyo"))
    return figures


def row(name: str, found: Counter[str]) -> str:
    return (
        f"| {name} | {found['pinned']} of {found['functions']} "
        f"| {found['ours']} of {found['edits']} | {found['theirs']} | {found['beyond']} "
        f"| {found['alarms']} | {found['pin_ms'] / 1000:.0f} s "
        f"| {found['pin_ms'] / found['suite_ms']:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(PROJECTS)[:4])
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--misses", action="store_true", help="list what only the tests catch")
    arguments, total = parser.parse_args(), Counter[str]()
    print("| Project | Pinned | Edits caught | By its tests | Only by us | False alarms ", end="")
    print("| `pin` | In runs of its suite |")
    for name in arguments.projects:
        with tempfile.TemporaryDirectory() as scratch, with_a_cache_of_its_own():
            figures = measure(name, Path(scratch, name), arguments.edits, arguments.misses)
        print(row(f"{name} {PROJECTS[name].version}", figures), flush=True)
        total.update(figures)
    print(row("All", total))


if __name__ == "__main__":
    main()
