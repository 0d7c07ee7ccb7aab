"""What `pin`, `accept`, `update` and `review` decide, from a report alone."""

from dataclasses import replace

import pytest

from ladderpin_lsp.engine.commands.plans.accept import choose
from ladderpin_lsp.engine.commands.plans.circumstances import Circumstances
from ladderpin_lsp.engine.commands.plans.pin import Way, plan_a_pin, writes_of
from ladderpin_lsp.engine.commands.plans.update import Decided, UpdatePlan
from ladderpin_lsp.engine.pinning.admission import Checked
from ladderpin_lsp.engine.pinning.changes import Changes
from ladderpin_lsp.model.answers.codes import Answer
from ladderpin_lsp.model.breakage import Breakage
from ladderpin_lsp.model.functions import Function, Kind, Site
from ladderpin_lsp.model.outcomes import Observation, Outcome, Report, Verdict
from ladderpin_lsp.model.pin import Entry, Fitted, Pin
from ladderpin_lsp.model.protocol.run import Run
from ladderpin_lsp.model.refusals import UNBOUND, Refusal, RefusalKind
from ladderpin_lsp.verdicts.compare import answers_digest, judge
from ladderpin_lsp.verdicts.review import Topic, steps_of

F, G, MOVED = "a.py::f", "a.py::g", "b.py::f"
ENTRY = Entry(F, "python", 0, "", (), fitted=Fitted(("f(3)", "f(4)"), ("F:6", "F:8")))


def function(ref):
    return Function(ref, "python", Site(ref[-1], Kind.FUNCTION, 1, 4, 2))


def answering(*answers, at=F, failure=None, is_edited=False):
    answers = tuple(Answer(each) if isinstance(each, str) else each for each in answers)
    seen = Observation(Run(), fitted=Run(answers, failure), is_edited=is_edited)
    return judge(ENTRY, function(at), seen, {}, 0)


HELD, CHANGED = answering("F:6", "F:8"), answering("F:6", "F:9", is_edited=True)
HELD_ELSEWHERE = answering("F:6", "F:8", at=MOVED)
RESHAPED = answering("F:6", Answer(refusal=UNBOUND), is_edited=True)
NOT_RUN = answering(failure=Refusal("no import"))
BROKEN = replace(NOT_RUN, breakage=Breakage())
MISSING = Outcome(F, Verdict.MISSING, "it is gone", ENTRY)
NEW = Outcome(G, Verdict.UNPINNED, function=function(G))
RENAMED = replace(MISSING, renamed_to=G)
AMBIGUOUS = Outcome(F, Verdict.AMBIGUOUS, "", ENTRY, candidates=(G,))


def report(*outcomes, functions=(), **pin):
    entries = {each.ref: each.entry for each in outcomes if each.entry}
    there = [*(each.function for each in outcomes if each.function), *map(function, functions)]
    pin = replace(Pin(entries, {}, {}), **pin)
    return Report(pin, outcomes, functions={each.ref: each for each in there})


def circumstances(sees=True, is_left_out=False, is_too_risky=False, is_up_to_date=True):
    answers = (sees, is_left_out, is_too_risky, is_up_to_date)
    return Circumstances(
        *(lambda _, answer=answer: answer for answer in answers),
        lambda _, function: answering("F:6", "F:8", at=function.ref),
    )


# An outcome and its circumstances; its way, whether it is overwritten, and what is pinned afresh.
FATES = {
    "holds": (HELD, {}, Way.AS_IT_IS, False, []),
    "holds, and can gain": (HELD, {"is_up_to_date": False}, Way.CARRIED, False, []),
    "holds, and is now left out": (HELD, {"is_left_out": True}, Way.AFRESH, False, [F]),
    "changed": (CHANGED, {"is_up_to_date": False}, Way.CARRIED, True, []),
    "has another signature": (RESHAPED, {}, Way.AFRESH, True, [F]),
    "cannot be run": (NOT_RUN, {}, Way.KEPT, False, []),
    "is too risky to run": (NOT_RUN, {"is_too_risky": True}, Way.AFRESH, True, [F]),
    "is gone": (MISSING, {}, Way.AFRESH, False, []),
}


