"""Merges two edits of a pin function by function, where git can only go line by line."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from . import disk, schema, store, text

_ABSENT = object()
_ONLY_DESCRIBE = ("created", "census")


class Conflict(Exception):
    """Both sides changed the same thing, which is named."""


def merge(base: Path, ours: Path, theirs: Path) -> None:
    """Writes the result over `ours`. Raises Conflict or PinError, and then writes nothing."""
    documents = [_keyed(each) for each in (base, ours, theirs)]
    ladders = [_ladders(each) for each in documents]
    # The ladders of a function stand in several places, and must come from one side.
    for ref in {*ladders[1], *ladders[2]}:
        before, mine, other = (each.get(ref) for each in ladders)
        if before != mine != other != before:
            raise Conflict(ref)
    outline = _merged_outline(*(_take_outline(each) for each in documents))
    merged = _merged("", *documents)
    if outline:
        merged[schema.EXTENSION] = dict(
            sorted({**merged[schema.EXTENSION], "outline": outline}.items())
        )
    merged["entries"] = list(merged["entries"].values())
    schema.read_pin(ours, merged)
    disk.replace(ours, text.encode(merged, text.decode(ours, ours.read_bytes())[1]))


def _keyed(path: Path) -> dict[str, Any]:
    if store.read_if_any(path) is None:
        return {"entries": {}}
    document = text.parse(path, store.read_text(path))
    return {**document, "entries": {each["ref"]: each for each in document["entries"]}}


def _ladders(document: dict[str, Any]) -> dict[str, object]:
    extension = document.get(schema.EXTENSION) or {}
    places = document["entries"], extension.get("fitted") or {}, extension.get("tested") or {}
    return {ref: [each.get(ref) for each in places] for place in places for ref in place}


def _take_outline(document: dict[str, Any]) -> dict[str, Any]:
    return (document.get(schema.EXTENSION) or {}).pop("outline", None) or {}


def _merged_outline(
    base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]
) -> dict[str, Any]:
    """It only describes the code, so where both sides changed a record, either will do."""
    refs = sorted({*ours, *theirs})
    found = {ref: (theirs if ours.get(ref) == base.get(ref) else ours).get(ref) for ref in refs}
    return {ref: record for ref, record in found.items() if record is not None}


def _merged(name: str, base: Any, ours: Any, theirs: Any) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if name in _ONLY_DESCRIBE:
        return ours
    sides: list[Any] = [{} if each is _ABSENT else each for each in (base, ours, theirs)]
    if "::" in name or not all(isinstance(each, dict) for each in sides):
        raise Conflict(name)
    keys = sorted({*sides[1], *sides[2]})
    found = {key: _merged(key, *(each.get(key, _ABSENT) for each in sides)) for key in keys}
    return {key: value for key, value in found.items() if value is not _ABSENT}
