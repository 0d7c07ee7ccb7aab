"""Compares a pinned code with a current answer, on either ladder."""

from __future__ import annotations

import functools
from typing import NamedTuple

from ..error_details import ErrorDetails
from ..refs import PYTHON
from . import codes, shared
from .atoms import text_in
from .codes import Answer
from .compare import Comparison, compare
from .differences import Difference
from .printer import spell
from .tree import Observed

HASHED_TEXT = "an answer of over 200 characters, pinned only as a hash"
_SAME = Comparison()


class Terms(NamedTuple):
    """How one function's answers are compared and shown."""

    tolerance: float = 0.0
    language: str = PYTHON
    is_rough: bool = False
    """Whether the answers come from an earlier release, which saw less of them."""


def compared(pinned: str, current: Answer, terms: Terms, float_digest: str = "") -> Comparison:
    """`float_digest` is what the pin has of a shared answer besides its hash."""
    return _SAME if current.code == pinned else _compared(pinned, current, terms, float_digest)


def agree(pinned: str, current: Answer, tolerance: float) -> bool:
    found = compared(pinned, current, Terms(tolerance=tolerance))
    return not (found.differences or found.unseen)


@functools.lru_cache(maxsize=256)
def _compared(pinned: str, current: Answer, terms: Terms, float_digest: str) -> Comparison:
    was, now = tree_of(Answer(pinned)), tree_of(current)
    is_shared = not codes.is_fitted(pinned)
    if was and now and not is_shared:
        return compare(was, now, terms.tolerance)
    if now and is_shared and terms.tolerance and text_in(now.ending) is None:
        before = codes.observed_in(float_digest) if float_digest else was and _with_floats(was)
        if before and not compare(before, _with_floats(now), terms.tolerance).differences:
            return Comparison(rounded=True)
    # Here any other text is another answer, and the trees only say where.
    show = spell if terms.language == PYTHON else shared.as_json
    found = compare(was, now, 0, show).differences if was and now else ()
    hidden = codes.is_hashed(pinned)
    if found and not hidden:
        return Comparison(found)
    texts = in_words(Answer(pinned), terms.language), in_words(current, terms.language)
    return Comparison((Difference("", *texts, raised=codes.raises(pinned), hidden=hidden),))


def details_behind(difference: Difference, current: Answer) -> ErrorDetails | None:
    """Gives the details of what a call raised, if that exception is what differs here."""
    # With a path, it is either a field of the exception, or the end of an iterator.
    is_its_ending = not (difference.path and current.error)
    return current.details if is_its_ending and difference.now.startswith("raises ") else None


def _with_floats(observed: Observed) -> Observed:
    return Observed(shared.with_floats(observed.ending))


def tree_of(answer: Answer) -> Observed | None:
    """None for a shared answer that does not hold its value."""
    if codes.is_fitted(answer.code):
        return codes.observed_in(codes.whole_text(answer))
    has_value = codes.is_json(answer.code) or answer.whole
    node = shared.tree_of(codes.whole_text(answer)) if has_value else None
    return Observed(node) if node else None


def in_words(answer: Answer, language: str) -> str:
    """The whole of it on one line."""
    code, text = answer.code, codes.text_of(answer.code)
    if codes.is_fitted(code):
        return codes.whole_text(answer)
    if code == codes.RAISED:
        return f"raises {answer.error}".rstrip()
    if codes.is_json(code) or answer.whole:
        return json_in_words(codes.whole_text(answer), language)
    if codes.is_hashed(code):
        return f"<{HASHED_TEXT}: {text[:8]}>"
    if codes.is_not_json(code):
        return f"<a value of type {text}>"
    return code or f"<{answer.refusal or 'not compared'}>"


def json_in_words(text: str, language: str) -> str:
    if (node := shared.tree_of(text)) is None:
        return text
    return spell(node) if language == PYTHON else shared.as_json(node)
