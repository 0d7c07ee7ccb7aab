"""A field of a table, a model, a form or a request, and values that suit it."""

from __future__ import annotations

import datetime
import decimal
import keyword
import re
import uuid
from collections.abc import Sequence
from typing import NamedTuple

from ....model.calls import Call, Value
from ...objects.type_hints import Shape

_NAMED_TEXTS = (
    (r"e_?mail", ("ada@example.com", "bob@example.org", "eve@example.com")),
    (r"url|uri|website|link", tuple(f"https://example.com/{each}" for each in "abc")),
    (r"password", ("Correct-horse-7", "Other-secret-9", "short")),
    (r"slug|username|code", ("abc", "foo-bar", "xyz")),
)
_LONGEST_EXAMPLE = 140
_TEXTS = ("abc", "Hello, World!", "xyz")
_DAYS = ((2024, 3, 1), (2024, 3, 20), (2021, 3, 14))
"""On either side of the world's today."""
_IDS = tuple(str(uuid.UUID(int=number, version=4)) for number in (1, 2, 3))


class Column(NamedTuple):
    name: str
    shape: Shape
    required: bool = False
    limits: tuple[float, ...] = ()
    """The bounds on its value or its length."""
    is_reference: bool = False
    """Whether it holds the key of another row."""

    @property
    def can_be_a_keyword(self) -> bool:
        """Says whether a call can pass it by name, which it cannot for `from` or `unit price`."""
        return self.name.isidentifier() and not keyword.iskeyword(self.name)


def like(*examples: Value) -> Shape:
    return Shape("like", examples)


def one_of(*values: Value) -> Shape:
    return Shape("literal", values)


KEY = like(1, 2, 1)
_ONE_PIXEL = (
    b"GIF89a\x01\x00\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"
)
UPLOADS = A_FILE, AN_IMAGE = (
    like(("a.txt", "one\ntwo\n"), ("b.csv", "a,b\n1,2\n"), ("c.json", "{}")),
    like(("a.gif", _ONE_PIXEL), ("a.txt", "one\n")),
)
"""An upload is its name and its content."""
USERS = {"owner": 1, "other": 2, "staff": 3}
"""The key of each user that a request can come from. Most rows belong to the first."""


def shape_for(kind: str, name: str, as_text: bool = False) -> Shape:
    """`as_text` is for a request or a form, in which a date or a decimal is a string."""
    if kind == "str":
        named = (texts for pattern, texts in _NAMED_TEXTS if re.search(pattern, name.lower()))
        return like(*next(named, _TEXTS))
    if kind == "int":
        return KEY if re.search(r"(^|_)(id|pk)$", name) else like(3, 1, 12)
    texts: dict[str, list[Value]] = {
        "date": [datetime.date(*each).isoformat() for each in _DAYS],
        "datetime": [f"{datetime.date(*each)}T09:30:00Z" for each in _DAYS],
        "time": ["09:30:00", "15:00:00", "23:59:00"],
        "Decimal": ["19.99", "0", "2.50"],
        "UUID": list(_IDS),
    }
    if as_text and kind in texts:
        return like(*texts[kind])
    objects: dict[str, list[Value]] = {
        "bool": [True, False, False],
        "float": [2.5, 0.5, 10.0],
        "bytes": [b"abc", b"", b"xyz"],
        "dict": [{"a": 1}, {}, {"b": "x"}],
        "date": [Call("date", each) for each in _DAYS],
        "datetime": [Call("datetime", (*each, 9, 30)) for each in _DAYS],
        "time": [Call("time", each) for each in ((9, 30), (15, 0), (23, 59))],
        "timedelta": [Call("timedelta", (each,)) for each in (1, 0, 30)],
        "Decimal": [Call("Decimal", (each,)) for each in texts["Decimal"]],
        "UUID": [Call("UUID", (each,)) for each in _IDS],
    }
    return like(*objects[kind]) if kind in objects else shape_for("str", name)


def within(shape: Shape, limits: Sequence[float]) -> Shape:
    """With an example between two bounds first. Of a lone bound, either side may be right."""
    if shape.kind != "like" or not limits or type(first := shape.parts[0]) not in (str, int, float):
        return shape
    size = len(first) if type(first) is str else first
    least, most = min(limits), max(limits)
    if least < size < most:
        return shape
    sizes = [(least + most) // 2] if least < most else [least + 1, least - 1]
    if type(first) is str:
        made = [(first * 80)[: int(each)] for each in sizes if 0 < each < _LONGEST_EXAMPLE]
    else:
        made = [type(first)(each) for each in sizes]
    return like(*made, *shape.parts) if least < most else like(*shape.parts, *made)


def filler(kind: str, name: str, number: int) -> object:
    """For a required field that a rung leaves out. `number` keeps it apart from other rows."""
    moment = datetime.datetime(2024, 1, 1) + datetime.timedelta(days=number)
    fillers = {
        "bool": False,
        "int": number,
        "float": float(number),
        "bytes": b"",
        "dict": {},
        "date": moment.date(),
        "datetime": moment,
        "time": moment.time(),
        "timedelta": datetime.timedelta(days=number),
        "Decimal": decimal.Decimal(number),
        "UUID": uuid.UUID(int=number, version=4),
    }
    return fillers.get(kind, f"{name}{number}" + ("@example.com" if "mail" in name else ""))
