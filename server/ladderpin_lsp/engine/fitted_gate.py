"""The determinism gate for fitted rungs: the same calls, in new interpreters."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from ..model.messages import Answer, Run, RunRequest, Subject
from ..model.pin import Fitted
from ..model.refs import PYTHON
from ..model.text import shorten
from ..probing.pool import in_parallel
from ..verdicts import phrases
from .gate import LOCAL_PATH, REFUSED, has_local_path, new_interpreter
from .observer import Observer
from .prober import by_module, run_batch

MORE_FITTED_RUNS_FOR_SETS = 5


def replay_fitted(
    observer: Observer, ladders: Mapping[str, tuple[Subject, Fitted]], runs: int
) -> dict[str, str]:
    """The refs whose fitted rungs are not steady, each with its witness."""
    inventory = observer.inventory
    prober, task = inventory.prober, inventory.task
    refused = {
        ref: LOCAL_PATH
        for ref, (_, each) in ladders.items()
        if has_local_path(inventory.tree.root, each.answers)
    }

    parts = 1 + (len(ladders) > 200)

    def in_new_interpreter(share: tuple[int, int]) -> dict[str, str]:
        run, half = share
        refs = [ref for ref in ladders if run <= runs or inventory.plan(ref).uses_sets]
        requests = [RunRequest(ladders[ref][0], prober.seconds, shuffle=run) for ref in refs]
        found = {}
        with contextlib.closing(new_interpreter(prober.pool, run)) as pool:
            for indexes in by_module(requests, range(len(refs)))[half::parts]:
                for index, again in zip(
                    indexes, run_batch(pool, [requests[n] for n in indexes], task).runs
                ):
                    if witness := _fitted_witness(ladders[refs[index]][1], again):
                        found[refs[index]] = witness
        return found

    more = MORE_FITTED_RUNS_FOR_SETS * bool(runs)
    shares = (
        [(run, half) for run in range(1, runs + more + 1) for half in range(parts)]
        if ladders
        else []
    )
    for found in in_parallel(in_new_interpreter, shares, task, "Replaying fitted rungs"):
        refused = {**found, **refused}
    return refused


def _fitted_witness(first: Fitted, again: Run) -> str:
    if again.failure:
        return f"it could not be replayed: {again.failure}"
    for call, one, other in zip(first.calls, first.answers, again.answers):
        if not other.code:
            return f"it could not be replayed: {call} {other.note}"
        if one != other.code:
            answers = (
                shorten(phrases.answer(Answer(each), PYTHON), 60) for each in (one, other.code)
            )
            return f"{REFUSED}{call} gave {', then '.join(answers)}"
    return ""
