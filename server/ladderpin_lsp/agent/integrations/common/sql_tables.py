"""Tables that the project writes in SQL, without a library of models."""

from __future__ import annotations

import contextlib
import functools
import re
from typing import Any

from ....syntax import sql
from ...objects.names import Unbound
from ...world.world import World
from . import project_files
from .columns import KEY, Column, filler, shape_for

_KINDS = (("BOOL", "bool"), ("INT", "int"), ("REAL|FLOA|DOUB|NUM|DEC", "float"), ("BLOB", "bytes"))
_MOMENTS = ("2024-03-01 09:30:00", "2024-03-20 09:30:00", "2021-03-14 09:30:00")


def create(world: World) -> None:
    """Those of every `CREATE TABLE` in the project's code and its `.sql` files."""
    for statement in statements_in(world):
        with contextlib.suppress(Exception):
            world.database.execute(statement)


@functools.cache
def statements_in(world: World) -> list[str]:
    files = project_files.mentioning(world, f"(?is){sql.CREATE.pattern}.*", (".py", ".sql"))
    return [each for _, text in files for each in sql.creations_in(text)]


def _kind_of(declared: str) -> str:
    return next((kind for words, kind in _KINDS if re.search(words, declared.upper())), "str")


def _is_a_moment(declared: str) -> bool:
    return bool(re.search("DATE|TIME", declared.upper()))


def columns(world: World, table: str) -> list[Column]:
    found = []
    for _, name, declared, not_null, default, key in world.database.columns(table):
        if not (key and _kind_of(declared) == "int"):
            shape = shape_for(_kind_of(declared), name)
            if _is_a_moment(declared):
                shape = shape._replace(parts=_MOMENTS)
            required = bool(not_null and default is None)
            found.append(Column(name, shape, required, is_reference=shape == KEY))
    return found


def add_row(world: World, table: str, fields: dict[str, Any]) -> None:
    database, values = world.database, dict(fields)
    described = database.columns(table)
    if not described or not set(fields) <= {each[1] for each in described}:
        raise Unbound
    number = database.execute(f'SELECT count(*) + 1 FROM "{table}"').fetchone()[0]
    for _, name, declared, not_null, default, key in described:
        if not_null and default is None and not (key and _kind_of(declared) == "int"):
            made = (
                _MOMENTS[0] if _is_a_moment(declared) else filler(_kind_of(declared), name, number)
            )
            values.setdefault(name, made)
    for _, _, parent, name, *_ in database.execute(
        f'PRAGMA foreign_key_list("{table}")'
    ).fetchall():
        if type(key := values.get(name)) is int and parent != table:
            ensure_row(world, parent, key)
    listed = ", ".join(f'"{each}"' for each in values)
    given = f"({listed}) VALUES ({', '.join('?' * len(values))})" if values else "DEFAULT VALUES"
    database.execute(f'INSERT INTO "{table}" {given}', list(values.values()))


def ensure_row(world: World, table: str, key: int) -> None:
    if not world.database.execute(f'SELECT 1 FROM "{table}" WHERE rowid = ?', [key]).fetchall():
        keys = [each[1] for each in world.database.columns(table) if each[5]]
        add_row(world, table, dict.fromkeys(keys[:1], key))
