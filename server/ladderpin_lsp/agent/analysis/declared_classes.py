"""Finds the classes that are pinned as a whole, since what they do is declared and not coded."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...syntax.bindings import DEFS, Module, dotted
from .resolution import Bound, meanings_of
from .sources import Sources

_VIEWS = re.compile(
    r"django\.views\.generic\.(\w+\.)?\w+View|django\.contrib\.auth\.views\.\w+View"
    r"|rest_framework\.(generics\.(?!Generic)\w+|viewsets\.\w*ModelViewSet|mixins\.\w+)"
)
"""These bring their own handlers."""
_WITH_FIELDS = re.compile(
    r"pydantic\.(\w+\.)?BaseModel|sqlmodel\.SQLModel|django\.db\.models\.Model"
    r"|django\.forms\.(\w+\.)?(Model)?Form|rest_framework\.serializers\.\w*Serializer"
)


def declared_classes(sources: Sources, module: Module) -> dict[str, ast.ClassDef]:
    """Gives the generic views, and the schemas, forms and models that have fields and no method."""
    found = {}
    for node, _ in module.statements:
        if isinstance(node, ast.ClassDef) and node.bases:
            bases = list(_library_bases(sources, module, node))
            has_fields = any(map(_WITH_FIELDS.fullmatch, bases)) or _names_its_table(node)
            if any(map(_VIEWS.fullmatch, bases)) or (has_fields and _only_declares(node)):
                found[node.name] = node
    return found


def _library_bases(sources: Sources, module: Module, node: ast.ClassDef) -> Iterator[str]:
    classes = [(module, node)]
    for home, its_class in classes:
        for base in filter(None, map(dotted, its_class.bases)):
            for meaning in meanings_of(sources, home, tuple(base)):
                if not isinstance(meaning, Bound):
                    yield meaning
                elif isinstance(meaning.node, ast.ClassDef):
                    above = meaning.module, meaning.node
                    classes += [] if above in classes else [above]


def _names_its_table(node: ast.ClassDef) -> bool:
    """As a model of SQLAlchemy's does."""
    targets = (target for statement in node.body for target in getattr(statement, "targets", ()))
    return ["__tablename__"] in map(dotted, targets)


def _only_declares(node: ast.ClassDef) -> bool:
    methods = (each.name for each in node.body if isinstance(each, DEFS))
    declares = any(
        isinstance(each, (ast.Assign, ast.AnnAssign, ast.ClassDef)) for each in node.body
    )
    return declares and all(name in ("__str__", "__repr__") for name in methods)
