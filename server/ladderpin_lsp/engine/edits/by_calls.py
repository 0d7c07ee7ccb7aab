"""Searches two versions of a function for a call on which they disagree, and makes sure of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field, replace

from ...model.answers.judging import Terms
from ...model.effects import ALL_COPIES, ASKED, COPIES
from ...model.findings import CHANGE, SHRINKING, SUPPORTED, Finding
from ...model.frozen import frozen
from ...model.outcomes import Outcome, Searched, Verdict
from ...model.protocol.run import CallReport
from ...model.protocol.search import FindDifferenceRequest, FindResult
from ...model.refs import name_of, path_of
from ...model.text import count
from ...verdicts import phrases
from ..findings.confirm import Claim
from . import broken
from .over_bridges import BridgedSearch
from .versions import Pair, Versions

_AS_FOUND = "none, since the call was short and plain as the search found it"
_MOST_SUSPECTS = 3
_Fields = Mapping[str, tuple[str, ...]]


@frozen
class CallSearch:
    """What one function's search is given."""

    pair: Pair
    budget: float
    fields: _Fields = field(default_factory=dict)
    """What to read of each class, where a pin has settled that."""
    seeds: Mapping[str, str] = field(default_factory=dict)
    """Calls to start from, each with where it comes from."""

    def also_from(self, calls: Sequence[str]) -> CallSearch:
        return replace(self, seeds={**dict.fromkeys(calls, ""), **self.seeds})


def search_calls(versions: Versions, search: CallSearch, bridged: BridgedSearch) -> Searched:
    """Gives the kept result if neither the function nor anything that it uses has been edited."""
    pair, confirmer = search.pair, versions.confirmer
    kept = confirmer.agents.cache.of_imports(confirmer.tree.root)
    asked = (
        versions.earlier.revision.label,
        (pair.old.deep, pair.new.deep),
        (dict(search.fields), dict(search.seeds)),
        ascii(confirmer.config),
    )
    name = f"{pair.ref} with a budget of {search.budget}"
    state, searched = kept.get(name, asked) or ("", None)
    # A finding names lines, which any edit can move.
    if searched is None or (searched.verdict is not Verdict.HELD and state != versions.state):
        searched = bridged.search(pair, lambda calls: _searched(versions, search.also_from(calls)))
        confirmer.task.stop_if_cancelled()
        if not searched.is_a_fault:
            kept.keep(name, asked, (versions.state, searched))
    return searched


def _searched(versions: Versions, search: CallSearch) -> Searched:
    pair, fields = search.pair, {**search.fields, COPIES: ALL_COPIES}
    found = _find(versions, search, fields)
    shortest, shown = _replayed(versions, pair, found, {**fields, ASKED: found.effects})
    if shortest and shown and shown.status == SUPPORTED:
        return Searched(Verdict.CHANGED, witness=shown, card=shortest)
    if shown:
        detail = f"{shown.call} seemed to differ, but {shown.doubt}"
        return Searched(Verdict.UNPROBEABLE, detail, card=shortest)
    if not found.failure:
        return Searched(Verdict.HELD, _what_was_compared(found))
    if found.unbound:
        return Searched(Verdict.ARITY, found.failure)
    failed = Outcome(pair.old_ref, Verdict.UNPROBEABLE, found.failure, function=pair.function)
    failed = broken.unfinished(versions.confirmer, versions.earlier, failed, found.unfinished)
    return Searched(
        failed.verdict, failed.detail, breakage=failed.breakage, is_a_fault=found.is_a_fault
    )


def _find(versions: Versions, search: CallSearch, fields: _Fields) -> FindResult:
    confirmer, earlier, pair = versions.confirmer, versions.earlier, search.pair
    if reads := pair.new.ambient_at_import or pair.old.ambient_at_import:
        return FindResult(failure=f"it is not deterministic: {reads}")
    seeds = {name_of(pair.ref): dict(search.seeds)}
    found = confirmer.find(
        FindDifferenceRequest(
            name_of(pair.ref),
            confirmer.search_request(confirmer.tree, path_of(pair.ref), seeds),
            search.budget,
            confirmer.search_request(earlier.tree, path_of(pair.old_ref), {}),
            earlier.names(pair.old_ref, pair.ref),
            confirmer.config.tolerance,
            dict(fields),
        )
    )
    grown = [
        words
        for kind, words in sorted(pair.new.effect_kinds.items())
        if kind not in (*pair.old.effect_kinds, *found.effects)
    ]
    if grown and not (found.suspects or found.is_a_fault):
        return FindResult(failure=f"it grew a side effect: {grown[0]}")
    return found


def _replayed(
    versions: Versions, pair: Pair, found: FindResult, fields: _Fields
) -> tuple[Finding | None, Finding | None]:
    """Gives the first suspect that happens again: in its shortest form, and as it reads best."""
    first = None
    for suspect in found.suspects[:_MOST_SUSPECTS]:
        claims = [_claim(versions, pair, suspect.shrunk, suspect.call, fields, SHRINKING)]
        if suspect.plain and suspect.call != suspect.shrunk:
            claims.append(_claim(versions, pair, suspect.call, suspect.call, fields, _AS_FOUND))
        findings = versions.confirmer.replayed(claims)
        if supported := [finding for finding in findings if finding.status == SUPPORTED]:
            return supported[0], supported[-1]
        first = first or findings[0]
    return first, first


def _claim(
    versions: Versions, pair: Pair, call: str, first: str, fields: _Fields, method: str
) -> Claim:
    finding = Finding(
        CHANGE,
        pair.ref,
        pair.new.site.line,
        call,
        CallReport(),
        against=versions.earlier.revision.label,
        first=first,
        method=method,
        terms=Terms(tolerance=versions.confirmer.config.tolerance),
    )
    uses_sets = bool(pair.old.sets.makers or pair.new.sets.makers)
    return Claim(finding, pair.new.site, uses_sets, (versions.earlier, pair.old_ref), fields)


def _what_was_compared(found: FindResult) -> str:
    if not found.edited:
        reach = "what differs is a table, a signature or other code outside its body"
    elif found.reached == found.edited:
        reach = "they reached every edited line"
    else:
        reach = f"they reached {found.reached} of {count(found.edited, 'edited line')}"
    detail = f"no difference in {count(found.inputs, 'input')}; {reach}"
    masked = "runs of calls were not compared, since they differ for another method's edit"
    return phrases.joined(detail, found.unseen, masked if found.is_masked else "")
