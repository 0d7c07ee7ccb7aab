"""Edits to the contents of a pin. Whatever an edit does not name stays as it was."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..model.outline import ModuleOutline, Outline, is_file
from ..model.pin import ACCEPTED, Entry, Example, Reason, Scope
from ..model.refusals import Refusal
from .contents import EMPTY, Block, Contents, SearchedList, file_of, with_renames


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Draft:
    def __init__(self, contents: Contents) -> None:
        self.header = contents.header
        self._blocks = dict(contents.blocks)
        self._searched = contents.searched
        self._earlier_order = list(contents.blocks)
        self._source_order: list[str] = []
        self.written: set[str] = set()
        """The refs whose entries were put."""

    def contents(self) -> Contents:
        blocks = {name: block for name, block in self._blocks.items() if block != EMPTY}
        order = in_order(blocks, self._earlier_order, self._source_order)
        return Contents(self.header, {name: blocks[name] for name in order}, self._searched)

    def _block(self, name: str) -> Block:
        return self._blocks.get(name, EMPTY)

    def _set(self, name: str, **parts: Any) -> None:
        self._blocks[name] = replace(self._block(name), **parts)

    def _set_everywhere(self, part: str, values: Mapping[str, object]) -> None:
        for name in {*self._blocks, *values}:
            if getattr(self._block(name), part) != values.get(name):
                self._set(name, **{part: values.get(name)})

    @property
    def renamed(self) -> Mapping[str, str]:
        return {old: now for block in self._blocks.values() for old, now in block.renamed.items()}

    def holds(self, ref: str) -> bool:
        return self._block(ref).entry is not None

    def lists(self, ref: str) -> bool:
        """Says whether it is listed as not pinned."""
        return self._block(ref).refusal is not None

    def put(self, entry: Entry) -> None:
        self.written.add(entry.ref)
        self._set(entry.ref, entry=entry, refusal=None, is_left=False)
        if entry.fitted or entry.tested:
            self.set_full()

    def expire_test(self, test: str) -> None:
        """From now on it counts as edited, for every function that keeps it."""
        for ref, block in list(self._blocks.items()):
            if block.entry and (tested := block.entry.tested) and test in tested.tests:
                tests = {**tested.tests, test: replace(tested.tests[test], code="")}
                self._set(ref, entry=replace(block.entry, tested=replace(tested, tests=tests)))

    def drop(self, ref: str) -> None:
        self._set(ref, entry=None, cause="", is_left=False)

    def move(self, old: str, new: str) -> None:
        """Carries an entry and its reasons to another ref."""
        block = self._block(old)
        if old != new and block.entry:
            self.drop(old)
            entry = replace(block.entry, ref=new)
            self._set(new, entry=entry, cause=block.cause, is_left=block.is_left)
        self.move_reasons(old, new)

    def move_reasons(self, old: str, new: str) -> None:
        reasons = self._block(old).reasons
        self._set(old, reasons=())
        self._set(new, reasons=(*self._block(new).reasons, *reasons))

    def set_not_pinned(self, ref: str, why: Refusal) -> None:
        self.drop(ref)
        self._set(ref, refusal=Refusal(why.text, why.kind))

    def move_not_pinned(self, old: str, new: str) -> None:
        why = self._block(old).refusal
        self._set(old, refusal=None)
        if why is not None and not self.holds(new):
            self._set(new, refusal=why)
            self.move_reasons(old, new)

    def forget_not_pinned(self, ref: str) -> None:
        self._set(ref, refusal=None, is_left=False)

    def set_left(self, ref: str) -> None:
        """Notes that its search is still to come, until it is next put."""
        self._set(ref, is_left=True)

    def give_reason(
        self, ref: str, text: str, was: str, action: str = ACCEPTED, example: Example | None = None
    ) -> None:
        reason = Reason(text, now(), action, example, was)
        self._set(ref, reasons=(*self._block(ref).reasons, reason))

    def drop_last_reasons(self, ref: str, number: int) -> None:
        reasons = self._block(ref).reasons
        self._set(ref, reasons=reasons[: len(reasons) - number])

    def set_scope(self, scope: Scope | None) -> None:
        self.header = replace(self.header, scope=scope or self.header.scope)

    def set_source_order(self, refs: Iterable[str]) -> None:
        """Says in which order the code declares things, which is where new blocks go."""
        self._source_order = list(refs)

    def set_outline(self, declarations: Outline) -> None:
        self._set_everywhere("declaration", declarations)

    def set_modules(self, modules: Mapping[str, ModuleOutline]) -> None:
        self._set_everywhere("module", modules)

    def set_cause(self, ref: str, cause: str) -> None:
        if cause != self._block(ref).cause:
            self._set(ref, cause=cause)

    def add_searched(self, edits: SearchedList) -> None:
        self._searched |= {edits}

    def set_unreadable(self, files: Mapping[str, str]) -> None:
        for path in {*filter(is_file, self._blocks), *files}:
            self._set(path, refusal=Refusal(files[path]) if path in files else None)

    def set_renamed(self, names: Mapping[str, str]) -> None:
        self._blocks = with_renames(self._blocks, names)

    def set_full(self) -> None:
        self.header = replace(self.header, is_full=True, created="", files=0)

    def set_lists_everything(self) -> None:
        self.header = replace(self.header, lists_methods=True, lists_classes=self.header.is_full)

    def stamp(self, python: str, system: str, files: int) -> None:
        """Records on what the whole pin was taken, and for the single file also when."""
        header = self.header
        header = replace(header, python=header.python or python, system=header.system or system)
        self.header = header if header.is_full else replace(header, created=now(), files=files)


def in_order(names: Iterable[str], earlier: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """Sorts blocks by file. In a file the `earlier` ones stay where they were.

    A new one follows the block that comes before it in `wanted`. So two branches put blocks into
    one place only if they put code into one place, and git merges the pin if it merges the code.
    """
    left = set(names)
    placed = [name for name in earlier if name in left]
    left.difference_update(placed)
    if not left:
        return sorted(placed, key=file_of)
    known, followers = set(placed), dict[str, list[str]]()
    last: dict[str, str] = {}
    for name in wanted:
        if name in known:
            last[file_of(name)] = name
        elif name in left:
            left.remove(name)
            followers.setdefault(last.get(file_of(name), ""), []).append(name)
    order = [name for first in ("", *placed) for name in (first, *followers.get(first, ())) if name]
    return sorted([*order, *sorted(left)], key=lambda name: (file_of(name), not is_file(name)))
