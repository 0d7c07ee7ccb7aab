"""Relates changes to the edited functions behind them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..model.functions import FunctionFacts
from ..model.outcomes import Outcome, Verdict
from ..model.refs import name_of
from ..model.text import count


def with_causes(outcomes: Sequence[Outcome], facts: Mapping[str, FunctionFacts]) -> list[Outcome]:
    changed = {each.current_ref for each in outcomes if each.verdict is Verdict.CHANGED}
    if not changed:
        return list(outcomes)
    edited = {each.current_ref for each in outcomes if _is_edited(each, facts)}
    uses = {
        each.current_ref: facts[each.current_ref].uses
        for each in outcomes
        if each.current_ref in facts
    }
    suspects = {ref: edited.intersection(uses.get(ref, ())) for ref in changed}
    shared = Counter(each for found in suspects.values() for each in found)
    causes = {
        ref: max(sorted(found), key=lambda each: (each in changed, shared[each], each == ref))
        for ref, found in suspects.items()
        if found
    }
    followers = Counter(cause for ref, cause in causes.items() if ref != cause)
    held = [each.current_ref for each in outcomes if each.verdict is Verdict.HELD]
    result = []
    for outcome in outcomes:
        ref, note = outcome.current_ref, ""
        cause = causes.get(ref, "")
        if cause and cause != ref:
            note = f"it uses `{name_of(cause)}`, which was edited"
        elif followers[ref] and ref in changed:
            note = f"{count(followers[ref], 'caller')} changed with it"
        elif (
            ref in changed
            and name_of(ref).rpartition(".")[2].startswith("_")
            and not ref.endswith("__")
        ):
            if callers := sum(ref in uses.get(each, ()) for each in held):
                note = f"it is private, and no pinned caller changed ({callers} held)"
        detail = f"{outcome.detail}; {note}" if note else outcome.detail
        result.append(replace(outcome, cause=cause, detail=detail) if cause or note else outcome)
    return result


def _is_edited(outcome: Outcome, facts: Mapping[str, FunctionFacts]) -> bool:
    entry, seen, now = outcome.entry, outcome.observation, facts.get(outcome.current_ref)
    if not (entry and seen and now):
        return False
    # Format 1 has another fingerprint under each minor version of Python.
    comparable = outcome.terms.format != 1 or entry.python in ("", seen.python)
    return comparable and entry.was_edited(now)
