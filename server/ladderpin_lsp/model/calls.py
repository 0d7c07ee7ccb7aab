"""The grammar of a fitted rung's call: a small part of Python, which is parsed and never evaluated.

A value is a literal, a container of values, a `Ref` or a `Call`.
"""

from __future__ import annotations

import ast
import math
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Union

from ..syntax.bindings import dotted
from . import entrances
from .frozen import frozen

Value = Any
ATOMS = (type(None), bool, int, float, str, bytes)
CALL, GET, SET = "call", "get", "set"
REQUEST = "request"
"""The path of such a call is its method, and its one argument is the URL."""
COMMAND = "command"
"""The path of such a call is the program, and its arguments are words."""
WORLD = "world"
_SETS_THE_SCENE = re.compile(rf"{WORLD}\.(file|folder|reply|process|input|env|row|tables)\(")
_RECEIVER = "x"
LONGEST_CALL = 20_000


class Unsupported(Exception):
    """The text or the object is outside the grammar."""


@dataclass(frozen=True, eq=False)
class Ref:
    path: str


@dataclass(frozen=True, eq=False)
class Call:
    path: str
    args: tuple[Value, ...] = ()
    kwargs: Mapping[str, Value] = field(default_factory=dict)


Step = Union[Call, Ref]
"""A call of a method, or the reading of a property that changes its object."""


@frozen
class Script:
    """`call` alone, or on `receiver` after `steps`."""

    call: Call
    receiver: Value = None
    steps: tuple[Step, ...] = ()
    access: str = CALL
    world: tuple[Call, ...] = ()
    """What is put in the world first, such as `world.file('a.txt', 'abc')`."""


def spell(value: Value) -> str:
    kind = type(value)
    if kind is str or kind is bytes:
        # " -> " parts a call from its answer.
        return re.sub(r"(?<= )->(?= )", r"-\\x3e", repr(value))
    if kind is float and not math.isfinite(value):
        return f"float('{value}')"
    if kind is Call:
        keywords = (f"{name}={spell(each)}" for name, each in value.kwargs.items())
        return f"{value.path}({', '.join([*map(spell, value.args), *keywords])})"
    if kind is Ref:
        return str(value.path)
    if kind is list:
        return f"[{', '.join(map(spell, value))}]"
    if kind is tuple:
        return f"({', '.join(map(spell, value))}{',' * (len(value) == 1)})"
    if kind is set:
        return f"{{{', '.join(sorted(map(spell, value)))}}}" if value else "set()"
    if kind is dict:
        return f"{{{', '.join(f'{spell(k)}: {spell(v)}' for k, v in value.items())}}}"
    return repr(value)


def spell_script(script: Script) -> str:
    return "; ".join([*map(spell, script.world), _without_its_world(script)])


def _without_its_world(script: Script) -> str:
    call = script.call
    if script.access == COMMAND:
        return shlex.join([call.path, *call.args])
    if script.access == REQUEST:
        body = [spell(call.kwargs["json"])] if "json" in call.kwargs else []
        options = [f"{name}={spell(each)}" for name, each in call.kwargs.items() if name != "json"]
        return " ".join([call.path, call.args[0], *body, *options])
    if script.receiver is None:
        return spell(call)
    last = spell(call) if script.access == CALL else call.path
    if script.access == SET:
        last += f" = {spell(call.args[0])}"
    elif not script.steps:
        return f"{spell(script.receiver)}.{last}"
    lines = [f"{_RECEIVER}.{each}" for each in (*map(spell, script.steps), last)]
    return "; ".join([f"{_RECEIVER} = {spell(script.receiver)}", *lines])


def split_scene(text: str) -> tuple[list[str], str]:
    """The statements that put something in the world, and the rest."""
    scene = []
    while _SETS_THE_SCENE.match(text) and (end := next(entrances.outside_brackets(text, ";"), 0)):
        scene.append(text[:end])
        text = text[end + 1 :].strip()
    return scene, text


