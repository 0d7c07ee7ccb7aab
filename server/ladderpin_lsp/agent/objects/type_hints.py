"""Type hints as shapes. They are read as text, so one that cannot be evaluated still counts."""

from __future__ import annotations

import ast
import functools
import inspect
import typing
from types import ModuleType
from typing import Any, NamedTuple

from ...model.calls import ATOMS, WORLD, Call, Ref, Unsupported, Value, value_of
from ...syntax.bindings import dotted
from . import adapters
from .inspecting import has, held, is_a
from .names import Names, Unbound, annotations_of


class Shape(NamedTuple):
    kind: str
    parts: tuple[Any, ...] = ()
    """Shapes; but values for "literal" and "like", a class for "object", pairs for "record"."""


ANY = Shape("any")
_KINDS = {
    name: kind
    for kind, names in {
        "none": "None NoneType",
        "bool": "bool",
        "int": "int SupportsIndex Integral",
        "float": "float Real Number SupportsFloat complex",
        "str": "str Text AnyStr LiteralString",
        "bytes": "bytes ByteString",
        "list": "list List Sequence MutableSequence Iterable Collection Sized Container",
        "tuple": "tuple Tuple",
        "set": "set Set AbstractSet MutableSet",
        "dict": "dict Dict Mapping MutableMapping",
        "callable": "Callable",
        "iter": "Iterator Generator",
    }.items()
    for name in names.split()
}
_ABSTRACT = ("Sequence", "Iterable", "Collection", "Sized", "Container")
KINDS_WITH_PARTS = ("object", "literal", "like", "record", "union")
"""A shape of one of these kinds means nothing without its parts."""


def kind_named(name: str) -> str | None:
    return _KINDS.get(name) or adapters.kind_for_hint(name)


def shape_of(annotation: Any, names: Names, depth: int = 0) -> Shape:
    if is_a(annotation, Shape):
        return annotation
    if annotation is inspect.Parameter.empty or depth > 5 or is_a(annotation, typing.TypeVar):
        return ANY
    annotation = held(annotation, "__supertype__", annotation)
    if type(annotation).__name__ == "TypeAliasType":
        annotation = annotation.__value__
    annotation = held(annotation, "__forward_arg__", annotation)
    if is_a(annotation, type) and not typing.get_args(annotation):
        if names.is_own(annotation):
            return _of_class(annotation, names, depth)
        annotation = annotation.__name__
    try:
        text = annotation if is_a(annotation, str) else repr(annotation).replace("~", "")
    except Exception:
        return ANY
    try:
        return _of_node(ast.parse(text.strip(), mode="eval").body, names, depth)
    except (SyntaxError, ValueError):
        return ANY


def _of_class(kind: type, names: Names, depth: int) -> Shape:
    if issubclass(kind, dict) and has(kind, "__total__"):
        fields = annotations_of(kind).items()
        return Shape(
            "record", tuple((name, shape_of(hint, names, depth + 1)) for name, hint in fields)
        )
    return ANY if held(kind, "_is_protocol") is True else Shape("object", (kind,))


def _of_node(node: ast.expr, names: Names, depth: int) -> Shape:
    def inner(each: ast.expr) -> Shape:
        return _of_node(each, names, depth)

    if isinstance(node, ast.Constant) and node.value is None:
        return Shape("none")
    if isinstance(node, ast.Constant):
        return Shape("...") if node.value is ... else shape_of(str(node.value), names, depth + 1)
    if isinstance(node, ast.BinOp):
        return union([inner(node.left), inner(node.right)])
    if isinstance(node, ast.Call) and dotted(node.func)[-1:] == ["ForwardRef"]:
        return inner(node.args[0])
    if not isinstance(node, ast.Subscript):
        return _of_name(".".join(dotted(node)), names, depth)
    name = "".join(dotted(node.value)[-1:])
    items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if name == "Literal":
        try:
            return Shape("literal", tuple(value_of(each, {}) for each in items))
        except Unsupported:
            return ANY
    if name in ("Annotated", "Final", "Required", "NotRequired", "InitVar"):
        return inner(items[0])
    if name in ("Union", "Optional"):
        return union([*map(inner, items), *([Shape("none")] if name == "Optional" else [])])
    outer = inner(node.value)
    if outer.kind in ("list", "tuple", "set", "dict", "iter", "sequence"):
        return Shape(outer.kind, tuple(map(inner, items)))
    return outer


