"""What a module does to its own names while it is imported."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from ...syntax.bindings import DEFS, Module, dotted, once, statements

_READING_FUNCTIONS = frozenset(
    {"len", "sorted", "list", "tuple", "set", "frozenset", "dict", "sum", "min", "max", "any"}
    | {"all", "enumerate", "zip", "reversed", "str", "repr", "print"}
)
_WEB_APPLICATIONS = ("Flask", "Blueprint", "FastAPI", "APIRouter")
ROUTE_DECORATORS = ("route", "api_route", "get", "post", "put", "patch", "delete")
_READING_METHODS = frozenset({"get", "keys", "values", "items", "index", "count", "copy"})


class ImportTimeUses:
    """How the code that runs on import treats each global name."""

    def __init__(self, module: Module) -> None:
        self.rebound: set[str] = set()
        self.mentioned: set[str] = set()
        self.handed_on: set[str] = set()
        only_read: set[ast.AST] = set()
        nodes = module.import_time_nodes
        for node in nodes:
            only_read.update(_only_read_by(node))
            if isinstance(node, ast.Global):
                self.rebound.update(node.names)
            elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                self.rebound.update(dotted(node)[:1])
            elif isinstance(node, ast.Call) and dotted(node.func) == ["setattr"] and node.args:
                self.rebound.update(dotted(node.args[0])[:1])
            elif isinstance(node, ast.Call) and dotted(node.func)[-1:] in (
                ["getcontext"],
                ["setcontext"],
            ):
                # The context of `decimal` is state that its every user shares.
                self.rebound.update(
                    name
                    for name, bindings in module.bindings.items()
                    if any(each.target and each.target.module == "decimal" for each in bindings)
                )
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self.mentioned.add(node.id)
                if node not in only_read:
                    self.handed_on.add(node.id)


import_time_uses = once(ImportTimeUses)


def _only_read_by(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    if isinstance(node, ast.BinOp):
        return [node.left, node.right]
    if isinstance(node, (ast.For, ast.comprehension)):
        return [node.iter]
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        return [node.value]
    if isinstance(node, ast.Attribute) and node.attr in _READING_METHODS:
        return [node.value]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return node.args if node.func.id in _READING_FUNCTIONS else []
    return []


@once
def globals_of(module: Module) -> set[str]:
    nodes = module.import_time_nodes
    return {name for each in nodes if isinstance(each, ast.Global) for name in each.names}


@once
def names_bound(module: Module) -> dict[ast.stmt, list[str]]:
    """By each statement that is no `def`."""
    found: dict[ast.stmt, list[str]] = {}
    for name, bindings in module.bindings.items():
        for node in (each.node for each in bindings if not isinstance(each.node, DEFS)):
            found.setdefault(node, []).append(name)
    return found


@once
def blocks_around(module: Module) -> dict[ast.stmt, list[ast.stmt]]:
    """For each statement in a top-level block, such as an `if`, the blocks that it is in."""
    found: dict[ast.stmt, list[ast.stmt]] = {}
    for block, _ in module.statements:
        inside = [each for each, _ in statements([block])]
        for node in inside if len(inside) > 1 else ():
            found.setdefault(node, []).append(block)
    return found


@once
def acting_on(module: Module) -> dict[str, list[ast.stmt]]:
    """For each name, the statements that may fill it as a table without binding it."""

    def names_in(nodes: Sequence[ast.AST]) -> set[str]:
        return {n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name)}

    found: dict[str, list[ast.stmt]] = {}
    for node, _ in module.statements:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        if isinstance(node, (ast.Expr, ast.For)) or any(
            isinstance(each, (ast.Subscript, ast.Attribute)) for each in targets
        ):
            names = names_in([node])
        else:
            decorators = getattr(node, "decorator_list", [])
            names = names_in([each for each in decorators if not _adds_a_route(module, each)])
        bound = (b.node for each in sorted(names) for b in module.bindings.get(each, ()))
        helpers = [each for each in bound if isinstance(each, DEFS)]
        for name in names | names_in(helpers):
            found.setdefault(name, []).extend([node, *helpers])
    return found


def _adds_a_route(module: Module, decorator: ast.expr) -> bool:
    """Says whether it is like `@app.get("/")`, which leaves the other views as they are."""
    parts = dotted(getattr(decorator, "func", decorator))
    if len(parts) != 2 or parts[1] not in ROUTE_DECORATORS:
        return False
    made = (getattr(binding.node, "value", None) for binding in module.bindings.get(parts[0], ()))
    makers = (dotted(call.func)[-1:] for call in made if isinstance(call, ast.Call))
    return any(word in _WEB_APPLICATIONS for maker in makers for word in maker)
