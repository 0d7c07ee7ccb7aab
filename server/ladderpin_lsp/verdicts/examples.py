"""Chooses which of a function's differing rungs its message shows."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.answers import codes
from ..model.answers.codes import RAISED
from ..model.calls import Unsupported, parse_script, split_scene
from ..model.outcomes import Rung
from .under_tests import PASSES

_SHORT = 60
"""Calls of up to so many characters read equally well. A long scene is summed up in any case."""
_OF_A_WRONG_TYPE = ("TypeError", "AttributeError")
_Argument = tuple[int, type]
"""The position of an argument, and its type."""


def first_difference(rungs: Sequence[Rung]) -> Rung:
    """Gives the rung that says the most: a short, well-typed input that shows the function's edit.

    Among equals it is the first in the pin.
    """
    differing = [rung for rung in rungs if rung.differs]
    any_fitted = any(codes.is_fitted(rung.pinned) for rung in differing)
    usual = _usual_arguments(rungs) if len(differing) > 1 else set()
    # Where the shared ladder starts with wrong types, its right ones are mere edge cases.
    prefers_fitted = _is_ill_typed(differing[0], usual)

    def rank(rung: Rung) -> tuple[int, ...]:
        unsuited = rung.pinned == RAISED if any_fitted else rung.off_type
        first = rung.differences[0]
        return (
            rung.pinned == PASSES,
            bool(rung.test),
            rung.without_its_edit == rung.current.code,
            unsuited,
            first.hidden,
            first.hidden and not first.path,
            _is_ill_typed(rung, usual),
            rung.without_its_edit != rung.pinned,
            max(len(split_scene(rung.call)[1]), _SHORT),
            prefers_fitted and not codes.is_fitted(rung.pinned),
        )

    return min(differing, key=rank)


def _usual_arguments(rungs: Sequence[Rung]) -> set[_Argument]:
    """Collects the types that the search found to work, which tell what a parameter is for."""
    fitted = (rung for rung in rungs if rung.origin and not codes.raises(rung.pinned))
    return {argument for rung in fitted for argument in _arguments_of(rung.call)}


def _arguments_of(call: str) -> set[_Argument]:
    try:
        made = parse_script(call).call
    except Unsupported:
        return set()
    return set(enumerate(map(type, (*made.args, *made.kwargs.values()))))


def _is_ill_typed(rung: Rung, usual: set[_Argument]) -> bool:
    if codes.is_fitted(rung.pinned):
        return codes.error_in(rung.pinned) in _OF_A_WRONG_TYPE
    return rung.against_hints or bool(usual and not _arguments_of(rung.call) <= usual)
