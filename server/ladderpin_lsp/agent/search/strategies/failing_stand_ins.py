"""Makes a method of a stand-in fail with an error that the function is written to catch."""

from __future__ import annotations

import builtins
import itertools
from collections.abc import Iterator, Sequence

from ....model.calls import Call, Value, spell
from ....model.refusals import WRONG_TYPE
from ...objects.type_hints import Shape
from ..generate.values import Values
from ..trials import Inputs

_MOST_ERRORS, _MOST_METHODS = 4, 8


def with_a_failing_method(inputs: Inputs, caught: Sequence[type], values: Values) -> list[Inputs]:
    if not any(_failing(inputs, None)):
        return []
    errors = (each for kind in dict.fromkeys(caught) for each in _as_a_value(kind, values))
    return [
        each
        for error in itertools.islice(errors, _MOST_ERRORS)
        for each in itertools.islice(_failing(inputs, error), _MOST_METHODS)
    ]


def _as_a_value(kind: type, values: Values) -> list[Value]:
    """One of Python's own errors goes by its name."""
    if vars(builtins).get(kind.__name__) is not kind:
        return sorted(values.known(Shape("object", (kind,))), key=lambda e: len(spell(e)))[:1]
    return [] if kind.__name__ in WRONG_TYPE else [kind.__name__]


def _failing(inputs: Inputs, error: Value) -> Iterator[Inputs]:
    def instead_of(value: Value) -> list[Value]:
        is_a_method = type(value) is Call and value.path in ("does", "gives")
        return [Call("failing", (value, error))] if is_a_method else []

    return inputs.substitutions(instead_of)
