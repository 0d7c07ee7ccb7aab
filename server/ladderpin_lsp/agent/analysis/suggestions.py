"""Suggests values for a parameter that earlier calls of a function did not pass."""

from __future__ import annotations

import ast
import contextlib
import itertools
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ...model.calls import Call, Ref, Unsupported, Value, parse_value, spell, value_of
from ...model.protocol.analysis import SuggestionsRequest
from ...model.signatures import NONE, Parameter, Signature, Suggestions
from ...syntax.bindings import DEFS, Module, all_nodes, dotted
from ...syntax.fingerprint import is_prose
from ..world.clock import INSTANT
from .resolution import Bound, meanings_of
from .signatures import Found, called_by, find, signature_of, types_in
from .sources import Sources, Unreadable

_MOST_OF_A_KIND = 8
_MOST_FILES_OF_CALLERS = 40
_MOST_HOPS = 4
_LONGEST = 200
_STANDARD = ("Decimal", "Fraction", "Path", "UUID", "date", "datetime", "timedelta", "frozenset")
_MOMENT = (*time.gmtime(INSTANT)[:6], int(INSTANT % 1 * 1e6))
_NOW, _TODAY = Call("datetime", _MOMENT), Call("date", _MOMENT[:3])
_CLOCKS = {"datetime.datetime.now": _NOW, "datetime.date.today": _TODAY, "time.time": INSTANT}
"""What these give in the world, for an edit that makes the time a parameter."""
_NEUTRAL: dict[str, list[Value]] = {
    "int": [0, 1],
    "float": [0.0, 1.0],
    "str": [""],
    NONE: [None],
    "bool": [False, True],
    "list": [[]],
    "dict": [{}],
    "tuple": [()],
    "set": [set()],
    "bytes": [b""],
    "Decimal": [Call("Decimal", ("0",)), Call("Decimal", ("1",))],
    "timedelta": [Call("timedelta", (0,))],
    "datetime": [_NOW],
    "date": [_TODAY],
    "Path": [Call("Path", (".",))],
}
_WITHOUT_A_HINT = ("int", "str", NONE, "bool", "list", "dict")


def suggestions(request: SuggestionsRequest) -> dict[str, Suggestions]:
    """Suggest values for each required parameter of a function or a constructor."""
    sources = Sources(request.tree)
    if (found := find(sources, request.ref)) is None:
        return {}
    signature, called = signature_of(sources, found), called_by(sources, found)
    passed = list(_passed_by_callers(sources, request.files, found, signature))
    now = [_constants(sources, found.module, node) for node in _scopes(found)]
    removed, defaults = [], {}
    if request.earlier and (old := find(earlier := Sources(request.earlier), request.earlier_ref)):
        then = [_constants(earlier, old.module, node) for node in _scopes(old)]
        removed = [text for was, still in zip(then, now) for text in was - still]
        defaults = _variables(earlier, called_by(earlier, old))
    result = {}
    for parameter in (each for each in signature.parameters if each.is_required):
        name = parameter.name
        its_default = [spell(defaults[name])] if name in defaults else []
        result[name] = Suggestions(
            _some(spell(values[name]) for values in passed if name in values),
            _some([*its_default, *_allowed(parameter, removed)]),
            _some(map(spell, _neutral(sources, called, parameter, removed))),
            _some(_allowed(parameter, (text for constants in now for text in constants))),
        )
    return result


def _some(texts: Iterable[str]) -> tuple[str, ...]:
    short = (text for text in texts if len(text) <= _LONGEST)
    return tuple(dict.fromkeys(short))[:_MOST_OF_A_KIND]


def _allowed(parameter: Parameter, texts: Iterable[str]) -> list[str]:
    return [text for text in texts if parameter.allows(parse_value(text))]


def _scopes(found: Found) -> list[list[ast.stmt]]:
    return [[found.node], found.module.tree.body]


def _constants(sources: Sources, module: Module, body: list[ast.stmt]) -> Counter[str]:
    """Count the values that some statements spell out, or name."""
    nodes = [node for statement in body for node in all_nodes(statement)]
    prose = {node.value for node in nodes if isinstance(node, ast.Expr) and is_prose(node)}
    found: Counter[str] = Counter()
    for node in (each for each in nodes if isinstance(each, ast.expr) and each not in prose):
        with contextlib.suppress(Unsupported):
            value = _written(sources, module, node, {})
            if not isinstance(value, Ref) or "." in value.path:
                found[spell(value)] += 1
    return found


