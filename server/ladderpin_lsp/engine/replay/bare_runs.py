"""Some rungs run without a world. A function that has grown an effect is not safe there."""

from __future__ import annotations

from ...model.functions import Function
from ...model.pin import Entry
from ...model.refusals import Refusal, RefusalKind
from ..inventory.inventory import Inventory


def _runs_bare(inventory: Inventory, entry: Entry) -> bool:
    options = inventory.agents.options
    in_format1 = entry.fitted is not None and entry.fitted.format == 1
    return in_format1 or options.shared_only or bool(options.assay)


def new_kind_of_effect(inventory: Inventory, entry: Entry, function: Function) -> str:
    kinds = inventory.facts_of(function.ref).effect_kinds
    new = sorted(set(kinds).difference(entry.effects))
    return kinds[new[0]] if new and not _runs_bare(inventory, entry) else ""


def too_risky(inventory: Inventory, entry: Entry, function: Function) -> Refusal | None:
    """Where there is no world to take it, a function that grew an effect is not run."""
    if not _runs_bare(inventory, entry) or entry.has_only_tests:
        return None
    effects = inventory.facts_of(function.ref).effects
    new = sorted(set(effects).difference(entry.fitted.effects if entry.fitted else ()))
    if not new:
        return None
    why = f"it grew a side effect, so it was not run: {effects[new[0]]}"
    return Refusal(why, RefusalKind.EFFECT)
