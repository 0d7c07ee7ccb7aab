"""Decides whether a function can be pinned afresh, and with which answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..model.errors import LadderpinError
from ..model.messages import UNUSABLE_CALL
from ..model.outcomes import Function, Observation, Outcome, Verdict
from ..model.pin import DETERMINISTIC, REPLAYED, TURNED_OFF, UNCHECKED, Entry, Fitted
from ..model.refs import PYTHON
from ..probing.pool import in_parallel
from ..verdicts import phrases
from ..verdicts.compare import rungs_of
from .fitting import Fit, fit
from .gate import REFUSED, Candidate, pass_gate
from .observer import Observer, from_bundle

INCOMPARABLE = "it returns a value that is not JSON data, which the shared ladder cannot compare"


def admit(
    observer: Observer,
    fresh: Sequence[Function],
    runs: int,
    carried: Sequence[Outcome] = (),
    given: Mapping[str, tuple[str, ...]] | None = None,
    first_fit: bool = True,
) -> dict[str, Entry | str]:
    """For each ref, its entry or why it has none.

    Those `carried` keep their calls, with the answers that were observed. `given` adds calls.
    Without `first_fit`, an entry that has no fitted ladder does not get one.
    """
    inventory = observer.inventory
    results: dict[str, Entry | str] = {
        each.ref: why for each in fresh if (why := inventory.config.leaves_out(each.ref))
    }
    fresh = [each for each in fresh if each.ref not in results]
    shared = _shared(observer, fresh, carried, runs)
    jobs = [Fit(function) for function in fresh]
    jobs += [
        _refit(observer, each, each.function)
        for each in carried
        if each.function and each.entry and (first_fit or each.entry.fitted)
    ]
    calls = {
        ref: (*inventory.config.calls.get(ref, ()), *(given or {}).get(ref, ())) for ref in shared
    }
    jobs = [replace(job, given=calls[job.function.ref]) for job in jobs]
    jobs = [
        replace(j, search=True) if j.old and not {*j.given} <= {*j.old.calls} else j for j in jobs
    ]
    runnable = [job for job in jobs if observer.runs_fitted(job.function)]
    fitted = fit(observer, [j for j in runnable if not _is_witness(shared[j.function.ref])], runs)
    before = {each.current_ref: each for each in carried}
    for ref, part in shared.items():
        results[ref] = _combined(observer, ref, part, fitted.get(ref), before.get(ref), runs)
    return results


def is_up_to_date(observer: Observer, outcome: Outcome, runs: int) -> bool:
    """Whether a held entry has nothing to gain from being admitted again."""
    entry, function = outcome.entry, outcome.function
    if outcome.verdict is not Verdict.HELD or entry is None or function is None:
        return False
    if runs and entry.determinism != DETERMINISTIC and entry.language == PYTHON:
        return False
    if not observer.runs_fitted(function):
        return True
    inventory = observer.inventory
    return (
        entry.fitted is not None
        and entry.fitted.code == inventory.plan(function.ref).code
        and {*inventory.config.calls.get(function.ref, ())} <= {*entry.fitted.calls}
    )


def says_the_same(old: Entry | None, new: Entry | str, runs: int) -> bool:
    """With the gate off, answers that have not moved keep the verdict that they earned."""
    return (
        old is not None
        and isinstance(new, Entry)
        and (old.ladder, old.vector, old.fitted) == (new.ladder, new.vector, new.fitted)
        and (old.determinism == new.determinism or not runs)
    )


def _is_witness(result: object) -> bool:
    return isinstance(result, str) and result.startswith(REFUSED)


def _refit(observer: Observer, outcome: Outcome, function: Function) -> Fit:
    old = outcome.entry.fitted if outcome.entry else None
    if old is None or old.expired:
        return Fit(function)
    same = (
        outcome.verdict is Verdict.HELD and old.code == observer.inventory.plan(function.ref).code
    )
    return Fit(function, old, search=not same)


def _combined(
    observer: Observer,
    ref: str,
    shared: Entry | str,
    fitted: Fitted | str | None,
    before: Outcome | None,
    runs: int,
) -> Entry | str:
    old = before.entry if before else None
    if isinstance(fitted, str) and fitted.startswith(UNUSABLE_CALL):
        raise LadderpinError(f"{ref}: {fitted}")
    if _is_witness(shared) or _is_witness(fitted):
        return shared if _is_witness(shared) else str(fitted)
    if before and old and old.fitted and not old.fitted.expired:
        if isinstance(fitted, str):
            return fitted
        if fitted is None and isinstance(shared, Entry) and shared.language == PYTHON:
            return replace(shared, fitted=replace(old.fitted, expired=shared.vector != old.vector))
        shown = {rung.call: rung.current.code for rung in rungs_of(before)[len(old.vector) :]}
        if fitted and any(
            shown.get(call, code) not in ("", code)
            for call, code in zip(fitted.calls, fitted.answers)
        ):
            return REFUSED + "its answers moved while they were being recorded"
    if not isinstance(fitted, Fitted):
        return shared if isinstance(shared, Entry) or fitted is None else fitted
    if isinstance(shared, Entry):
        return replace(shared, fitted=fitted, python=observer.python)
    verdict = (DETERMINISTIC, REPLAYED) if runs else (UNCHECKED, TURNED_OFF)
    return Entry(ref, PYTHON, 0, "", (), *verdict, observer.python, fitted)


def _shared(
    observer: Observer, fresh: Sequence[Function], carried: Sequence[Outcome], runs: int
) -> dict[str, Entry | str]:
    results: dict[str, Entry | str] = {}
    candidates, worth_running = [], []
    for outcome in carried:
        entry, function, seen = outcome.entry, outcome.function, outcome.observation
        if entry and function and seen:
            if any(code.startswith("X:") for code in seen.run.vector):
                # Only the type of such an answer is recorded, so a later `held` would not be true.
                results[function.ref] = INCOMPARABLE
            elif entry.vector and seen.ladder == entry.ladder and seen.run.answers:
                candidates.append(Candidate(function, entry.arity, seen))
            else:
                results[function.ref] = "it has no shared ladder"
    for function in fresh:
        plan = observer.inventory.plan(function.ref)
        if function.language == PYTHON and plan.lifted is None:
            results[function.ref] = f"the shared ladder cannot run it: {plan.not_lifted}"
        else:
            worth_running.append(function)
    task = observer.inventory.task
    probed = in_parallel(lambda each: _probe(observer, each), worth_running, task, "Probing")
    for function, result in zip(worth_running, probed):
        if isinstance(result, str):
            results[function.ref] = result
        else:
            candidates.append(result)
    return {**results, **pass_gate(observer, candidates, runs)}


def _probe(observer: Observer, function: Function) -> Candidate | str:
    inventory, arity = observer.inventory, function.site.arity or 0
    bundle, plan = inventory.bundle, inventory.plan(function.ref)
    if bundle is not None and bundle.language == function.language:
        seen = from_bundle(bundle, function)
        if seen.run.failure:
            return seen.run.failure
        if function.language != PYTHON:
            if any(code.startswith("X:") for code in seen.run.vector):
                return "it returns a value that is not JSON data"
            return Candidate(function, arity, seen)
        if plan.unfaithful:
            return f"assay would not run the real function: {plan.unfaithful}"
        subject = observer.subject(function, bundle.records[function.ref].arity, plan.lifted)
        ours = subject if seen.ladder in observer.ladders else None
        return Candidate(function, subject.arity, Observation(seen.run, seen.ladder, ours))
    if plan.effects:
        return f"it has a side effect: {min(plan.effects.values())}"
    if not 1 <= arity <= len(observer.ladders):
        return "the shared ladder cannot run it: it has more than three parameters"
    lifted = observer.run(observer.subject(function, arity, plan.lifted), pinning=True)
    if objection := _objection(observer, function, lifted):
        return objection
    if not plan.unfaithful:
        return Candidate(function, arity, lifted)
    # Other tools check the lifted source, so the vector has to be true of both.
    if inventory.prober.options.shared_only:
        return f"it has to be imported, which --shared-only forbids: {plan.unfaithful}"
    real = observer.run(observer.subject(function, arity, None), pinning=True)
    if real.run.vector == lifted.run.vector:
        return Candidate(function, arity, real)
    trouble = real.run.failure or "it answers differently once imported"
    return f"it cannot be run apart from its module ({plan.unfaithful}), and {trouble}"


def _objection(observer: Observer, function: Function, seen: Observation) -> str:
    run = seen.run
    if run.failure or run.unbound:
        return run.failure or "the calls of the shared ladder do not bind to its signature"
    for index, answer in enumerate(run.answers):
        if not answer.code:
            call = phrases.call(function.site.name, observer.ladders[seen.ladder], index, PYTHON)
            return f"{call} {answer.note}"
    return run.not_admitted and f"the shared ladder tells nothing about it: {run.not_admitted}"
