"""Finds a few uses of a function that is part of an answer.

A use is a call, as `(3, 0)`, or the reading of an attribute, as `.calls` or `.cache_info()`.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
import types
from collections.abc import Iterator, Sequence
from typing import Any

from ...model.calls import Call, Ref, Value, parse_script, spell
from ..objects import await_or_enter, type_hints
from ..objects.inspecting import held, is_a
from ..objects.names import Names, binds
from ..objects.target import parameters_of
from ..sandbox import known_calls
from ..sandbox.guard import Guard
from ..sandbox.timers import Stalled
from .steadiness import is_steady

_INPUTS: dict[str, list[Value]] = {
    "int": [3, 0, -7],
    "str": ["abc", "Hello, World!", ""],
    "list": [[3, 1, 2], [], [1]],
    "dict": [{"a": 1, "b": 2}, {}, {"a": "x"}],
    "float": [2.5, 0.0, -1.5],
    "bool": [True, False, True],
    "bytes": [b"abc", b"", b"one"],
    "callable": [Ref("str"), Ref("abs"), Ref("len")],
}
_GUESSES = ("int", "str", "list", "dict")
_TAKES_A_FUNCTION = re.compile(r"_?(f|fn|fun|func|function|method|wrapped|callback|handler)")
_UNSAFE_BUILTINS = {"id", "hash", "open", "input", "eval", "exec", "print", "breakpoint"}
_UNSAFE_BUILTINS |= {"globals", "locals", "vars", "dir", "setattr", "delattr", "__import__"}
_UNSAFE_PACKAGES = ("io", "logging", "warnings")
_FUNCTIONS = (types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial)
_FUNCTIONS_BY_NAME = {"method_descriptor", "method-wrapper", "wrapper_descriptor"}
_FUNCTIONS_BY_NAME |= {"_lru_cache_wrapper", "itemgetter", "attrgetter", "methodcaller"}
WRONG_INPUT = (TypeError, AttributeError)
_CALLS_WITHOUT_ARGUMENTS = 3
"""Such a function can only show its state by being called again."""
_MOST_ATTRIBUTES = 6
_stalling: set[object] = set()
# A builtin's signature is parsed from text, which takes longer than the calls made with it.
_builtin_parameters = functools.cache(parameters_of)


def is_function(kind: type) -> bool:
    return issubclass(kind, _FUNCTIONS) or kind.__name__ in _FUNCTIONS_BY_NAME


def may_call(function: Any, names: Names) -> bool:
    """The project's own, and those of libraries that only compute."""
    inner = function.func if is_a(function, functools.partial) else function
    code = held(inner, "__code__")
    if names.is_own(inner) or names.is_own_file(held(code, "co_filename")):
        return True
    module = held(inner, "__module__") or type(held(inner, "__self__", "")).__module__
    package = module.lstrip("_").partition(".")[0]
    unsafe = held(inner, "__name__", "") in _UNSAFE_BUILTINS or package in _UNSAFE_PACKAGES
    return package in known_calls.STATELESS and not unsafe


def use(function: Any, words: str, names: Names) -> Any:
    name, bracket, rest = words.partition("(")
    member = getattr(function, name[1:]) if name else function
    if not bracket:
        return member
    args, kwargs = names.arguments(_parsed(bracket + rest))
    result = member(*args, **kwargs)
    return await_or_enter.settled(result, await_or_enter.manner_of(result))


@functools.cache
def _parsed(arguments: str) -> Call:
    return parse_script(f"f{arguments}").call


def in_turn(uses: Sequence[str]) -> list[str]:
    """Attributes tend to count calls or to reset the count, so each comes before and after all."""
    calls = [each for each in uses if each[0] == "("]
    if attributes := [each for each in uses if each not in calls]:
        return [*calls, *calls[:1], *reversed(attributes), *attributes]
    return [e for each in calls for e in [each] * (_CALLS_WITHOUT_ARGUMENTS if each == "()" else 1)]


def find_uses(function: Any, names: Names, guard: Guard) -> list[str]:
    inputs = _find_inputs(function, names, guard)
    return [*inputs, *(_find_attributes(function, names, guard) if inputs else ())]


def _find_attributes(function: Any, names: Names, guard: Guard) -> Iterator[str]:
    """The public ones that the project gave it, and not `functools.wraps`."""
    if type(function) is not types.FunctionType:
        return
    copied = held(vars(function).get("__wrapped__"), "__dict__", {})
    public = (e for e in sorted(vars(function)) if e.isidentifier() and e[0] != "_")
    for name in [each for each in public if each not in copied][:_MOST_ATTRIBUTES]:
        member, words = vars(function).get(name), f".{name}"
        if callable(member):
            if not (
                is_function(type(member)) and may_call(member, names) and binds(member, [], {})
            ):
                continue
            words += "()"
        with contextlib.suppress(Stalled):
            if is_steady(functools.partial(use, function, words, names), guard):
                yield words


def _find_inputs(function: Any, names: Names, guard: Guard) -> list[str]:
    """Arguments, each as `(3, 0)`, of the first kind that it returns from without side effects."""
    code = held(held(function, "func", function), "__code__") or type(function)
    for group in () if code in _stalling else _candidates(function, names):
        returned: list[str] = []

        def attempt(arguments: str, returned: list[str] = returned) -> None:
            use(function, arguments, names)
            returned.append(arguments)

        try:
            steady = [each for each in group if is_steady(functools.partial(attempt, each), guard)]
        except Stalled:
            _stalling.add(code)
            return []
        if len(steady) < len(group):
            return []
        if returned:
            return group
    return []


def _candidates(function: Any, names: Names) -> Iterator[list[str]]:
    is_in_c = is_a(function, types.BuiltinFunctionType)
    is_builtin = is_in_c and is_a(function.__self__, types.ModuleType)
    parameters = _builtin_parameters(function) if is_builtin else parameters_of(function)
    required = [
        each
        for each in parameters
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    takes_any = any(each.kind is each.VAR_POSITIONAL for each in parameters)
    known = [_kind_of(each, names) for each in required] or ([""] if takes_any else [])
    keywords = [each.name for each in required if each.kind is each.KEYWORD_ONLY]
    for guess in _GUESSES if "" in known else _GUESSES[:1]:
        rows = [
            [_INPUTS[kind or guess][(row + n) % 3] for n, kind in enumerate(known)]
            for row in range(3)
        ]
        yield list(dict.fromkeys(_spelled(row, keywords) for row in rows))
    if takes_any and not required:
        yield ["()"]


def _kind_of(parameter: inspect.Parameter, names: Names) -> str:
    shapes = type_hints.options(type_hints.shape_of(parameter.annotation, names))
    hinted = next((each.kind for each in shapes if each.kind in _INPUTS), "")
    return hinted or ("callable" if _TAKES_A_FUNCTION.fullmatch(parameter.name) else "")


def _spelled(values: list[Value], keywords: list[str]) -> str:
    split = len(values) - len(keywords)
    return spell(Call("", tuple(values[:split]), dict(zip(keywords, values[split:]))))
