"""Merges two edits of a pin block by block, where git can only go line by line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from ..model.outline import CLASS, Declaration, ModuleOutline
from ..model.pin import Entry, Scope
from .contents import EMPTY, Block, Contents, Header, pin_of, with_renames
from .draft import in_order
from .renaming import in_the_names_of

T = TypeVar("T")


class Merged(NamedTuple):
    contents: Contents
    changed_by_both: list[str]
    """The refs whose answers both sides changed. These have ours, and the reasons of both."""


def merge(base: Contents, ours: Contents, theirs: Contents) -> Merged:
    """No reason is lost, and no call that a user gave."""
    base, theirs = in_the_names_of(ours, base, theirs)
    base, ours = in_the_names_of(theirs, base, ours)
    blocks, both = {}, []
    for name in {**ours.blocks, **theirs.blocks}:
        before, mine, other = (side.blocks.get(name, EMPTY) for side in (base, ours, theirs))
        blocks[name] = _block(before, mine, other)
        if _is_a_conflict(before, mine, other):
            both.append(name)
    blocks = with_renames(blocks, _renames(*(pin_of(it).renamed for it in (base, ours, theirs))))
    order = in_order((name for name in blocks if blocks[name] != EMPTY), ours.blocks, theirs.blocks)
    header = merged_header(base.header, ours.header, theirs.header)
    searched = ours.searched | theirs.searched
    return Merged(Contents(header, {name: blocks[name] for name in order}, searched), sorted(both))


def _renames(*sides: Mapping[str, str]) -> dict[str, str]:
    _, mine, other = sides
    found = {old: _either(*(side.get(old) for side in sides)) for old in {*mine, *other}}
    return {old: now for old, now in found.items() if now is not None}


def _either(before: T, mine: T, other: T) -> T:
    return other if mine == before else mine


def _listed(before: Sequence[T], mine: Sequence[T], other: Sequence[T]) -> tuple[T, ...]:
    """Has what either side added, and lacks what either took out."""
    kept = (item for item in mine if item in other or item not in before)
    return (*kept, *(item for item in other if item not in mine and item not in before))


def merged_header(before: Header, mine: Header, other: Header) -> Header:
    header, scope = _either(before, mine, other), _either(before.scope, mine.scope, other.scope)
    if mine.scope and other.scope and mine.scope.root == other.scope.root:
        paths = before.scope.paths if before.scope else ()
        listed = _listed(paths, mine.scope.paths, other.scope.paths)
        scope = Scope(mine.scope.root, tuple(sorted(listed)))
    return replace(header, scope=scope, is_full=mine.is_full or other.is_full)


def _has_decided(before: Block, side: Block) -> bool:
    return any(reason not in before.reasons for reason in side.reasons)


def _block(before: Block, mine: Block, other: Block) -> Block:
    if other in (before, mine) or mine == before:
        return _either(before, mine, other)
    # Answers that someone accepted come before those that were only recorded again.
    first, second = sorted(
        (mine, other),
        key=lambda side: (side.entry == before.entry, not _has_decided(before, side)),
    )
    entry = _with_their_calls(first.entry, second.entry, before.entry)
    if entry and first.entry is None:
        first = second
    reasons = _listed(before.reasons, second.reasons, first.reasons)
    return replace(
        first,
        entry=entry,
        refusal=None if entry else _either(before.refusal, first.refusal, second.refusal),
        reasons=tuple(sorted(reasons, key=lambda reason: reason.when)),
        declaration=_declaration(before.declaration, first.declaration, second.declaration),
        module=_module(before.module, mine.module, other.module),
    )


def _with_their_calls(entry: Entry | None, other: Entry | None, base: Entry | None) -> Entry | None:
    """Adds the calls that a user gave on the other side, with the answers that they have there."""
    earlier = base.given_rungs if base else {}
    given = {c: a for c, a in (other.given_rungs if other else {}).items() if c not in earlier}
    if not (given and other and other.fitted):
        return entry
    if entry is None:
        return other
    own = entry.fitted or replace(other.fitted, calls=(), answers=(), origins={})
    rungs = dict(zip(own.calls, own.answers))
    rungs.update({call: answer for call, answer in given.items() if call not in rungs})
    fitted = replace(
        own,
        calls=tuple(rungs),
        answers=tuple(rungs.values()),
        fields={**other.fitted.fields, **own.fields},
        origins={**own.origins, **{call: other.fitted.origin_of(call) for call in given}},
    )
    return replace(entry, fitted=fitted)


def _declaration(
    before: Declaration | None, first: Declaration | None, second: Declaration | None
) -> Declaration | None:
    found = _either(before, first, second)
    if found and first and second and first.kind == second.kind == CLASS:
        members = _listed(before.members if before else (), first.members, second.members)
        return replace(found, members=members)
    return found


def _module(
    before: ModuleOutline | None, mine: ModuleOutline | None, other: ModuleOutline | None
) -> ModuleOutline | None:
    if not (mine and other):
        return _either(before, mine, other)
    before = before or ModuleOutline("")
    return ModuleOutline(
        _either(before.code, mine.code, other.code),
        tuple(sorted(_listed(before.imports, mine.imports, other.imports))),
        tuple(sorted(_listed(before.optional, mine.optional, other.optional))),
    )


def _is_a_conflict(before: Block, mine: Block, other: Block) -> bool:
    if mine.entry == other.entry or before.entry in (mine.entry, other.entry):
        return False
    decided = [_has_decided(before, side) for side in (mine, other)]
    if any(decided) or not (mine.entry and other.entry):
        return all(decided)
    one, another = (_answers(entry) for entry in (mine.entry, other.entry))
    return any(one[call] != another[call] for call in one.keys() & another.keys())


def _answers(entry: Entry) -> dict[object, str]:
    fitted = zip(entry.fitted.calls, entry.fitted.answers) if entry.fitted else ()
    return dict[object, str]([*enumerate(entry.vector), *fitted])
