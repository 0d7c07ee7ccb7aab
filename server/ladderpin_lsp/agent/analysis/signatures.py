"""Reads what a function or a constructor takes, without running it."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from ...model.calls import Unsupported, spell, value_of
from ...model.refs import name_of, path_of
from ...model.signatures import NONE, Parameter, Signature, kind_of
from ...syntax import fingerprint
from ...syntax.bindings import DEFS, Definition, Module, dotted, statements
from .outline import class_declaration
from .resolution import Bound, meanings_of
from .sources import Sources, Unreadable

_MOST_HOPS = 8
_WITH_FIELDS_IN_ORDER = {"dataclass", "define", "frozen", "mutable", "NamedTuple"}
_ENUMERATIONS = ("Enum", "Flag", "Choices")
_KINDS = {
    name: tuple(kinds.split())
    for kinds, names in {
        "list": "list List MutableSequence",
        "list tuple set str": "Sequence Iterable Collection",
        "tuple": "tuple Tuple",
        "set": "set Set AbstractSet",
        "dict": "dict Dict Mapping MutableMapping",
    }.items()
    for name in names.split()
}
_PLAIN_KINDS = (
    "bool",
    "int",
    "float",
    "str",
    "bytes",
    "Path",
    "Decimal",
    "UUID",
    "date",
    "datetime",
    "timedelta",
)


class Found(NamedTuple):
    """A function or a class, with the module that defines it."""

    module: Module
    node: Definition | ast.ClassDef
    owner: ast.ClassDef | None = None


def find(sources: Sources, ref: str) -> Found | None:
    """Find what a ref names. A method may be inherited."""
    try:
        module = sources.module(path_of(ref))
    except Unreadable:
        return None
    first, *rest = name_of(ref).split(".")
    found = _named(sources, module, [first])
    for word in rest:
        found = found and _member(sources, found, word)
    return found


def _named(sources: Sources, module: Module, parts: list[str]) -> Found | None:
    meanings = meanings_of(sources, module, tuple(parts)) if parts else ()
    last = next((each for each in reversed(meanings) if isinstance(each, Bound)), None)
    if last and isinstance(last.node, (*DEFS, ast.ClassDef)):
        return Found(last.module, last.node)
    return None


def _lineage(sources: Sources, found: Found) -> list[tuple[Module, ast.ClassDef]]:
    """List a class and those of the project that it extends, nearest first."""
    classes = [(found.module, found.node)] if isinstance(found.node, ast.ClassDef) else []
    for module, node in classes:
        for base in node.bases:
            name = dotted(base.value if isinstance(base, ast.Subscript) else base)
            above = _named(sources, module, name)
            if above and isinstance(above.node, ast.ClassDef):
                classes += {(above.module, above.node)}.difference(classes)
    return classes


def _member(sources: Sources, found: Found, word: str) -> Found | None:
    for module, owner in _lineage(sources, found):
        for node, _ in reversed(list(statements(owner.body))):
            if isinstance(node, (*DEFS, ast.ClassDef)) and node.name == word:
                return Found(module, node, owner)
    return None


def called_by(sources: Sources, found: Found) -> Found:
    """For a class that has a constructor of its own, give that."""
    return _member(sources, found, "__init__") or _member(sources, found, "__new__") or found


def signature_of(sources: Sources, found: Found) -> Signature:
    module, node, owner = called_by(sources, found)
    if isinstance(node, ast.ClassDef):
        return _of_fields(sources, Found(module, node))
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    required = len(positional) - len(arguments.defaults)
    ways = [
        (argument, index < required, True, argument in arguments.args)
        for index, argument in enumerate(positional)
    ]
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults):
        ways.append((argument, default is None, False, True))
    is_bound = bool(owner and positional) and "staticmethod" not in _decorators(node)
    parameters = (
        _parameter(sources, module, argument.arg, argument.annotation, *way)
        for argument, *way in ways[is_bound:]
    )
    return Signature(
        tuple(parameters),
        bool(arguments.vararg),
        bool(arguments.kwarg),
        is_bound,
        fingerprint.of_function([node]),
    )


def _decorators(node: Definition | ast.ClassDef) -> set[str]:
    return {word for each in node.decorator_list for word in dotted(getattr(each, "func", each))}


def _of_fields(sources: Sources, found: Found) -> Signature:
    """A dataclass takes its annotated attributes. Any other such class takes them by keyword."""
    fields: dict[str, Parameter] = {}
    attributes: list[str] = []
    for module, node in reversed(_lineage(sources, found)):
        attributes += class_declaration(node).members
        marks = _decorators(node).union(*map(dotted, node.bases))
        options = " ".join(map(ast.unparse, node.decorator_list))
        by_position = bool(marks & _WITH_FIELDS_IN_ORDER) and "kw_only=True" not in options
        for line in (each for each in node.body if isinstance(each, ast.AnnAssign)):
            hint, default = ast.unparse(line.annotation), line.value and ast.unparse(line.value)
            by_position &= "KW_ONLY" not in hint
            if "ClassVar" in hint or "KW_ONLY" in hint or "init=False" in (default or ""):
                continue
            name, has_a_place = ast.unparse(line.target), "kw_only=True" not in (default or "")
            way = _is_required(line.value), by_position and has_a_place, True
            fields[name] = _parameter(sources, module, name, line.annotation, *way)
    assert isinstance(found.node, ast.ClassDef)
    return Signature(
        tuple(sorted(fields.values(), key=lambda field: not field.by_position)),
        version=class_declaration(found.node).shape,
        other_attributes=tuple(name for name in attributes if name not in fields),
    )


def _is_required(default: ast.expr | None) -> bool:
    if isinstance(default, ast.Call) and dotted(default.func)[-1:] in (["field"], ["Field"]):
        options = {keyword.arg for keyword in default.keywords}
        has_one = bool(options & {"default", "default_factory", "factory"})
        return not has_one and all(ast.unparse(each) == "..." for each in default.args)
    return default is None


def _parameter(
    sources: Sources, module: Module, name: str, hint: ast.expr | None, *way: bool
) -> Parameter:
    is_required, by_position, by_keyword = way
    types = list(types_in(sources, module, hint)) if hint else []
    kinds = [_kinds_of(each) for each in types]
    members: dict[str, str] = {}
    for found in (each for each in types if isinstance(each, Found)):
        members.update(_members_of(sources, found))
    return Parameter(
        name,
        is_required,
        by_position,
        by_keyword,
        ast.unparse(hint).strip("'") if hint else "",
        tuple(dict.fromkeys(kind for some in kinds for kind in some)) if all(kinds) else (),
        members,
    )


def types_in(
    sources: Sources, module: Module, hint: ast.expr, hops: int = 0
) -> Iterator[Found | ast.Constant | str]:
    """Give what a hint allows: classes of the project, single values, and other types by name."""

    def inside(*parts: ast.expr) -> Iterator[Found | ast.Constant | str]:
        for part in parts:
            yield from types_in(sources, module, part, hops + 1)

    head = hint.value if isinstance(hint, ast.Subscript) else hint
    word, inner = "".join(dotted(head)[-1:]), getattr(hint, "slice", None)
    items = getattr(inner, "elts", [inner]) if inner else []
    if hops > _MOST_HOPS:
        yield ""
    elif isinstance(hint, ast.Constant):
        try:
            parsed = ast.parse(str(hint.value).strip(), mode="eval").body
        except (SyntaxError, ValueError):
            parsed = ast.Name("")
        yield from [NONE] if hint.value is None else inside(parsed)
    elif isinstance(hint, ast.BinOp):
        yield from inside(hint.left, hint.right)
    elif word == "Literal":
        yield from (item if isinstance(item, ast.Constant) else "" for item in items)
    elif word in ("Union", "Optional", "Annotated"):
        yield from inside(*(items[:1] if word == "Annotated" else items))
        yield from [NONE] if word == "Optional" else []
    elif found := _named(sources, module, dotted(head)):
        yield found
    else:
        yield word


def _kinds_of(allowed: Found | ast.Constant | str) -> tuple[str, ...]:
    if isinstance(allowed, Found):
        return (allowed.node.name,)
    if isinstance(allowed, ast.Constant):
        return (kind_of(allowed.value),)
    return (allowed,) if allowed in (*_PLAIN_KINDS, NONE) else _KINDS.get(allowed, ())


def _members_of(sources: Sources, found: Found) -> dict[str, str]:
    """List the members of an enumeration. One whose value is computed stands for its name."""
    bases = (base for _, node in _lineage(sources, found) for base in node.bases)
    if not any(ast.unparse(base).endswith(_ENUMERATIONS) for base in bases):
        return {}
    members = {}
    for line in (each for each in found.node.body if isinstance(each, ast.Assign)):
        if not (name := ast.unparse(line.targets[0])).startswith("_"):
            member = f"{found.node.name}.{name}"
            members[member] = spell(name.lower())
            with contextlib.suppress(Unsupported):
                if not isinstance(line.value, ast.Call):
                    members[member] = spell(value_of(line.value, {}))
    return members
