"""Merges two edits of a pin function by function, where git can only go line by line."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from . import data_lists, disk, schema, store, text
from .draft import SECTIONS_BY_REF

Document = dict[str, Any]
"""With its `entries` by ref."""
_ABSENT = object()
_ONLY_DESCRIBE = ("created", "census")
_OUTLINE = ("outline", "modules")


class Conflict(Exception):
    """Both sides changed the same thing, which is named."""


def merge(base: Path, ours: Path, theirs: Path) -> None:
    """Writes the result over `ours`. Raises Conflict or PinError, and then writes nothing."""
    documents = [_keyed(each, store.read_bytes(each)) for each in (base, ours, theirs)]
    if both := _changed_by_both(documents):
        raise Conflict(both[0])
    disk.replace(ours, _encoded(ours, ours.read_bytes(), documents, ours_is_ahead=False))


def merged_with_ours_ahead(
    path: Path, base: bytes, ours: bytes, theirs: bytes
) -> tuple[bytes, list[str]]:
    """The result, and the refs whose answers both sides changed."""
    documents = [_keyed(path, each) for each in (base, ours, theirs)]
    both = _changed_by_both(documents)
    for ref in both:
        for before, other in zip(_places(documents[0]), _places(documents[2])):
            other.pop(ref, None)
            other.update({ref: before[ref]} if ref in before else {})
    _keep_their_reasons(*documents)
    return _encoded(path, ours, documents, ours_is_ahead=True), both


def _keyed(path: Path, data: bytes) -> Document:
    content = text.decode(path, data)[0]
    if not content.strip():
        return {"entries": {}}
    document = text.parse(path, content)
    schema.read_pin(path, document)
    return {**document, "entries": {each["ref"]: each for each in document["entries"]}}


def _extension(document: Document) -> dict[str, Any]:
    return document.get(schema.EXTENSION) or {}


def _places(document: Document) -> list[dict[str, Any]]:
    """The ladders of a function stand in several places, and must come from one side."""
    return [document["entries"], *(_extension(document).get(e) or {} for e in SECTIONS_BY_REF)]


def _changed_by_both(documents: list[Document]) -> list[str]:
    places = [_places(each) for each in documents]
    found = []
    for ref in sorted({ref for side in places[1:] for place in side for ref in place}):
        before, mine, other = ([place.get(ref) for place in side] for side in places)
        if before != mine != other != before:
            found.append(ref)
    return found


def _keep_their_reasons(base: Document, ours: Document, theirs: Document) -> None:
    """Where both sides gave one for a ref, theirs go into our history of it."""
    for ref in theirs.get("accepted") or ():
        before, mine, other = (_reasons(each, ref) for each in (base, ours, theirs))
        if before != mine != other != before and mine and _extension(ours):
            history = [*mine[:-1], *(each for each in other if each not in mine)]
            _extension(ours).setdefault("history", {})[ref] = history


def _reasons(document: Document, ref: str) -> list[object]:
    latest = (document.get("accepted") or {}).get(ref)
    return [*(_extension(document).get("history") or {}).get(ref, ()), *filter(None, [latest])]


def _encoded(path: Path, ours: bytes, documents: list[Document], ours_is_ahead: bool) -> bytes:
    merged = _merged("", *documents, ours_is_ahead=ours_is_ahead)
    merged = {**merged, "entries": list(merged["entries"].values())}
    schema.read_pin(path, merged)
    _keep_data_lists(merged, documents)
    return text.encode(merged, text.decode(path, ours)[1])


def _keep_data_lists(merged: Document, documents: list[Document]) -> None:
    """One side may have dropped a list that the other has found a new use for."""
    sections = (_extension(each).get(data_lists.SECTION) or {} for each in documents)
    known = {key: files for each in sections for key, files in each.items()}
    _extension(merged).pop(data_lists.SECTION, None)
    if used := data_lists.in_use(_extension(merged), known):
        whole = {**_extension(merged), data_lists.SECTION: used}
        merged[schema.EXTENSION] = dict(sorted(whole.items()))


def _merged(name: str, base: Any, ours: Any, theirs: Any, *, ours_is_ahead: bool) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if name in _ONLY_DESCRIBE:
        return ours
    sides: list[Any] = [{} if each is _ABSENT else each for each in (base, ours, theirs)]
    if "::" in name or not all(isinstance(each, dict) for each in sides):
        if not ours_is_ahead:
            raise Conflict(name)
        return sorted({*ours, *theirs}) if name == "paths" else ours
    # The outline only describes the code, so where both sides changed a record, either will do.
    ahead = ours_is_ahead or name in _OUTLINE
    found = {
        key: _merged(key, *(each.get(key, _ABSENT) for each in sides), ours_is_ahead=ahead)
        for key in sorted({*sides[1], *sides[2]})
    }
    return {key: value for key, value in found.items() if value is not _ABSENT}
