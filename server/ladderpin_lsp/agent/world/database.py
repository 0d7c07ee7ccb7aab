"""One SQLite database in memory, which stands for every database that a rung opens."""

from __future__ import annotations

import contextlib
import datetime
import functools
import gc
import re
import weakref
from collections.abc import Iterator
from typing import Any, Callable

from ...model.effects import CREATED, DELETED, UNCOMMITTED
from . import patching
from .databases_of_tests import DatabasesOfTests
from .journal import ROW, Act
from .part import Part, Stage
from .tables import Rows, Schema, Tables, address_of, changes_of_rows, tables_in

_READS = re.compile(r"\s*(SELECT|PRAGMA|BEGIN|COMMIT|END|ROLLBACK|SAVEPOINT|RELEASE)\b", re.I)
_CLOCK_FUNCTIONS = ("date", "time", "datetime", "julianday", "unixepoch", "strftime")


def _now() -> str:
    return f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%d %H:%M:%S.%f}"[:-3]


class Database(Part):
    def __init__(
        self,
        stage: Stage,
        hooks: patching.ImportHooks,
        of_tests: DatabasesOfTests,
        draw: Callable[[], int],
    ) -> None:
        super().__init__(stage)
        self.of_tests = of_tests
        self._draw = draw
        self._connections: weakref.WeakSet[Any] = weakref.WeakSet()
        self._kept: dict[str, Rows] = {}
        self._kept_schema: Schema = {}
        self._marked: dict[str, Rows] = {}
        self._marked_schema: Schema = {}
        self._written: dict[str, str] = {}
        """The line that first wrote to each table. Empty text stands for any table."""
        self._written_since_the_mark = False
        self.not_in_answers: set[str] = {"sqlite_sequence", "django_session"}
        """Tables that a framework keeps for itself."""
        hooks.when_imported("sqlite3", self._hold)

    def _hold(self, sqlite3: Any) -> None:
        self._sqlite, self._connect = sqlite3, sqlite3.connect
        self.of_tests.connect = sqlite3.connect

        class Connection(sqlite3.Connection):  # type: ignore[misc]
            """Unlike its base, it can be held weakly."""

        def connect(database: Any, *args: Any, **options: Any) -> Any:
            if options.get("factory", sqlite3.Connection) is sqlite3.Connection:
                options["factory"] = Connection
            if self.stage.runs_tests:
                own = self.of_tests.named(database, options.get("uri", False), self._open_ours)
                address, listener, connections = own.address, own.on_statement, own.connections
            elif database == ":memory:" and not self.stage.importing:
                return self._with_our_clock(self._connect(database, *args, **options))
            else:
                self.connection.commit()
                address, listener, connections = address_of(), self._on_statement, self._connections
            options.update(uri=True, check_same_thread=False)
            opened = self._opened(address, *args[:3], **options)
            opened.set_trace_callback(listener)
            connections.add(opened)
            return opened

        for module in (sqlite3, sqlite3.dbapi2):
            patching.replace(module, "connect", connect)

    def _opened(self, address: str, *args: Any, **options: Any) -> Any:
        opened = self._connect(address, *args, **options)
        # Connections to one cache would otherwise lock each other out.
        opened.execute("PRAGMA read_uncommitted = 1")
        return self._with_our_clock(opened)

    def _open_ours(self, address: str) -> Any:
        # If the collector closed a connection in the middle of another's statement, it would wait
        # for ever on the cache that they share. So it runs between calls.
        gc.disable()
        return self._opened(address, uri=True, check_same_thread=False, isolation_level=None)

    @functools.cached_property
    def _tables(self) -> Tables:
        __import__("sqlite3")
        return Tables(self._open_ours(address_of()))

    @property
    def connection(self) -> Any:
        return self._tables.connection

    @functools.cached_property
    def _calculator(self) -> Any:
        return self._connect(":memory:", check_same_thread=False)

    def _with_our_clock(self, connection: Any) -> Any:
        def call(name: str, *args: Any) -> Any:
            given = [*args, "now"] if len(args) == (name == "strftime") else args
            values = [_now() if str(each).lower() == "now" else each for each in given]
            query = f"SELECT {name}({', '.join('?' * len(values))})"
            return self._calculator.execute(query, values).fetchone()[0]

        for name in _CLOCK_FUNCTIONS:
            connection.create_function(name, -1, functools.partial(call, name), deterministic=True)
        for name, like in (("timestamp", "datetime"), ("date", "date"), ("time", "time")):
            connection.create_function(f"current_{name}", 0, functools.partial(call, like))
        connection.create_function("random", 0, self._draw)
        return connection

    def _on_statement(self, statement: str) -> None:
        self.touch()
        tables = tables_in(statement)
        for table in tables:
            if table not in self.not_in_answers:
                self.want(ROW, table)
        if not _READS.match(statement):
            self.stage.journal.writes += 1
            self._written_since_the_mark = True
            if (table := tables[0] if tables else "") not in self._written:
                self._written[table] = self.stage.callers.place()

    def execute(self, statement: str, values: Any = ()) -> Any:
        self._on_statement(statement)
        return self.connection.execute(statement, values)

    def columns(self, table: str) -> list[tuple[Any, ...]]:
        return self._tables.columns(table)

    def _schema(self) -> Schema:
        try:
            return self._tables.schema()
        except self._sqlite.OperationalError:
            # A table that was made in a transaction locks every other connection out.
            self._commit()
            return self._tables.schema()

    def _contents(self) -> dict[str, Rows]:
        return self._tables.contents(self._schema())

    def _open_transactions(self) -> Iterator[Any]:
        for each in list(self._connections):
            with contextlib.suppress(self._sqlite.ProgrammingError):
                if each.in_transaction:
                    yield each

    def _commit(self) -> None:
        for each in self._open_transactions():
            each.commit()

    def keep(self) -> None:
        if "_tables" in vars(self):
            self._commit()
            self._marked = self._kept = self._contents()
            self._kept_schema, self._written = self._schema(), {}
            self._marked_schema = self._kept_schema
            self._written_since_the_mark = False

    def mark(self) -> None:
        if self._written_since_the_mark:
            self._marked, self._written_since_the_mark = self._contents(), False
            self._marked_schema = self._schema()
            self._written = dict.fromkeys(self._written, "")

    def effects(self) -> Iterator[Act]:
        if not self._written_since_the_mark:
            return
        is_open = any(self._open_transactions())
        rows = list(changes_of_rows(self._marked, self._contents(), self.not_in_answers))
        yield from self._changes_of_schema()
        yield from (act._replace(place=self._written.get(act.target, "")) for act in rows)
        if rows and is_open:
            yield Act("database", UNCOMMITTED)

    def _changes_of_schema(self) -> Iterator[Act]:
        before, now = self._marked_schema, self._schema()
        for name in () if before is now else sorted({*before, *now} - self.not_in_answers):
            if name not in now:
                yield Act(name, DELETED)
            elif before.get(name) != now[name]:
                # Its layout, and the case and the quoting of its words, do not count.
                words = re.findall(r"'[^']*'|\w+|[^\s\w\"`]", now[name][1])
                yield Act(name, CREATED, " ".join(e if e[0] == "'" else e.lower() for e in words))

    def reset(self) -> None:
        for each in self._open_transactions():
            each.rollback()
        if self._written:
            self._restore(self._kept)
        self._marked, self._written, self._written_since_the_mark = self._kept, {}, False
        self._marked_schema = self._kept_schema

    def snapshot(self) -> dict[str, Rows]:
        self.mark()
        return self._marked

    def load(self, snapshot: dict[str, Rows]) -> None:
        """Gives the rows of a snapshot again, far faster than a library of models would."""
        self.touch()
        self._restore(snapshot)
        self._marked, self._written = snapshot, {"": ""}

    def _restore(self, contents: dict[str, Rows]) -> None:
        run, schema = self.connection.execute, self._schema()
        is_as_kept = schema == self._kept_schema and all(e[0] != "trigger" for e in schema.values())
        for name, (kind, sql) in () if is_as_kept else schema.items():
            # A trigger would fire again as the rows are put back.
            is_ours = self._kept_schema.get(name) == (kind, sql) and kind != "trigger"
            if not is_ours and not name.startswith("sqlite_"):
                run(f'DROP {kind} IF EXISTS "{name}"')
        if not is_as_kept:
            self._create(triggers=False)
        now = self._contents()
        for table in sorted({*now, *contents}, key=lambda each: each == "sqlite_sequence"):
            rows = contents.get(table, {})
            if now.get(table) != rows or table == "sqlite_sequence":
                run(f'DELETE FROM "{table}"')
                for row in rows.values():
                    run(
                        f'INSERT INTO "{table}" VALUES ({",".join("?" * len(row))})',
                        [*row.values()],
                    )
        self._create(triggers=True)

    def _create(self, triggers: bool) -> None:
        wanted = {k: v for k, v in self._kept_schema.items() if (v[0] == "trigger") == triggers}
        there = self._schema() if wanted else {}
        for name, (_, sql) in wanted.items():
            if name not in there and not name.startswith("sqlite_"):
                self.connection.execute(sql)
