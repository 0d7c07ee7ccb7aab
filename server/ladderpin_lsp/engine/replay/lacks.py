"""Finds the functions that were not compared for lack of a package, or of a file in this checkout.

What such a function answers here says nothing about an edit, so it cannot be accepted.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ...model.functions import BrokenFile
from ...model.outcomes import Outcome, Verdict
from ...model.reads import files_in, is_about_a_folder, path_in
from ...model.refs import PYTHON
from ...model.refusals import A_SUPPORTED_VERSION, RefusalKind, has_kind
from ...pool.installed import is_part_of_python
from ...verdicts.compare import rungs_of
from ..inventory.inventory import Inventory
from ..inventory.outlines import with_shapes
from ..project import git


def with_lacks(inventory: Inventory, outcomes: Sequence[Outcome]) -> list[Outcome]:
    finder = _Finder(inventory)
    return [finder.judged(outcome) if _is_in_question(outcome) else outcome for outcome in outcomes]


def _is_in_question(outcome: Outcome) -> bool:
    has_run = outcome.observation and outcome.entry and outcome.entry.language == PYTHON
    return bool(has_run) and outcome.verdict is not Verdict.HELD


class _Finder:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._packages: dict[str, bool] = {}

    def judged(self, outcome: Outcome) -> Outcome:
        wanted = list(dict.fromkeys(filter(None, _failed_imports(outcome))))
        if path := self._left_out_file(outcome, wanted):
            return _not_compared(outcome, f"it needs {path}, which this checkout leaves out")
        if outcome.breakage:
            return outcome
        if outcome.verdict is Verdict.UNPROBEABLE:
            if lacks := tuple(name for name in wanted if self._is_a_package(name, outcome)):
                return replace(outcome, lacks=lacks)
        if lacks := self._optional_packages(outcome):
            why = f"it was pinned with the optional package `{lacks[0]}`, which is missing here"
            return replace(_not_compared(outcome, why), lacks=lacks)
        return outcome

    def _left_out_file(self, outcome: Outcome, wanted: Sequence[str]) -> str:
        """A file that it looked for, or a folder that it listed, in a sparse checkout."""
        absent = self._inventory.absent
        if not absent:
            return ""
        assert outcome.observation
        stems = [f"/{name.replace('.', '/')}" for name in wanted]
        found = {
            path
            for stem in stems
            for path in absent
            if f"/{path}".endswith(f"{stem}.py")
            or (f"{stem}/" in f"/{path}" and path.endswith(".py"))
        }
        for read in outcome.observation.reads:
            paths = (path_in(key) for key in read if not is_about_a_folder(read[key]))
            found.update(path for path in paths if path in absent or path in self._partial_folders)
        return min(found, default="")

    @cached_property
    def _partial_folders(self) -> set[str]:
        """Those that hold a file which is left out."""
        folders, found = set(self._inventory.absent), set[str]()
        while folders := set(map(posixpath.dirname, folders)) - {""}:
            found |= folders
        return found

    def _is_a_package(self, wanted: str, outcome: Outcome) -> bool:
        """As against a part of Python, of the project, or a module that git ignores."""
        if not (name := wanted.partition(".")[0]).isidentifier():
            # These are words for a plugin or a version.
            return True
        if name not in self._packages:
            is_other = is_part_of_python(name) or name in self._own_names
            self._packages[name] = not (is_other or self._would_be_ignored(name, outcome))
        return self._packages[name]

    @cached_property
    def _own_names(self) -> set[str]:
        """The names by which an absolute import could start on the project's own files."""
        paths = {*self._inventory.python_files, *self._inventory.pin.modules}
        packages = {posixpath.dirname(path) for path in paths if path.endswith("/__init__.py")}
        found = set()
        for parts in (path.removesuffix(".py").split("/") for path in paths):
            for depth, name in enumerate(parts):
                if "/".join(parts[:depth]) not in packages:
                    found.add(name)
        return found

    def _would_be_ignored(self, name: str, outcome: Outcome) -> bool:
        folders = {"", "src", posixpath.dirname(outcome.path)}
        paths = [posixpath.join(folder, f"{name}.py") for folder in folders]
        return git.ignores_any(self._inventory.project.root, paths)

    def _optional_packages(self, outcome: Outcome) -> tuple[str, ...]:
        """Those that the files which it ran had when they were pinned, and now do without."""
        assert outcome.observation
        if not self._missing_by_file:
            return ()
        files = {path for read in outcome.observation.reads for path in files_in(read)}
        missing = (names for path, names in self._missing_by_file.items() if path in files)
        return tuple(sorted(set[str]().union(*missing)))

    @cached_property
    def _missing_by_file(self) -> dict[str, set[str]]:
        inventory = self._inventory
        had = {path: {*e.optional} for path, e in inventory.pin.modules.items() if e.optional}
        installed = inventory.installed_among(set[str]().union(*had.values()))
        lost = {path: names - installed for path, names in had.items() if names - installed}
        return {path: names & self._optional_now(path) for path, names in lost.items()}

    def _optional_now(self, path: str) -> set[str]:
        """An edit may have dropped the import, and the package with it."""
        inventory = self._inventory
        surveys = with_shapes(inventory.agents, inventory.tree, [path], inventory.task)
        return {name for e in surveys.values() if e.module for name in e.module.optional}


def _failed_imports(outcome: Outcome) -> Iterator[str]:
    """Gives names, or words, for what its module, its calls or its tests could not import."""
    seen = outcome.observation
    assert seen
    refusals = [run.failure for run in (seen.run, seen.fitted) if run]
    refusals += (rung.current.refusal for rung in rungs_of(outcome))
    yield from (why.breakage.wanted for why in refusals if why and why.breakage)
    if any(has_kind(why, RefusalKind.UNSUPPORTED) for why in refusals):
        yield A_SUPPORTED_VERSION
    yield from (run.wanted for run in (seen.tests.runs.values() if seen.tests else ()))


def _not_compared(outcome: Outcome, why: str) -> Outcome:
    stopped = BrokenFile(why, outcome.line)
    return replace(
        outcome, verdict=Verdict.UNPROBEABLE, detail=why, stopped_by=stopped, breakage=None
    )
