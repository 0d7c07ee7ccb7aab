"""Finds the functions that answer otherwise in a copy of the project under another name."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ...model.paths import from_the_root, is_ignored
from ...model.protocol.common import Tree
from ...model.protocol.run import Run, RunRequest, Subject
from ...model.reads import ANY_DATA, path_in
from ...model.refs import is_within
from ...model.refusals import Refusal
from ...pool.pool import Pool
from ...pool.task import phase
from ..agents import run_in_turn
from ..project.locate import real
from ..project.walking import walk
from ..replay.runner import Runner

_THE_CHECKOUT = Refusal("its answers depend on the name or the place of this checkout")
_LARGEST_UNREAD_COPY = 1 << 20


class OtherCheckout:
    """The copy is made when it is first needed, and lasts until `close`."""

    def __init__(self, runner: Runner) -> None:
        self._inventory = runner.inventory
        self._original = runner.tree_for_importing
        self._pool = Pool(runner.inventory.agents.pool.launch, size=1)
        self._scratch = tempfile.TemporaryDirectory(prefix="ladderpin-")
        self._folder = real(self._scratch.name) / "far" / "another_checkout"
        self._copied: set[str] = set()
        self._lock = threading.Lock()

    def close(self) -> None:
        self._pool.close()
        self._scratch.cleanup()

    def tied(self, recorded: Mapping[str, tuple[Subject, Run]]) -> dict[str, Refusal]:
        """Few functions can know where they are, so few are tried."""
        inventory, name = self._inventory, self._inventory.project.root.name
        suspects = [
            (ref, subject, run)
            for ref, (subject, run) in recorded.items()
            if inventory.facts_of(ref).knows_its_place or any(name in code for code in run.vector)
        ]
        if not suspects:
            return {}
        tied, seconds = {}, inventory.agents.seconds
        with self._lock, phase("Repeating calls in a copy"):
            self._copy(self._files_for({key for _, _, run in suspects for key in run.read}))
            requests = [
                RunRequest(replace(subject, tree=self._tree), seconds).repeated(1, run.vector)
                for _, subject, run in suspects
            ]
            for index, again in run_in_turn(self._pool, requests, inventory.task):
                ref, _, run = suspects[index]
                if any(a and b and a != b for a, b in zip(run.vector, again.vector)):
                    tied[ref] = _THE_CHECKOUT
        return tied

    @cached_property
    def _tree(self) -> Tree:
        tree, root = self._original, Path(self._original.root)
        siblings = {
            name: tuple(
                each if is_within(each, ".") else str(real(root / each)) for each in folders
            )
            for name, folders in tree.siblings.items()
        }
        return replace(tree, root=str(self._folder), siblings=siblings, stands_for=tree.root)

    def _files_for(self, read: set[str]) -> set[str]:
        """Lists its source, and the other files that were read, or that C code may have read."""
        tree, root = self._original, Path(self._original.root)
        paths = {*filter(None, map(path_in, read))}
        if not self._copied:
            paths.update(from_the_root(e, tree.root) for e in walk(root, (".py", ".so", ".pyd")))
        if ANY_DATA in read - self._copied:
            files = filter(os.path.isfile, walk(root, ""))
            small = (file for file in files if os.path.getsize(file) <= _LARGEST_UNREAD_COPY)
            data = (from_the_root(file, tree.root) for file in small)
            paths.update(path for path in data if not is_ignored(path, tree.ignored))
            self._copied.add(ANY_DATA)
        return paths - self._copied

    def _copy(self, paths: Iterable[str]) -> None:
        root, to = Path(self._original.root), self._folder
        for path in (each for each in paths if is_within(each, ".")):
            self._copied.add(path)
            with contextlib.suppress(OSError):
                if (root / path).is_dir():
                    (to / path).mkdir(parents=True, exist_ok=True)
                elif (root / path).exists():
                    (to / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(root / path, to / path)