def _of_name(path: str, names: Names, depth: int) -> Shape:
    name = path.rpartition(".")[2]
    try:
        found = names.resolve(name) if name else None
        if is_a(found, type) and names.is_own(found):
            return _of_class(found, names, depth)
    except Unbound:
        pass
    if name == "SupportsInt":
        return union([Shape("int"), Shape("float")])
    if kind := kind_named(name):
        return Shape("sequence" if name in _ABSTRACT else kind)
    alias = _in_the_module(path, names)
    alias = _aliases(names).get(name) if alias is None else alias
    return ANY if alias is None or alias is Any else shape_of(alias, names, depth + 1)


def _in_the_module(path: str, names: Names) -> Any:
    """An alias may be reached through another module, as in `types.Names`."""
    *modules, name = path.split(".")
    holder = names.module
    for each in modules:
        if is_a(found := vars(holder).get(each), ModuleType):
            holder = found
    found = vars(holder).get(name)
    return vars(names.module).get(name) if found is None else found


@functools.lru_cache(maxsize=4)
def _aliases(names: Names) -> dict[str, str]:
    """Aliases that exist only for a type checker."""
    try:
        with open(names.module.__file__ or "", "rb") as file:
            tree = ast.parse(file.read())
    except (OSError, SyntaxError):
        return {}
    found = {}
    for node in (each for top in tree.body if isinstance(top, ast.If) for each in top.body):
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            found[ast.unparse(target)] = ast.unparse(node.value)
    return found


def union(shapes: list[Shape]) -> Shape:
    return Shape("union", tuple(part for each in shapes for part in options(each)))


def options(shape: Shape) -> tuple[Shape, ...]:
    return shape.parts if shape.kind == "union" else (shape,)


def kind_of(value: Value) -> str:
    if isinstance(value, Call):
        if value.path in ("bool", "int", "float", "str", "bytes", "list", "tuple", "dict", "set"):
            return f"{value.path}()"
        if value.path.startswith(f"{WORLD}.") and value.args and type(value.args[0]) is Ref:
            return kind_of(Call(value.args[0].path))
        if value.path in ("does", "gives", "awaited", "failing"):
            return "callable"
        if value.path == "re.compile" or value.path in adapters.MADE_BY:
            return adapters.MADE_BY.get(value.path, value.path)
        return value.path.partition(".")[0]
    if isinstance(value, Ref):
        owner, dot, _ = value.path.partition(".")
        return owner if dot and owner != "str" else "callable"
    return "none" if value is None else type(value).__name__


def _is_in_the_family(name: str, kind: type) -> bool:
    """A project may name a class as Python does one of its own, such as `Text` or `Counter`."""
    below: list[type] = type.__subclasses__(kind)
    return kind.__name__ == name or any(_is_in_the_family(name, subclass) for subclass in below)


def allows(shape: Shape, value: Value) -> bool:
    """An int will do for a float, but a bool is not what anyone means by an int."""
    kind, parts, given = shape.kind, shape.parts, kind_of(value)
    if kind in ("any", "..."):
        return True
    if kind == "union":
        return any(allows(each, value) for each in parts)
    if kind == "literal":
        return any(type(each) is type(value) and each == value for each in parts) or (
            isinstance(value, Ref) and any(isinstance(each, Ref) for each in parts)
        )
    if kind == "object":
        is_made = isinstance(value, (Call, Ref))
        return is_made and (not kind_named(given) or _is_in_the_family(given, parts[0]))
    if kind == "like":
        return any(given == kind_of(each) for each in parts)
    if kind == "SimpleNamespace":
        return given == kind
    if kind == "record":
        return given == "dict" and all(allows(s, value[k]) for k, s in parts if k in value)
    if type(value) in ATOMS:
        text = kind == "sequence" and given == "str" and all(allows(each, "") for each in parts)
        return kind == given or (kind, given) == ("float", "int") or text
    if kind == "sequence":
        kind = given if given in ("list", "tuple", "set", "range") else "list"
    if kind != given:
        return (kind, given) == ("date", "datetime")
    if not parts or isinstance(value, (Call, Ref)):
        return True
    if kind == "dict":
        return all(allows(parts[0], k) and allows(parts[-1], v) for k, v in value.items())
    if shape.kind == "tuple" and parts[-1].kind != "...":
        return len(parts) == len(value) and all(map(allows, parts, value))
    return all(allows(parts[0], each) for each in value)
