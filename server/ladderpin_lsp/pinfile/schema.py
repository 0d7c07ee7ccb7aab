"""Checks a document against the pin format, and reads it into the model."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..model.answers import codes
from ..model.answers.codes import FORMAT
from ..model.errors import PinError
from ..model.pin import (
    DETERMINISTIC,
    REPLAYED,
    TURNED_OFF,
    UNCHECKED,
    Entry,
    Example,
    Pin,
    Reason,
    Scope,
)
from ..model.refs import PYTHON
from ..model.refusals import RefusalKind
from ..model.text import shorten
from . import data_lists, outline, rungs, tested
from .shapes import ShapeError, expect, optional

VERSION = 1
EXTENSION = "ladderpin_lsp"


def read_entry(item: Any, language: str, python: str = "") -> Entry:
    """An entry of a pin, or a record of a bundle."""
    ref = _ref(expect(expect(item, dict, "an entry").get("ref"), str, "the `ref` of an entry"))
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


def _ref(text: str) -> str:
    path, _, name = text.rpartition("::")
    if not path or not name or "\0" in text:
        raise ShapeError(f"the ref {shorten(text, 80)!r} is not of the form FILE::NAME")
    return text


def _with_fitted(ref: str, record: Any, shared: Entry | None, python: str) -> Entry:
    what = f"the fitted ladder of {_ref(ref)}"
    fitted = rungs.read_record(expect(record, dict, what), shared.vector if shared else (), what)
    entry = _gated_as(ref, record, shared, python, what)
    return replace(entry, fitted=fitted, exact=fitted.format == 1)


def _with_tested(
    ref: str, record: Any, lists: data_lists.Lists, entry: Entry | None, python: str
) -> Entry:
    what = f"the tests of {_ref(ref)}"
    found = tested.read_record(expect(record, dict, what), lists, what)
    return replace(_gated_as(ref, record, entry, python, what), tested=found)


def _gated_as(ref: str, record: Any, so_far: Entry | None, python: str, what: str) -> Entry:
    entry = so_far or Entry(ref, PYTHON, 0, "", (), DETERMINISTIC, REPLAYED, python)
    determinism = optional(record, "determinism", str, f"`determinism` in {what}")
    if determinism != DETERMINISTIC and entry.determinism == DETERMINISTIC:
        return replace(entry, determinism=UNCHECKED, determinism_detail=TURNED_OFF)
    return entry


def read_pin(path: Path, document: Any) -> Pin:
    if not isinstance(document, dict) or "ladderpin" not in document:
        raise PinError(path, "this is not a pin: it has no `ladderpin` version at its top level")
    try:
        _check_version(path, "version", document["ladderpin"], VERSION)
        if document.get("assay_bundle") is not None:
            _check_version(path, "`assay_bundle` version", document["assay_bundle"], 1)
        extension = optional(document, EXTENSION, dict)
        if extension:
            _check_version(path, f"`{EXTENSION}` format", extension.get("format"), FORMAT)
        pin = _read(document, extension)
    except ShapeError as error:
        raise PinError(path, f"the pin has the wrong shape: {error}") from None
    return pin


def _check_version(path: Path, what: str, found: Any, known: int) -> None:
    if type(found) is not int or not 1 <= found <= known:
        advice = "; upgrade ladderpin-lsp" if type(found) is int and found > known else ""
        cause = f"the pin has {what} {shorten(repr(found), 40)}, and this release reads {known}"
        raise PinError(path, cause + advice)


def _read(document: dict[str, Any], extension: dict[str, Any]) -> Pin:
    python = optional(extension, "python", str)
    python_by_ref = _strings(extension, "python_by_ref")
    language = optional(document, "language", str) or PYTHON
    floats = optional(extension, "floats", dict)
    entries: dict[str, Entry] = {}
    for item in expect(document.get("entries"), list, "`entries`"):
        ref = item.get("ref") if isinstance(item, dict) else None
        entry = read_entry(item, language, python_by_ref.get(str(ref), python))
        if entry.ref in floats:
            entry = replace(entry, float_digests=_strings(floats, entry.ref))
        if extension.get("format") != FORMAT:
            entry = replace(entry, exact=True)
        if entries.setdefault(entry.ref, entry) is not entry:
            raise ShapeError(f"{entry.ref} has two entries")
    for ref, record in optional(extension, "fitted", dict).items():
        entries[ref] = _with_fitted(ref, record, entries.get(ref), python_by_ref.get(ref, python))
    lists = data_lists.read_lists(extension)
    for ref, record in optional(extension, "tested", dict).items():
        its_python = python_by_ref.get(ref, python)
        entries[ref] = _with_tested(ref, record, lists, entries.get(ref), its_python)
    system, system_by_ref = optional(extension, "system", str), _strings(extension, "system_by_ref")
    for ref, entry in entries.items() if system else ():
        if entry.language == PYTHON:
            entries[ref] = replace(entry, system=system_by_ref.get(ref, system))
    reasons = {
        ref: tuple(_reason(each, ref) for each in expect(earlier, list, f"the history of {ref}"))
        for ref, earlier in optional(extension, "history", dict).items()
    }
    for ref, record in optional(document, "accepted", dict).items():
        reasons[ref] = (*reasons.get(ref, ()), _reason(record, ref))
    scope = None
    if "root" in extension:
        paths = (expect(each, str, "a pinned path") for each in optional(extension, "paths", list))
        scope = Scope(expect(extension["root"], str, "`root`"), tuple(paths))
    kinds = _strings(extension, "refusals")
    census = document.get("census")
    unreadable = census.get("unloadable_paths") if isinstance(census, dict) else None
    return Pin(
        entries,
        _strings(document, "not_pinned"),
        reasons,
        scope,
        lists_methods=optional(extension, "lists_methods", bool),
        python=python,
        created=optional(document, "created", str),
        nondeterministic=frozenset(e for e in kinds if kinds[e] == RefusalKind.NONDETERMINISTIC),
        outline={
            _ref(ref): outline.read_record(record, ref)
            for ref, record in optional(extension, "outline", dict).items()
        },
        modules={k: outline.read_module(v) for k, v in _strings(extension, "modules").items()},
        renamed=_strings(extension, "renamed"),
        causes=_strings(extension, "causes"),
        stopped=frozenset(each for each in kinds if kinds[each] == RefusalKind.STOPPED),
        faulted=frozenset(ref for ref in kinds if kinds[ref] == RefusalKind.FAULT),
        left=frozenset(optional(extension, "left", dict)),
        unreadable={k: str(v) for k, v in unreadable.items()} if type(unreadable) is dict else {},
    )


def _strings(owner: dict[str, Any], key: str) -> dict[str, str]:
    found = optional(owner, key, dict)
    return {name: expect(text, str, f"`{key}` for {name}") for name, text in found.items()}


def _reason(record: Any, ref: str) -> Reason:
    what = f"the reason for {ref}"
    return Reason(
        expect(expect(record, dict, what).get("reason"), str, what),
        optional(record, "when", str, f"the date of {what}"),
        optional(record, "action", str, f"the action of {what}") or "accepted",
        _example(optional(record, "example", dict, f"the example of {what}"), what),
    )


def _example(record: dict[str, Any], what: str) -> Example | None:
    keys = ("call", "was", "now", "path", "test")
    texts = (optional(record, key, str, f"`{key}` in the example of {what}") for key in keys)
    return Example(*texts) if record else None
