"""Applies the renames that one branch recorded to the blocks that another branch wrote."""

from __future__ import annotations

import re
from dataclasses import replace

from ..model.answers.parser import TOKEN
from ..model.earlier_names import earlier_names
from ..model.outline import is_file, last_word, owner_of
from ..model.pin import Entry
from ..model.renames import Renames
from ..verdicts.renames.following import Following
from ..verdicts.renames.side import Side
from .contents import Contents, pin_of, with_renames


def in_the_names_of(side: Contents, base: Contents, other: Contents) -> tuple[Contents, Contents]:
    """Gives the base and the other side as they would be after the renames of this side."""
    pin, known = pin_of(side), Side(pin_of(base).outline).names
    renames = Renames({old: now for old, now in pin.renamed.items() if old in known})

    def carried(contents: Contents) -> Contents:
        earlier = pin_of(contents)
        following = Following(earlier.outline, pin.outline, renames)
        outline, blocks = following.old_in_todays_names(), {}
        for name, block in contents.blocks.items():
            now = renames.now(name)
            now = name if now in contents.blocks else now
            blocks[now] = replace(
                block,
                entry=block.entry and replace(following.entry(block.entry), ref=now),
                declaration=block.declaration and outline[renames.now(name)],
                cause=renames.now(block.cause),
            )
        names = {_under(renames, old): _under(renames, now) for old, now in earlier.renamed.items()}
        return replace(contents, blocks=with_renames(blocks, names))

    return (carried(base), carried(other)) if renames.names else (base, other)


def _under(renames: Renames, name: str) -> str:
    """Gives a name as it is after the renames of its owners alone."""
    return Renames({old: now for old, now in renames.names.items() if old != name}).now(name)


def caught_up(contents: Contents) -> Contents:
    """Git merges a new block with a rename that it knows nothing of. This respells such blocks."""
    if not any(block.renamed for block in contents.blocks.values()):
        return contents
    pin = pin_of(contents)
    side = Side(pin.outline)
    names = {old: now for old, now in pin.renamed.items() if old not in side.names}
    renames = Renames({old: now for old, now in names.items() if now in side.names})
    if not (words := renames.new_words):
        return contents
    any_word = re.compile(rf"\b({'|'.join(re.escape(last_word(old)) for old in words)})\b")
    following, blocks = Following({}, pin.outline, renames), {}
    for name, block in contents.blocks.items():
        owner = owner_of(name)
        is_an_orphan = owner in renames.names and not is_file(owner)
        now = renames.now(name) if is_an_orphan else name
        now = name if now in contents.blocks else now
        entry = block.entry
        if entry and (now != name or _has_an_old_name(entry, renames, side, any_word)):
            block = replace(block, entry=replace(following.entry(entry), ref=now))
        blocks[now] = block
    return replace(contents, blocks=blocks)


def _has_an_old_name(entry: Entry, renames: Renames, side: Side, any_word: re.Pattern[str]) -> bool:
    """A word counts if nothing in the project has it any more, or as a field of the right class."""
    ladders = [ladder for ladder in (entry.fitted, entry.tested) if ladder]
    read = {
        (kind, member.removesuffix("()"))
        for ladder in ladders
        if not earlier_names(ladder.fields)
        for kind, members in ladder.fields.items()
        for member in ("", *members)
    }
    calls = filter(any_word.search, entry.fitted.calls if entry.fitted else ())
    used = {token[0] for call in calls for token in TOKEN.finditer(call)}
    used.update(kind for kind, _ in read)
    return any(
        (last_word(old) in used and last_word(old) not in side.words)
        or (last_word(owner_of(renames.names[old])), last_word(old)) in read
        for old in renames.new_words
    )
