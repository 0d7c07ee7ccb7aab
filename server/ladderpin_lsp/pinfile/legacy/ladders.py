"""Reads the fitted rungs, and the rungs under tests, that formats 1 and 2 kept in the JSON file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...model.answers.codes import ARROW, FITTED
from ...model.pin import (
    CARRIED,
    DETERMINISTIC,
    EXAMPLE,
    FROM,
    GIVEN,
    REPLAYED,
    TURNED_OFF,
    UNCHECKED,
    Entry,
    Fitted,
)
from ...model.protocol.suite import CallInTest, DataFiles
from ...model.refs import PYTHON
from ...model.source import digest_of_text
from ...model.strength import Rating, Unreached
from ...model.tested import PinnedTest, Tested
from ..contents import EMPTY, Contents
from ..folder import layout
from ..folder.syntax import turn_in
from ..shapes import ShapeError, expect, in_the_project, optional, test_name
from ..single_file.reading import EXTENSION, checked_ref, where_taken
from . import format1

Json = dict[str, Any]
_ORIGIN = re.compile(rf"""  # ({EXAMPLE}|{GIVEN}|{CARRIED}|{FROM}[^'"]+)$""")
_TURN = re.compile(r"  # (inner|set-up|time [1-9][0-9]{0,8})$")
_NO_NOTE = re.compile("(?!)")


def with_its_ladders(document: Json, contents: Contents) -> Contents:
    """Adds them to what was read of the single file. If there are any, it is a full pin."""
    extension, blocks = optional(document, EXTENSION, dict), dict(contents.blocks)
    lists = optional(extension, "data_lists", dict)
    for section, words in (("fitted", "the fitted ladder"), ("tested", "the tests")):
        for ref, found in optional(extension, section, dict).items():
            what, block = f"{words} of {checked_ref(ref)}", blocks.get(ref, EMPTY)
            record = expect(found, dict, what)
            entry = block.entry or Entry(
                ref, PYTHON, 0, "", (), DETERMINISTIC, REPLAYED, **where_taken(extension, ref)
            )
            determinism = optional(record, "determinism", str, f"`determinism` in {what}")
            if determinism != DETERMINISTIC == entry.determinism:
                entry = replace(entry, determinism=UNCHECKED, determinism_detail=TURNED_OFF)
            if section == "fitted":
                entry = replace(entry, fitted=_fitted(record, entry.vector, what), exact=False)
            else:
                entry = replace(entry, tested=_tested(record, lists, what))
            blocks[ref] = replace(block, entry=entry)
    is_full = blocks != contents.blocks
    return Contents(replace(contents.header, is_full=is_full), dict(sorted(blocks.items())))


def _text(record: Json, key: str, owner: str) -> str:
    return optional(record, key, str, f"`{key}` in {owner}")


def _fitted(record: Json, vector: Sequence[str], what: str) -> Fitted:
    """`vector` is the function's shared one, which ladderpin 0.1.3 may have replaced since."""
    format = optional(record, "format", int, f"`format` in {what}") or 1
    if format not in (1, 2):
        raise ShapeError(f"{what} has the unknown format {format}")
    lines = optional(record, "rungs", list, f"`rungs` in {what}")
    rungs = [_rung(line, _NO_NOTE if format == 1 else _ORIGIN, what) for line in lines]
    if not rungs:
        raise ShapeError(f"{what} has no rungs")
    reach = re.fullmatch(r"([0-9]{1,9}) of ([0-9]{1,9}) lines", _text(record, "reach", what))
    catches = re.fullmatch(r"([0-9]{1,9}) of ([0-9]{1,9})", _text(record, "catches", what))
    digest = digest_of_text("\n".join(vector))[:8] if vector else ""
    fitted = Fitted(
        calls=tuple(call for call, _, _ in rungs),
        answers=tuple(answer for _, answer, _ in rungs),
        fields=_fields(record, what),
        code=_text(record, "code", what),
        effects=tuple(_text(record, "effects", what).split()),
        lines=int(reach[2]) if reach else 0,
        reached=int(reach[1]) if reach else 0,
        expired=_text(record, "vector", what) != digest,
        origins={call: origin for call, _, origin in rungs if origin},
        rating=Rating(int(catches[1]), int(catches[2])) if catches else None,
        unreached=_unreached(record, what),
    )
    return format1.upgraded(fitted) if format == 1 else fitted


def _tested(record: Json, lists: Json, what: str) -> Tested:
    tests = optional(record, "tests", dict, f"`tests` in {what}")
    if not tests:
        raise ShapeError(f"{what} names no test")
    return Tested(
        tests={
            test_name(name): _test(test, lists, f"the test {name} in {what}")
            for name, test in tests.items()
        },
        code=_text(record, "code", what),
        tables=_text(record, "tables", what),
        fields=_fields(record, what),
        effects=tuple(_text(record, "effects", what).split()),
        unreached=_unreached(record, what),
    )


def _test(found: object, lists: Json, what: str) -> PinnedTest:
    record = expect(found, dict, what)

    def files(key: str) -> tuple[str, ...]:
        listed = record.get(key)
        listed = lists.get(listed) if isinstance(listed, str) else listed
        paths = expect([] if listed is None else listed, list, f"`{key}` of {what}")
        return tuple(in_the_project(expect(path, str, f"`{key}` of {what}")) for path in paths)

    lines = optional(record, "rungs", list, f"`rungs` of {what}")
    rungs = (_rung(line, _TURN, what) for line in lines)
    return PinnedTest(
        _text(record, "code", what),
        tuple(CallInTest(call, answer, turn_in(note)) for call, answer, note in rungs),
        DataFiles(own=files("data"), on_import=files("data_on_import")),
    )


def _rung(found: object, notes: re.Pattern[str], owner: str) -> tuple[str, str, str]:
    """Gives its call, its answer, and the words of its note if it has one."""
    lines = found if type(found) is list and found else [found]
    first, *rest = (expect(line, str, f"a rung in {owner}") for line in lines)
    note = notes.search(first)
    first = first[: note.start()] if note else first
    call, _, answer = (f"{first} {layout.join(rest)}" if rest else first).partition(ARROW)
    if not (call and answer):
        raise ShapeError(f"a rung in {owner} is not CALL{ARROW}ANSWER")
    return call, FITTED + answer, note[1] if note else ""


def _unreached(record: Json, owner: str) -> Unreached | None:
    text = _text(record, "unreached", owner)
    found = {int(number): it for number, it in re.findall(r"([0-9]{1,9}):(\w+)", text)}
    return {} if text == "none" else found or None


def _fields(record: Json, owner: str) -> dict[str, tuple[str, ...]]:
    what = f"`fields` in {owner}"

    def names(found: object) -> tuple[str, ...]:
        if type(found) is list:
            return tuple(expect(name, str, what) for name in found)
        return tuple(expect(found, str, what).split())

    return {kind: names(found) for kind, found in optional(record, "fields", dict, what).items()}
