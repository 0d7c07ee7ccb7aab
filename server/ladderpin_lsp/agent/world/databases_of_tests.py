"""The databases that tests open. Each name has its own, as it has outside the world.

All are in memory, so that a fork cannot write to those of its parent. One that stands for a file
is read from that file at first, and written out whenever other code is about to use the file.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
import weakref
from collections.abc import Iterator
from typing import Any, Callable
from urllib.parse import unquote

from .disk import content_of, is_below, put_back
from .file_calls import Supervision, name_of
from .files import Files
from .tables import Rows, Tables, address_of


class OneDatabase:
    def __init__(self, address: str, connection: Any) -> None:
        self.address = address
        self.tables = Tables(connection)
        self.connections: weakref.WeakSet[Any] = weakref.WeakSet()
        self.is_ahead_of_its_file = False
        self.statements: list[str] | None = None
        """They are kept if this is a list."""
        self._contents: dict[str, Rows] | None = None

    def on_statement(self, statement: str) -> None:
        if self.statements is not None:
            self.statements.append(statement)
        if statement[:6].upper() != "SELECT":
            self._contents, self.is_ahead_of_its_file = None, True

    def contents(self) -> dict[str, Rows]:
        if self._contents is None:
            self._contents = self.tables.contents(self.tables.schema())
        return self._contents

    def open_connections(self) -> Iterator[Any]:
        for connection in list(self.connections):
            with contextlib.suppress(sys.modules["sqlite3"].ProgrammingError):
                _ = connection.in_transaction
                yield connection


class DatabasesOfTests:
    def __init__(self, files: Files, guard: Supervision) -> None:
        self._files = files
        self._guard = guard
        self._numbers = itertools.count(1)
        self._named: dict[str, OneDatabase] = {}
        self._in_files: dict[str, OneDatabase] = {}
        self._all: list[OneDatabase] = []
        self.connect: Callable[..., Any]
        """SQLite's own function."""
        files.before_a_use = self._write_out

    def named(self, given: Any, is_a_uri: bool, open_ours: Callable[[str], Any]) -> OneDatabase:
        """Gives the database that `sqlite3.connect` would open for this name."""
        name, options = os.fsdecode(given), ""
        if is_a_uri and name.startswith("file:"):
            name, _, options = unquote(name.removeprefix("file:").removeprefix("//")).partition("?")
        if name in ("", ":memory:") and "cache=shared" not in options:
            return self._new(open_ours)
        if name == ":memory:" or "mode=memory" in options:
            if name not in self._named:
                self._named[name] = self._new(open_ours)
            return self._named[name]
        path, is_there = self._files.database_file(name)
        if path not in self._in_files:
            database = self._new(open_ours)
            try:
                self._read_in(path, database, is_there)
            except OSError:
                unable = sys.modules["sqlite3"].OperationalError
                raise unable("unable to open database file") from None
            self._in_files[path] = database
        return self._in_files[path]

    def _new(self, open_ours: Callable[[str], Any]) -> OneDatabase:
        address = address_of(next(self._numbers))
        self._all.append(OneDatabase(address, open_ours(address)))
        return self._all[-1]

    def _read_in(self, path: str, database: OneDatabase, is_there: bool) -> None:
        with open(path, "rb" if is_there else "w+b") as file:
            content = file.read()
        if content:
            with self._in_a_real_file(content) as (_, connection):
                connection.backup(database.tables.connection)

    def _write_out(self, path: str, is_replaced: bool) -> None:
        """A file that is moved or replaced has no more to do with the database in memory."""
        paths = [e for e in self._in_files if is_below(e, path)] if is_replaced else [path]
        for file in filter(self._in_files.__contains__, paths):
            database = self._in_files.pop(file)
            # A copy would wait for the transaction to end.
            is_busy = any(each.in_transaction for each in database.open_connections())
            if database.is_ahead_of_its_file and not is_busy:
                database.is_ahead_of_its_file = False
                with self._in_a_real_file(b"") as (real, connection):
                    database.tables.connection.backup(connection)
                    content = content_of(real)
                self._files.put_unseen(file, content)
            if not is_replaced:
                self._in_files[file] = database

    @contextlib.contextmanager
    def _in_a_real_file(self, content: bytes) -> Iterator[tuple[str, Any]]:
        with self._guard.using_real_files():
            put_back(real := self._files.spare_file(), content)
            with contextlib.closing(self.connect(real)) as connection:
                connection.execute("PRAGMA journal_mode = OFF")
                connection.execute("PRAGMA synchronous = OFF")
                yield real, connection

    def keep_statements_in(self, statements: list[str]) -> None:
        for database in self._all:
            database.statements = statements

    def files(self) -> set[str]:
        """Those that hold a database, as an answer names them."""
        return set(map(name_of, self._in_files))

    def drop_the_unused(self) -> None:
        """Frees those that no name and no connection leads to."""
        named = {*self._named.values(), *self._in_files.values()}
        for database in [e for e in self._all if e not in named and not any(e.open_connections())]:
            self._all.remove(database)
            database.tables.connection.close()

    def contents(self) -> dict[OneDatabase, dict[str, Rows]]:
        """Leaves out one that is locked, as it is while a transaction changes its schema."""
        found = {}
        for database in self._all:
            with contextlib.suppress(sys.modules["sqlite3"].Error):
                found[database] = database.contents()
        return found
