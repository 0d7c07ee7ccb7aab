"""Names what a statement relies on without importing it: a setting, a route, a template, a table.

Such a subject ties an edit to the functions that it concerns. Both sides spell it from here.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from ....model.refs import ref_of
from ....syntax import fingerprint
from ....syntax.bindings import DEFS, Module, all_nodes, dotted, once, own_nodes
from ..dependencies import Part
from ..import_time import names_bound
from ..sources import Sources

_REVERSE_A_ROUTE = ("reverse", "reverse_lazy", "redirect", "resolve_url", "url_for", "url_path_for")
_TABLE_IN_A_QUERY = re.compile(r"""(?i)\b(?:from|into|update|join)\s+["`\[]?(\w+)""")
_READ_NO_HINTS = ("staticmethod", "classmethod", "property")
_PAGES_OF_A_MODEL = ("list", "detail", "form", "confirm_delete")
"""A generic view of Django's finds its template by the name of its model."""


class Version(NamedTuple):
    """A file in one of two trees."""

    sources: Sources
    module: Module


class Edit(NamedTuple):
    cause: str
    """The ref of what was edited, or the path of its file."""
    digest: str
    subjects: list[str]


def statement(part: Part) -> str:
    return f"statement {part[0].path} {fingerprint.of_statement(part[1])}"


def setting(name: str) -> str:
    return f"setting {name}"


def route(name: str) -> str:
    """Leaves out a namespace or a blueprint."""
    return f"route {re.split('[:.]', name)[-1]}"


def file(name: str) -> str:
    return f"file {name}"


def table(name: str) -> str:
    return f"table {name.lower()}"


def hint(class_name: str, member: str = "") -> str:
    """Without a member, it stands for all that a decorator may make of the class."""
    return f"hint {class_name} {member}"


def can_be_in_a_template(subject: str) -> bool:
    return subject.startswith((file(""), route(""), setting("")))


def cause_of(module: Module, node: ast.stmt) -> str:
    """Gives the file for a `def`, whose own answers may hold while what it sets up has changed."""
    names = names_bound(module).get(node)
    return ref_of(module.path, min(names)) if names else module.path


def nodes_of(part: ast.stmt) -> list[ast.AST]:
    return all_nodes(part) if isinstance(part, DEFS) else list(own_nodes(part))


def words_in(node: ast.AST) -> set[str]:
    """Gives the names in an expression, those in a quoted hint included."""
    return set(re.findall(r"\w+", ast.unparse(node)))


@once
def texts_in(part: ast.stmt) -> set[str]:
    constants = (node.value for node in nodes_of(part) if isinstance(node, ast.Constant))
    return {value for value in constants if isinstance(value, str)}


@once
def relied_on_by(part: ast.stmt) -> set[str]:
    found = {file(text) for text in texts_in(part) if "." in text}
    found.update(table(name) for text in texts_in(part) for name in _TABLE_IN_A_QUERY.findall(text))
    found.update(subject for node in nodes_of(part) for subject in _looked_up_by(node))
    if isinstance(part, DEFS):
        found.update(_hinted_by(part))
    elif isinstance(part, ast.Assign) and dotted(part.targets[0]) == ["model"]:
        for model in dotted(part.value)[-1:]:
            found.update(file(f"{model.lower()}_{page}.html") for page in _PAGES_OF_A_MODEL)
    return found


def is_a_configuration(node: ast.AST) -> bool:
    return dotted(node)[-1:] in (["settings"], ["config"])


def _looked_up_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Attribute) and is_a_configuration(node.value):
        yield setting(node.attr)
    elif isinstance(node, ast.Subscript) and is_a_configuration(node.value):
        yield setting(str(getattr(node.slice, "value", "")))
    elif isinstance(node, ast.Call) and node.args:
        texts = [str(argument.value) for argument in node.args if type(argument) is ast.Constant]
        holder = node.func.value if isinstance(node.func, ast.Attribute) else node.args[0]
        if is_a_configuration(holder):
            yield from map(setting, texts[:1])
        elif getattr(node.func, "attr", getattr(node.func, "id", "")) in _REVERSE_A_ROUTE:
            yield from map(route, texts[:1])


def _hinted_by(function: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[str]:
    parameters = (node for node in ast.walk(function.args) if isinstance(node, ast.arg))
    hints = [parameter.annotation for parameter in parameters if parameter.annotation]
    members = {node.attr for node in all_nodes(function) if isinstance(node, ast.Attribute)}
    if any(getattr(node, "id", "") not in _READ_NO_HINTS for node in function.decorator_list):
        hints += filter(None, [function.returns])
        members.add("")
    for class_name in {word for annotation in hints for word in words_in(annotation)}:
        yield from (hint(class_name, member) for member in members)