@pytest.mark.parametrize("case", FATES)
def test_what_pin_does_with_an_entry(case):
    outcome, facts, way, is_overwritten, fresh = FATES[case]
    plan = plan_a_pin(report(outcome), circumstances(**facts))
    assert [(each.way, each.is_overwritten) for each in plan.fates] == [(way, is_overwritten)]
    assert [each.ref for each in plan.admission.fresh] == fresh
    assert plan.admission.carried == [outcome] * (way is Way.CARRIED)


def test_a_port_does_not_take_over_an_entry_from_outside_the_paths():
    plan = plan_a_pin(report(HELD_ELSEWHERE), circumstances(sees=False))
    assert not plan.fates and [each.ref for each in plan.admission.fresh] == [MOVED]


def test_pin_goes_on_with_only_what_an_interrupt_left():
    waiting, refused = "a.py::w", "a.py::r"
    so_far = {"not_pinned": {waiting: "", refused: ""}, "functions": [waiting, refused]}
    could_gain = circumstances(is_up_to_date=False)
    admission = plan_a_pin(report(HELD, left={waiting}, **so_far), could_gain).admission
    assert ([each.ref for each in admission.fresh], admission.carried) == ([waiting], [])
    assert plan_a_pin(report(HELD, left={F}), could_gain).admission.carried == [HELD]
    assert len(plan_a_pin(report(HELD, **so_far), could_gain).admission.fresh) == 2


def writes(outcomes, results, checked=None):
    plan = plan_a_pin(report(*outcomes), circumstances(is_up_to_date=False))
    return writes_of(plan, results, checked or Checked())


def test_pin_names_what_it_swallows_and_what_it_drops():
    assert writes([CHANGED], {F: ENTRY}).swallowed == [CHANGED]
    refused = writes([CHANGED], {F: Refusal("it flickers")})
    assert (refused.swallowed, refused.dropped) == ([], {F: "it flickers"})
    assert writes([MISSING], {}).dropped == {F: "it is gone"}


def test_pin_moves_an_entry_with_its_function():
    assert writes([HELD_ELSEWHERE], {MOVED: ENTRY}).moves == {F: MOVED}
    renamed = writes([RENAMED, NEW], {G: ENTRY})
    assert (renamed.moves, renamed.dropped, renamed.swallowed) == ({F: G}, {}, [])


def test_a_fault_of_ours_leaves_an_entry_as_it_was():
    spared = writes([HELD_ELSEWHERE], {MOVED: Refusal("a fault", RefusalKind.FAULT)})
    assert not (spared.results or spared.moves or spared.dropped)


def test_a_change_on_a_new_rung_is_not_swallowed_in_silence():
    found = writes([HELD], {F: ENTRY}, Checked({F: ENTRY}, {F: "f(5) was 10, now 11"}))
    assert [each.detail for each in found.swallowed] == ["f(5) was 10, now 11"]


def accepting(outcomes, wanted, groups=None):
    chosen = choose(report(*outcomes), wanted, groups or {}, changes := Changes())
    return [each.ref for each in chosen], changes


def test_accept_all_takes_the_changes_and_names_what_is_broken():
    assert accepting([CHANGED, NEW], None)[0] == [F]
    chosen, changes = accepting([BROKEN], None)
    assert not chosen and "`broken`" in changes.left[F]


@pytest.mark.parametrize(
    ("outcome", "ref", "why"),
    [
        (HELD, F, "`held`"),
        (MISSING, F, "`missing`"),
        (RESHAPED, F, "`update` pins it again"),
        (BROKEN, F, "`broken`"),
        (CHANGED, "f", f"did you mean {F}?"),
        (answering("F:7", Answer(refusal=Refusal("did not finish"))), F, "without an answer"),
    ],
)
def test_accept_refuses_the_rest_by_name(outcome, ref, why):
    chosen, changes = accepting([outcome], {ref: None})
    assert not chosen and why in changes.refused[ref]


def test_accept_takes_only_the_answers_that_were_shown():
    assert accepting([CHANGED], {F: answers_digest(CHANGED)})[0] == [F]
    _, changes = accepting([CHANGED], {F: answers_digest(HELD)})
    assert "no longer gives" in changes.refused[F] and not changes.cannot_be_pinned


