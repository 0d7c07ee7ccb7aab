"""Aims at what a route, a command, a form or a schema declares about each of its fields."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....model.calls import Value
from ...integrations.common.routes import USER
from ..explorer import Explorer
from ..generate.boundaries import around
from ..trials import SWEPT, Ending, Inputs, Trial, is_optional

_MOST_MEMBERS, _MOST_RUNGS = 8, 24
_OUTSIDE_ANY_CHOICE = "none-of-them"


def try_them(explorer: Explorer, _: int) -> None:
    """Also has each optional field given alone, and as null."""
    if (base := _base(explorer)) is None:
        return
    list(_worth_pinning(explorer, base))
    for name, parameter in explorer.parameters.items():
        if is_optional(parameter):
            for value in (_usual(explorer, name), None):
                explorer.add_with(base, name, value)


def worth_pinning(explorer: Explorer) -> list[Trial]:
    base = _base(explorer)
    trials = list(_worth_pinning(explorer, base)) if base else []
    return [trial for trial in trials if trial.ending <= Ending.REFUSED][:_MOST_RUNGS]


def _base(explorer: Explorer) -> Inputs | None:
    best = explorer.best() if explorer.runner.target.script_for else None
    return best.inputs if best and best.ending is Ending.RETURNED else None


def _usual(explorer: Explorer, name: str) -> Value:
    return explorer.values.usual(explorer.shapes.guesses(name)[0])


def _worth_pinning(explorer: Explorer, base: Inputs) -> Iterator[Trial]:
    """Gives one with every option, both sides of each bound, and each choice and a wrong one."""
    if left_out := [name for name in explorer.parameters if name not in base.values]:
        filled = {**base.values, **{name: _usual(explorer, name) for name in left_out}}
        yield explorer.add(replace(base, values=filled), SWEPT)
    for name, limits in explorer.runner.target.bounds.items():
        value = base.values.get(name) or _usual(explorer, name)
        for limit in limits:
            three = [explorer.add_with(base, name, other) for other in around(limit, value)]
            for one, other in zip(three, three[1:]):
                if {one.ending, other.ending} == {Ending.RETURNED, Ending.REFUSED}:
                    yield from (one, other)
    for name, shape in explorer.shapes.hints.items():
        if shape.kind == "literal" and len(shape.parts) > 1 and name != USER:
            for member in (_OUTSIDE_ANY_CHOICE, *shape.parts[:_MOST_MEMBERS]):
                yield explorer.add_with(base, name, member)
