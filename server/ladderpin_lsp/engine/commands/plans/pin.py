"""Decides what `pin` does with each entry that is there, and which functions it pins afresh."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from ....model.frozen import frozen
from ....model.functions import Kind
from ....model.outcomes import Outcome, Report, Verdict
from ....model.pin import Entry
from ....model.refs import path_of
from ....model.refusals import Refusal, RefusalKind, has_kind
from ....verdicts import acceptance
from ....verdicts.renames.following import renamed
from ...pinning.admission import Admission, Checked
from .circumstances import Circumstances


class Way(Enum):
    AS_IT_IS = "it holds, and has nothing to gain"
    KEPT = "it cannot be run, and keeps its answers"
    CARRIED = "it keeps its calls, which get today's answers"
    AFRESH = "it is pinned from nothing, or dropped if it is gone"


class Fate(NamedTuple):
    outcome: Outcome
    """Of a function that looks renamed, this has the entry under its new name."""
    to: str
    way: Way
    is_overwritten: bool
    """Whether answers of its are replaced with no reason."""


@frozen
class PinPlan:
    fates: tuple[Fate, ...]
    admission: Admission

    @property
    def unchanged(self) -> list[Outcome]:
        """Those whose new rungs must first be put to the version that was pinned."""
        return [fate.outcome for fate in self.fates if not fate.is_overwritten]


@dataclass
class PinWrites:
    results: dict[str, Entry | Refusal]
    moves: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    """By pinned ref, with the cause."""
    swallowed: list[Outcome] = field(default_factory=list)
    """Those whose answers are replaced with no reason given."""
    warnings: dict[str, str] = field(default_factory=dict)


def plan_a_pin(report: Report, circumstances: Circumstances) -> PinPlan:
    pin = report.pin
    fates = tuple(
        _fate_of(outcome, report, circumstances)
        for outcome in report.outcomes
        if outcome.entry and not acceptance.shares_its_function(outcome, pin)
        # A port does not take over the entry of an original that is outside the paths.
        if not outcome.moved_to or circumstances.sees(path_of(outcome.ref))
    )
    settled = {fate.to for fate in fates if fate.way is not Way.AFRESH}.union(report.not_checked)
    if pin.left:
        settled |= pin.not_pinned.keys() - pin.left
    functions = (
        function for ref, function in sorted(report.functions.items()) if ref not in settled
    )
    admission = Admission(
        fresh=[function for function in functions if function.site.kind is not Kind.IMPORT],
        carried=[fate.outcome for fate in fates if fate.way is Way.CARRIED],
        replaced={fate.to: fate.outcome.entry for fate in fates if fate.outcome.entry},
    )
    return PinPlan(fates, admission)


def _fate_of(outcome: Outcome, report: Report, circumstances: Circumstances) -> Fate:
    to, entry = outcome.moved_to or outcome.renamed_to or outcome.ref, outcome.entry
    if outcome.verdict is Verdict.UNPROBEABLE and outcome.function:
        is_overwritten = outcome.acceptable or circumstances.is_too_risky(outcome)
    else:
        is_overwritten = outcome.acceptable or acceptance.needs_a_reason(outcome)
    if outcome.verdict is Verdict.UNPROBEABLE and not is_overwritten:
        way = Way.KEPT
    elif not _keeps_its_rungs(outcome) or circumstances.is_left_out(outcome.current_ref):
        way = Way.AFRESH
    elif _was_just_pinned(outcome, report) or circumstances.is_up_to_date(outcome):
        way = Way.AS_IT_IS
    else:
        way = Way.CARRIED
    if entry and outcome.renamed_to and not is_overwritten:
        outcome = replace(outcome, entry=renamed(entry, to), function=report.functions[to])
    return Fate(outcome, to, way, is_overwritten)


def _was_just_pinned(outcome: Outcome, report: Report) -> bool:
    """Whether the interrupted pin that this one goes on from had finished with it."""
    left, seen = report.pin.left, outcome.observation
    is_the_same = outcome.verdict is Verdict.HELD and seen is not None and not seen.is_edited
    return bool(left) and outcome.ref not in left and is_the_same


def _keeps_its_rungs(outcome: Outcome) -> bool:
    """It holds, or it changed in a way that could have been accepted."""
    seen = outcome.observation
    if outcome.verdict is Verdict.HELD or seen is None:
        return outcome.verdict is Verdict.HELD
    return not acceptance.refusal(outcome, None) and (
        seen.fitted is not None or not seen.run.not_admitted
    )


def writes_of(plan: PinPlan, results: Mapping[str, Entry | Refusal], checked: Checked) -> PinWrites:
    """`checked` has those of the results that the pinned version answers otherwise."""
    writes = PinWrites(dict(results), warnings=dict(checked.notes))
    for outcome, to, way, is_overwritten in plan.fates:
        result = results.get(to, Refusal("it is gone") if way is Way.AFRESH else None)
        if has_kind(result, RefusalKind.FAULT):
            # A fault of ours leaves an entry just as it was.
            del writes.results[to]
            continue
        if to != outcome.ref:
            writes.moves[outcome.ref] = to
        if isinstance(result, Refusal):
            if way is Way.CARRIED and outcome.verdict is Verdict.HELD and outcome.terms.is_rough:
                # Rungs of an earlier release that hold are worth more than none.
                del writes.results[to]
            else:
                writes.dropped[outcome.ref] = result.text
        elif is_overwritten:
            writes.swallowed.append(outcome)
        elif to in checked.entries and outcome.terms.is_rough:
            writes.results[to] = checked.entries[to]
        elif to in checked.entries:
            writes.swallowed.append(replace(outcome, detail=writes.warnings.pop(to)))
    return writes
