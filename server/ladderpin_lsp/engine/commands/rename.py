"""Reads what a user says of a rename that could not be told from the code."""

from __future__ import annotations

import re
from collections.abc import Collection

from ...model.errors import LadderpinError
from ...model.outline import is_file, is_parameter, last_word, owner_of
from ...model.refs import name_of, path_of, ref_of
from ...model.renames import REMOVED
from ...verdicts import phrases
from ...verdicts.renames.folding import folded
from ...verdicts.renames.side import Side
from ..inventory.inventory import Inventory
from ..inventory.outlines import outline_in, texts_of, with_shapes


def stated(inventory: Inventory, old: str, new: str) -> dict[str, str]:
    """Both as full names. Each may be given by as much of its end as tells it from the others."""
    pin, following = inventory.pin, inventory.following
    before = Side(pin.outline).names | {*pin.entries, *pin.not_pinned}
    before |= {owner for ref in pin.entries for owner in (owner_of(ref), path_of(ref))}
    paths = {*inventory.surveys, new if new.endswith(".py") else path_of(new)}
    paths = {each for each in paths if each and inventory.exists(each)}
    surveys = with_shapes(inventory.agents, inventory.tree, paths, inventory.task)
    now = Side({**following.new, **outline_in(surveys)})
    gone = {name for name in before - now.names if inventory.sees(path_of(name) or name)}
    if "::" in old and old not in before and _is_in_an_answer(inventory, old):
        # A pin has no outline of what lies outside its paths.
        gone.add(old)
    nothing = "the pin has nothing of that name which the code has lost"
    if carried := _ending_so(old, pin.renamed):
        now_called = pin.renamed[carried[0]]
        nothing = f"it was carried over to {now_called}; to undo that, restore the pin from git"
    was = _only(old, gone, nothing)
    if new == REMOVED:
        return {was: REMOVED}
    near = [e for e in now.names if owner_of(e) == following.renames.now(owner_of(was))]
    choices = near if _ending_so(new, near) else now.names
    became = _only(new, choices, "the code has nothing of that name")
    kinds = {_kind(was, Side(pin.outline)), _kind(became, now)} - {""}
    if len(kinds) > 1:
        raise LadderpinError(f"{was} cannot have become {became}, which is another kind of thing")
    return {was: became}


def refuse_a_clash(inventory: Inventory, told: Collection[str]) -> None:
    """One function has one entry. `inventory` goes by what the user has told."""
    entries = inventory.entries
    for ref in (each for each in entries if each in told or owner_of(each) in told):
        now = inventory.following.renames.now(ref)
        if now != ref and now in entries and not folded(entries[now], entries[ref]):
            raise LadderpinError(
                f"{ref} cannot have become {now}, which is pinned already, with other answers"
            )


def _is_in_an_answer(inventory: Inventory, name: str) -> bool:
    word = re.compile(rf"\b{re.escape(last_word(name))}\b")
    return any(word.search(text) for e in inventory.pin.entries.values() for text in texts_of(e))


def _ending_so(text: str, names: Collection[str]) -> list[str]:
    endings = (f"/{text}", ref_of("", text), f".{text}", f"({text})")
    return [text] if text in names else sorted(each for each in names if each.endswith(endings))


def _only(text: str, names: Collection[str], if_none: str) -> str:
    found = _ending_so(text, names)
    found = [each for each in found if name_of(each) == text] or found
    if len(found) == 1:
        return found[0]
    why = f"it could be {phrases.some(found, 'or')}" if found else if_none
    raise LadderpinError(f"{text}: {why}")


def _kind(name: str, side: Side) -> str:
    """Empty if the outline does not say. A property may take the place of an attribute."""
    if is_file(name) or is_parameter(name):
        return "file" if is_file(name) else "parameter"
    declaration = side.outline.get(name)
    if declaration and is_file(owner_of(name)):
        return declaration.kind
    return "member" if name in side.names else ""
