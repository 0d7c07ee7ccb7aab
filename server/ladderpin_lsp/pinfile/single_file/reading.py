"""Checks the document of a single file against its format, and reads it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...model.answers import codes
from ...model.outline import is_file
from ...model.pin import ACCEPTED, UNCHECKED, Entry, Example, Reason
from ...model.refs import PYTHON
from ...model.refusals import Refusal, RefusalKind
from ...model.text import shorten
from ..contents import Block, Contents, Header, with_renames
from ..shapes import ShapeError, VersionError, expect, optional, scope_in
from . import outline

VERSION = 1
EXTENSION, EXTENSION_FORMAT = "ladderpin_lsp", 2
"""The key of what this tool adds, and the version of that."""
_KNOWN_KEYS = (
    *("accepted", "assay_bundle", "census", "created", "entries", "ladderpin", "language"),
    *("not_pinned", EXTENSION),
)


def read_entry(item: Any, language: str, python: str = "") -> Entry:
    """An entry of a pin, or a record of a bundle."""
    ref = checked_ref(
        expect(expect(item, dict, "an entry").get("ref"), str, "the `ref` of an entry")
    )
    vector = expect(item.get("vector"), list, f"the `vector` of {ref}")
    if not vector or not all(type(code) is str and codes.is_shared(code) for code in vector):
        raise ShapeError(f"the `vector` of {ref} is not a list of answers")
    arity = expect(item.get("arity"), int, f"the `arity` of {ref}")
    if not 0 <= arity <= 255:
        raise ShapeError(f"the `arity` of {ref} is out of range")
    language = optional(item, "language", str, f"the `language` of {ref}") or language
    return Entry(
        ref,
        language,
        arity,
        expect(item.get("ladder"), str, f"the `ladder` of {ref}"),
        tuple(vector),
        optional(item, "determinism", str, f"the `determinism` of {ref}") or UNCHECKED,
        optional(item, "determinism_detail", str, f"the `determinism_detail` of {ref}"),
        python if language == PYTHON else "",
    )


def checked_ref(text: str) -> str:
    path, _, name = text.rpartition("::")
    if not path or not name or "\0" in text:
        raise ShapeError(f"the ref {shorten(text, 80)!r} is not of the form FILE::NAME")
    return text


def checked_name(text: str) -> str:
    """Takes a ref, or the path of a file."""
    if is_file(text) and (not text or "\0" in text):
        raise ShapeError(f"{shorten(text, 80)!r} is not the path of a file")
    return text if is_file(text) else checked_ref(text)


def read_contents(document: dict[str, Any]) -> Contents:
    """Reads all but the rungs that formats 1 and 2 added."""
    if document.get("assay_bundle") is not None:
        require_version("`assay_bundle` version", document["assay_bundle"], 1)
    extension = optional(document, EXTENSION, dict)
    if extension:
        require_version(f"`{EXTENSION}` format", extension.get("format"), EXTENSION_FORMAT)
    census = document.get("census")
    census = census if isinstance(census, dict) else {}
    unreadable, kinds = census.get("unloadable_paths"), _strings(extension, "refusals")
    known_kinds = {kind.value: kind for kind in RefusalKind}
    refusals = {
        checked_ref(ref): Refusal(why, known_kinds.get(kinds.get(ref, ""), RefusalKind.OTHER))
        for ref, why in _strings(document, "not_pinned").items()
    }
    if isinstance(unreadable, dict):
        refusals.update({path: Refusal(str(why)) for path, why in unreadable.items()})
    parts: dict[str, Mapping[str, Any]] = {
        "entry": _entries(document, extension),
        "refusal": refusals,
        "reasons": _reasons(document, extension),
        "cause": _strings(extension, "causes"),
        "is_left": dict.fromkeys(optional(extension, "left", dict), True),
        "declaration": {
            checked_ref(ref): outline.read_record(record, ref)
            for ref, record in optional(extension, "outline", dict).items()
        },
        "module": {k: outline.read_module(v) for k, v in _strings(extension, "modules").items()},
    }
    blocks = {
        checked_name(name): Block(
            **{part: found[name] for part, found in parts.items() if name in found}
        )
        for name in sorted({name for found in parts.values() for name in found})
    }
    renamed = _strings(extension, "renamed")
    return Contents(_header(document, extension, census), with_renames(blocks, renamed))


def require_version(what: str, found: Any, known: int) -> None:
    if type(found) is not int or not 1 <= found <= known:
        advice = "; upgrade ladderpin-lsp" if type(found) is int and found > known else ""
        shown = shorten(repr(found), 40)
        raise VersionError(f"the pin has {what} {shown}, and this release reads {known}{advice}")


def _header(document: dict[str, Any], extension: dict[str, Any], census: dict[str, Any]) -> Header:
    return Header(
        scope=scope_in(extension),
        python=optional(extension, "python", str),
        system=optional(extension, "system", str),
        lists_methods=optional(extension, "lists_methods", bool),
        created=optional(document, "created", str),
        files=files if type(files := census.get("files")) is int else 0,
        unknown_keys={key: value for key, value in document.items() if key not in _KNOWN_KEYS},
    )


def where_taken(extension: dict[str, Any], ref: str) -> dict[str, Any]:
    """Gives the Python and the system that answered for a ref."""
    return {
        key: optional(optional(extension, f"{key}_by_ref", dict), ref, str, f"`{key}` for {ref}")
        or optional(extension, key, str)
        for key in ("python", "system")
    }


def _entries(document: dict[str, Any], extension: dict[str, Any]) -> dict[str, Entry]:
    language = optional(document, "language", str) or PYTHON
    floats = optional(extension, "floats", dict)
    entries: dict[str, Entry] = {}
    for item in expect(document.get("entries"), list, "`entries`"):
        entry = read_entry(item, language)
        entry = replace(
            entry,
            float_digests=_strings(floats, entry.ref),
            exact=extension.get("format") != EXTENSION_FORMAT,
            **(where_taken(extension, entry.ref) if entry.language == PYTHON else {}),
        )
        if entries.setdefault(entry.ref, entry) is not entry:
            raise ShapeError(f"{entry.ref} has two entries")
    return entries


def _reasons(document: dict[str, Any], extension: dict[str, Any]) -> dict[str, tuple[Reason, ...]]:
    reasons = {
        ref: tuple(
            _reason(record, ref) for record in expect(records, list, f"the history of {ref}")
        )
        for ref, records in optional(extension, "history", dict).items()
    }
    for ref, record in optional(document, "accepted", dict).items():
        reasons[ref] = (*reasons.get(ref, ()), _reason(record, ref))
    return reasons


def _strings(owner: dict[str, Any], key: str) -> dict[str, str]:
    found = optional(owner, key, dict)
    return {name: expect(text, str, f"`{key}` for {name}") for name, text in found.items()}


def _reason(record: Any, ref: str) -> Reason:
    what = f"the reason for {ref}"
    return Reason(
        expect(expect(record, dict, what).get("reason"), str, what),
        optional(record, "when", str, f"the date of {what}"),
        optional(record, "action", str, f"the action of {what}") or ACCEPTED,
        _example(optional(record, "example", dict, f"the example of {what}"), what),
        was if type(was := record.get("was")) is str else "",
    )


def _example(record: dict[str, Any], what: str) -> Example | None:
    keys = ("call", "was", "now", "path", "test")
    texts = (optional(record, key, str, f"`{key}` in the example of {what}") for key in keys)
    return Example(*texts) if record else None
