"""The table of the phases that look for a call through each branch of a function."""

from __future__ import annotations

from typing import Callable, NamedTuple

from .explorer import Explorer
from .strategies import declared_values, from_the_code, sweeps


class Phase(NamedTuple):
    name: str
    run: Callable[[Explorer, int], None]
    needs_a_gap: bool = True
    """Whether a search that stops early leaves it out once nothing is left to reach."""


PHASES = (
    Phase("a way in", sweeps.find_a_way_in, needs_a_gap=False),
    Phase("sketches", from_the_code.sketch, needs_a_gap=False),
    Phase("each parameter", sweeps.sweep_parameters, needs_a_gap=False),
    Phase("declared values", declared_values.try_them),
    Phase("each option", sweeps.sweep_options),
    Phase("failing stand-ins", sweeps.make_stand_ins_fail),
    Phase("equal objects", sweeps.pass_it_its_own_object, needs_a_gap=False),
    Phase("spliced constants", from_the_code.splice_constants),
    Phase("sentences", from_the_code.write_sentences),
    Phase("chained comparisons", from_the_code.follow_chained_comparisons),
    Phase("variations", Explorer.vary_until_nothing_is_new),
)


def explore(explorer: Explorer, budget: int, stops_early: bool = False) -> None:
    for phase in PHASES:
        may_be_skipped = stops_early and phase.needs_a_gap
        if not (may_be_skipped and explorer.has_returned() and explorer.reaches_every_line()):
            with explorer.runner.meter.ledger.phase(phase.name):
                phase.run(explorer, budget)
