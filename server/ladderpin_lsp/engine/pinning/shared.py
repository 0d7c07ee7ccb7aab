"""Records the answers of functions on the shared ladder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...model.answers.codes import is_not_json
from ...model.functions import Function
from ...model.outcomes import Observation, Outcome
from ...model.pin import Entry
from ...model.refs import PYTHON
from ...model.refusals import Refusal, RefusalKind
from ...pool.pool import in_parallel
from ...verdicts import phrases
from ..replay.runner import Runner
from ..replay.shared_ladders import from_bundle
from .gate import Gate
from .shared_gate import Candidate, pass_gate

_NOT_JSON = Refusal(
    "it returns a value that is not JSON data, which the shared ladder cannot compare",
    RefusalKind.INCOMPARABLE,
)


def shared_entries(
    runner: Runner, fresh: Sequence[Function], carried: Sequence[Outcome], gate: Gate
) -> dict[str, Entry | Refusal]:
    results: dict[str, Entry | Refusal] = {}
    candidates, worth_running = [], []
    fresh = list(fresh)
    for outcome in carried:
        entry, function, seen = outcome.entry, outcome.function, outcome.observation
        if entry and function and seen:
            if any(map(is_not_json, seen.run.vector)):
                # Only the type of such an answer is recorded, so a later `held` would not be true.
                results[function.ref] = _NOT_JSON
            elif seen.grown:
                # Other tools would run it for real.
                why = f"it has a side effect: {seen.grown}"
                results[function.ref] = Refusal(why, RefusalKind.EFFECT)
            elif entry.as_pinned.vector and not entry.vector:
                # Its inputs no longer fit, so it gets the ladder that a fresh pin would give it.
                fresh.append(function)
            elif not all(seen.run.vector):
                results[function.ref] = Refusal("a rung of the shared ladder has no answer")
            elif entry.vector and seen.ladder == entry.ladder and seen.run.answers:
                candidates.append(Candidate(function, entry.arity, seen))
            else:
                results[function.ref] = Refusal("it has no shared ladder")
    for function in fresh:
        facts = runner.inventory.facts_of(function.ref)
        if function.language == PYTHON and facts.lifted is None:
            results[function.ref] = Refusal(f"the shared ladder cannot run it: {facts.not_lifted}")
        else:
            worth_running.append(function)
    task = runner.inventory.task
    probed = in_parallel(lambda each: _probe(runner, each), worth_running, task, "Probing")
    for function, result in zip(worth_running, probed):
        if isinstance(result, Refusal):
            results[function.ref] = result
        else:
            candidates.append(result)
    return {**results, **pass_gate(runner, candidates, gate)}


def _probe(runner: Runner, function: Function) -> Candidate | Refusal:
    inventory, arity = runner.inventory, function.site.arity or 0
    bundle, facts = inventory.bundle, inventory.facts_of(function.ref)
    if bundle is not None and bundle.language == function.language:
        seen = from_bundle(bundle, function)
        if seen.run.failure:
            return seen.run.failure
        if function.language != PYTHON:
            if any(map(is_not_json, seen.run.vector)):
                return Refusal("it returns a value that is not JSON data")
            return Candidate(function, arity, seen)
        if facts.unfaithful:
            return Refusal(f"assay would not run the real function: {facts.unfaithful}")
        subject = runner.shared.subject(function, bundle.records[function.ref].arity, facts.lifted)
        ours = subject if seen.ladder in runner.shared.by_key else None
        return Candidate(function, subject.arity, Observation(seen.run, seen.ladder, ours))
    if facts.effects:
        return Refusal(f"it has a side effect: {min(facts.effects.values())}", RefusalKind.EFFECT)
    if not 1 <= arity <= len(runner.shared.by_key):
        return Refusal("the shared ladder cannot run it: it has more than three parameters")
    lifted = runner.shared.run(runner.shared.subject(function, arity, facts.lifted), pinning=True)
    if objection := _objection(runner, function, lifted):
        return objection
    if not facts.unfaithful:
        return Candidate(function, arity, lifted)
    # Other tools check the lifted source, so the vector has to be true of both.
    if inventory.agents.options.shared_only:
        return Refusal(f"it has to be imported, which --shared-only forbids: {facts.unfaithful}")
    real = runner.shared.run(runner.shared.subject(function, arity, None), pinning=True)
    if real.run.vector == lifted.run.vector:
        return Candidate(function, arity, real)
    trouble = real.run.failure or "it answers differently once imported"
    return Refusal(f"it cannot be run apart from its module ({facts.unfaithful}), and {trouble}")


def _objection(runner: Runner, function: Function, seen: Observation) -> Refusal | None:
    run = seen.run
    if run.unbound:
        why = "the calls of the shared ladder do not fit its signature"
        return Refusal(why, RefusalKind.UNBOUND)
    for index, answer in enumerate(run.answers):
        if answer.refusal:
            call = phrases.call(
                function.site.name, runner.shared.by_key[seen.ladder], index, PYTHON
            )
            return replace(answer.refusal, text=f"{call} {answer.refusal}")
    if run.not_admitted:
        return Refusal(f"the shared ladder tells nothing about it: {run.not_admitted}")
    return run.failure
