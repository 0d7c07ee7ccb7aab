"""The table of the phases that look for a call through each branch of a function."""

from __future__ import annotations

from typing import Callable

from .explorer import Explorer
from .strategies import from_the_code, sweeps

PHASES: dict[str, Callable[[Explorer, int], None]] = {
    "a way in": sweeps.find_a_way_in,
    "sketches": from_the_code.sketch,
    "each parameter": sweeps.sweep_parameters,
    "each option": sweeps.sweep_options,
    "failing stand-ins": sweeps.make_stand_ins_fail,
    "equal objects": sweeps.pass_it_its_own_object,
    "spliced constants": from_the_code.splice_constants,
    "sentences": from_the_code.write_sentences,
    "chained comparisons": from_the_code.follow_chained_comparisons,
    "variations": Explorer.vary_until_nothing_is_new,
}


def explore(explorer: Explorer, budget: int) -> None:
    for name, run in PHASES.items():
        with explorer.runner.meter.ledger.phase(name):
            run(explorer, budget)
