"""Strategies that change one argument or option at a time. Each takes a budget of work."""

from __future__ import annotations

from dataclasses import replace

from ...objects.type_hints import ANY, Shape, allows
from ...tracing.branches import lines_of
from ..explorer import Explorer
from ..generate.values import GUESSED_KINDS
from ..trials import SWEPT, Ending, is_optional
from .failing_stand_ins import with_a_failing_method
from .options import with_another_option, with_one_option_alone

_MOST_CHOICES, _MOST_RECEIVERS = 4, 12


def find_a_way_in(explorer: Explorer, budget: int) -> None:
    """Tries the most ordinary calls, and then wild ones until one returns."""
    first, shapes, values = explorer.fresh(), explorer.shapes, explorer.values
    for receiver in explorer.receivers[:_MOST_RECEIVERS] or [None]:
        explorer.add(replace(first, receiver=receiver), SWEPT)
    for name in filter(shapes.is_a_choice, first.values):
        for choice in shapes.hints[name].parts[1:_MOST_CHOICES]:
            explorer.add_with(first, name, choice)
    for state in explorer.states:
        explorer.add(replace(state, values=first.values), SWEPT)
    for name in shapes.keyword_parameters():
        explorer.add_with(first, name, values.usual(shapes.guesses(name)[0]))
    required = [name for name, each in explorer.parameters.items() if not is_optional(each)]
    for kind in GUESSED_KINDS[:5] if len(required) > 1 else ():
        alike = {name: values.fresh(Shape(kind)) for name in required if shapes.hints[name] == ANY}
        explorer.add(replace(first, values={**first.values, **alike}), SWEPT)
    limit = explorer.runner.work + (budget if explorer.parameters else 0)
    while explorer.runner.work < limit and not explorer.has_returned():
        explorer.add(explorer.fresh(wild=True), SWEPT)


def sweep_parameters(explorer: Explorer, budget: int) -> None:
    """Takes each parameter in turn through its shapes, and then through the values on hand."""
    runner, shapes, values = explorer.runner, explorer.shapes, explorer.values
    share = max(budget * 2 // max(len(explorer.parameters), 1), min(budget, 30))
    for name in explorer.parameters:
        best, stop = explorer.best(), runner.work + share
        base = best.inputs if best else explorer.fresh()
        promising = []
        for shape in shapes.guesses(name):
            first = [values.usual(shape), values.fresh(shape)]
            tried = [explorer.add_with(base, name, each) for each in first if allows(shape, each)]
            if any(trial.ending < Ending.MISFIT for trial in tried):
                promising.append(shape)
        if shapes.hints[name] == ANY:
            del promising[max(len(shapes.trusted[name]), 1) :]
        for shape in promising:
            for value in values.known(shape):
                if runner.work < stop:
                    explorer.add_with(base, name, value)
    if runner.target.setter and (best := explorer.best()):
        for kind in GUESSED_KINDS[:7] * 3:
            assigned = {"value": values.fresh(Shape(kind))}
            explorer.add(replace(best.inputs, values=assigned, assigns=True), SWEPT)


def sweep_options(explorer: Explorer, budget: int) -> None:
    """Tries each option of the function alone, and then those of its object's constructor.

    One of the latter that opens a way of its own is kept, and the others are tried on top of it.
    """
    if (best := explorer.best()) and not explorer.reaches_every_line():
        for inputs in with_one_option_alone(best.inputs, explorer.shapes):
            explorer.add(inputs, SWEPT)
    runner, best = explorer.runner, explorer.best()
    bases = [best] if best and not explorer.reaches_every_line() else []
    tools = runner.performer.names, explorer.clues, explorer.values
    limit = runner.work + budget * 4
    for base in bases:
        for made in with_another_option(base.inputs.receiver, *tools):
            if explorer.reaches_every_line() or runner.work >= limit:
                return
            known = len(explorer.arcs)
            trial = explorer.add(replace(base.inputs, receiver=made), SWEPT)
            bases += [trial] if len(explorer.arcs) > known or base is best else []


def make_stand_ins_fail(explorer: Explorer, _: int) -> None:
    """Keeps a failure only if the function does something about it."""
    for base in sorted(explorer.corpus, key=lambda trial: (trial.ending, -len(trial.arcs)))[:3]:
        if explorer.reaches_every_line():
            return
        for inputs in with_a_failing_method(base.inputs, explorer.clues.caught, explorer.values):
            trial = explorer.runner.attempt_new(inputs, SWEPT)
            if lines_of(trial.arcs) <= lines_of(base.arcs):
                trial.ending = Ending.MISFIT
            else:
                explorer.add(inputs, SWEPT)


def pass_it_its_own_object(explorer: Explorer, _: int) -> None:
    """Tries equal objects, since two of a class are seldom equal by chance."""
    own = Shape("object", (explorer.runner.target.owner,))
    for name in [each for each in explorer.parameters if own in explorer.shapes.guesses(each)][:1]:
        for receiver in explorer.receivers:
            explorer.add_with(replace(explorer.fresh(), receiver=receiver), name, receiver)
