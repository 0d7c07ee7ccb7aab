"""Finds which declarations an entry's calls go to, and the signatures that those had."""

from __future__ import annotations

from typing import NamedTuple

from ...model.outline import CLASS, FUNCTION, last_word, owner_of
from ...model.pin import Entry
from ...model.refs import path_of
from ...model.renamed_calls import callees_in
from ...model.signatures import Signature, signature_in_outline
from .calls import CONSTRUCTORS, module_parts
from .side import Side


class Earlier(NamedTuple):
    """What an outline has of the signature of a function or a class."""

    signature: Signature
    version: str
    refs: tuple[str, ...]
    """The declarations that it is read from."""


def ref_behind(side: Side, callee: str, own_ref: str) -> str:
    """Give the function or class that a rung of `own_ref` means by a callee. Empty if unknown."""
    parts = callee.split(".")
    for index, word in enumerate(parts):
        if ref := _top_level(side, word, parts[:index], path_of(own_ref)):
            rest = parts[index + 1 :]
            break
    else:
        ref, rest = "", parts[1:]
    while rest and _is(side, f"{ref}.{rest[0]}", CLASS):
        ref += f".{rest.pop(0)}"
    if not rest:
        return ref
    # An object from a factory is most likely of the class that the rung is about.
    owner = ref if _is(side, ref, CLASS) else owner_of(own_ref)
    method = side.member(owner, rest[-1]) if _is(side, owner, CLASS) else ""
    return method if _is(side, method, FUNCTION) else ""


def _is(side: Side, ref: str, *kinds: str) -> bool:
    return ref in side.outline and side.outline[ref].kind in kinds


def _top_level(side: Side, word: str, module: list[str], path: str) -> str:
    found = [ref for ref in side.namesakes(word) if _is(side, ref, CLASS, FUNCTION)]
    if module:
        found = [ref for ref in found if module_parts(path_of(ref))[-len(module) :] == module]
    found = [ref for ref in found if path_of(ref) == path] or found
    return found[0] if len(found) == 1 else ""


def declarations_behind(side: Side, ref: str) -> list[str]:
    """Give the function itself. For a class, give its constructor or else its lineage."""
    if not _is(side, ref, CLASS):
        return [ref]
    written = (side.member(ref, word) for word in CONSTRUCTORS)
    return [each for each in written if _is(side, each, FUNCTION)][:1] or side.lineage(ref)[::-1]


def declarations_called_by(side: Side, entry: Entry, own_ref: str) -> set[str]:
    """Give those that decide how the fitted calls of an entry have to be written."""
    calls = entry.fitted.calls if entry.fitted else ()
    callees = {callee for text in calls for callee, _ in callees_in(text)}
    refs = filter(None, (ref_behind(side, callee, own_ref) for callee in callees))
    return {declaration for ref in refs for declaration in declarations_behind(side, ref)}


def earlier_signature(side: Side, ref: str, today: Signature) -> Earlier:
    """An outline has only names, so today's signature tells which of them are no parameters."""
    refs = declarations_behind(side, ref)
    last = side.outline[refs[-1]]
    if last.kind == FUNCTION:
        has_self = today.is_bound or last_word(refs[-1]) in CONSTRUCTORS
        return Earlier(signature_in_outline(last.members[has_self:]), last.code, tuple(refs))
    members = dict.fromkeys(name for each in refs for name in side.outline[each].members)
    fields = tuple(name for name in members if name not in today.other_attributes)
    return Earlier(signature_in_outline(fields), last.shape, tuple(refs))
