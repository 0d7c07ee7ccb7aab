"""Blanks out the parts of an answer that move with a random number, and keeps the rest."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from .atoms import atom, text_in
from .tree import (
    VARIES,
    Atom,
    Change,
    Effect,
    Node,
    Observed,
    Opaque,
    children_of,
    with_children,
)

BLANK = f"<{VARIES}>"
"""Stands in a text for a word that varies."""
_UNKNOWN = Opaque(VARIES)
_WORDS = tuple(map(re.compile, (r"([^\W_]+)", r"([\w+/=.-]+)", r"(\S+)", r"([^\n]+)")))
"""Ways to cut a text up, the finest first. A random token may itself hold a dash or a slash."""
_NEIGHBOURS = re.compile(rf"{BLANK}(?:[_+/=.-]*{BLANK})+")


def common_part(runs: Sequence[Observed]) -> Observed:
    """What all these runs of one call agree on."""
    first = runs[0]

    def outline(run: Observed) -> object:
        places = [(each.owner, each.field) for each in run.changes]
        return run.manner, run.reached, places, [each.verb for each in run.effects]

    if any(outline(each) != outline(first) for each in runs):
        return Observed(_UNKNOWN)
    changes = (
        Change(same[0].owner, same[0].field, _node([each.value for each in same]))
        for same in zip(*(run.changes for run in runs))
    )
    effects = (
        Effect(_text([e.target for e in same]), same[0].verb, _node([e.value for e in same]))
        for same in zip(*(run.effects for run in runs))
    )
    ending = _node([each.ending for each in runs])
    return replace(first, ending=ending, changes=tuple(changes), effects=tuple(effects))


def texts_agree(pinned: str, current: str) -> bool:
    """Whether they are the same outside the blanks. A word that was steady has to stay so."""
    if BLANK not in pinned:
        return pinned == current
    if BLANK not in current or pinned.strip() == BLANK:
        return _fits(pinned, current)
    # Within one word, chance decides how much of it seems steady.
    old, new = pinned.split(), current.split()
    return len(old) == len(new) and all(
        _fits(one, other) or (BLANK in one and BLANK in other and _fits(other, one))
        for one, other in zip(old, new)
    )


def _fits(pattern: str, text: str) -> bool:
    if BLANK not in pattern:
        return pattern == text
    first, *middle, last = pattern.split(BLANK)
    if not text.startswith(first):
        return False
    position = len(first)
    for part in middle:
        if (found := text.find(part, position)) < 0:
            return False
        position = found + len(part)
    return text[position:].endswith(last)


def _node(nodes: Sequence[Node]) -> Node:
    first = nodes[0]
    if all(each == first for each in nodes):
        return first
    if isinstance(first, Atom):
        texts = [text for text in map(text_in, nodes) if isinstance(text, str)]
        text = _text(texts) if len(texts) == len(nodes) else BLANK
        return _UNKNOWN if text == BLANK else atom(text)
    shells = {with_children(each, [_UNKNOWN] * len(children_of(each))) for each in nodes}
    if len(shells) > 1:
        return _UNKNOWN
    return with_children(first, [_node(same) for same in zip(*map(children_of, nodes))])


def _text(texts: Sequence[str]) -> str:
    for word in _WORDS:
        # The words are at the odd places, and what parts them is at the even ones.
        pieces = [word.split(each) for each in texts]
        if all(each[::2] == pieces[0][::2] for each in pieces):
            kept = (same[0] if len(set(same)) == 1 else BLANK for same in zip(*pieces))
            return _NEIGHBOURS.sub(BLANK, "".join(kept))
    return BLANK