def _written(
    sources: Sources, module: Module, node: ast.expr, local: Mapping[str, Value], hops: int = 0
) -> Value:
    """Write an expression as a call could hold it. Raises Unsupported if it is not constant."""

    def resolved(value: Value) -> Value:
        kind = type(value)
        if kind is dict:
            return {resolved(key): resolved(item) for key, item in value.items()}
        if kind in (list, tuple, set):
            return kind(map(resolved, value))
        if kind not in (Call, Ref):
            return value
        if kind is Ref and value.path in local:
            return local[value.path]
        parts = value.path.split(".")
        meaning = next(reversed(meanings_of(sources, module, tuple(parts))), "")
        if isinstance(meaning, Bound) and isinstance(meaning.node, (*DEFS, ast.ClassDef)):
            own = parts[parts.index(meaning.name) + 1 :] if meaning.name in parts else parts[1:]
            path = ".".join([meaning.name, *own])
        elif isinstance(meaning, Bound):
            assigned = getattr(meaning.node, "value", None)
            if kind is Call or assigned is None or meaning.name != parts[-1] or hops > _MOST_HOPS:
                raise Unsupported
            return _written(sources, meaning.module, assigned, {}, hops + 1)
        elif kind is Call and meaning in _CLOCKS and not (value.args or value.kwargs):
            return _CLOCKS[meaning]
        elif kind is Ref or (path := meaning.rpartition(".")[2]) not in _STANDARD:
            raise Unsupported
        return (
            Ref(path) if kind is Ref else Call(path, resolved(value.args), resolved(value.kwargs))
        )

    try:
        return resolved(value_of(node, {}))
    except (TypeError, RecursionError):
        raise Unsupported from None


def _variables(sources: Sources, function: Found) -> dict[str, Value]:
    """List the constant defaults and local variables of a function, or those of a class."""
    node, pairs = function.node, list[tuple[str, "ast.expr | None"]]()
    if isinstance(node, DEFS):
        arguments = node.args
        names = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
        pairs += zip(reversed(names), reversed(arguments.defaults))
        pairs += zip((each.arg for each in arguments.kwonlyargs), arguments.kw_defaults)
    for line in all_nodes(node):
        if isinstance(line, (ast.Assign, ast.AnnAssign)):
            target = line.targets[0] if isinstance(line, ast.Assign) else line.target
            pairs.append((".".join(dotted(target)), line.value))
    found: dict[str, Value] = {}
    for name, value in pairs:
        with contextlib.suppress(Unsupported):
            if value is not None and name not in found:
                found[name] = _written(sources, function.module, value, found)
    return found


def _passed_by_callers(
    sources: Sources, files: Iterable[str], found: Found, signature: Signature
) -> Iterator[dict[str, Value]]:
    """Give the constant arguments of each call of that name. A namesake only costs a try."""
    word = found.node.name
    mentioning = (path for path in files if f"{word}(" in sources.text_to_search(path))
    for path in itertools.islice(mentioning, _MOST_FILES_OF_CALLERS):
        with contextlib.suppress(Unreadable):
            module = sources.module(path)
            for call, local in _calls_in(sources, module, word):
                named = [(keyword.arg, keyword.value) for keyword in call.keywords]
                values = {}
                for name, node in (*zip(signature.positional, call.args), *named):
                    with contextlib.suppress(Unsupported):
                        values[name or ""] = _written(sources, module, node, local)
                yield values


def _calls_in(
    sources: Sources, module: Module, word: str
) -> Iterator[tuple[ast.Call, Mapping[str, Value]]]:
    """Give each call with the variables of the function that makes it."""
    for statement in module.tree.body:
        for part in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
            calls = [
                node
                for node in all_nodes(part)
                if isinstance(node, ast.Call)
                if word in (getattr(node.func, "id", ""), getattr(node.func, "attr", ""))
            ]
            local = {}
            if calls and isinstance(part, DEFS):
                local = _variables(sources, Found(module, part))
            yield from ((call, local) for call in calls)


def _neutral(
    sources: Sources, called: Found, parameter: Parameter, removed: list[str], hops: int = 0
) -> Iterator[Value]:
    """Give the plainest values that a hint allows. An object is made of such values in turn."""
    yield from map(parse_value, parameter.members)
    hint = ast.Constant(parameter.hint)
    for allowed in types_in(sources, called.module, hint) if parameter.hint else ():
        if isinstance(allowed, ast.Constant):
            yield allowed.value
        elif isinstance(allowed, Found) and not parameter.members and hops < 2:
            inner = called_by(sources, allowed)
            choices = {
                field.name: [
                    *map(parse_value, _allowed(field, removed)[:3]),
                    *_neutral(sources, inner, field, removed, hops + 1),
                ]
                for field in signature_of(sources, allowed).parameters
                if field.is_required
            }
            for values in itertools.islice(itertools.product(*choices.values()), _MOST_OF_A_KIND):
                yield Call(allowed.node.name, (), dict(zip(choices, values)))
    for kind in parameter.kinds or _WITHOUT_A_HINT:
        yield from _NEUTRAL.get(kind, ())
