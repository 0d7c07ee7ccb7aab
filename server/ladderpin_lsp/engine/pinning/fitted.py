"""Makes fitted ladders: searches for calls, records their answers, and puts them to the gate."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...model.effects import ASKED
from ...model.functions import Function
from ...model.phases import added_up
from ...model.pin import EXAMPLE, FROM, GIVEN, SEARCH, Fitted
from ...model.protocol.run import RunRequest, Subject
from ...model.protocol.search import Found, Searched, SearchRequest, Wanted
from ...model.refs import path_of, ref_of
from ...model.refusals import Refusal, RefusalKind, nondeterministic
from ...model.strength import Rating, not_on_lines
from ...pool.pool import ALL_CORES, Pool, in_parallel
from ...pool.process import AgentLost
from ...syntax import statements
from ..agents import stop_at_a_bad_setting
from ..project.files import example_files, is_never_imported
from ..replay.runner import Runner
from .choose_tests import Choices
from .determinism import replay_fitted
from .machine import machine_of, tied_to_the_checkout

_FUNCTIONS_A_SEARCH, _METHODS_A_SEARCH = 30, 60
_TRIES_AT_THE_GATE = 3


@dataclass(frozen=True)
class Fit:
    function: Function
    old: Fitted | None = None
    """Rungs to keep, as far as they still give an answer."""
    given: tuple[str, ...] = ()
    search: bool = True
    given_earlier: tuple[str, ...] = ()
    effort: int = 1
    arity: int = 0
    """That of its shared ladder, if it has one."""
    has_new_answers: bool = False
    """If so, the old rungs are recorded again even when a fault stops the search for more."""
    replaceable: tuple[str, ...] = ()
    """Those of the old calls that make way for others if the code is no longer meant for them."""
    is_reshaped: bool = False
    """Whether the old calls were chosen for another signature."""


class Fits(NamedTuple):
    ladders: dict[str, Fitted | Refusal]
    """For each ref, its ladder or why it has none."""
    faults: dict[str, Refusal]
    """The refs whose search was stopped by a fault of ours."""


def fit(runner: Runner, jobs: Sequence[Fit], runs: int, seen: Choices) -> Fits:
    """Makes a ladder for each job. `seen` has the calls that tests made."""
    inventory = runner.inventory
    inventory.need_facts(each.function.ref for each in jobs)
    results: dict[str, Fitted | Refusal] = {}
    for job in jobs:
        ref = job.function.ref
        if is_never_imported(inventory.project.root, path_of(ref)):
            results[ref] = Refusal(
                "it is in a test or set-up file, which is read and never imported"
            )
        elif reads := inventory.facts_of(ref).ambient_at_import:
            results[ref] = nondeterministic(reads)
    jobs = [each for each in jobs if each.function.ref not in results]
    found = _search(runner, [each for each in jobs if each.search], seen)
    faults = {
        ref: searched.refusal
        for ref, searched in found.items()
        if searched.refusal and searched.refusal.kind is RefusalKind.FAULT
    }
    subjects: dict[str, Subject] = {}
    ratings: dict[str, Rating | None] = {}
    origins: dict[str, dict[str, str]] = {}
    for job in jobs:
        ref, old = job.function.ref, job.old
        if ref in faults and old and job.has_new_answers:
            # With no rating, the next command searches again.
            old, job = replace(old, rating=None), replace(job, search=False)
            del found[ref]
        new = found.get(ref) or Found(
            "", old.calls if old else (), fields=old.question if old else {}
        )
        stop_at_a_bad_setting(new.refusal)
        if new.refusal or not new.calls:
            results[ref] = new.refusal or Refusal("no call of it has a steady answer")
        else:
            kinds = {*new.fields.get(ASKED, ()), *inventory.facts_of(ref).effect_kinds}
            question = {**new.fields, ASKED: tuple(sorted(kinds))}
            subjects[ref] = runner.fitted_subject(job.function, new.calls, question, job.arity)
            ratings[ref] = old.rating if old and not job.search else _rating(new)
            origins[ref] = _origins(job, new)
    seconds = inventory.agents.seconds
    requests = [RunRequest(each, seconds, pinning=True, measure=True) for each in subjects.values()]
    recorded = inventory.agents.run_imported(requests, inventory.task, "Recording answers")
    inventory.note_what_ran(recorded)
    ladders, machine = {}, machine_of(runner)
    first_runs = {ref: (subjects[ref], run) for ref, run in zip(subjects, recorded)}
    for ref, (subject, run) in first_runs.items():
        rungs = [
            (call, answer.code)
            for call, answer in zip(subject.calls, run.answers)
            if answer.code and not answer.grown
        ]
        if not rungs:
            results[ref] = run.failure or Refusal(f"{subject.calls[0]} {run.answers[0].refusal}")
            continue
        if local := machine.shows_in(each.whole for each in run.answers):
            results[ref] = local
            continue
        calls, answers = zip(*rungs)
        facts, fields = inventory.facts_of(ref), {**run.fields, **subject.fields}
        ladders[ref] = Fitted(
            calls,
            answers,
            {key: names for key, names in fields.items() if key != ASKED},
            code=facts.code,
            effects=fields[ASKED],
            lines=run.lines,
            reached=run.reached,
            origins={call: origins[ref][call] for call in calls if origins[ref][call] != SEARCH},
            rating=ratings[ref] if calls == subject.calls or ref in faults else Rating(0, 0),
            unreached=not_on_lines(statements.parsed(facts.statements), set(run.hit))
            if run.hit and calls == subject.calls
            else None,
        )
        subjects[ref] = replace(subject, calls=calls, fields=fields)
    # A pinned rung is given up only with a change. One that was just added can always go.
    to_keep = {
        job.function.ref: () if job.has_new_answers else job.old.calls for job in jobs if job.old
    }
    refused: dict[str, Refusal] = {}
    to_gate = {ref: (subjects[ref], ladder) for ref, ladder in ladders.items()}
    for tries_left in reversed(range(_TRIES_AT_THE_GATE)):
        witnesses, to_gate = replay_fitted(runner, to_gate, runs, machine), {}
        for ref, why in witnesses.items():
            may_go = tries_left and ref in to_keep and why.call not in to_keep[ref]
            if may_go and (rest := _without(ladders[ref], why.call)):
                ladders[ref], to_gate[ref] = rest, (replace(subjects[ref], calls=rest.calls), rest)
            else:
                refused[ref] = why
    steady = {ref: first_runs[ref] for ref in ladders if runs and ref not in refused}
    return Fits({**results, **ladders, **refused, **tied_to_the_checkout(runner, steady)}, faults)


def _without(ladder: Fitted, call: str) -> Fitted | None:
    """Drop a made-up call that finishes only at times, so that it blocks no write."""
    rungs = {text: answer for text, answer in zip(ladder.calls, ladder.answers) if text != call}
    if call not in ladder.calls or ladder.origin_of(call) != SEARCH or len(rungs) < 2:
        return None
    calls, answers = tuple(rungs), tuple(rungs.values())
    return replace(ladder, calls=calls, answers=answers, rating=Rating(0, 0), unreached=None)


def _rating(found: Found) -> Rating:
    return Rating(sum(found.caught), len(found.caught))


def _origins(job: Fit, found: Found) -> dict[str, str]:
    origins = dict.fromkeys(found.calls, SEARCH) | dict.fromkeys(found.from_examples, EXAMPLE)
    origins |= {call: FROM + test for call, test in found.from_tests.items()}
    if job.old:
        origins |= {call: job.old.origin_of(call) for call in job.old.calls}
    return origins | dict.fromkeys((*job.given, *job.given_earlier), GIVEN)


def _in_shares(wanted: Sequence[Wanted]) -> list[list[Wanted]]:
    """The methods of a class stay together, since each search teaches the next.

    The shares do not depend on the number of cores, or one tree would give many pins.
    """
    groups = defaultdict(list)
    for each in wanted:
        groups[each.name.partition(".")[0]].append(each)
    shares: list[list[Wanted]] = []
    for group in groups.values():
        for start in range(0, len(group), _METHODS_A_SEARCH):
            part = group[start : start + _METHODS_A_SEARCH]
            if not shares or len(shares[-1]) + len(part) > _FUNCTIONS_A_SEARCH:
                shares.append([])
            shares[-1] += part
    return shares


def _search(runner: Runner, jobs: Sequence[Fit], seen: Choices) -> dict[str, Found]:
    if not jobs:
        return {}
    inventory, by_path = runner.inventory, defaultdict(list)
    for job in jobs:
        name, kept = job.function.site.name, job.old.calls if job.old else ()
        by_path[path_of(job.function.ref)].append(
            Wanted(
                name,
                kept,
                job.given,
                fields=dict(job.old.fields if job.old else {}),
                given_earlier=job.given_earlier,
                effort=job.effort,
                replaceable=job.replaceable,
                is_reshaped=job.is_reshaped,
            )
        )
    config, agents, task = inventory.config, inventory.agents, inventory.task
    template = SearchRequest(
        runner.tree_for_importing,
        "",
        (),
        example_files(inventory.project.root, inventory.tree.ignored),
        dict(config.factories),
        config.budget,
        agents.seconds * max(each.effort for each in jobs),
    )
    requests = [
        replace(
            template,
            path=path,
            wanted=tuple(share),
            from_tests=seen.seeds(path),
        )
        for path, wanted in by_path.items()
        for share in _in_shares(wanted)
    ]
    requests.sort(key=lambda each: -len(each.wanted))
    # One seed for everyone, or the same tree could lead to other calls.
    pool = Pool(replace(agents.pool.launch, hash_seed="0"), ALL_CORES)

    def ask(request: SearchRequest) -> Sequence[Found]:
        try:
            found = pool.ask(
                request, Searched, request.seconds * (len(request.wanted) + 1) * 2, task
            ).found
            task.charge_parts(added_up(each.phases for each in found))
            return found
        except AgentLost as error:
            return [Found(each.name, refusal=Refusal(str(error))) for each in request.wanted]

    try:
        replies = in_parallel(ask, requests, task, "Searching modules", ALL_CORES)
    finally:
        pool.close()
    return {
        ref_of(r.path, each.name): each for r, found in zip(requests, replies) for each in found
    }
