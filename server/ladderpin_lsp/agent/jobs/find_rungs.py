"""Searches a module for the calls to pin."""

from __future__ import annotations

import gc
from dataclasses import replace
from typing import BinaryIO

from ...model.protocol.run import Ready
from ...model.protocol.search import Found, Searched, SearchRequest, Wanted
from ...model.refusals import Refusal, RefusalKind, has_kind
from ..analysis.sources import Sources
from ..processes import faults
from ..processes.child import load_module, send
from ..processes.children import cause_of_end, parse
from ..processes.supervisor import Supervisor, preload
from ..sandbox.timers import limit_cpu
from ..search.module_search import ModuleSearch
from ..search.pin_search import find_calls
from ..search.seeds import examples
from ..search.trial_runner import CPU_IN_A_SEARCH

_PASSES = 3
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""A search keeps the answer of each trial, and the collector would go through them all again."""


def find_rungs(request: SearchRequest, supervisor: Supervisor) -> Searched:
    """A search that ends its process is tried once more, with small numbers and no mutants."""
    preload()
    try:
        examples_for(request)
    except Exception as error:
        refusal = faults.in_a_search(error)
        return Searched(tuple(Found(wanted.name, refusal=refusal) for wanted in request.wanted))
    found: list[Found] = []
    while request.wanted:
        served = supervisor.hosts.start_a_search(request, work) if supervisor.forks else None
        child = served[0] if served else supervisor.start_loaded(request, request.seconds)
        if isinstance(child, Refusal):
            found += [Found(each.name, refusal=child) for each in request.wanted]
            break
        current, left = "", {each.name: each for each in request.wanted}
        while left and (step := parse(line := child.read(request.seconds), Found)):
            current = step.name if step.under_way else ""
            if not step.under_way:
                found.append(step)
                left.pop(step.name, None)
        status = child.end()
        if left:
            victim = left.pop(current or next(iter(left)))
            if victim.careful:
                cause = cause_of_end(line, status, CPU_IN_A_SEARCH)
                found.append(Found(victim.name, refusal=Refusal(f"a call to it {cause}")))
            else:
                left[victim.name] = replace(victim, careful=True)
        request = replace(request, wanted=tuple(left.values()))
    return Searched(tuple(found))


def examples_for(request: SearchRequest) -> examples.Examples:
    """Called in the agent too, whose children then find the files already read."""
    return examples.for_module(request.tree.root, request.path, request.example_files)


def open_search(request: SearchRequest, out: BinaryIO, use_landlock: bool) -> ModuleSearch | None:
    """Contains this child and imports the module. None once it has reported a failure."""
    written = examples_for(request)
    tree = Sources(request.tree).module(request.path).tree
    if (loaded := load_module(request.tree, request.path, out, use_landlock)) is None:
        return None
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        search = ModuleSearch(loaded.module, tree, written, request, loaded.guard)
    except Exception as error:
        send(out, Ready(failure=faults.in_a_search(error)))
        return None
    send(out, Ready(read=loaded.guard.reads.so_far()))
    return search


def work(request: SearchRequest, _: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    if (search := open_search(request, out, use_landlock)) is None:
        return
    pending = search.in_order()
    found: dict[str, Found] = {}
    knew: dict[str, object] = {}

    def search_again(wanted: Wanted) -> Found:
        """Searches unless nothing has been learnt since the last try."""
        name, earlier = wanted.name, found.get(wanted.name)
        knows = search.knowledge(name)
        if earlier and knows == knew[name]:
            return earlier
        knew[name] = knows
        again = find_calls(search, wanted)
        return earlier if earlier and not again.calls else again

    # One method may only work after another, or on what another passes to it.
    for passes_left in reversed(range(_PASSES)):
        for wanted in list(pending):
            send(out, Found(wanted.name, under_way=True))
            try:
                result = search_again(wanted)
            except Exception as error:
                result = Found(wanted.name, refusal=faults.in_a_search(error))
            limit_cpu(0)
            found[wanted.name] = result
            is_final = result.complete or has_kind(result.refusal, RefusalKind.FAULT)
            if is_final or not passes_left or (result.calls and passes_left == 1):
                pending.remove(wanted)
                send(out, replace(result, phases=search.meter.ledger.take()))
