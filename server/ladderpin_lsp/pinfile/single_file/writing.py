"""Writes changes into the document of a single file. All else stays as it is, unknown keys too."""

from __future__ import annotations

import copy
from typing import Any

from ...model.outline import is_file
from ...model.pin import ACCEPTED, Entry, Reason
from ...model.refs import PYTHON, name_of
from ...model.refusals import RefusalKind
from ..contents import EMPTY, Block, Contents, Header, pin_of
from . import outline
from .reading import EXTENSION, EXTENSION_FORMAT, VERSION

Json = dict[str, Any]


def updated(document: Json | None, before: Contents, after: Contents) -> Json:
    """`document` is the one that `before` was read from."""
    blank = {"accepted": {}, "assay_bundle": 1, "entries": [], "ladderpin": VERSION}
    document = copy.deepcopy(document or {**blank, "not_pinned": {}})
    earlier_extension = document.get(EXTENSION) or {}
    extension = copy.deepcopy(earlier_extension)
    entries = {item["ref"]: item for item in document["entries"]}
    earlier_refs = set(entries)
    for name in sorted({*before.blocks, *after.blocks}):
        old, new = before.blocks.get(name, EMPTY), after.blocks.get(name, EMPTY)
        if new.entry is None:
            entries.pop(name, None)
        elif new.entry != old.entry:
            _write_entry(entries.setdefault(name, {}), new.entry)
        then, now = _records(name, old, before.header), _records(name, new, after.header)
        for section in (section for section in now if now[section] != then[section]):
            _set(
                document if section in blank or section == "not_pinned" else extension,
                section,
                name,
                now[section],
            )
    order = list(entries) if entries.keys() <= earlier_refs else sorted(entries)
    document["entries"] = [entries[ref] for ref in order]
    _write_header(document, extension, before, after)
    extension = {key: value for key, value in extension.items() if value != {}}
    if extension != earlier_extension:
        _put(extension, "format", EXTENSION_FORMAT)
        _put(document, EXTENSION, extension)
    return document


def _put(owner: Json, key: str, value: Any) -> None:
    """A new key takes its sorted place, and the others keep their order."""
    later = [] if key in owner else [other for other in owner if other > key]
    owner[key] = value
    for other in later:
        owner[other] = owner.pop(other)


def _set(owner: Json, section: str, name: str, value: object) -> None:
    if owner.get(section) is None:
        _put(owner, section, {})
    if value:
        _put(owner[section], name, value)
    else:
        owner[section].pop(name, None)


def _write_entry(item: Json, entry: Entry) -> None:
    for key in ("arity", "determinism", "determinism_detail", "ladder", "language", "ref"):
        _put(item, key, getattr(entry, key))
    _put(item, "name", name_of(entry.ref))
    _put(item, "vector", list(entry.vector))


def _records(name: str, block: Block, header: Header) -> Json:
    """Gives what each section has under the name of a block."""
    entry, refusal = block.entry, None if is_file(name) else block.refusal
    reasons = [_reason_record(name, reason) for reason in block.reasons]

    def unusual(key: str) -> object:
        usual = getattr(header, key)
        return (entry and usual and getattr(entry, key) != usual and getattr(entry, key)) or None

    return {
        "accepted": reasons[-1] if reasons else None,
        "not_pinned": refusal.text if refusal else None,
        "causes": block.cause,
        "floats": dict(sorted(entry.float_digests.items())) if entry else {},
        "history": reasons[:-1],
        "left": block.is_left,
        "modules": block.module and outline.write_module(block.module),
        "outline": block.declaration and outline.write_record(block.declaration),
        "python_by_ref": unusual("python"),
        "system_by_ref": unusual("system"),
        "refusals": refusal.kind.value if refusal and refusal.kind != RefusalKind.OTHER else None,
    }


def _reason_record(ref: str, reason: Reason) -> Json:
    record: Json = {} if reason.action == ACCEPTED else {"action": reason.action}
    if reason.example:
        record["example"] = {key: it for key, it in sorted(vars(reason.example).items()) if it}
    return {**record, "reason": reason.text, "was": reason.was or ref, "when": reason.when}


def _write_header(document: Json, extension: Json, before: Contents, after: Contents) -> None:
    header, old, new = after.header, pin_of(before), pin_of(after)
    facts = {key: getattr(header, key) for key in ("python", "system", "lists_methods")}
    if header.scope:
        facts.update(root=header.scope.root, paths=list(header.scope.paths))
    for key in (key for key in facts if facts[key] and facts[key] != extension.get(key)):
        _put(extension, key, facts[key])
    if new.renamed != old.renamed:
        _put(extension, "renamed", dict(sorted(new.renamed.items())))
    census = document.get("census")
    if header.created != before.header.created:
        languages = sorted({entry.language for entry in new.entries.values()})
        _put(document, "language", PYTHON if PYTHON in languages or not languages else languages[0])
        _put(document, "created", header.created)
        census = {
            "files": header.files,
            "functions": len(new.entries) + len(new.not_pinned),
            "not_probed": len(new.not_pinned),
            "probed": len(new.entries),
            "unloadable_paths": dict(new.unreadable),
        }
        _put(document, "census", census)
    elif isinstance(census, dict) and new.unreadable != old.unreadable:
        _put(census, "unloadable_paths", dict(new.unreadable))
