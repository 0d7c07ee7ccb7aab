"""Which parameters of a helper a call fills with plain names."""

from __future__ import annotations

import ast

from ....model.calls import Value
from ....syntax.bindings import Definition, dotted

_RECEIVERS = ("self", "cls")


def name_of_the_helper(call: ast.Call) -> str:
    """Empty unless it is called by its bare name, or as a method of the caller's own object."""
    *holder, name = dotted(call.func) or [""]
    return name if not holder or (len(holder) == 1 and holder[0] in _RECEIVERS) else ""


def _arguments(call: ast.Call, helper: Definition) -> dict[str, ast.expr]:
    names = [each.arg for each in (*helper.args.posonlyargs, *helper.args.args)]
    by_position = zip((each for each in names if each not in _RECEIVERS), call.args)
    return {**dict(by_position), **{each.arg: each.value for each in call.keywords if each.arg}}


def passed_names(call: ast.Call, helper: Definition) -> list[tuple[str, str]]:
    """Each as the caller's name for the value, and the helper's."""
    arguments = _arguments(call, helper).items()
    return [(value.id, name) for name, value in arguments if isinstance(value, ast.Name)]


def open_options(call: ast.Call, helper: Definition) -> dict[str, Value]:
    """The helper's parameters that only the call's `**kwargs` can fill, with plain defaults."""
    declared, given = helper.args, _arguments(call, helper)
    last_first = zip(reversed(declared.args), reversed(declared.defaults))
    options = [*reversed(list(last_first)), *zip(declared.kwonlyargs, declared.kw_defaults)]
    return {
        each.arg: default.value
        for each, default in options
        if each.arg not in given and isinstance(default, ast.Constant)
    }
