"""Finds the one deletion, or the one new signature, behind several functions that were not run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Callable

from ..model.outcomes import Outcome, Verdict
from ..model.outline import CLASS, is_file, last_word, owner_of
from ..model.refs import name_of
from ..model.refusals import RefusalKind, has_kind
from . import phrases
from .compare import rungs_of
from .renames.following import Following
from .renames.side import Side

_LOOKS = (Verdict.MISSING, Verdict.ARITY)


def with_causes_of_looks(
    outcomes: Sequence[Outcome], following: Following, exists: Callable[[str], bool]
) -> list[Outcome]:
    if not any(each.verdict in _LOOKS for each in outcomes):
        return list(outcomes)
    finder = _Finder(following, exists)
    return [finder.noted(each) if each.verdict in _LOOKS else each for each in outcomes]


class _Finder:
    def __init__(self, following: Following, exists: Callable[[str], bool]) -> None:
        self._following = following
        self._exists = exists
        self._old, self._new = Side(following.old), Side(following.new)

    def noted(self, outcome: Outcome) -> Outcome:
        if outcome.verdict is Verdict.MISSING:
            cause = self._outermost_gone(outcome.ref)
            is_with_its_owner = cause != outcome.ref and not outcome.renamed_to
            detail = f"it is gone, with `{name_of(cause)}`" if is_with_its_owner else outcome.detail
            return replace(outcome, cause=cause, detail=detail)
        rungs = rungs_of(outcome)
        calls = (e.call for e in rungs if has_kind(e.current.refusal, RefusalKind.UNBOUND))
        for word in dict.fromkeys(re.findall(r"(\w+)[(.]", " ".join(calls))):
            if found := self._reshaped_class(word):
                cause, what = found
                detail = phrases.joined(outcome.detail, f"`{word}` {what}")
                return replace(outcome, cause=cause, detail=detail)
        return replace(outcome, cause=outcome.current_ref)

    def _outermost_gone(self, ref: str) -> str:
        owner = owner_of(ref)
        now = self._following.renames.now(owner)
        if is_file(owner):
            return ref if self._exists(now) else owner
        return ref if now in self._new.outline else self._outermost_gone(owner)

    def _reshaped_class(self, word: str) -> tuple[str, str] | None:
        """The class of that name or a base of it, if it is gone or is now made in another way."""
        renames = self._following.renames
        for ref in (e for e in self._old.classes if last_word(renames.now(e)) == word):
            if renames.now(ref) not in self._new.outline:
                return self._outermost_gone(ref), "is gone"
            for owner in self._old.lineage(ref):
                if self._takes(self._old, owner) != self._takes(self._new, renames.now(owner)):
                    return renames.now(owner), "now takes other arguments"
        return None

    @staticmethod
    def _takes(side: Side, ref: str) -> int:
        """How many parameters its constructor has, or else how many fields."""
        declaration = side.outline.get(f"{ref}.__init__") or side.outline.get(ref)
        return declaration.size - (declaration.kind != CLASS) if declaration else -1
