"""Works out from the pinned answers which value a new parameter could need."""

from __future__ import annotations

import contextlib
import difflib
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

from ..model.answers import codes
from ..model.calls import ATOMS, Unsupported, Value, parse_value, walk
from ..model.outcomes import Rung
from ..model.renamed_calls import callees_in

_DIGITS = (12, 2, 3, 4)
"""An answer may be rounded, and a constant seldom has many."""
_MOST_RUNGS = 2
_LONGEST_TEXT = 200

_Pairs = dict[tuple[int, str], tuple[Value, Value]]


def solved(tried: Mapping[str, Sequence[Rung]]) -> Iterator[Value]:
    """Give the values that would explain the differences. `tried` has the rungs for each value."""
    seen = [(_literal(text), _differences(rungs)) for text, rungs in tried.items()]
    numbers = [(value, pairs) for value, pairs in seen if _is_a_number(value)][:3]
    for (one, first), (other, second) in itertools.combinations(numbers, 2):
        for place in _largest(first, second):
            was, now, then = *first[place], second[place][1]
            if now != then:
                yield from _rounded(one + (was - now) * (other - one) / (then - now))
    for value, pairs in numbers:
        for was, now in (pairs[place] for place in _largest(pairs, pairs)):
            if value and was and now:
                yield from _rounded(value * now / was)
    for value, pairs in seen:
        if value in ("", b""):
            for was, now in itertools.islice(pairs.values(), 2 * _MOST_RUNGS):
                yield from _missing_text(was, now)


def in_rungs(rungs: Sequence[Rung]) -> Iterator[Value]:
    """Give the literals of the pinned answers and calls, those of rungs that differ first."""
    for rung in sorted(rungs, key=lambda rung: not rung.differs):
        pinned = [*(each.was for each in rung.differences), codes.text_of(rung.pinned)]
        values = [*map(_literal, pinned), *(call for _, call in callees_in(rung.call))]
        yield from (part for part in walk(values) if type(part) in ATOMS and part is not None)


def _literal(text: str) -> Value:
    with contextlib.suppress(Unsupported, SyntaxError, ValueError, RecursionError):
        return parse_value(text) if len(text) <= _LONGEST_TEXT else None
    return None


def _differences(rungs: Sequence[Rung]) -> _Pairs:
    return {
        (index, difference.path): (_literal(difference.was), _literal(difference.now))
        for index, rung in enumerate(rungs)
        for difference in rung.differences[:2]
    }


def _is_a_number(value: Value) -> bool:
    return type(value) in (int, float) and abs(value) < 1e100


def _largest(first: _Pairs, second: _Pairs) -> list[tuple[int, str]]:
    """Pick the places with numbers on which rounding matters least."""
    places = [p for p in first if p in second and all(map(_is_a_number, (*first[p], *second[p])))]
    return sorted(places, key=lambda place: -abs(first[place][0]))[:_MOST_RUNGS]


def _rounded(number: float) -> Iterator[Value]:
    for digits in _DIGITS if math.isfinite(number) else ():
        value = float(f"{number:.{digits}g}")
        yield from [int(value), value] if value.is_integer() else [value]


def _missing_text(was: Value, now: Value) -> Iterator[Value]:
    if type(was) is type(now) and type(was) in (str, bytes):
        if was.endswith(now) or was.startswith(now):
            yield was.removesuffix(now) if was.endswith(now) else was.removeprefix(now)
        steps = difflib.SequenceMatcher(None, now, was, autojunk=False).get_opcodes()
        for piece in (was[start:end] for step, _, _, start, end in steps if step != "equal"):
            # Padding is one character, over and over.
            yield piece[:1] if len(set(piece)) == 1 else piece
            yield piece
