"""Relates each change to the one edit behind it, so that one decision can cover them all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property

from ..model.frozen import frozen
from ..model.functions import FunctionFacts
from ..model.outcomes import Outcome, Verdict
from ..model.outline import is_file
from ..model.refs import name_of
from ..model.text import count
from . import phrases


@frozen
class Edits:
    """What is known of edits besides those to pinned functions."""

    edited: Collection[str] = ()
    """Constants, classes, and functions that are not pinned."""
    gone: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For a ref, the deleted names that it still uses."""
    accepted: Mapping[str, str] = field(default_factory=dict)
    """For a ref, a cause that has been accepted without it."""
    reached: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For a changed ref, the functions that its rungs ran, and the data that those can read."""
    ages: Mapping[str, int] = field(default_factory=dict)
    """For an edit, how old it is. One that is left out is as new as can be."""


def latest_of(edits: Collection[str], ages: Mapping[str, int]) -> set[str]:
    """A pin does not note an edit that holds, so an old one is no suspect beside a new one."""
    youngest = min((ages.get(edit, 0) for edit in edits), default=0)
    return {edit for edit in edits if ages.get(edit, 0) == youngest}


def with_causes(
    outcomes: Sequence[Outcome], facts: Mapping[str, FunctionFacts], edits: Edits
) -> list[Outcome]:
    if not any(each.verdict is Verdict.CHANGED for each in outcomes):
        return list(outcomes)
    causes = _Causes(outcomes, facts, edits)
    return [causes.noted(each) if each.verdict is Verdict.CHANGED else each for each in outcomes]


class _Causes:
    def __init__(
        self, outcomes: Sequence[Outcome], facts: Mapping[str, FunctionFacts], edits: Edits
    ) -> None:
        self._facts = facts
        self._edits = edits
        self._changed = {each.current_ref for each in outcomes if each.verdict is Verdict.CHANGED}
        self._held = {each.current_ref for each in outcomes if each.verdict is Verdict.HELD}
        suspects = self._changed.union(*map(self._uses, self._changed), *edits.reached.values())
        near = (outcome for outcome in outcomes if outcome.current_ref in suspects)
        self._edited = {*edits.edited, *(e.current_ref for e in near if was_edited(e, facts))}
        self._cause = {ref: self._cause_of(ref) for ref in self._changed}
        self._followers = Counter(cause for ref, cause in self._cause.items() if ref != cause)

    def _uses(self, ref: str) -> set[str]:
        return set(self._facts[ref].uses) - {ref} if ref in self._facts else set()

    def _latest_edits(self, ref: str) -> set[str]:
        ran = {ref, *self._edits.reached.get(ref, self._uses(ref))}
        return latest_of(self._edited & ran, self._edits.ages)

    def _suspects(self, ref: str) -> list[str]:
        """The edits among what its rungs ran, or where that is not known, among what it names."""
        edited = self._latest_edits(ref) - {ref}
        gone = {name for e in (ref, *self._uses(ref)) for name in self._edits.gone.get(e, ())}
        return sorted(edited | gone)

    def _cause_of(self, ref: str) -> str:
        """Empty unless one edit accounts for it, or an accept could pin another edit's bug."""
        if ref in self._latest_edits(ref):
            return ref
        suspects = self._suspects(ref)
        outermost = [each for each in suspects if {*suspects} <= {each, *self._uses(each)}]
        if len(outermost) == 1:
            return outermost[0]
        return "" if suspects else self._edits.accepted.get(ref, "")

    def noted(self, outcome: Outcome) -> Outcome:
        ref = outcome.current_ref
        detail = phrases.joined(outcome.detail, self._whence(ref), self._whither(ref))
        suspects = tuple(self._suspects(ref))
        return replace(outcome, cause=self._cause[ref], suspects=suspects, detail=detail)

    def _whence(self, ref: str) -> str:
        cause, suspects = self._cause[ref], self._suspects(ref)
        if cause == ref:
            others = [each for each in suspects if each not in self._held]
            also = phrases.some([f"`{name_of(each)}`" for each in others], "and")
            return f"it was edited itself, besides {also} which it uses" if others else ""
        if cause and not suspects:
            return f"it uses `{name_of(cause)}`, whose change was accepted"
        named = [cause] if cause else suspects
        names = phrases.some([f"`{name_of(each)}`" for each in named], "and")
        if not named:
            return ""
        if not self._edited.intersection(named):
            return f"it uses {names}, which {'is' if len(named) == 1 else 'are'} gone"
        is_used = all(is_file(name) or name in self._uses(ref) for name in named)
        verb = "it uses" if is_used else "its rungs also reach"
        return f"{verb} {names}, which {'was' if len(named) == 1 else 'were'} edited"

    @cached_property
    def _callers(self) -> Mapping[str, set[str]]:
        """For each changed function, those that use it and were compared."""
        found: dict[str, set[str]] = {ref: set() for ref in self._changed}
        for caller in (self._held | self._changed) & self._facts.keys():
            for ref in self._changed.intersection(self._facts[caller].uses) - {caller}:
                found[ref].add(caller)
        return found

    def _whither(self, ref: str) -> str:
        if self._followers[ref]:
            return f"{count(self._followers[ref], 'caller')} changed with it"
        is_private = name_of(ref).rpartition(".")[2].startswith("_") and not ref.endswith("__")
        if not is_private or self._cause[ref] not in ("", ref):
            return ""
        callers = self._callers[ref]
        if callers and callers <= self._held:
            return f"it is private, and no pinned caller changed ({len(callers)} held)"
        return ""


def was_edited(outcome: Outcome, facts: Mapping[str, FunctionFacts]) -> bool:
    entry, seen, now = outcome.entry, outcome.observation, facts.get(outcome.current_ref)
    return bool(entry and seen and now and entry.was_edited(now))
