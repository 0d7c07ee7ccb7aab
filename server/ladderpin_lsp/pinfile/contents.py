"""All that a pin stores, in the pieces that are written and merged apart from each other."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field, replace
from typing import Any

from ..model.frozen import frozen
from ..model.outline import Declaration, ModuleOutline, is_file, owner_of
from ..model.pin import Entry, Pin, Reason, Scope, SearchedEdit
from ..model.refs import path_of
from ..model.refusals import Refusal, RefusalKind


@frozen
class Block:
    """What a pin says of one function, class or constant, or of a file as a whole."""

    entry: Entry | None = None
    refusal: Refusal | None = None
    """Why it is not pinned."""
    reasons: tuple[Reason, ...] = ()
    """Oldest first."""
    cause: str = ""
    """The edit behind its change, once that edit is in the pin."""
    is_left: bool = False
    """Whether an interrupted pin has yet to search it."""
    declaration: Declaration | None = None
    module: ModuleOutline | None = None
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The earlier full names of it and its members, each with today's."""


EMPTY = Block()
SearchedList = frozenset[SearchedEdit]
"""The harmless edits that one write has searched."""


@frozen
class Header:
    is_full: bool = False
    """If not, it has only the shared ladder, and is one file that ladderpin 0.1.3 can check."""
    scope: Scope | None = None
    python: str = ""
    system: str = ""
    lists_methods: bool = False
    lists_classes: bool = False
    created: str = ""
    """With `files`, part of the census that only the single file has."""
    files: int = 0
    unknown_keys: Mapping[str, Any] = field(default_factory=dict)
    """Those that a user has put into the JSON file."""


@frozen
class Contents:
    header: Header = field(default_factory=Header)
    blocks: Mapping[str, Block] = field(default_factory=dict)
    """By ref, or by path for a file. Those of one file are in the order in which it has them."""
    searched: frozenset[SearchedList] = frozenset()


def file_of(name: str) -> str:
    """Gives the source file that the block of this name belongs to."""
    return path_of(name) or name


def pin_of(contents: Contents) -> Pin:
    """Arranges the blocks as the tables that the engine works with."""
    header, blocks = contents.header, sorted(contents.blocks.items())
    refusals = {name: block.refusal for name, block in blocks if block.refusal}

    def refused_as(kind: RefusalKind) -> frozenset[str]:
        return frozenset(name for name, refusal in refusals.items() if refusal.kind is kind)

    return Pin(
        entries={name: block.entry for name, block in blocks if block.entry},
        not_pinned={name: refusal.text for name, refusal in refusals.items() if not is_file(name)},
        reasons={name: block.reasons for name, block in blocks if block.reasons},
        scope=header.scope,
        is_full=header.is_full,
        lists_methods=header.lists_methods,
        lists_classes=header.lists_classes,
        python=header.python,
        created=header.created,
        nondeterministic=refused_as(RefusalKind.NONDETERMINISTIC),
        outline={name: block.declaration for name, block in blocks if block.declaration},
        modules={name: block.module for name, block in blocks if block.module},
        renamed={old: now for _, block in blocks for old, now in block.renamed.items()},
        causes={name: block.cause for name, block in blocks if block.cause},
        stopped=refused_as(RefusalKind.STOPPED),
        faulted=refused_as(RefusalKind.FAULT),
        unreadable={name: refusal.text for name, refusal in refusals.items() if is_file(name)},
        left=frozenset(name for name, block in blocks if block.is_left),
        searched=frozenset(edit for edits in contents.searched for edit in edits),
    )


def with_renames(blocks: Mapping[str, Block], names: Mapping[str, str]) -> dict[str, Block]:
    """Replaces the renames. Each stands in the block of its new name, or of that name's owner."""
    by_block: dict[str, dict[str, str]] = {name: {} for name in blocks if blocks[name].renamed}
    for old, now in sorted(names.items()):
        homes = (name for name in (now, owner_of(now)) if name in blocks)
        by_block.setdefault(next(homes, file_of(now or old)), {})[old] = now
    updated = {name: replace(blocks.get(name, EMPTY), renamed=by_block[name]) for name in by_block}
    return {**blocks, **updated}
