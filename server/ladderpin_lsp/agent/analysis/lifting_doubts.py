"""Decides whether lifted source is what really runs. Any doubt sends a function to be imported."""

from __future__ import annotations

import ast
import dis
from collections.abc import Iterator
from types import CodeType

from ...syntax.bindings import DEFS, Binding, Imported, Module
from .import_time import import_time_uses
from .resolution import may_export
from .sources import Sources

_MODULE_ATTRIBUTES = frozenset({"__name__", "__doc__", "__package__", "__spec__", "__loader__"})


def doubt(sources: Sources, module: Module, name: str, lifted: str) -> str:
    """Why `lifted` may differ from the imported function; empty if it cannot."""
    if module.rewrites_itself:
        return "its module may rebind names while it is imported"
    tree = ast.parse(lifted)
    postpones_annotations = any(
        each.target == Imported("__future__", 0, "annotations")
        for each in module.bindings.get("annotations", ())
    )
    if postpones_annotations and _has_inner_annotations(tree):
        return "lifting it would evaluate annotations that its module leaves alone"
    supplied = Module(module.path, lifted, tree).bindings
    code = compile(tree, "<lifted>", "exec", dont_inherit=True)
    for each in sorted({name, *_globals_read(code)}):
        if problem := _doubt_about(sources, module, each, each in supplied):
            return f"`{each}` {problem}"
    return ""


def _has_inner_annotations(tree: ast.Module) -> bool:
    """Those of a nested function or class, which are evaluated in the middle of a call."""
    bodies = (each for top in tree.body for each in getattr(top, "body", ()))
    nested = (n for each in bodies for n in ast.walk(each) if isinstance(n, (*DEFS, ast.ClassDef)))
    return any(
        getattr(node, "annotation", None) or getattr(node, "returns", None)
        for definition in nested
        for node in ast.walk(definition)
    )


def _globals_read(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)


def _doubt_about(sources: Sources, module: Module, name: str, supplied: bool) -> str:
    bindings = module.bindings.get(name, [])
    uses = import_time_uses(module)
    if name in _MODULE_ATTRIBUTES:
        return "depends on its module"
    if name in uses.rebound:
        return "is changed while its module is imported"
    bound_at = bindings[-1].node.lineno if bindings else 0
    for star in module.stars:
        late = star.node.lineno >= bound_at
        if late and star.target and may_export(sources, module, star.target, name):
            return "may come from a star import"
    if not supplied:
        return "is redefined by its module" if bindings else ""
    if not _is_bound_once(bindings):
        return "is bound more than once"
    node, _, target = bindings[-1]
    if target and sources.find(module, target):
        return "comes from a module of the project"
    if isinstance(node, ast.Assign):
        containers = [
            n for n in ast.walk(node.value) if isinstance(n, (ast.List, ast.Dict, ast.Set))
        ]
        # `set()` is a literal too, as far as lifting goes.
        mutable = containers or any(isinstance(n, ast.Call) for n in ast.walk(node.value))
        nested = any(each is not node.value for each in containers)
        if mutable and name in (uses.mentioned if nested else uses.handed_on):
            return "may be changed while its module is imported"
    return ""


def _is_bound_once(bindings: list[Binding]) -> bool:
    """Overloads and a repeated import count as once."""
    if not bindings or any(binding.conditional for binding in bindings):
        return False
    *earlier, last = bindings
    if last.target:
        return all(ast.dump(each.node) == ast.dump(last.node) for each in earlier)
    if isinstance(last.node, DEFS):
        return all(isinstance(each.node, DEFS) and each.node.decorator_list for each in earlier)
    return not earlier
