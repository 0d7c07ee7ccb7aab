"""Decides what `update` does about each outcome, or what that outcome needs instead."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ....model.findings import Finding
from ....model.frozen import frozen
from ....model.functions import Function, Kind
from ....model.outcomes import Outcome, Report, Verdict
from ....model.pin import Entry
from ....model.refs import path_of
from ....model.refusals import Refusal
from ....verdicts import acceptance, phrases
from .circumstances import Circumstances
from .refs import find_outcome, why_no_outcome

NOTHING_TO_UPDATE = "it is `held`, so there is nothing to update"


@frozen
class Decided:
    """What a review has decided about looks. The first two map refs to reasons."""

    pinned: Mapping[str, str]
    stopped: Mapping[str, str]
    entries: Mapping[str, Entry | Refusal]
    """For those to be pinned, the very answers that were shown."""
    renews_the_rest: bool
    """Whether to settle too what needs no decision, such as an edit that holds."""


@dataclass
class UpdatePlan:
    """It starts empty, and each `take` method adds to it. Its tables are by pinned ref."""

    report: Report
    circumstances: Circumstances
    reasons: Mapping[str, str] = field(default_factory=dict)
    prune: bool = False
    wants_more_rungs: bool = False
    """Whether even an entry that is up to date is searched again."""
    added: dict[str, Function] = field(default_factory=dict)
    repinned: dict[str, Function] = field(default_factory=dict)
    carried: dict[str, Outcome] = field(default_factory=dict)
    pruned: dict[str, Outcome] = field(default_factory=dict)
    witnesses: dict[str, Finding] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)
    refused: dict[str, str] = field(default_factory=dict)
    left: dict[str, str] = field(default_factory=dict)

    def take_all(self, pinned_refs: Collection[str]) -> None:
        """`pinned_refs` are those that the entries of the pin have now."""
        report, pin = self.report, self.report.pin
        # Pinning both sides of an ambiguous move as new could bury a change.
        contested = {ref for outcome in report.outcomes for ref in outcome.candidates}
        for outcome in (each for each in report.outcomes if each.ref not in contested):
            if (advice := self._take(outcome)) and outcome.verdict is not Verdict.HELD:
                self.left[outcome.ref] = advice
        self.added.update({r: report.functions[r] for r in pin.not_pinned if r in report.functions})
        unlisted = [kind for kind in (Kind.ASSIGNED, Kind.CLASS) if not pin.lists(kind)]
        if pin.lists_methods and unlisted:
            known = {*pinned_refs, *(outcome.current_ref for outcome in report.outcomes)}
            unseen = (function for ref, function in report.functions.items() if ref not in known)
            self.added.update({e.ref: e for e in unseen if e.site.kind in unlisted})
        for path, broken in report.unreadable.items():
            self.left[path] = f"it {phrases.why_unreadable(broken)}, so it is not pinned"

    def take_decided(self, decided: Decided) -> None:
        self.reasons = {ref: e for ref, e in {**decided.pinned, **decided.stopped}.items() if e}
        for outcome in self.report.outcomes:
            is_routine = decided.renews_the_rest and _is_renewed(outcome)
            if outcome.ref in decided.stopped and outcome.entry:
                self.pruned[outcome.ref] = outcome
            elif outcome.ref in decided.pinned or is_routine:
                self._take(outcome)

    def take_caused_by(self, cause: str) -> None:
        refs = [e.ref for e in self.report.outcomes if e.verdict.is_look and e.cause == cause]
        for ref in refs:
            self.take_named(ref)
        if not refs:
            self.refused[cause] = "nothing that is left to settle is known to come from it"

    def take_named(self, ref: str) -> None:
        self.named.add(ref)
        if outcome := find_outcome(self.report, ref):
            if advice := self._take(outcome):
                self.refused[ref] = advice
        elif ref in self.report.functions:
            self.added[ref] = self.report.functions[ref]
        else:
            self.refused[ref] = why_no_outcome(self.report, ref)

    def _take(self, outcome: Outcome) -> str:
        """Notes what to do about an outcome, or says what it needs instead."""
        if outcome.verdict is Verdict.UNPINNED:
            missing = self.report.having(Verdict.MISSING)
            outcome = next((each for each in missing if each.renamed_to == outcome.ref), outcome)
        ref, verdict, entry = outcome.ref, outcome.verdict, outcome.entry
        state = f"it is `{verdict.value}`"
        if self.prune and entry and ref in self.named and not outcome.renamed_to:
            self.pruned[ref] = outcome
            return ""
        if acceptance.shares_its_function(outcome, self.report.pin) and not verdict.is_look:
            return (
                NOTHING_TO_UPDATE if verdict is Verdict.HELD else f"{state}; fix it, or accept it"
            )
        if entry is None and verdict is not Verdict.UNPINNED and not outcome.acceptable:
            return f"it is `{outcome.label}`: {outcome.detail}" if outcome.breakage else ""
        is_upgraded = outcome.terms.is_rough and not (self.prune or outcome.renamed_to)
        if is_upgraded and outcome.witness and outcome.replayed and not outcome.witness.test:
            # Its upgrade puts every rung to the baseline, and keeps the old answers.
            self.carried[ref] = outcome.replayed
            self.witnesses[outcome.current_ref] = outcome.witness
            return ""
        if outcome.acceptable and not (self.prune and verdict is Verdict.UNPROBEABLE):
            return f"{state}; fix it, or accept it with a reason"
        if (outcome.breakage or outcome.stopped_by) and not self.prune:
            return f"it is `{outcome.label}`: {outcome.detail}"
        if verdict is Verdict.AMBIGUOUS and outcome.doubt:
            return f"{outcome.detail}; say what it became with `ladderpin rename`"
        if verdict is Verdict.AMBIGUOUS:
            return f"{state}; update by its ref each function that is really new"
        return self._settle(outcome)

    def _settle(self, outcome: Outcome) -> str:
        ref, verdict, replayed = outcome.ref, outcome.verdict, outcome.replayed or outcome
        function = self.report.functions.get(outcome.renamed_to) or outcome.function
        if verdict is Verdict.UNPINNED and function:
            self.added[ref] = function
        elif verdict is Verdict.MISSING and outcome.is_refactored:
            self.pruned[ref] = outcome
        elif function and verdict is Verdict.HELD and replayed.verdict is Verdict.EXPIRED:
            # It held under its tests as they used to be, and they have moved on.
            self.repinned[ref] = function
        elif outcome.entry and function and (verdict is Verdict.HELD or outcome.renamed_to):
            return self._carry(replayed, function)
        elif function and verdict in (Verdict.ARITY, Verdict.EXPIRED):
            if ref not in self.reasons and acceptance.needs_a_reason(outcome):
                return f"{outcome.detail}; pinning it again takes a reason"
            self.repinned[ref] = function
        elif self.prune:
            self.pruned[ref] = outcome
        else:
            return (
                f"it is `{verdict.value}`; restore it, or stop pinning it with a reason (--prune)"
            )
        return ""

    def _carry(self, outcome: Outcome, function: Function) -> str:
        ref, circumstances = outcome.ref, self.circumstances
        if outcome.renamed_to:
            outcome = circumstances.under_its_new_name(outcome, function)
        may_rest = function.ref == ref and not self.wants_more_rungs
        if (may_rest and circumstances.is_up_to_date(outcome)) or not circumstances.sees(
            path_of(ref)
        ):
            return NOTHING_TO_UPDATE
        self.carried[ref] = outcome
        return ""


def _is_renewed(outcome: Outcome) -> bool:
    """A review leaves an entry of another tool or an earlier release alone, while it holds."""
    entry = outcome.entry
    if entry is None:
        return False
    return entry.has_a_fingerprint or outcome.verdict is not Verdict.HELD or bool(outcome.moved_to)
