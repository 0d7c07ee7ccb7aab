"""What belongs to this machine or this checkout, and so must stay out of a pin."""

from __future__ import annotations

import contextlib
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ...model.paths import from_the_root, is_ignored, spellings_of
from ...model.protocol.common import Hello, Tree
from ...model.protocol.run import Run, RunRequest, Subject
from ...model.reads import ANY_DATA, path_in
from ...model.refs import is_within
from ...model.refusals import Refusal
from ..project.locate import real
from ..project.walking import walk
from ..replay.runner import Runner

_LOCAL_PATH = Refusal("its answers hold a path of this machine")
_LOCAL_NAME = Refusal("its answers hold the name of this machine, or the build of its Python")
_THE_CHECKOUT = Refusal("its answers depend on the name or the place of this checkout")
_LARGEST_UNREAD_COPY = 1 << 20
_TELLING_NAME = re.compile(r"(?=.*[-.\d]).{8,}")
"""A host or a kernel that is named by a plain word cannot be told from the word."""


class Machine:
    def __init__(self, root: str, python: Hello) -> None:
        places = (root, os.path.dirname(root), os.path.expanduser("~"), sys.prefix, *python.folders)
        deep = (each for each in places if each.count(os.sep) > 1 and each != "/usr/local")
        self._folders = [spelling for each in deep for spelling in spellings_of(each)]
        names = (platform.node(), platform.release(), *re.split(r"[][()]", python.build))
        self._names = [each.strip() for each in names if _TELLING_NAME.fullmatch(each.strip())]
        self._names.append("releaselevel=")
        self._version = re.compile(rf"(?<![\d.]){re.escape(python.version)}(?![\d.])")

    def shows_in(self, texts: Iterable[str]) -> Refusal | None:
        text = "\n".join(texts)
        if any(each in text for each in self._folders):
            return _LOCAL_PATH
        is_named = any(each in text for each in self._names) or self._version.search(text)
        return _LOCAL_NAME if is_named else None


def machine_of(runner: Runner) -> Machine:
    inventory = runner.inventory
    return Machine(inventory.tree.root, inventory.agents.pool.hello(inventory.task))


def tied_to_the_checkout(
    runner: Runner, recorded: Mapping[str, tuple[Subject, Run]]
) -> dict[str, Refusal]:
    """Those that answer otherwise in a copy under another name. Few can, so few are tried."""
    inventory = runner.inventory
    name = inventory.project.root.name
    suspects = {
        ref: (subject, run)
        for ref, (subject, run) in recorded.items()
        if inventory.facts_of(ref).knows_its_place or any(name in each for each in run.vector)
    }
    if not suspects:
        return {}
    with tempfile.TemporaryDirectory(prefix="ladderpin-") as scratch:
        read = {key for _, run in suspects.values() for key in run.read}
        copy = _copied(runner.tree_for_importing, read, real(scratch) / "far" / "another_checkout")
        seconds = inventory.agents.seconds
        requests = [RunRequest(replace(each, tree=copy), seconds) for each, _ in suspects.values()]
        runs = inventory.agents.run_imported(requests, inventory.task, "Replaying in a copy")
    return {
        ref: _THE_CHECKOUT
        for (ref, (_, first)), again in zip(suspects.items(), runs)
        if any(one and other and one != other for one, other in zip(first.vector, again.vector))
    }


def _copied(tree: Tree, read: set[str], to: Path) -> Tree:
    """Its source, and the other files that were read, or that C code may have read."""
    root = Path(tree.root)
    source = (from_the_root(each, tree.root) for each in walk(root, (".py", ".so", ".pyd")))
    paths = {*source, *filter(None, map(path_in, read))}
    if ANY_DATA in read:
        files = filter(os.path.isfile, walk(root, ""))
        small = (file for file in files if os.path.getsize(file) <= _LARGEST_UNREAD_COPY)
        data = (from_the_root(file, tree.root) for file in small)
        paths.update(path for path in data if not is_ignored(path, tree.ignored))
    for path in (each for each in paths if is_within(each, ".")):
        with contextlib.suppress(OSError):
            if (root / path).is_dir():
                (to / path).mkdir(parents=True, exist_ok=True)
            elif (root / path).exists():
                (to / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(root / path, to / path)
    siblings = {
        name: tuple(each if is_within(each, ".") else str(real(root / each)) for each in folders)
        for name, folders in tree.siblings.items()
    }
    return replace(tree, root=str(to), siblings=siblings, stands_for=tree.root)
