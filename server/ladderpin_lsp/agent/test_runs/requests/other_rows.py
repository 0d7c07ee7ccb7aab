"""Changes the rows that a test has stored, before one of its requests is sent again.

    with note.owner_id stored as another        with note.pinned stored as 1
    with note copied to another owner_id        with note copied a second later

Another owner is a copy of the present one, so every row still refers to one that is there. A
column may be a path, such as `owner_id.team_id`: another owner, who is in another team.
"""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ....model.protocol.suite import RequestSearch
from ...world.databases_of_tests import DatabasesOfTests, OneDatabase
from .other_values import names_in, plain_name

_STORED = re.compile(r"with (\w+)\.([\w.]+) stored as (.+)")
_COPIED = re.compile(r"with (\w+) copied (?:to another ([\w.]+)|a second later)")
_UP_TO_ITS_SECONDS = re.compile(r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:)(\d\d)")
_SIGNS_IN = re.compile("key|token|secret|mail|login|user_?name|slug", re.IGNORECASE)
"""An owner is found by such a column even if nothing makes it unique, so a copy needs its own."""
_ANOTHER = "another"
_MOST_COPIES, _DEEPEST, _MOST_PATHS, _LONGEST_PATH = 12, 6, 2, 3
_SOME_TEXT = "<a&b>"


def changes_of_rows(
    databases: DatabasesOfTests, tables: Sequence[str], search: RequestSearch
) -> Iterator[tuple[str, list[str]]]:
    """Gives the name of each column that is worth changing in these tables, with its changes."""
    named = names_in(search)
    for database, contents in databases.contents().items():
        for table in filter(contents.__contains__, tables):
            rows, its = list(contents[table].values()), _Table(database, table)
            references = its.references
            filled = {column for row in rows for column in references if row[column] is not None}
            paths = (path for path in its.paths_to(named) if path.partition(".")[0] in filled)
            for path in itertools.islice(paths, _MOST_PATHS):
                changes = [f"with {table}.{path} stored as {_ANOTHER}"]
                yield path.rpartition(".")[2], [*changes, f"with {table} copied to another {path}"]
            if references:
                yield table.rpartition("_")[2], [f"with {table} copied a second later"]
            for _, column, declared, *_ in database.tables.columns(table):
                values = {row[column] for row in rows}
                stored = f"with {table}.{column} stored as "
                if column in references and values != {None}:
                    changes = [stored + _ANOTHER, f"with {table} copied to another {column}"]
                    yield column.removesuffix("_id"), changes
                elif plain_name(column) in named and column not in references:
                    yield column, [stored + repr(e) for e in _others(declared, values, search)]


def _others(declared: str, values: set[object], search: RequestSearch) -> list[object]:
    """Keeps to what the application could have stored, as far as that can be told."""
    if declared.lower().startswith("bool"):
        return [flag for flag in (1, 0) if values != {flag}]
    if values <= {None, ""} and re.search("char|text", declared, re.IGNORECASE):
        return [_SOME_TEXT]
    is_a_choice = not values.isdisjoint(search.texts)
    return [text for text in search.texts if is_a_choice and values != {text}]


def _a_second_later(value: object) -> object:
    found = _UP_TO_ITS_SECONDS.match(value) if type(value) is str else None
    return (
        f"{found[1]}{min(int(found[2]) + 1, 59):02}{str(value)[found.end() :]}" if found else value
    )


def is_of_rows(change: str) -> bool:
    return bool(_STORED.fullmatch(change) or _COPIED.fullmatch(change))


def carry_out(change: str, databases: DatabasesOfTests) -> None:
    """Raises if this version has no such table or column, or cannot hold such a row."""
    found = _STORED.fullmatch(change) or _COPIED.fullmatch(change)
    assert found
    name, column, *value = found.groups()
    holder = next(it for it, contents in databases.contents().items() if name in contents)
    table = _Table(holder, name)
    if column is None:
        for row in table.rows()[-_MOST_COPIES:]:
            table.add_a_copy({name: _a_second_later(value) for name, value in row.items()}, {})
    elif not value:
        rows = table.rows()[-_MOST_COPIES:]
        key = table.another_for(column, rows)
        for row in rows:
            table.add_a_copy(row, {column.partition(".")[0]: key})
    else:
        is_a_key = value[0] == _ANOTHER
        new = table.another_for(column, table.rows()) if is_a_key else ast.literal_eval(value[0])
        first = column.partition(".")[0]
        table.run(f'UPDATE OR IGNORE "{name}" SET "{first}" = ?', new)
    holder.on_statement(change)


