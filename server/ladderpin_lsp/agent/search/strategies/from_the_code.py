"""Strategies that ask the code what it wants. Each takes a budget of work."""

from __future__ import annotations

import functools
from typing import Callable

from ...objects import type_hints
from ...objects.type_hints import ANY, Shape
from ...tracing.branches import lines_of
from ..explorer import Explorer
from ..trials import SWEPT, VARIED, Ending, Inputs, is_optional
from . import sentences
from .sketching import Sketcher

_DIGITS = "12345"


def sketch(explorer: Explorer, _: int) -> None:
    """Learns the shape of an argument, an object or a file from how the code uses it."""
    if explorer.scenery is None:
        return
    runner, parameters = explorer.runner, explorer.parameters
    sketcher = Sketcher(runner, explorer.guess)
    unknown = [
        name
        for name, each in parameters.items()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and _is_open(explorer, name)
    ]
    used = [name for name in unknown if explorer.clues.foreign_attributes(name)]
    required = [name for name in unknown if name in used or not is_optional(parameters[name])]
    ways: list[Callable[[Inputs], Inputs | None]] = [sketcher.contents]
    if not runner.target.script_for:
        groups = dict.fromkeys(map(tuple, filter(None, (used, required))))
        ways += [functools.partial(sketcher.arguments, parameters=each) for each in groups]
        ways += [sketcher.receiver, sketcher.contents]
    for way in ways:
        if way != sketcher.contents and _has_run_it_all(explorer, required):
            continue
        bases = [e for e in runner.trials.values() if e.inputs.world or way != sketcher.contents]
        # The one that got furthest, even if it then failed.
        base = max(bases, key=lambda e: (len(lines_of(e.arcs)), len(e.other_arcs)), default=None)
        if base and (inputs := way(base.inputs)):
            explorer.add(inputs, SWEPT)


def _is_open(explorer: Explorer, name: str) -> bool:
    """Whether its hint leaves its inside open, or names a class that cannot be built."""
    return any(
        each in (ANY, Shape("callable"))
        or (each.kind in ("dict", "list", "sequence") and (not each.parts or ANY in each.parts))
        or (each.kind == "object" and not explorer.values.known(each))
        for each in type_hints.options(explorer.shapes.hints[name])
    )


def _has_run_it_all(explorer: Explorer, parameters: list[str]) -> bool:
    """An empty list or mapping reaches the line of a comprehension, but not its inside."""
    trials = explorer.runner.trials.values()
    returned = [trial.inputs.values for trial in trials if trial.ending is Ending.RETURNED]
    return (
        bool(returned)
        and explorer.reaches_every_line()
        and not any(all(e.get(name) in ([], {}) for e in returned) for name in parameters)
    )


def splice_constants(explorer: Explorer, budget: int) -> None:
    """Puts the function's own constants into texts that it has returned for."""
    limit = explorer.runner.work + budget * 2
    returning = (trial for trial in explorer.corpus if trial.ending is Ending.RETURNED)
    for base in sorted(returning, key=lambda trial: trial.distance)[:3]:
        for inputs in sentences.spliced(base.inputs, explorer.clues):
            if explorer.runner.work >= limit:
                return
            explorer.add(inputs, SWEPT)


def write_sentences(explorer: Explorer, budget: int) -> None:
    """Works on its first text, if it or the helpers that it hands that to have lines left."""
    runner, clues, best = explorer.runner, explorer.clues, explorer.best()
    texts = [name for name, e in best.inputs.values.items() if type(e) is str] if best else []
    reached = lines_of(explorer.arcs | explorer.other_arcs)
    is_done = explorer.reaches_every_line() and explorer.lines_of_helpers <= reached
    if is_done or not (best and texts):
        return
    # It takes the same way as any other text until it has the right length.
    explorer.aim.past_its_comparisons(explorer.add_with(best.inputs, texts[0], _DIGITS))
    for inputs in sentences.in_fields(best, texts[0], clues):
        explorer.add(inputs, SWEPT)
    if clues.reads_tokens and (best := explorer.best()) and texts[0] in best.inputs.values:
        add = functools.partial(explorer.add, distance=VARIED)
        sentences.grow(best, texts[0], clues, runner, add, runner.work + budget * 10)


def follow_chained_comparisons(explorer: Explorer, _: int) -> None:
    if best := explorer.best():
        explorer.aim.along_its_chains(best)
