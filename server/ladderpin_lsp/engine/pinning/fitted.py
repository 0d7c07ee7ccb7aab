"""Makes fitted ladders: searches for calls, records their answers, and puts them to the gate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.answers.codes import Answer
from ...model.effects import ASKED
from ...model.pin import EXAMPLE, FROM, GIVEN, SEARCH, Fitted
from ...model.protocol.run import Run, RunRequest, Subject
from ...model.protocol.search import Found
from ...model.refusals import Refusal, RefusalKind, has_kind, nondeterministic
from ...model.strength import Rating, not_on_lines
from ...syntax import statements
from ..agents import stop_at_a_bad_setting
from ..inventory.inventory import Inventory
from ..replay.runner import Runner
from .gate import Gate, Recorded, todays_date
from .machine import Machine, machine_of
from .other_checkout import OtherCheckout
from .search_requests import Fit, Searches

_TRIES_AT_THE_GATE = 3
_REAL_DATE = nondeterministic("an answer holds today's real date")


class Fits(NamedTuple):
    ladders: dict[str, Fitted | Refusal]
    """For each ref, its ladder or why it has none."""
    faults: dict[str, Refusal]
    """The refs whose search was stopped by a fault of ours."""
    for_more_seeds: Mapping[str, tuple[Subject, Fitted]] = {}
    """Those that use sets, and have yet to pass `with_more_seeds`."""


class Tools(NamedTuple):
    """The processes that all the modules of one command share."""

    searches: Searches
    gate: Gate
    other_checkout: OtherCheckout


class _Chosen(NamedTuple):
    """The calls that are to be recorded for one function."""

    subject: Subject
    rating: Rating | None
    origins: dict[str, str]


def fit(runner: Runner, path: str, jobs: Sequence[Fit], tools: Tools) -> Fits:
    """Makes a ladder for each job of one module. The inventory must have their facts already."""
    inventory, (searches, gate, other_checkout) = runner.inventory, tools
    by_ref = {job.function.ref: job for job in jobs}
    on_import = ((ref, inventory.facts_of(ref).ambient_at_import) for ref in by_ref)
    refused = {ref: nondeterministic(reads) for ref, reads in on_import if reads}
    by_ref = {ref: job for ref, job in by_ref.items() if ref not in refused}
    found = searches.of_module(path, [job for job in by_ref.values() if job.search])
    refusals = ((ref, each.refusal) for ref, each in found.items())
    faults = {ref: why for ref, why in refusals if why and why.kind is RefusalKind.FAULT}
    chosen: dict[str, _Chosen] = {}
    for ref, job in by_ref.items():
        if isinstance(calls := _chosen(runner, job, found.get(ref)), Refusal):
            refused[ref] = calls
        else:
            chosen[ref] = calls
    seconds, machine = inventory.agents.seconds, machine_of(inventory)
    requests = [RunRequest(e.subject, seconds, pinning=True, measure=True) for e in chosen.values()]
    runs = dict(zip(chosen, inventory.agents.run_imported(requests, inventory.task, "Recording")))
    inventory.note_what_ran(runs.values())
    recorded: dict[str, tuple[Subject, Fitted]] = {}
    for ref, run in runs.items():
        ladder = _ladder(inventory, ref, chosen[ref], run)
        if isinstance(ladder, Refusal):
            refused[ref] = ladder
        elif local := machine.shows_in(answer.whole for answer in run.answers):
            refused[ref] = local
        else:
            subject = replace(chosen[ref].subject, calls=ladder.calls, fields=ladder.question)
            recorded[ref] = subject, ladder
    ladders = _through_the_gate(inventory, recorded, by_ref, gate, gate.numbers())
    steady = [ref for ref in ladders if gate.runs and isinstance(ladders[ref], Fitted)]
    tied = other_checkout.tied({ref: (chosen[ref].subject, runs[ref]) for ref in steady})
    unsure = {
        ref: (replace(recorded[ref][0], calls=ladder.calls), ladder)
        for ref, ladder in ladders.items()
        if isinstance(ladder, Fitted) and ref not in tied
        if gate.runs and inventory.facts_of(ref).uses_sets
    }
    return Fits({**refused, **ladders, **tied}, faults, unsure)


def with_more_seeds(
    inventory: Inventory,
    recorded: Mapping[str, tuple[Subject, Fitted]],
    jobs: Mapping[str, Fit],
    gate: Gate,
) -> dict[str, Fitted | Refusal]:
    """Takes the ladders of all modules at once, so that each further interpreter starts once."""
    further = gate.numbers(uses_sets=True)[gate.runs :]
    return _through_the_gate(inventory, recorded, jobs, gate, further)


def _chosen(runner: Runner, job: Fit, found: Found | None) -> _Chosen | Refusal:
    old, rating = job.old, job.old.rating if job.old else None
    if found and has_kind(found.refusal, RefusalKind.FAULT) and old and job.has_new_answers:
        # With no rating, the next command searches again.
        found = rating = None
    elif found:
        rating = Rating(
            sum(found.caught), len(found.caught), sum(found.parts.values()), len(found.parts)
        )
    found = found or Found("", old.calls if old else (), fields=old.question if old else {})
    stop_at_a_bad_setting(found.refusal)
    if found.refusal or not found.calls:
        return found.refusal or Refusal("no call of it has a steady answer")
    facts = runner.inventory.facts_of(job.function.ref)
    kinds = tuple(sorted({*found.fields.get(ASKED, ()), *facts.effect_kinds}))
    fields = {**found.fields, ASKED: kinds}
    subject = runner.fitted_subject(job.function, found.calls, fields, job.arity)
    return _Chosen(subject, rating, _origins(job, found))


def _ladder(inventory: Inventory, ref: str, chosen: _Chosen, run: Run) -> Fitted | Refusal:
    subject, facts = chosen.subject, inventory.facts_of(ref)
    rungs = {call: e.code for call, e in zip(subject.calls, run.answers) if e.code and not e.grown}
    if not rungs:
        return run.failure or Refusal(f"{subject.calls[0]} {run.answers[0].refusal}")
    fields, is_whole = {**run.fields, **subject.fields}, tuple(rungs) == subject.calls
    is_measured = is_whole and run.hit
    return Fitted(
        tuple(rungs),
        tuple(rungs.values()),
        {key: names for key, names in fields.items() if key != ASKED},
        code=facts.code,
        effects=fields[ASKED],
        lines=run.lines,
        reached=run.reached,
        origins={call: chosen.origins[call] for call in rungs if chosen.origins[call] != SEARCH},
        rating=chosen.rating if is_whole or chosen.rating is None else Rating(0, 0),
        unreached=not_on_lines(statements.parsed(facts.statements), run.hit)
        if is_measured
        else None,
    )


def _through_the_gate(
    inventory: Inventory,
    recorded: Mapping[str, tuple[Subject, Fitted]],
    jobs: Mapping[str, Fit],
    gate: Gate,
    runs: range,
) -> dict[str, Fitted | Refusal]:
    """A pinned rung is given up only with a change. One that was just added can always go."""
    results: dict[str, Fitted | Refusal] = {ref: ladder for ref, (_, ladder) in recorded.items()}
    machine = machine_of(inventory)
    for tries_left in reversed(range(_TRIES_AT_THE_GATE)):
        again = {}
        for ref, why in unsteady_ladders(inventory, recorded, gate, runs, machine).items():
            (subject, ladder), job = recorded[ref], jobs[ref]
            may_go = job.old and (job.has_new_answers or why.call not in job.old.calls)
            if tries_left and may_go and (rest := _without(ladder, why.call)):
                results[ref], again[ref] = rest, (replace(subject, calls=rest.calls), rest)
            else:
                results[ref] = why
        recorded = again
    return results


def unsteady_ladders(
    inventory: Inventory,
    ladders: Mapping[str, tuple[Subject, Fitted]],
    gate: Gate,
    runs: range,
    machine: Machine,
) -> dict[str, Refusal]:
    """Gives the refs whose fitted rungs are not the same everywhere, each with its witness."""
    refused, recorded, today = {}, {}, todays_date()
    for ref, (subject, ladder) in ladders.items():
        rungs = zip(ladder.calls, ladder.answers)
        # A library in C may read the real clock, and every replay today would agree with it.
        if any(today in answer and today not in call for call, answer in rungs):
            refused[ref] = _REAL_DATE
        elif local := machine.shows_in((*ladder.calls, *ladder.answers)):
            refused[ref] = local
        else:
            request = RunRequest(subject, inventory.agents.seconds)
            recorded[ref] = Recorded(request, ladder.calls, [*map(Answer, ladder.answers)], runs)
    return {**refused, **gate.unsteady(recorded)}


def _without(ladder: Fitted, call: str) -> Fitted | None:
    """Drop a made-up call that finishes only at times, so that it blocks no write."""
    rungs = {text: answer for text, answer in zip(ladder.calls, ladder.answers) if text != call}
    if call not in ladder.calls or ladder.origin_of(call) != SEARCH or len(rungs) < 2:
        return None
    calls, answers = tuple(rungs), tuple(rungs.values())
    return replace(ladder, calls=calls, answers=answers, rating=Rating(0, 0), unreached=None)


def _origins(job: Fit, found: Found) -> dict[str, str]:
    origins = dict.fromkeys(found.calls, SEARCH) | dict.fromkeys(found.from_examples, EXAMPLE)
    origins |= {call: FROM + test for call, test in found.from_tests.items()}
    if job.old:
        origins |= {call: job.old.origin_of(call) for call in job.old.calls}
    return origins | dict.fromkeys((*job.given, *job.given_earlier), GIVEN)
