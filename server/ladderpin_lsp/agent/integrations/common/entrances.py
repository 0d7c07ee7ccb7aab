"""Makes targets for the search out of the fields of a model, a request or a command."""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Callable

from ....model.calls import CALL, Call, Script, Value
from ...objects.target import Parameter, Target, undecorated
from .columns import Column

INSERT = "world.insert"
"""The way into a model that only declares fields: a row is saved and validated."""


def runs_the_code_of(thing: Any, target: Target) -> bool:
    """Whether this is the function, or one defined inside it, under whatever decorators."""
    if target.function is None:
        return False
    inner = inspect.unwrap(getattr(thing, "__func__", thing)) if callable(thing) else None
    found = (inner, undecorated(thing, target.function.__name__))
    return any(getattr(each, "__code__", None) is code for each in found for code in target.codes)


def entrance(
    target: Target, columns: Sequence[Column], script_for: Callable[[Mapping[int, Value]], Script]
) -> Target:
    """`script_for` gets the values by the number of their column."""
    names = [_identifier(each.name, number) for number, each in enumerate(columns)]
    names = [f"{name}_{n}" if name in names[:n] else name for n, name in enumerate(names)]
    parameters = (
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=Parameter.empty if column.required else ...,
            annotation=column.shape,
        )
        for name, column in zip(names, columns)
    )

    def by_number(values: Mapping[str, Value]) -> Script:
        return script_for({n: values[name] for n, name in enumerate(names) if name in values})

    return replace(
        target,
        parameters=tuple(parameters),
        needs_receiver=False,
        access=CALL,
        setter=None,
        script_for=by_number,
        limits=tuple(limit for each in columns for limit in each.limits),
        bounds={name: column.limits for name, column in zip(names, columns) if column.limits},
    )


def by_keyword(target: Target, columns: Sequence[Column], path: str, *first: Value) -> Target:
    """A call that names each field, so that putting the fields in another order is harmless."""
    named = [column for column in columns if column.can_be_a_keyword]

    def script_for(values: Mapping[int, Value]) -> Script:
        return Script(Call(path, first, {named[n].name: each for n, each in values.items()}))

    return entrance(target, named, script_for)


def _identifier(name: str, number: int) -> str:
    name = name.replace("-", "_")
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"field_{number}"