def parse_script(text: str) -> Script:
    if len(text) > LONGEST_CALL:
        raise Unsupported(f"it is longer than {LONGEST_CALL:,} characters")
    scene, text = split_scene(text.strip())
    try:
        world = [_python(each).call for each in scene]
        if request := entrances.REQUEST_LINE.fullmatch(text):
            script = _request(*request.groups())
        elif entrances.COMMAND_LINE.fullmatch(text):
            program, *words = shlex.split(text)
            script = Script(Call(program, tuple(words)), access=COMMAND)
        else:
            script = _python(text)
    except SyntaxError as error:
        raise Unsupported(f"it does not parse: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise Unsupported("it is nested too deeply") from None
    except ValueError:
        raise Unsupported("it is not a call") from None
    return replace(script, world=tuple(world))


def parse_value(text: str) -> Value:
    """Read back what `spell` gave for one value."""
    return value_of(ast.parse(text, mode="eval").body, {})


def _request(method: str, url: str, options: str) -> Script:
    given = _python(f"f({entrances.as_arguments(options)})").call
    kwargs = {**dict(zip(["json"], given.args)), **given.kwargs}
    if len(given.args) > 1 or not set(kwargs) <= set(entrances.REQUEST_OPTIONS):
        raise Unsupported("a request takes a JSON body, `form`, `headers` and `user`")
    return Script(Call(method, (url,), kwargs), access=REQUEST)


def _python(text: str) -> Script:
    *before, last = ast.parse(text).body
    if not before:
        return _last(last, None, ())
    first, *steps = before
    if not isinstance(first, ast.Assign) or len(dotted(first.targets[0])) != 1:
        raise Unsupported("it does not start by naming its object")
    receiver = value_of(first.value, {})
    scripts = [_last(each, receiver, ()) for each in steps]
    if any(each.access == SET for each in scripts):
        raise Unsupported("only its last statement may assign")
    taken = (each.call if each.access == CALL else Ref(each.call.path) for each in scripts)
    return _last(last, receiver, tuple(taken))


def _last(statement: ast.stmt, receiver: Value, steps: tuple[Step, ...]) -> Script:
    if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Attribute):
        if receiver is not None:
            call = Call(statement.targets[0].attr, (value_of(statement.value, {}),))
            return Script(call, receiver, steps, SET)
    node = statement.value if isinstance(statement, ast.Expr) else None
    member = node.func if isinstance(node, ast.Call) else node
    if isinstance(member, ast.Attribute) and (receiver is not None or not dotted(member)):
        receiver = value_of(member.value, {}) if receiver is None else receiver
    elif isinstance(node, ast.Call) and receiver is None:
        return Script(value_of(node, {}))
    elif isinstance(member, ast.Attribute) and dotted(member):
        # A property of a member of an enumeration.
        receiver = value_of(member.value, {})
    else:
        raise Unsupported("it is not a call")
    if isinstance(node, ast.Call):
        return Script(call_of(member.attr, node, {}), receiver, steps)
    return Script(Call(member.attr), receiver, steps, GET)


def call_of(path: str, node: ast.Call, variables: Mapping[str, Value]) -> Call:
    if any(each.arg is None for each in node.keywords):
        raise Unsupported("it has `**`")
    keywords = {str(each.arg): value_of(each.value, variables) for each in node.keywords}
    return Call(path, tuple(value_of(each, variables) for each in node.args), keywords)


def value_of(node: ast.expr | None, variables: Mapping[str, Value]) -> Value:
    if isinstance(node, ast.Constant) and type(node.value) in ATOMS:
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        if type(number := value_of(node.operand, variables)) in (int, float):
            return -number
    if isinstance(node, ast.Name) and node.id in variables:
        return variables[node.id]
    if node is not None and (parts := dotted(node)) and parts[0] not in variables:
        return Ref(".".join(parts))
    if isinstance(node, ast.Call) and (parts := dotted(node.func)) and parts[0] not in variables:
        call = call_of(".".join(parts), node, variables)
        special = call.path == "float" and call.args in (("nan",), ("inf",), ("-inf",))
        return float(call.args[0]) if special else call
    try:
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            kind = {ast.List: list, ast.Tuple: tuple, ast.Set: set}[type(node)]
            return kind(value_of(each, variables) for each in node.elts)
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values)
            return {value_of(key, variables): value_of(each, variables) for key, each in pairs}
    except TypeError:
        pass
    raise Unsupported("it holds more than literals, standard types and the project's own names")


def parts_of(value: Value) -> list[Value]:
    kind = type(value)
    if kind is Call:
        return [*value.args, *value.kwargs.values()]
    if kind is dict:
        return [*value, *value.values()]
    if kind is set:
        return sorted(value, key=spell)
    return list(value) if kind in (list, tuple) else []


def walk(value: Value) -> Iterator[Value]:
    yield value
    for part in parts_of(value):
        yield from walk(part)


def substitutions(value: Value, others: Callable[[Value], list[Value]]) -> Iterator[Value]:
    """Copies of a value with one part, at any depth, replaced by one of its `others`."""
    kind = type(value)
    if kind is Call:
        for args in substitutions(value.args, others):
            yield Call(value.path, args, value.kwargs)
        for kwargs in substitutions(dict(value.kwargs), others):
            yield Call(value.path, value.args, kwargs)
    elif kind is dict:
        for key, item in value.items():
            for each in (*others(item), *substitutions(item, others)):
                yield {**value, key: each}
    elif kind in (list, tuple):
        for index, item in enumerate(value):
            for each in (*others(item), *substitutions(item, others)):
                yield kind([*value[:index], each, *value[index + 1 :]])
