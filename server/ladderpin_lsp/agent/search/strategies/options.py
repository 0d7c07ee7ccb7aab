"""Calls with other options: those of the function, and those of its object's constructor."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import replace

from ....model.calls import Call, Value
from ...objects import type_hints
from ...objects.inspecting import is_a
from ...objects.names import Names, Unbound
from ...objects.target import Parameter, parameters_of
from ...objects.type_hints import ANY, Shape, allows, kind_of
from ..generate.parameter_types import ParameterTypes
from ..generate.values import Values
from ..seeds.clues import Clues
from ..trials import Inputs, is_optional

_PLAIN = ("bool", "int", "float", "str", "literal")


def with_one_option_alone(inputs: Inputs, shapes: ParameterTypes) -> Iterator[Inputs]:
    """One option may rule another out. Each gets the values that the others have in `inputs`."""
    options = [name for name, each in shapes.parameters.items() if is_optional(each)]
    values = inputs.values
    required = {name: each for name, each in values.items() if name not in options}
    for name, other in itertools.product(options, [each for each in options if each in values]):
        is_starred = shapes.parameters[name].default is Parameter.empty
        if name != other and not is_starred and allows(shapes.hints[name], values[other]):
            yield replace(inputs, values={**required, name: values[other]})


def with_another_option(made: Value, names: Names, clues: Clues, values: Values) -> list[Call]:
    """Each switch, and each plain option that is named like something that the method reads."""
    if type(made) is not Call or (kind := _class_of(made, names)) is None:
        return []
    settled = {each.name for each in parameters_of(kind)[: len(made.args)]}
    found: list[Call] = []
    for option in _options_of(kind, names):
        is_read = not clues.names.isdisjoint([option.name, f"_{option.name}"])
        for shape in _shapes_of(option, names) if option.name not in settled else ():
            if is_read or shape.kind == "bool":
                now = made.kwargs.get(option.name, option.default)
                others = [each for each in values.known(shape) if each != now]
                chosen = others if shape.kind == "literal" else others[:1]
                found += [replace(made, kwargs={**made.kwargs, option.name: e}) for e in chosen]
        settled.add(option.name)
    return found


def _class_of(made: Call, names: Names) -> type | None:
    with contextlib.suppress(Unbound):
        if is_a(found := names.resolve(made.path), type) and names.is_own(found):
            return found
    return None


def _options_of(kind: type, names: Names) -> Iterator[Parameter]:
    """Those of its bases too, for as long as `**kwargs` hands them on."""
    for each in filter(names.is_own, kind.__mro__):
        parameters = parameters_of(each)
        for parameter in parameters:
            is_by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if is_by_name and parameter.default is not parameter.empty:
                yield parameter
        if not any(each.kind is each.VAR_KEYWORD for each in parameters):
            return


def _shapes_of(option: Parameter, names: Names) -> list[Shape]:
    """Only what a hint or the default vouches for: nothing judges the types inside an object."""
    hint = type_hints.shape_of(option.annotation, names)
    if hint == ANY and type(option.default) in (bool, int, float, str):
        return [Shape(kind_of(option.default))]
    if ANY in type_hints.options(hint) and "Any" in str(option.annotation):
        return [Shape("int")]
    return [each for each in type_hints.options(hint) if each.kind in _PLAIN]
