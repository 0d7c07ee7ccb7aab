"""Imports the SQLAlchemy models that others name in a string, as `relationship("Team")` does.

The real application imports all its models somewhere. We import one module, which may not.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Sequence
from typing import Any, Callable

from ....model.paths import from_the_root
from ...importing import by_path
from ...importing.retries import with_stand_ins
from ...objects.names import Names
from ...world.world import World
from ..common import project_files

_HAS_TABLES = r"\b(Column|mapped_column|Table)\(|\bMapped\[|__tablename__|\btable=True"
_CLASS_IN_AN_EXPRESSION = re.compile(r"\b([A-Z]\w*)\.\w")
_EXPRESSIONS = ("primaryjoin", "secondaryjoin", "order_by", "foreign_keys", "remote_side")


class References:
    """Notes what relationships name, since SQLAlchemy gives up for good once it has missed one."""

    def __init__(self) -> None:
        self._relationships: list[Any] = []
        self._names: set[str] = set()

    def watch(self, orm: Any) -> None:
        initialise = orm.RelationshipProperty.__init__

        @functools.wraps(initialise)
        def note(relationship: Any, /, *args: Any, **options: Any) -> None:
            initialise(relationship, *args, **options)
            self._relationships.append(relationship)
            secondary = args[1] if len(args) > 1 else options.get("secondary")
            if isinstance(secondary, str):
                self._names.add(_last_part(secondary))
            for expression in map(options.get, _EXPRESSIONS):
                if isinstance(expression, str):
                    self._names.update(_CLASS_IN_AN_EXPRESSION.findall(expression))

        orm.RelationshipProperty.__init__ = note

    def missing(self, mappers: Sequence[Any], tables: Sequence[Any]) -> set[str]:
        """Gives the names of the classes and tables that are referred to and not yet defined."""
        # An annotation such as `Mapped["Team"]` becomes the argument once its class is mapped.
        targets = (relationship.argument for relationship in self._relationships)
        wanted = self._names | {_last_part(name) for name in targets if isinstance(name, str)}
        for key in (key for table in tables for key in table.foreign_keys):
            wanted.add(_last_part(key.target_fullname.rpartition(".")[0] or key.target_fullname))
        defined = {mapper.class_.__name__ for mapper in mappers} | {table.name for table in tables}
        return {name for name in wanted - defined if name.isidentifier()}


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]


def import_missing(world: World, names: Names, missing: Callable[[], set[str]]) -> None:
    """Imports the files that define what is missing, and raises if one that is needed fails."""
    if not missing():
        return
    root = os.path.dirname(names.root)
    texts = dict(project_files.mentioning(world, _HAS_TABLES))
    here = from_the_root(names.module.__file__ or "", root)
    untried = project_files.nearest_first(list(texts), here)
    errors: list[BaseException] = []
    while wanted := missing():
        definition = re.compile("|".join(map(_definition_of, sorted(wanted))))
        path = next((path for path in untried if definition.search(texts[path])), None)
        if path is None:
            break
        untried.remove(path)
        try:
            with_stand_ins(functools.partial(by_path.import_file, root, path), world)
        except (Exception, SystemExit) as error:
            errors.append(error)
    if wanted and errors:
        raise errors[0]


def _definition_of(name: str) -> str:
    """Gives a pattern for a class or a table. Some libraries name a table after its class."""
    as_a_class = rf"\bclass\s+(?i:{name.replace('_', '_?')})\b"
    return rf"""{as_a_class}|(?:__tablename__[^=\n]*=|\bTable\()\s*["']{name}["']"""