class _Table:
    def __init__(self, database: OneDatabase, name: str, depth: int = 0) -> None:
        self._database = database
        self._name = name
        self._depth = depth
        self._read = database.tables.connection.execute
        keys = self._read(f'PRAGMA foreign_key_list("{name}")')
        self.references = {column: (parent, to) for _, _, parent, column, to, *_ in keys}

    def run(self, statement: str, *values: object) -> None:
        """A connection that is in a transaction locks the others out, so it has to be the one."""
        busy = (each for each in self._database.open_connections() if each.in_transaction)
        next(busy, self._database.tables.connection).execute(statement, values)

    def rows(self) -> list[dict[str, Any]]:
        names = [column[1] for column in self._database.tables.columns(self._name)]
        return [dict(zip(names, row)) for row in self._read(f'SELECT * FROM "{self._name}"')]

    def _primary_key(self) -> list[str]:
        return [column[1] for column in self._database.tables.columns(self._name) if column[5]]

    def paths_to(self, named: Collection[str]) -> Iterator[str]:
        """Gives the ways through its parents to a key that the edit names, the shortest first."""
        ways = [([column], parent) for column, (parent, _) in sorted(self.references.items())]
        for path, table in ways:
            for column, (parent, _) in sorted(_Table(self._database, table).references.items()):
                if plain_name(column.removesuffix("_id")) in named:
                    yield ".".join((*path, column))
                elif len(path) + 1 < _LONGEST_PATH:
                    ways.append(([*path, column], parent))

    def another_for(self, path: str, rows: Sequence[dict[str, Any]]) -> object:
        """Copies the row that the first column refers to, and gives the key of the copy."""
        column, _, rest = path.partition(".")
        if self._depth > _DEEPEST:
            raise LookupError(column)
        name, key = self.references[column]
        parent = _Table(self._database, name, self._depth + 1)
        key = key or parent._primary_key()[0]
        present = [row[column] for row in rows if row[column] is not None][-1]
        row = next(row for row in parent.rows() if row[key] == present)
        texts = (name for name, value in row.items() if value and type(value) is str)
        own = (name for name in texts if _SIGNS_IN.search(name) and name not in parent.references)
        changed = {name: parent._unused(name, row) for name in own}
        if rest:
            changed[rest.partition(".")[0]] = parent.another_for(rest, [row])
        return parent.add_a_copy(row, changed)[key]

    def add_a_copy(self, row: dict[str, Any], changed: dict[str, object]) -> dict[str, Any]:
        """Changes one more column of each unique set that would otherwise clash."""
        changed = dict(changed)
        indexes = (
            e[1] for e in self._read(f'PRAGMA index_list("{self._name}")').fetchall() if e[2]
        )
        unique = ([e[2] for e in self._read(f'PRAGMA index_info("{name}")')] for name in indexes)
        for columns in (self._primary_key(), *unique):
            if columns and all(e and e not in changed and row[e] is not None for e in columns):
                column = min(columns, key=self.references.__contains__)
                changed[column] = self._unused(column, row)
        copy = {**row, **changed}
        slots = ", ".join("?" * len(copy))
        self.run(f'INSERT OR IGNORE INTO "{self._name}" VALUES ({slots})', *copy.values())
        return copy

    def _unused(self, column: str, row: dict[str, Any]) -> object:
        if column in self.references:
            return self.another_for(column, [row])
        value, used = row[column], {other[column] for other in self.rows()}
        if type(value) is int:
            return max(number for number in used if type(number) is int) + 1
        ends = [digit if type(value) is str else digit.encode() for digit in "0123456789abcdef"]
        return next(other for end in ends if (other := value[:-1] + end) not in used)
