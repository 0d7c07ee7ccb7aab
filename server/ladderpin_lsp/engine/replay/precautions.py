"""Says where it is safe to run a function: beside others, or without a world."""

from __future__ import annotations

from collections.abc import Iterable

from ...model.functions import Function
from ...model.pin import Entry
from ...model.refusals import Refusal, RefusalKind
from ..inventory.inventory import Inventory


def may_share(inventory: Inventory, ref: str) -> bool:
    """It and each pinned function that it uses must read as they did when pinned."""
    if not inventory.facts_of(ref).stateless:
        return False
    entries, facts = inventory.entries_by_current_ref, inventory.facts
    used = (ref, *inventory.facts_of(ref).uses)
    pinned = ((each, entries[each]) for each in used if each in entries)
    return all(
        old.has_a_fingerprint and each in facts and not old.was_edited(facts[each])
        for each, old in pinned
    )


def _runs_bare(inventory: Inventory) -> bool:
    options = inventory.agents.options
    return options.shared_only or bool(options.assay)


def new_kind_of_effect(inventory: Inventory, entry: Entry, function: Function) -> str:
    kinds = inventory.facts_of(function.ref).effect_kinds
    new = sorted(set(kinds).difference(entry.effects))
    return kinds[new[0]] if new and not (entry.needs_an_upgrade or _runs_bare(inventory)) else ""


def too_risky(inventory: Inventory, entry: Entry, function: Function) -> Refusal | None:
    """Where there is no world to take it, a function that grew an effect is not run."""
    if not _runs_bare(inventory) or entry.has_only_tests:
        return None
    return grown_effect(inventory, function, entry.fitted.effects if entry.fitted else ())


def grown_effect(inventory: Inventory, function: Function, known: Iterable[str]) -> Refusal | None:
    effects = inventory.facts_of(function.ref).effects
    new = sorted(set(effects).difference(known))
    if not new:
        return None
    why = f"it grew a side effect, so it was not run: {effects[new[0]]}"
    return Refusal(why, RefusalKind.EFFECT)
