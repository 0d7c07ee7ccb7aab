"""What a running function was passed, as its caller would have written it."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...model.signatures import signature_in_outline
from ..tracing import instrument
from ..tracing.instrument import Parameter, Signature

_NO_VALUE = object()


class Passed(NamedTuple):
    receiver: Any
    """`self` or `cls`. None for a plain function."""
    args: list[Any]
    kwargs: dict[str, Any]


def passed(
    signature: Signature, values: Sequence[Any], names: Mapping[str, Any], by_position: bool
) -> Passed:
    """An argument that is its default is left out, so a new default is not another input.

    `names` are the globals of the function. `by_position` names no option that needs no name.
    """
    pairs = list(zip(signature.parameters, values))
    receiver = None if signature.role == instrument.FUNCTION else pairs.pop(0)[1]
    has_more = any(each.passed == instrument.STARRED and value for each, value in pairs)
    args: list[Any] = []
    kwargs: dict[str, Any] = {}
    for each, value in pairs:
        if each.passed == instrument.STARRED:
            args += value
        elif each.passed == instrument.DOUBLE_STARRED:
            kwargs.update(sorted(value.items()))
        elif each.passed != instrument.BY_KEYWORD and (has_more or _needs_its_place(each)):
            args.append(value)
        elif _is_its_default(each, value, names):
            by_position = False
        elif by_position and each.passed == instrument.EITHER:
            args.append(value)
        else:
            kwargs[each.name] = value
    return Passed(receiver, args, kwargs)


def as_it_was(
    signature: Signature, values: Sequence[Any], members: Sequence[str]
) -> tuple[Signature, list[Any], dict[str, Any]]:
    """Put the arguments in the order of the earlier parameters, which an outline lists.

    Those for new required parameters are given apart, since no pinned call has them.
    """
    now = {
        parameter.name: (parameter, value) for parameter, value in zip(signature.parameters, values)
    }
    pairs = [] if signature.role == instrument.FUNCTION else [now.pop(signature.parameters[0].name)]
    for old in signature_in_outline(tuple(members[len(pairs) :])).parameters:
        gone = Parameter(old.name, instrument.EITHER, instrument.CONSTANT), None
        parameter, value = now.pop(old.name, gone)
        if old.by_position == (parameter.passed == instrument.BY_KEYWORD):
            way = instrument.EITHER if old.by_position else instrument.BY_KEYWORD
            parameter = parameter._replace(passed=way)
        pairs.append((parameter, value))
    added = {}
    for parameter, value in now.values():
        if parameter.passed in (instrument.STARRED, instrument.DOUBLE_STARRED):
            pairs.append((parameter, value))
        elif parameter.default_kind == instrument.REQUIRED:
            added[parameter.name] = value
        else:
            pairs.append((parameter._replace(passed=instrument.BY_KEYWORD), value))
    parameters = tuple(parameter for parameter, _ in pairs)
    return signature._replace(parameters=parameters), [value for _, value in pairs], added


def _needs_its_place(parameter: Parameter) -> bool:
    is_required = parameter.default_kind == instrument.REQUIRED
    return is_required or parameter.passed == instrument.BY_POSITION


def _is_its_default(parameter: Parameter, value: Any, names: Mapping[str, Any]) -> bool:
    if parameter.default_kind == instrument.CONSTANT:
        is_alike = type(value) is type(parameter.default)
        return is_alike and (value == parameter.default if type(value) is not tuple else not value)
    if parameter.default_kind != instrument.NAMED:
        return False
    first, *rest = parameter.default
    found = names.get(first, _NO_VALUE)
    for name in rest:
        found = inspect.getattr_static(found, name, _NO_VALUE)
    return found is value