def test_accept_takes_the_group_of_a_cause():
    caused = replace(CHANGED, cause=G)
    assert accepting([caused], {}, {G: [caused]})[0] == [F]
    assert "no change is known" in accepting([CHANGED], {}, {G: []})[1].refused[G]


def updating(*outcomes, facts=None, **wishes):
    return UpdatePlan(report(*outcomes), circumstances(**facts or {}), **wishes)


def steps(plan):
    tables = ("added", "repinned", "carried", "pruned")
    return {ref: name for name in tables for ref in getattr(plan, name)}


WITH_A_REASON = {"reasons": {F: "why"}}
PRUNING = {**WITH_A_REASON, "prune": True}
# The outcomes and the wishes; what is done with each ref, and words of what is left.
UPDATES = {
    "nothing to do": ([HELD], {}, {}, ""),
    "more rungs": ([HELD], {"wants_more_rungs": True}, {F: "carried"}, ""),
    "an edit that holds": ([HELD], {"facts": {"is_up_to_date": False}}, {F: "carried"}, ""),
    "a move": ([HELD_ELSEWHERE], {}, {F: "carried"}, ""),
    "a new function beside a change": ([CHANGED, NEW], PRUNING, {G: "added"}, "accept it"),
    "a new signature": ([RESHAPED], {}, {}, "takes a reason"),
    "a new signature, with a reason": ([RESHAPED], WITH_A_REASON, {F: "repinned"}, ""),
    "gone": ([MISSING], WITH_A_REASON, {}, "--prune"),
    "gone, and pruned": ([MISSING], PRUNING, {F: "pruned"}, ""),
    "gone in a refactor": ([replace(MISSING, is_refactored=True)], {}, {F: "pruned"}, ""),
    "broken": ([BROKEN], {}, {}, "`broken`"),
    "renamed": ([RENAMED, NEW], PRUNING, {F: "carried"}, ""),
    "moved to one of several": ([AMBIGUOUS, NEW], PRUNING, {}, "really new"),
}


@pytest.mark.parametrize("case", UPDATES)
def test_what_update_does(case):
    outcomes, wishes, done, left = UPDATES[case]
    (plan := updating(*outcomes, **wishes)).take_all([F])
    assert steps(plan) == done
    assert left in plan.left[F] if left else not plan.left


def test_update_does_to_a_named_function_what_it_would_not_guess_at():
    (plan := updating(AMBIGUOUS, NEW)).take_named(G)
    assert steps(plan) == {G: "added"}
    (plan := updating(HELD, **PRUNING)).take_named(F)
    assert steps(plan) == {F: "pruned"}
    (plan := updating(HELD)).take_named(F)
    assert "nothing to update" in plan.refused[F]


@pytest.mark.parametrize(
    ("outcomes", "topics"),
    [
        ([HELD], []),
        ([NEW, CHANGED], [Topic.CHANGE, Topic.NEW]),
        ([replace(CHANGED, undoes="why")], [Topic.UNDONE]),
        ([RESHAPED], [Topic.OUTDATED]),
        ([MISSING], [Topic.GONE]),
        ([RENAMED, NEW], []),
        ([replace(AMBIGUOUS, doubt=F), NEW], [Topic.DOUBT]),
        ([BROKEN], []),
        ([answering(failure=Refusal("it waits"), is_edited=True)], [Topic.CANNOT_RUN]),
    ],
)
def test_what_a_review_asks_about(outcomes, topics):
    assert [step.topic for step in steps_of(report(*outcomes))] == topics


def test_a_review_asks_once_for_each_cause():
    outcomes = [replace(CHANGED, cause=G), replace(CHANGED, ref=G, function=function(G), cause=G)]
    (step,) = steps_of(report(*outcomes))
    assert (step.cause, list(step.digests)) == (G, [G, F])


def test_a_review_writes_only_what_was_decided():
    (plan := updating(MISSING, NEW)).take_decided(Decided({}, {F: "retired"}, {}, True))
    assert (steps(plan), plan.reasons) == ({F: "pruned"}, {F: "retired"})
    (plan := updating(RESHAPED, NEW)).take_decided(Decided({G: ""}, {}, {}, True))
    assert steps(plan) == {G: "added"}
