"""Every way in which a module binds its names, read from its syntax."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import Callable, NamedTuple, TypeVar, Union

K = TypeVar("K")
V = TypeVar("V")

DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MUTE = (ast.Constant, ast.expr_context, ast.operator, ast.cmpop, ast.boolop, ast.Tuple)


def once(work: Callable[[K], V]) -> Callable[[K], V]:
    """Keeps the result on the node or module that it is about, so that both are freed together."""
    slot = f"_{work.__name__}"

    def remembered(about: K) -> V:
        known: dict[str, V] = vars(about)
        if slot not in known:
            known[slot] = work(about)
        return known[slot]

    return remembered


class Imported(NamedTuple):
    module: str
    level: int = 0
    attribute: str = ""


class Binding(NamedTuple):
    node: ast.stmt
    conditional: bool
    target: Imported | None = None


def imports_in(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Imported]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, Imported(node.module or "", node.level, alias.name)
        elif alias.asname:
            yield alias.asname, Imported(alias.name)
        else:
            top = alias.name.partition(".")[0]
            yield top, Imported(top)


def statements(body: list[ast.stmt], conditional: bool = False) -> Iterator[tuple[ast.stmt, bool]]:
    """The statements of one scope that may run on import, and whether each might not."""
    for node in body:
        yield node, conditional
        has_blocks = hasattr(node, "body") or hasattr(node, "cases")
        if not has_blocks or isinstance(node, (*DEFS, ast.ClassDef)):
            continue
        if isinstance(node, ast.If) and _is_false_at_import(node.test):
            yield from statements(node.orelse, True)
            continue
        for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for block in ("body", "orelse", "finalbody"):
                yield from statements(getattr(part, block, []), True)


def functions_in(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, Definition, bool]]:
    """Those that have a ref, each with its name and whether it is defined under a condition."""
    for node, conditional in statements(body):
        if isinstance(node, ast.ClassDef):
            yield from functions_in(node.body, f"{prefix}{node.name}.")
        elif isinstance(node, DEFS):
            yield prefix + node.name, node, conditional


def _is_false_at_import(test: ast.expr) -> bool:
    if isinstance(test, ast.Compare):
        return dotted(test.left) == ["__name__"] and ast.unparse(test) == "__name__ == '__main__'"
    return dotted(test) in (["TYPE_CHECKING"], ["typing", "TYPE_CHECKING"])


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes`, without the markers of load and store, and in half the time."""
    found: list[ast.AST] = []
    for name in node._fields:
        value = getattr(node, name, None)
        if type(value) is list:
            found += [each for each in value if isinstance(each, ast.AST)]
        elif name != "ctx" and isinstance(value, ast.AST):
            found.append(value)
    return found


@once
def all_nodes(statement: ast.stmt) -> list[ast.AST]:
    nodes: list[ast.AST] = [statement]
    for node in nodes:
        nodes += children(node)
    return nodes


def own_nodes(statement: ast.stmt) -> Iterator[ast.AST]:
    """A statement and its expressions, without the statements nested in it."""
    stack: list[ast.AST] = [statement]
    while stack:
        node = stack.pop()
        yield node
        if type(node) is not ast.Constant:
            stack += [each for each in children(node) if not isinstance(each, ast.stmt)]


def dotted(node: ast.AST) -> list[str]:
    """`a.b.c` as its parts; empty for any other expression."""
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts.insert(0, node.attr)
        node = node.value
    return [node.id, *parts] if isinstance(node, ast.Name) else []


@once
def types_named_by(node: ast.expr) -> list[str]:
    """The last word of a type's name, or of each in a tuple."""
    return [word for each in getattr(node, "elts", [node]) for word in dotted(each)[-1:]]


def types_tested_by(call: ast.Call) -> list[str]:
    is_a_test = dotted(call.func) == ["isinstance"] and len(call.args) == 2
    return types_named_by(call.args[1]) if is_a_test else []


@once
def _telling_nodes(statement: ast.stmt) -> list[ast.AST]:
    return [each for each in own_nodes(statement) if not isinstance(each, _MUTE)]


@once
def _stored_names(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.AnnAssign) and statement.value is None:
        return set()
    names, private = set(), set()
    for node in _telling_nodes(statement):
        if isinstance(node, _COMPREHENSIONS):
            private |= {each for loop in node.generators for each in ast.walk(loop.target)}
        elif isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load) and node not in private:
                names.add(node.id)
        elif not isinstance(node, ast.alias):
            # Definitions, `except ... as name` and the captures of `match`.
            name = getattr(node, "name", None) or getattr(node, "rest", None)
            if isinstance(name, str):
                names.add(name)
    return names


class Module:
    def __init__(self, path: str, text: str, tree: ast.Module) -> None:
        self.path = path
        self.text = text
        self.tree = tree
        self.statements = list(statements(tree.body))

    @cached_property
    def _all_bindings(self) -> dict[str, list[Binding]]:
        found: dict[str, list[Binding]] = {}
        for node, conditional in self.statements:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                for name, target in imports_in(node):
                    found.setdefault(name, []).append(Binding(node, conditional, target))
            else:
                for name in _stored_names(node):
                    found.setdefault(name, []).append(Binding(node, conditional))
        return found

    @cached_property
    def bindings(self) -> dict[str, list[Binding]]:
        return {name: each for name, each in self._all_bindings.items() if name != "*"}

    @property
    def stars(self) -> list[Binding]:
        return self._all_bindings.get("*", [])

    @cached_property
    def import_time_nodes(self) -> list[ast.AST]:
        """The top level, with every function and class that it mentions and so may call."""
        nodes: list[ast.AST] = []
        pending = [_telling_nodes(node) for node, _ in self.statements]
        followed: set[ast.stmt] = set()
        while pending:
            for node in pending.pop():
                nodes.append(node)
                if isinstance(node, ast.ClassDef) and node not in followed:
                    pending += [_telling_nodes(each) for each, _ in statements(node.body)]
                elif isinstance(node, ast.Name):
                    for binding in self.bindings.get(node.id, ()):
                        body = binding.node
                        if isinstance(body, (*DEFS, ast.ClassDef)) and body not in followed:
                            followed.add(body)
                            pending.append(all_nodes(body))
        return nodes

    @cached_property
    def rewrites_itself(self) -> bool:
        """Whether its import may bind names in ways that syntax does not show."""
        for node in self.import_time_nodes:
            if isinstance(node, ast.Name) and node.id in (
                *("globals", "vars", "locals", "exec"),
                *("builtins", "__builtins__"),
            ):
                return True
            if isinstance(node, ast.Attribute) and node.attr in ("modules", "__globals__"):
                return True
        return False


Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
