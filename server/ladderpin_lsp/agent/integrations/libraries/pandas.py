"""Series and data frames, by their cells, their types, and the order of their rows and columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ....model.calls import Call, Value
from ...objects.adapter import Adapter
from .numpy.values import NUMBERS, OTHER_NUMBERS, WITH_A_GAP, few_numbers

_MISSING = ("NaTType", "NAType")
_LABELS = ("Timestamp", "Timedelta", "Period", "Interval")
_TEXT_TYPES = ("object", "str", "string")
_MOST_COLUMNS = 8
_DAYS = Call("pandas.to_datetime", (["2021-03-14", "2020-02-29", "2021-03-14", "2024-03-20"],))
_CELLS_BY_NAME: tuple[tuple[str, Value], ...] = (
    (r"date|time|_at$|day$|^due", _DAYS),
    (r"^(is|has)_|ed$|active|flag", [True, False, False, False]),
    (r"name|type|categ|status|city|country|region|group|label|title|text", ["b", "a", "b", "c"]),
    (r"(^|_)id$|count|qty|quantity|year|age", [3, 1, 3, 2]),
)


def _cell(value: Any) -> object:
    kind = type(value)
    if kind.__name__ in (*_MISSING, *_LABELS):
        return str(value).removesuffix(" 00:00:00")
    if kind is tuple:
        return tuple(map(_cell, value))
    return value.item() if kind.__module__ == "numpy" and not value.shape else value


def _cells(values: Any) -> list[object]:
    return [_cell(each) for each in values.tolist()]


def _by_label(series: Any) -> object:
    """So that a difference names its row, where the rows have names."""
    labels, cells = _cells(series.index), _cells(series)
    named = all(type(each) is str for each in labels) and series.index.is_unique
    return dict(zip(labels, cells)) if labels and named else cells


def _type_of(dtype: Any) -> str:
    """Versions of pandas differ in how they store text, and in the unit of a moment."""
    name = str(dtype)
    return "object" if name in _TEXT_TYPES else re.sub(r"\[[mnu]?s\]|(?<=\[)[mnu]?s, ", "", name)


def _index(index: Any) -> object:
    names = [each for each in index.names if each is not None]
    return {"labels": _cells(index), "names": names} if names else _cells(index)


def _columns(frame: Any) -> dict[object, Any]:
    labels = _cells(frame.columns)
    keys = labels if frame.columns.is_unique else list(enumerate(labels))
    return {key: frame.iloc[:, number] for number, key in enumerate(keys)}


def _series(values: Value, dated: bool = False) -> Call:
    days = Call("pandas.date_range", ("2020-12-28",), {"periods": len(values)})
    return Call("pandas.Series", (values,), {"index": days} if dated else {})


def _series_as_call(series: Any) -> Call:
    return _series(few_numbers(series), dated=type(series.index).__name__ == "DatetimeIndex")


def _frame_as_call(frame: Any) -> Call:
    columns = list(_columns(frame).items())[:_MOST_COLUMNS]
    return Call("pandas.DataFrame", ({str(key): few_numbers(each) for key, each in columns},))


def _frames_with(keys: Sequence[str]) -> Iterator[Value]:
    def by_name(key: str) -> Value:
        found = (cells for pattern, cells in _CELLS_BY_NAME if re.search(pattern, key.lower()))
        return next(found, [2.5, 0.0, -1.5, 10.0])

    if keys := keys[:_MOST_COLUMNS]:
        yield Call("pandas.DataFrame", ({key: by_name(key) for key in keys},))
        for cells in ([3, 1, 0, 3], ["b", "a", "b", " C "], [2.5, float("nan"), 1.0, 2.5]):
            yield Call("pandas.DataFrame", (dict.fromkeys(keys, cells),))
            for key in keys[:3] if len(keys) > 1 else ():
                yield Call("pandas.DataFrame", ({k: by_name(k) for k in keys} | {key: cells},))


_SHARED_ATTRIBUTES = ("iloc", "loc", "groupby", "dropna", "fillna", "apply", "sort_values", "empty")

ADAPTERS = (
    Adapter(
        "Series",
        "pandas",
        content=_by_label,
        parts=lambda it: {"dtype": _type_of(it.dtype), "index": _index(it.index), "name": it.name},
        callable_as=("pandas.Series", "pandas.date_range", "pandas.to_datetime"),
        hints=("Series",),
        examples=(
            _series(NUMBERS, dated=True),
            _series(OTHER_NUMBERS, dated=True),
            _series(WITH_A_GAP),
            _series([3, 1, 2, 2]),
            _series(["b", "a", " C "]),
            _series([2.5, -0.5]),
            _series([2.5]),
            Call("pandas.Series", ([],), {"dtype": "float64"}),
        ),
        as_call=_series_as_call,
        parameter_names=("series", "ser"),
        attributes=(*_SHARED_ATTRIBUTES, "rolling", "shift", "pct_change", "cumsum", "dt"),
        needs_import=True,
    ),
    Adapter(
        "DataFrame",
        "pandas",
        content=lambda it: {key: _by_label(each) for key, each in _columns(it).items()},
        ordered=True,
        parts=lambda it: {
            "dtypes": {key: _type_of(each.dtype) for key, each in _columns(it).items()},
            "index": _index(it.index),
        },
        callable_as=("pandas.DataFrame",),
        hints=("DataFrame",),
        examples=(
            Call("pandas.DataFrame", ({"a": NUMBERS, "b": OTHER_NUMBERS},)),
            Call("pandas.DataFrame", ({"a": [3, 1, 2], "b": ["x", "y", "x"]},)),
        ),
        as_call=_frame_as_call,
        examples_with=_frames_with,
        parameter_names=("df", "frame", "dataframe"),
        attributes=(*_SHARED_ATTRIBUTES, "columns", "iterrows", "merge", "assign", "pivot_table"),
        needs_import=True,
    ),
    Adapter("Index", "pandas", content=_index, parts=lambda it: {"dtype": _type_of(it.dtype)}),
    Adapter("Categorical", "pandas", content=_cells, fields=("categories", "ordered")),
    Adapter(
        "Timestamp",
        "pandas",
        content=lambda it: it.isoformat(),
        in_a_test="{}.isoformat()",
        callable_as=("pandas.Timestamp",),
        hints=("Timestamp",),
        examples=(Call("pandas.Timestamp", ("2021-03-14",)),),
        needs_import=True,
    ),
    Adapter("Period", "pandas", content=str, in_a_test="str({})"),
)
