"""The only module that touches assay: its ladders, its lifting and its spelling of answers."""

from __future__ import annotations

import ast
import json
import sys
from collections.abc import Sequence
from typing import Any, Callable

from assay import sameness

from ..model.answers.codes import (
    LONGEST_SHARED_TEXT,
    NOT_JSON,
    RAISED,
    Answer,
    is_hashed,
    is_not_json,
    text_of,
)
from ..model.protocol.common import Ladder
from ..model.refusals import Refusal
from ..model.text import shorten
from ..syntax.bindings import once

# assay's worker has a recursion limit of 300 and calls a function from its fourth frame.
_FRAMES_FOR_THE_FUNCTION = 296

LADDERS = tuple(
    Ladder(sameness.cross_key(arity), arity, tuple(map(json.dumps, sameness.cross_ladder(arity))))
    for arity in range(1, sameness.MAX_ARITY + 1)
)

_PLAIN_WORDS = (
    ("free name ", "it uses `{}`, which assay cannot lift along with it"),
    ("needs ", "it uses the module `{}`"),
    ("touches ", "it uses the module `{}`"),
    ("imports relatively", "it has a relative import"),
    ("imports ", "it imports `{}`"),
    ("calls ", "it calls `{}`"),
    ("arity ", "it has more than three parameters"),
    ("no arguments", "it has no parameters"),
    ("star or keyword-only", "it has star or keyword-only parameters"),
    ("decorated", "it is decorated"),
    ("generator", "it is a generator"),
    ("method", "its first parameter is `self` or `cls`"),
    ("mutates module state", "it has a `global` or `nonlocal` statement"),
    ("async iteration", "it has `async for` or `async with`"),
    ("helper chain", "its helpers call each other more than three deep"),
)


def ladder_of(arity: int) -> Ladder:
    return LADDERS[arity - 1]


@once
def _constants_in(node: ast.Assign) -> dict[str, str]:
    """assay spells out every table, which is too slow to repeat on each save."""
    return dict(sameness.Module("", ast.Module([node], [])).constants)


class Lifter:
    """Lifts functions out of one parsed file."""

    def __init__(self, path: str, tree: ast.Module) -> None:
        others = [each for each in tree.body if not isinstance(each, ast.Assign)]
        self._module = sameness.Module(path, ast.Module(others, []))
        for node in tree.body:
            if isinstance(node, ast.Assign):
                self._module.constants.update(_constants_in(node))

    def lift(self, name: str) -> tuple[str | None, str]:
        """Source that defines the function and all that it needs, or why there is none."""
        function = self._module.funcs.get(name)
        if function is None:
            return None, "it is not a plain top-level function"
        if refusals := sameness.refusals(function):
            return None, _in_plain_words(refusals[0])
        preamble, refusal = sameness.preamble_for(function)
        if preamble is None:
            return None, _in_plain_words(refusal)
        return preamble + "\n" + ast.unparse(function.node), ""


def _in_plain_words(refusal: str) -> str:
    helper, colon, rest = refusal.partition(": ")
    if colon and helper.startswith("helper "):
        return f"its helper `{helper.split()[1]}`: {_in_plain_words(rest)}"
    for start, words in _PLAIN_WORDS:
        if refusal.startswith(start):
            return words.format(refusal[len(start) :])
    return refusal


def why_not_admitted(vector: Sequence[str], arity: int) -> str:
    """Why a vector is not worth pinning, if it is not."""
    key, _ = sameness.admit(list(vector), arity, "cross")
    if key is not None:
        return ""
    returned = {code for code in vector if code != RAISED}
    if odd := sorted(text_of(code) for code in returned if is_not_json(code)):
        return f"it returns a value of type {odd[0]} that is not JSON data"
    if not returned:
        return "it raises on every rung"
    if len(returned) == 1:
        return "it returns the same value on every rung"
    return "it returns its own argument on every rung"


def spell(value: Any) -> Answer:
    try:
        code = sameness.cross_outcome_of(lambda: value, [])
        if is_hashed(code):
            return Answer(code, whole=shorten(sameness.cross_render(value), LONGEST_SHARED_TEXT))
    except (MemoryError, RecursionError) as error:
        why = f"gave an answer too large to record ({type(error).__name__})"
        return Answer(refusal=Refusal(why))
    except Exception:
        # assay cannot spell it: an integer of thousands of digits, say.
        return Answer(NOT_JSON + type(value).__name__)
    return Answer(code)


def match_recursion_limit(call: Callable[[Callable[..., Any], str], Any]) -> None:
    """Leave a function that is run through `call` as many frames as assay leaves it."""

    def frames_left() -> int:
        try:
            return frames_left() + 1
        except RecursionError:
            return 1

    sys.setrecursionlimit(300)
    # This frame will be gone when the caller uses `call` itself.
    left = int(call(frames_left, "[]").result) + 1
    sys.setrecursionlimit(300 + _FRAMES_FOR_THE_FUNCTION - left)
