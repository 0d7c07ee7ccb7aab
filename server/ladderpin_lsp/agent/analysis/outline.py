"""Lists what one file declares: its classes, functions and values, and their members."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model.outline import CLASS, FUNCTION, KEYWORDS_FOLLOW, VALUE, Declaration
from ...model.source import digest_of_text
from ...syntax import fingerprint, shapes
from ...syntax.bindings import (
    DEFS,
    Definition,
    Module,
    all_nodes,
    dotted,
    functions_in,
    once,
    statements,
)
from ...syntax.fingerprint import is_prose

_MOST_USES_OF_A_VALUE = 20


def outline_of(module: Module, with_shapes: bool) -> dict[str, Declaration]:
    """By name within the file, in the order in which it declares them."""
    try:
        return _declarations(module, with_shapes)
    except RecursionError:
        return _declarations(module, with_shapes=False)


def _declarations(module: Module, with_shapes: bool) -> dict[str, Declaration]:
    found: dict[str, Declaration] = {}
    lines: dict[str, int] = {}
    for name, values in _values(module).items():
        found[name] = _shaped_value(values) if with_shapes else Declaration(VALUE)
        lines[name] = values[0].lineno if values else 0
    for name, node in _classes(module.tree.body):
        found[name] = class_declaration(node) if with_shapes else _class(node)
        lines[name] = node.lineno
    for name, nodes in definitions_in(module).items():
        found[name] = _shaped_function(nodes) if with_shapes else _function(nodes[0])
        lines[name] = nodes[0].lineno
    return dict(sorted(found.items(), key=lambda item: lines[item[0]]))


@once
def other_statements(module: Module) -> str:
    """A digest of all that it runs on import which `outline_of` has no record of."""
    declarations = (*DEFS, ast.ClassDef)
    others = (
        fingerprint.of_statement(node)
        for node, _ in module.statements
        if not (isinstance(node, declarations) or _assigned_names(node) or is_prose(node))
    )
    return digest_of_text("".join(others))[:8]


@once
def all_statements(module: Module) -> str:
    """A digest, for a file of which the pin has no outline."""
    return digest_of_text("".join(map(fingerprint.of_whole_statement, module.tree.body)))[:8]


@once
def definitions_in(module: Module) -> dict[str, list[Definition]]:
    found: dict[str, list[Definition]] = {}
    for name, node, _ in functions_in(module.tree.body):
        found.setdefault(name, []).append(node)
    return found


def _function(node: Definition) -> Declaration:
    arguments = node.args
    names = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
    if arguments.kwonlyargs:
        names += [KEYWORDS_FOLLOW, *(each.arg for each in arguments.kwonlyargs)]
    return Declaration(FUNCTION, tuple(names))


def _shaped_function(nodes: Sequence[Definition]) -> Declaration:
    return _shaped_alone(nodes[0]) if len(nodes) == 1 else _shaped_together(nodes)


@once
def _shaped_alone(node: Definition) -> Declaration:
    return _shaped_together([node])


def _shaped_together(nodes: Sequence[Definition]) -> Declaration:
    shape = shapes.of_function(nodes)
    return replace(
        _function(nodes[0]),
        shape=shape.digest,
        uses=shape.names,
        sketch=shapes.sketch_of(nodes),
        code=fingerprint.of_function(nodes),
    )


def _classes(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.ClassDef]]:
    for node, _ in statements(body):
        if isinstance(node, ast.ClassDef):
            yield prefix + node.name, node
            yield from _classes(node.body, f"{prefix}{node.name}.")


@once
def _class(node: ast.ClassDef) -> Declaration:
    body = [each for each, _ in statements(node.body)]
    names = [name for each in body for name in _assigned_names(each)]
    for method in (each for each in body if isinstance(each, DEFS)):
        names += _stored_on_self(method)
    defined = {each.name for each in body if isinstance(each, (*DEFS, ast.ClassDef))}
    attributes = [each for each in names if each not in defined and not each.endswith("__")]
    bases = (dotted(each.value if isinstance(each, ast.Subscript) else each) for each in node.bases)
    return Declaration(
        CLASS, tuple(dict.fromkeys(attributes)), tuple(each[-1] for each in bases if each)
    )


@once
def class_declaration(node: ast.ClassDef) -> Declaration:
    shape = shapes.of_class(node, _class(node).members)
    return replace(_class(node), shape=shape.digest, uses=shape.names)


def _assigned_names(node: ast.stmt) -> list[str]:
    if not isinstance(node, (ast.Assign, ast.AnnAssign)):
        return []
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    names = (each for target in targets for each in ast.walk(target) if isinstance(each, ast.Name))
    return [each.id for each in names if isinstance(each.ctx, ast.Store)]


def _stored_on_self(method: Definition) -> list[str]:
    receiver = [each.arg for each in (*method.args.posonlyargs, *method.args.args)][:1]
    stores = [
        each
        for each in all_nodes(method)
        if type(each) is ast.Attribute and type(each.ctx) is ast.Store
        if dotted(each.value) == receiver
    ]
    return [each.attr for each in sorted(stores, key=lambda each: (each.lineno, each.col_offset))]


def _values(module: Module) -> dict[str, list[ast.expr]]:
    found: dict[str, list[ast.expr]] = {}
    for node, _ in module.statements:
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value is not None:
            for name in _assigned_names(node):
                found.setdefault(name, []).append(node.value)
    return {name: values for name, values in found.items() if not name.endswith("__")}


def _shaped_value(values: Sequence[ast.expr]) -> Declaration:
    shape = shapes.of_values(values)
    return Declaration(VALUE, shape=shape.digest, uses=shape.names[:_MOST_USES_OF_A_VALUE])
