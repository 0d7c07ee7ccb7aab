"""Gives a pinned function its verdict from what it answers now."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import replace

from ..model.answers import codes, judging
from ..model.answers.codes import Answer
from ..model.answers.compare import Comparison
from ..model.answers.judging import Terms
from ..model.earlier_names import Fields, in_todays_names
from ..model.findings import Finding
from ..model.functions import BrokenFile, Function
from ..model.outcomes import Observation, Outcome, Rung, UnderTests, Verdict
from ..model.pin import FOUND, Entry
from ..model.protocol.common import Ladder
from ..model.protocol.run import Run
from ..model.refs import name_of
from ..model.refusals import NO_ANSWER, Refusal, RefusalKind, has_kind
from . import phrases, strength
from .under_tests import PASSES, rungs_under_tests

_TESTS_NOT_RUN = "its tests were not run"


def judge(
    entry: Entry,
    function: Function,
    observation: Observation,
    ladders: Mapping[str, Ladder],
    tolerance: float,
) -> Outcome:
    outcome = Outcome(
        entry.ref,
        Verdict.HELD,
        "",
        entry,
        function,
        observation,
        ladders.get(entry.ladder),
        tolerance=tolerance,
    )
    return _with_a_verdict(outcome, entry, function, observation)


def judged_again(outcome: Outcome, tests: UnderTests | None) -> Outcome:
    """With what its tests showed."""
    assert outcome.entry and outcome.function and outcome.observation
    seen = replace(outcome.observation, tests=tests)
    return _with_a_verdict(
        replace(outcome, observation=seen), outcome.entry, outcome.function, seen
    )


def with_a_note(outcome: Outcome, signature_note: str) -> Outcome:
    """Word an outcome again, with what is known of a change of signature."""
    assert outcome.entry and outcome.function and outcome.observation
    seen = replace(outcome.observation, signature_note=signature_note)
    return _with_a_verdict(
        replace(outcome, observation=seen), outcome.entry, outcome.function, seen
    )


def _with_a_verdict(
    outcome: Outcome, entry: Entry, function: Function, observation: Observation
) -> Outcome:
    verdict, detail = _decide(outcome, entry, function, observation)
    detail = phrases.joined(detail, observation.signature_note, phrases.where_from(outcome))
    run = observation.fitted or observation.run
    unloadable = has_kind(run.failure, RefusalKind.IMPORT_FAILED) and verdict is Verdict.UNPROBEABLE
    broken = BrokenFile(str(run.failure), function.site.line) if unloadable else None
    return replace(outcome, verdict=verdict, detail=detail, stopped_by=broken)


def _decide(
    outcome: Outcome, entry: Entry, function: Function, seen: Observation
) -> tuple[Verdict, str]:
    fitted, shared = entry.fitted, seen.run
    shared_holds = not entry.vector or (
        (seen.ladder, shared.vector) == (entry.ladder, entry.vector)
        and not any(map(codes.is_not_json, entry.vector))
    )
    fitted_holds = fitted is None or (
        seen.fitted is not None and seen.fitted.vector == fitted.answers
    )
    if shared_holds and fitted_holds and not seen.grown and not entry.has_only_tests:
        if all(each.compared and not each.differs for each in rungs_under_tests(outcome, 0)):
            not_run = _TESTS_NOT_RUN if entry.tested and not seen.tests else ""
            return Verdict.HELD, phrases.joined(_not_shown(outcome, seen.fitted), not_run)
    rungs = rungs_of(outcome)
    differing = [rung for rung in rungs if rung.differs]
    detail = phrases.difference(rungs) if differing else ""
    if differing:
        detail = phrases.joined(detail, phrases.another_platform(outcome))
    grown = seen.grown and f"it grew a side effect: {seen.grown}"
    if any(not rung.off_type for rung in differing):
        return Verdict.CHANGED, phrases.joined(detail, grown)
    if failure := shared.failure or (seen.fitted and seen.fitted.failure):
        return Verdict.UNPROBEABLE, failure.text
    if any(rung.lost for rung in rungs):
        return Verdict.UNPROBEABLE, phrases.no_answer(rungs)
    if grown:
        return Verdict.UNPROBEABLE, grown
    if differing:
        return Verdict.OFF_TYPE, f"{detail}; its type hints rule out every input that differs"
    if shared.unbound:
        return Verdict.ARITY, phrases.unbound(entry, function)
    if any(has_kind(rung.current.refusal, RefusalKind.UNBOUND) for rung in rungs):
        return Verdict.ARITY, phrases.no_answer(rungs)
    if not all(rung.compared for rung in rungs[: len(entry.vector)]):
        return Verdict.EXPIRED, phrases.expired(entry, seen)
    if fitted is not None and fitted.expired:
        return Verdict.EXPIRED, "another tool changed its entry after its fitted rungs were pinned"
    rounding = "within rounding" if any(rung.comparison.rounded for rung in rungs) else ""
    is_in_doubt = any(has_kind(each.current.refusal, RefusalKind.BOTH_EDITED) for each in rungs)
    if is_in_doubt or (rungs and all(each.has_expired for each in rungs)):
        return Verdict.EXPIRED, phrases.expired_under_tests(rungs)
    if not rungs:
        return Verdict.UNPROBEABLE, "its rungs are all under tests, which were not run"
    if fitted is not None and seen.fitted is None:
        return Verdict.HELD, phrases.joined(
            rounding, "on the shared ladder alone; its fitted rungs were not run"
        )
    if not all(rung.compared or rung.has_expired for rung in rungs):
        return Verdict.UNPROBEABLE, phrases.tally(rungs)
    notes = _not_shown(outcome, seen.fitted), _left_open_by_tests(entry, seen, rungs)
    return Verdict.HELD, phrases.joined(rounding, *notes)


def _not_shown(outcome: Outcome, run: Run | None) -> str:
    """What `held` leaves open about a function that was edited."""
    unseen = (
        next((each.unseen for each in run.answers if each.unseen), "") if run and run.lines else ""
    )
    return phrases.joined(strength.edit_out_of_reach(outcome), unseen)


def _left_open_by_tests(entry: Entry, seen: Observation, rungs: list[Rung]) -> str:
    if entry.tested and seen.tests is None:
        return _TESTS_NOT_RUN
    if any(each.has_expired for each in rungs):
        return phrases.expired_under_tests(rungs)
    if all(each.pinned == PASSES for each in rungs):
        return "only in that its tests pass, since its answers cannot be seen into"
    return ""


def rungs_of(outcome: Outcome) -> list[Rung]:
    """Every pinned rung that this run was meant to compare: shared, fitted, then under tests."""
    entry, seen, terms = outcome.entry, outcome.observation, outcome.terms
    if entry is None:
        return [rung_of(outcome.witness, 0)] if outcome.witness else []
    size, ladder = len(entry.vector), entry.fitted
    fitted: list[Rung] = []
    excused: Collection[int] = ()
    against_hints = seen.fitted.off_type if seen and seen.fitted else ()
    if ladder and not ladder.expired and (seen is None or seen.fitted):
        run = seen.fitted if seen else None
        rows = zip(ladder.calls, ladder.answers, _aligned(run, len(ladder.calls)))
        fitted = [_rung(index, *row, terms) for index, row in enumerate(rows, size)]
        fitted = [replace(each, origin=ladder.origin_of(each.call)) for each in fitted]
        if run is not None and all(each.compared and not each.differs for each in fitted):
            excused = run.off_type
    name, shared = name_of(outcome.current_ref), []
    current = _aligned(seen.run if seen and seen.ladder == entry.ladder else None, size)
    for index, (pinned, answer) in enumerate(zip(entry.vector, current)):
        call = phrases.call(name, outcome.ladder, index, terms.language)
        floats = entry.float_digests.get(pinned, "")
        rung = _rung(index, call, pinned, answer, terms, floats, index in excused)
        is_noted = rung.differs and index in against_hints
        shared.append(replace(rung, against_hints=True) if is_noted else rung)
    under_tests = rungs_under_tests(outcome, len(shared) + len(fitted))
    if entry.has_earlier_names:
        fitted = [_in_todays_names(each, ladder.fields) for each in fitted if ladder]
        fields = entry.tested.fields if entry.tested else {}
        under_tests = [_in_todays_names(each, fields) for each in under_tests]
    rungs = [*shared, *fitted, *under_tests]
    for index, code in enumerate(seen.without_its_edit if seen else ()):
        rungs[index] = replace(rungs[index], without_its_edit=code)
    return [*rungs, rung_of(outcome.witness, len(rungs))] if outcome.witness else rungs


def rung_of(witness: Finding, index: int) -> Rung:
    """Gives an input that the search of an edit found, as if it had been pinned."""
    comparison = Comparison(witness.differences)
    return Rung(
        index,
        witness.call,
        witness.was,
        witness.now.answer,
        comparison,
        test=witness.test,
        origin=FOUND,
    )


def _in_todays_names(rung: Rung, fields: Fields) -> Rung:
    def today(text: str) -> str:
        return in_todays_names(text, fields)

    differences = tuple(
        replace(each, path=today(each.path), was=today(each.was), now=today(each.now))
        for each in rung.differences
    )
    call = today(rung.call) if rung.test else rung.call
    comparison = replace(rung.comparison, differences=differences)
    return replace(rung, call=call, comparison=comparison, fields=fields)


def _aligned(run: Run | None, size: int) -> list[Answer]:
    return list(run.answers) if run and len(run.answers) == size else [Answer()] * size


def _rung(
    index: int,
    call: str,
    pinned: str,
    answer: Answer,
    terms: Terms,
    float_digest: str = "",
    off_type: bool = False,
) -> Rung:
    refusal, comparison = None, Comparison()
    if answer.error in NO_ANSWER and answer.code != pinned:
        refusal = codes.no_answer(answer)
    elif codes.is_not_json(answer.code) and codes.is_not_json(pinned):
        why = "returned a value that the shared ladder cannot compare"
        refusal = Refusal(why, RefusalKind.INCOMPARABLE)
    elif answer.code:
        comparison = judging.compared(pinned, answer, terms, float_digest)
        if comparison.unseen and not comparison.differences:
            why = f"returned a value of type `{comparison.unseen}` that can no longer be read"
            refusal = Refusal(why, RefusalKind.INCOMPARABLE)
    return Rung(
        index, call, pinned, Answer(refusal=refusal) if refusal else answer, comparison, off_type
    )


def answers_digest(outcome: Outcome) -> str:
    """Identifies the answers that a person was shown, before and after.

    Those under tests count only if no other moved, since a first look comes before the tests.
    """
    rungs = rungs_of(outcome)
    written_down = [each for each in rungs if not each.test]
    rungs = written_down if any(each.differs for each in written_down) else rungs
    shown = [outcome.current_ref, [[each.pinned, each.current.code] for each in rungs]]
    if outcome.observation and outcome.observation.grown:
        shown.append(outcome.observation.grown)
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:16]
