"""Decides whether a function can be pinned afresh, and with which answers."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.outcomes import Function, Observation
from ..model.pin import Entry
from ..model.refs import PYTHON
from ..probing.pool import in_parallel
from ..verdicts import phrases
from .gate import Candidate, pass_gate
from .observer import Observer, from_bundle


def admit(
    observer: Observer, functions: Sequence[Function], runs: int, also: Sequence[Candidate] = ()
) -> dict[str, Entry | str]:
    """For each ref, its entry or why it has none. Those in `also` only have the gate to pass."""
    results: dict[str, Entry | str] = {}
    worth_running = []
    for function in functions:
        plan = observer.inventory.plan(function.ref)
        if function.language == PYTHON and plan.lifted is None:
            results[function.ref] = f"the shared ladder cannot run it: {plan.not_lifted}"
        else:
            worth_running.append(function)
    task = observer.inventory.task
    probed = in_parallel(lambda each: _probe(observer, each), worth_running, task, "Probing")
    candidates = list(also)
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
    if plan.effect:
        return f"it has a side effect: {plan.effect}"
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
