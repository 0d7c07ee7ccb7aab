"""Arrays, by their values, their shape and their type."""

from __future__ import annotations

from typing import Any

from .....model.calls import Call, Unsupported, Value
from ....objects.adapter import Adapter

NUMBERS = [0.5, -0.25, 0.125, 0.75, -0.5, 0.25]
WITH_A_GAP = [float("nan"), 0.01, 0.1, -0.04, 0.02, 0.03, -0.1, 0.015]
OTHER_NUMBERS = [0.02, 0.05, -0.03, 0.25, -0.125, 0.1]
_MOST_WRITTEN, _DECIMALS = 10, 4


def _values(array: Any) -> object:
    # As numbers, these would not say which unit they count.
    return array.astype(str).tolist() if array.dtype.kind in "mM" else array.tolist()


def _type_of(array: Any) -> str:
    return {"U": "str", "S": "bytes"}.get(array.dtype.kind, str(array.dtype))


def few_numbers(values: Any) -> list[Any]:
    """The first few of a row of numbers, rounded so that a call stays short. Raises Unsupported."""
    if values.ndim != 1 or getattr(values.dtype, "kind", "") not in "bif":
        raise Unsupported
    numbers = values.tolist()[:_MOST_WRITTEN]
    return [round(each, _DECIMALS) if type(each) is float else each for each in numbers]


def _as_call(array: Any) -> Value:
    rows = (
        [few_numbers(e) for e in array[:_MOST_WRITTEN]] if array.ndim == 2 else few_numbers(array)
    )
    return Call("numpy.array", (rows,))


_EXAMPLES: tuple[list[Any], ...] = (
    NUMBERS,
    OTHER_NUMBERS,
    WITH_A_GAP,
    [3, 1, 2],
    [[0.5, -0.25], [0.125, 0.75], [-0.5, 0.25]],
    [2.5, -0.5],
    [2.5],
    [],
)

ADAPTERS = (
    Adapter(
        "ndarray",
        "numpy",
        content=_values,
        in_a_test="{}.tolist()",
        parts=lambda it: {"dtype": _type_of(it), "shape": it.shape},
        callable_as=("numpy.array",),
        hints=("ndarray", "NDArray", "ArrayLike"),
        examples=tuple(Call("numpy.array", (each,)) for each in _EXAMPLES),
        as_call=_as_call,
        parameter_names=("arr", "array", "matrix", "vector", "vec"),
        attributes=("shape", "ndim", "dtype", "reshape", "ravel", "flatten", "astype", "T"),
        needs_import=True,
    ),
    Adapter("dtype", "numpy", content=str, in_a_test="str({})"),
)
