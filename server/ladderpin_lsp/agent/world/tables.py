"""Reads one SQLite database of the world's, and says how its rows have changed."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from ...model.effects import DELETED, INSERTED, UPDATED
from .journal import Act, Record

Rows = dict[object, dict[str, object]]
"""By their primary key."""
Schema = dict[str, tuple[str, str]]
"""For each name, its kind and the statement that made it."""
_ADDRESS = re.compile(r"file:world\d*\?mode=memory&cache=shared")
_TABLE = re.compile(r"""\b(?:FROM|JOIN|UPDATE|INTO)\s+["`\[]?(\w+)""", re.I)


def tables_in(statement: str) -> list[str]:
    return [name for name in _TABLE.findall(statement) if not name.startswith("sqlite_")]


def address_of(number: int | None = None) -> str:
    return f"file:world{number or ''}?mode=memory&cache=shared"


def is_in_the_world(address: str) -> bool:
    return bool(_ADDRESS.fullmatch(address))


class _Layout(NamedTuple):
    """A schema as it was last read, since nearly every call leaves it as it is."""

    text: object
    schema: Schema
    columns: dict[str, list[tuple[Any, ...]]]


class Tables:
    def __init__(self, connection: Any) -> None:
        """The connection is ours, and keeps the database in being."""
        self.connection = connection
        self._layout = _Layout(None, {}, {})

    def columns(self, table: str) -> list[tuple[Any, ...]]:
        """For each: its number, name, type, NOT NULL, default and place in the key."""
        return list(self.connection.execute(f'PRAGMA table_info("{table}")'))

    def schema(self) -> Schema:
        """Gives the very same object for as long as the schema is the same."""
        query = "SELECT group_concat(name || type || sql, char(0)) FROM sqlite_master"
        if (text := self.connection.execute(query).fetchone()) != self._layout.text:
            query = "SELECT name, type, sql FROM sqlite_master WHERE sql IS NOT NULL"
            schema = {name: (kind, sql) for name, kind, sql in self.connection.execute(query)}
            self._layout = _Layout(text, schema, {})
        return self._layout.schema

    def contents(self, schema: Schema) -> dict[str, Rows]:
        """Triggers and cascades write to tables that no statement names, so all are read."""
        found: dict[str, Rows] = {}
        for table in (name for name, (kind, _) in schema.items() if kind == "table"):
            if rows := self.connection.execute(f'SELECT * FROM "{table}"').fetchall():
                if table not in self._layout.columns:
                    self._layout.columns[table] = self.columns(table)
                columns = self._layout.columns[table]
                names, key = [c[1] for c in columns], [c[0] for c in columns if c[5]]
                found[table] = {
                    tuple(row[n] for n in key) or (row, rows[:index].count(row)): dict(
                        zip(names, row)
                    )
                    for index, row in enumerate(rows)
                }
        return found


def changes_of_rows(
    before: Mapping[str, Rows], now: Mapping[str, Rows], left_out: Collection[str]
) -> Iterator[Act]:
    for table in sorted({*now, *before}.difference(left_out)):
        old, new = before.get(table, {}), now.get(table, {})
        for verb, rows in (
            (INSERTED, [new[key] for key in new if key not in old]),
            (UPDATED, [new[key] for key in new if old.get(key, new[key]) != new[key]]),
            (DELETED, [old[key] for key in old if key not in new]),
        ):
            if rows:
                yield Act(table, verb, [Record("Row", **dict(sorted(e.items()))) for e in rows])
