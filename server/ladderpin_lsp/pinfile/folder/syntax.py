"""The words and the short forms that the writer and the reader of a pin file agree on."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...model.outline import Declaration
from ...model.pin import DETERMINISTIC, REPLAYED, TURNED_OFF, Entry
from ...model.protocol.suite import IN_SET_UP, INNER
from ...model.tested import file_of, without_case
from ...syntax.shapes import EMPTY
from ..shapes import ShapeError

MODULE, END = "module", "end"
"""The last line tells a whole file from one that was cut short. It also keeps a block that is
added at the end apart from a change to the block before, which git could not merge."""
PARTS_OF_AN_EXAMPLE = ("call", "test", "path", "was", "now")
FORMERLY = "formerly"
TEST, FAILING_TEST = "test", "test (failing)"
_HERE, _SAME_FILE, _DITTO = "::", "..::", '"'
_USUAL_FOR_SHARED_RUNGS = "the same answers in 3 new interpreters"
_NOTES = {INNER: "inner", IN_SET_UP: "set-up", 1: ""}
_TURNS = {note: turn for turn, note in _NOTES.items()}


def within(name: str, path: str) -> str:
    """Leaves out the file of a name, if that is the block's own. A moved file then stays alike."""
    return name.removeprefix(path) if path and name.startswith(path + _HERE) else name


def in_full(spelled: str, path: str) -> str:
    return path + spelled if spelled.startswith(_HERE) else spelled


def _starts_of(test: str) -> dict[str, str]:
    """Gives its file and its class, each under the mark that stands for it."""
    return {
        _HERE: without_case(test).rpartition(_HERE)[0] + _HERE,
        _SAME_FILE: file_of(test) + _HERE,
    }


def after_another_test(test: str, last: str) -> str:
    """Leaves out its file and class, or its file, if they are those of the test before it."""
    for mark, start in _starts_of(last).items() if last else ():
        if test.startswith(start):
            return mark + test.removeprefix(start)
    return test


def whole_test(spelled: str, last: str) -> str:
    for mark, start in _starts_of(last).items() if last else ():
        if spelled.startswith(mark):
            return start + spelled.removeprefix(mark)
    return spelled


def short_sketch(sketch: str) -> str:
    """Spells each long run of empty places as its length, between two dots."""
    return re.sub(f"{EMPTY}{{5,99}}", lambda run: f".{len(run[0])}.", sketch)


def whole_sketch(spelled: str) -> str:
    return re.sub(r"\.([0-9]{1,2})\.", lambda run: EMPTY * int(run[1]), spelled)


def note_of_a_turn(turn: int) -> str:
    return _NOTES.get(turn, f"time {turn}")


def turn_in(note: str) -> int:
    if note in _TURNS:
        return _TURNS[note]
    if not re.fullmatch("time [1-9][0-9]{0,8}", note):
        raise ShapeError(f"a rung under a test cannot be marked `{note[:40]}`")
    return int(note.removeprefix("time "))


def with_numbered_members(declaration: Declaration) -> list[str]:
    """Gives the names that a function uses, with a number in place of each of its parameters."""
    members = declaration.members if declaration.code else ()
    return [str(members.index(name)) if name in members else name for name in declaration.uses]


def with_named_members(uses: Sequence[str], members: Sequence[str]) -> tuple[str, ...]:
    names = {str(number): name for number, name in enumerate(members)}
    return tuple([names.get(name, name) for name in uses])


def with_dittos(items: Sequence[str]) -> str:
    pairs = zip(items, ("", *items))
    return ",".join(
        _DITTO if item and item == last else item.replace('"', "%22") for item, last in pairs
    )


def without_dittos(spelled: str, number: int) -> list[str]:
    items = [""]
    for item in spelled.split(",") if spelled else [""] * number:
        items.append(items[-1] if item == _DITTO else item)
    return items[1:]


def usual_detail(entry: Entry) -> str:
    if entry.determinism != DETERMINISTIC:
        return TURNED_OFF
    return _USUAL_FOR_SHARED_RUNGS if entry.vector else REPLAYED
