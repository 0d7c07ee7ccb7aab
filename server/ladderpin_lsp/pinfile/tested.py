"""The record of a function's tests, and of its calls under each."""

from __future__ import annotations

import re
from typing import Any

from ..model.answers.codes import ARROW, FITTED, text_of
from ..model.pin import Entry
from ..model.protocol.suite import IN_SET_UP, INNER, CallInTest
from ..model.tested import PinnedTest, Tested, file_of
from . import data_lists, rungs
from .shapes import ShapeError, expect, optional

_NOTE = re.compile(r"  # (inner|set-up|time [1-9]\d{0,8})$")
_TURNS = {"inner": INNER, "set-up": IN_SET_UP, "": 1}


def write_record(entry: Entry, tested: Tested) -> dict[str, Any]:
    record = {
        "code": tested.code,
        "determinism": entry.determinism,
        "effects": " ".join(tested.effects),
        "fields": rungs.write_fields(tested.fields),
        "tables": tested.tables,
        "tests": {name: _write_test(each) for name, each in sorted(tested.tests.items())},
        "unreached": rungs.write_unreached(tested.unreached),
    }
    return {key: value for key, value in record.items() if value}


def _write_test(test: PinnedTest) -> dict[str, Any]:
    notes = {turn: note for note, turn in _TURNS.items()}
    record = {
        "code": test.code,
        **data_lists.write_data(test.data_files),
        "rungs": [
            rungs.write_rung(e.call, text_of(e.answer), notes.get(e.turn, f"time {e.turn}"))
            for e in test.calls
        ],
    }
    return {key: value for key, value in record.items() if value}


def read_record(record: dict[str, Any], lists: data_lists.Lists, what: str) -> Tested:
    tests = optional(record, "tests", dict, f"`tests` in {what}")
    if not tests:
        raise ShapeError(f"{what} names no test")
    return Tested(
        tests={name: _read_test(name, each, lists, what) for name, each in tests.items()},
        code=optional(record, "code", str, f"`code` in {what}"),
        tables=optional(record, "tables", str, f"`tables` in {what}"),
        fields=rungs.read_fields(record, what),
        effects=tuple(optional(record, "effects", str, f"`effects` in {what}").split()),
        unreached=rungs.read_unreached(record, what),
    )


def _read_test(name: str, record: object, lists: data_lists.Lists, owner: str) -> PinnedTest:
    what = f"the test {name} in {owner}"
    found = expect(record, dict, what)
    files = data_lists.read_data(found, lists, what)
    if "::" not in name or not data_lists.is_in_the_project(file_of(name)):
        raise ShapeError(f"{what} is not FILE::NAME, or names a file outside the project")
    lines = optional(found, "rungs", list, f"`rungs` of {what}")
    calls = tuple(_read_call(each, f"a rung of {what}") for each in lines)
    return PinnedTest(optional(found, "code", str, f"`code` of {what}"), calls, files)


def _read_call(rung: object, what: str) -> CallInTest:
    call, answer, note = rungs.read_rung(rung, _NOTE, what)
    if not (call and answer):
        raise ShapeError(f"{what} is not CALL{ARROW}ANSWER")
    turn = _TURNS[note] if note in _TURNS else int(note.removeprefix("time "))
    return CallInTest(call, FITTED + answer, turn)
