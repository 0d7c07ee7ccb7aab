"""SQLAlchemy on the world's database, sync and async. A statement is read as its SQL."""

from __future__ import annotations

import contextlib
import enum
import functools
import re
import sys
import uuid
from collections.abc import Mapping
from typing import Any

from ....model.calls import Call, Ref, Value
from ...objects.adapter import Adapter
from ...objects.names import Names, Unbound
from ...objects.target import Target
from ..common.columns import KEY, USERS, Column, filler, one_of, shape_for
from ..common.entrances import INSERT, by_keyword
from ..framework import Framework
from .sqlalchemy_references import References, import_missing

_ADDRESS = "sqlite:///database.sqlite3"
_PLAIN_SQLITE = ("sqlite", "sqlite+pysqlite")
_KEPT_OPTIONS = ("echo", "future", "json_serializer", "json_deserializer")
_USER_MODELS = ("User", "Users", "UserModel", "Account")
_SESSION_USE = ("query", "scalars", "scalar", "commit", "flush", "refresh", "add_all")


def _statement(it: Any) -> dict[str, object]:
    statement = getattr(it, "statement", it)
    compiled = statement.compile()
    text = " ".join(str(compiled).split())
    described = getattr(statement, "column_descriptions", None)
    if described and all(each.get("entity") is each["expr"] for each in described):
        # A model may gain a column, or have its columns put in another order.
        models = ", ".join(str(each["name"]) for each in described)
        text = re.sub(r"^(SELECT (?:DISTINCT )?).*? FROM", rf"\1{models} FROM", text, count=1)
    return {"sql": text, "parameters": compiled.params}


def _attributes(row: Any) -> list[str]:
    return [each.key for each in type(row).__mapper__.column_attrs]


def _input(name: str, hint: str, helper: str, **guesses: Any) -> Adapter:
    examples = (Call(f"world.{helper}"),)
    module = "sqlalchemy.ext.asyncio" if hint == "AsyncSession" else "sqlalchemy"
    return Adapter(
        name, module, ("",), hints=(hint,), examples=examples, needs_import=True, **guesses
    )


class SqlAlchemy(Framework):
    module = "sqlalchemy"
    has_state = True
    adapters = (
        Adapter("Statement", "sqlalchemy", ("ClauseElement", "Query"), parts=_statement),
        Adapter("Row", "sqlalchemy", plain=tuple),
        Adapter("RowMapping", "sqlalchemy", plain=dict),
        Adapter("SQLAlchemyError", "sqlalchemy", parts=lambda _: {}),
        Adapter("Model", "", members=_attributes, recognises=lambda it: "__mapper__" in vars(it)),
        _input(
            "a session",
            "Session",
            "session",
            parameter_names=("db", "session"),
            attributes=_SESSION_USE,
        ),
        _input(
            "an async session", "AsyncSession", "async_session", parameter_names=("db", "session")
        ),
        _input("an engine", "Engine", "engine", parameter_names=("engine",)),
    )

    def patch(self, module: Any) -> None:
        self._sqlalchemy = module
        self._metadata: list[Any] = []
        self._mapped: list[Any] = []
        self._references = References()
        self._session: Any = None
        real, begin_metadata = module.create_engine, module.MetaData.__init__

        def create_engine(url: Any, **options: Any) -> Any:
            address, pool = _ADDRESS, module.pool.NullPool
            if self.stage.runs_tests:
                url = module.engine.make_url(url)
                if url.drivername in _PLAIN_SQLITE:
                    return real(url, **options)
                address, pool = self._stand_in_for(url)
            kept = {name: options[name] for name in _KEPT_OPTIONS if name in options}
            engine = real(address, poolclass=pool, **kept)
            module.event.listen(engine, "before_cursor_execute", _give_way)
            return engine

        def note_metadata(metadata: Any, *args: Any, **kwargs: Any) -> None:
            begin_metadata(metadata, *args, **kwargs)
            self._metadata.append(metadata)

        for holder in (module, module.engine, module.engine.create):
            holder.create_engine = create_engine
        module.MetaData.__init__ = note_metadata
        compiler = __import__("sqlalchemy.dialects.sqlite.base", fromlist=["*"]).SQLiteTypeCompiler
        compiler.visit_JSONB = compiler.visit_ARRAY = lambda *_, **__: "JSON"
        self.world.hooks.when_imported("sqlalchemy.orm", self._patch_orm)
        self.world.hooks.when_imported("sqlalchemy.ext.asyncio", self._patch_asyncio)

    def _stand_in_for(self, url: Any) -> tuple[Any, Any]:
        """Gives an address and a kind of pool. Under tests, each database is one of its own."""
        pools = self._sqlalchemy.pool
        if url.get_backend_name() != "sqlite":
            return f"sqlite:///file:{url.database}?mode=memory&uri=true", pools.NullPool
        is_in_memory = url.database in (None, "", ":memory:")
        return url.set(drivername="sqlite"), pools.StaticPool if is_in_memory else pools.NullPool

    def _patch_orm(self, orm: Any) -> None:
        def note_mapper(mapper: Any, _: type) -> None:
            self._mapped.append(mapper)

        self._sqlalchemy.event.listen(orm.Mapper, "instrument_class", note_mapper)
        self._references.watch(orm)

    def _patch_asyncio(self, extension: Any) -> None:
        def create_async_engine(url: Any, **options: Any) -> Any:
            engine = self._sqlalchemy.create_engine(url, **{**options, "future": True})
            # So no async driver is needed, nor the thread that it would bring.
            engine.dialect.is_async = True
            return extension.AsyncEngine(engine)

        for holder in (extension, extension.engine):
            holder.create_async_engine = create_async_engine

    @functools.cached_property
    def _engine(self) -> Any:
        return self._sqlalchemy.create_engine(_ADDRESS)

    def after_import(self, names: Names) -> None:
        import_missing(self.world, names, self._missing)
        for table in self._tables():
            if not self.world.database.columns(table.name):
                with contextlib.suppress(self._sqlalchemy.exc.SQLAlchemyError):
                    table.create(self._engine)

    def _tables(self) -> list[Any]:
        return [table for metadata in self._metadata for table in metadata.tables.values()]

    def _missing(self) -> set[str]:
        return self._references.missing(self._mapped, self._tables())

    def helpers(self) -> Mapping[str, Any]:
        return {
            "session": self._own_session,
            "async_session": self._async,
            "engine": lambda: self._engine,
        }

    def _own_session(self) -> Any:
        if self._session is None:
            # SQLModel's session is SQLAlchemy's with one more method.
            orm = sys.modules.get("sqlmodel") or __import__("sqlalchemy.orm", fromlist=["*"])
            self._session = orm.Session(self._engine, expire_on_commit=False)
        return self._session

    def _async(self) -> Any:
        module = __import__("sqlalchemy.ext.asyncio", fromlist=["*"])
        return module.AsyncSession(sync_session_class=lambda **_: self._own_session())

    def finish(self) -> None:
        """What the call added to a session is its effect, though its caller would commit it."""
        if self._session is not None:
            # The driver and the project's own column types raise errors of any kind.
            with contextlib.suppress(Exception):
                self._session.flush()

    def reset(self) -> None:
        self._session = None
        if self.world.database in self.stage.touched and "sqlalchemy.orm" in sys.modules:
            sys.modules["sqlalchemy.orm"].close_all_sessions()

    def forget_rows(self) -> None:
        if sessions := sys.modules.get("sqlalchemy.orm.session"):
            for session in list(sessions._sessions.values()):
                session.expire_all()

    def _mappers(self) -> list[Any]:
        """Lists base classes first. Of a module that was imported twice, the later one counts."""
        found = (mapper for mapper in reversed(self._mapped) if self.table_of(mapper.class_))
        return sorted(found, key=lambda it: (it.inherits is not None, it.class_.__name__))

    def table_of(self, model: Any) -> str:
        mapper = vars(model).get("__mapper__") if isinstance(model, type) else None
        return str(getattr(getattr(mapper, "local_table", None), "name", ""))

    def model_of(self, table: str) -> type | None:
        return next((e.class_ for e in self._mappers() if self.table_of(e.class_) == table), None)

    def columns(self, kind: Any, names: Names) -> list[Column] | None:
        if not self.table_of(kind):
            return None
        keys = kind.__mapper__.primary_key
        return [
            _column(name, each, names)
            for name, each in _columns(kind)
            if not each.primary_key or len(keys) > 1 or _kind_of(each) == "str"
        ]

    def entrances(self, target: Target, names: Names) -> list[Target]:
        columns = self.columns(target.owner, names) if target.is_a_class else None
        return [] if columns is None else [by_keyword(target, columns, INSERT, Ref(target.path))]

    def add_row(self, model: Any, fields: dict[str, Any]) -> object:
        session, columns = self._session_for(model), dict(_columns(model))
        if not all(hasattr(model, name) for name in fields):
            raise Unbound
        number = session.query(model).count() + 1
        values = dict(fields)
        for name, column in columns.items():
            if _is_required(column) or (column.primary_key and _kind_of(column) != "int"):
                values.setdefault(name, 1 if column.foreign_keys else _filler(column, name, number))
            if type(key := values.get(name)) is int and (column.primary_key or column.foreign_keys):
                values[name] = _filler(column, name, key)
                for reference in column.foreign_keys:
                    parent = self.model_of(reference.column.table.name)
                    if parent is not None and parent is not model:
                        self._row(parent, key)
        row = model.__mapper__.class_manager.new_instance()
        for name, value in values.items():
            setattr(row, name, value)
        session.add(row)
        session.commit()
        session.refresh(row)
        return row

    def _session_for(self, model: Any) -> Any:
        """Flask-SQLAlchemy has one of its own, while its application is there."""
        with contextlib.suppress(AttributeError, RuntimeError):
            return model.query.session
        return self._own_session()

    def _row(self, model: Any, key: int, /, **fields: Any) -> Any:
        name, column = next(each for each in _columns(model) if each[1].primary_key)
        found = self._session_for(model).get(model, _filler(column, name, key))
        return found or self.add_row(model, {name: key, **fields})

    def _user_model(self) -> Any:
        return next((e.class_ for e in self._mappers() if e.class_.__name__ in _USER_MODELS), None)

    def has_users(self) -> bool:
        return self._user_model() is not None

    def user(self, key: int) -> object:
        if (model := self._user_model()) is None:
            return None
        is_staff = key == USERS["staff"]
        flags = {"is_active": True, "is_superuser": is_staff, "is_admin": is_staff}
        row = self._row(
            model, key, **{k: v for k, v in flags.items() if k in dict(_columns(model))}
        )
        # The code may add it to a session of its own.
        self._session_for(model).close()
        return row


def _give_way(*_: object) -> None:
    """Waits for nothing, since an async session insists that each statement waits."""
    if "sqlalchemy.ext.asyncio" not in sys.modules or "greenlet" not in sys.modules:
        return
    exc, util = sys.modules["sqlalchemy.exc"], sys.modules["sqlalchemy.util"]

    async def nothing() -> None:
        pass

    wait_for = getattr(util, "await_", None) or util.await_only
    # The caller may be an ordinary session, which cannot wait.
    with contextlib.closing(nothing()) as waiting, contextlib.suppress(exc.MissingGreenlet):
        wait_for(waiting)


def _columns(model: Any) -> list[tuple[str, Any]]:
    """Lists its columns by attribute, which works even if a relationship leads nowhere."""
    columns = dict(model.__mapper__.columns.items())
    return [(name, columns[name]) for name in sorted(columns) if hasattr(columns[name], "nullable")]


def _is_required(column: Any) -> bool:
    has_default = column.default is not None or column.server_default is not None
    is_counted = column.primary_key and not column.foreign_keys
    return not (column.nullable or has_default or is_counted)


def _python_type(column: Any) -> type:
    if re.search("[gu]uid", type(column.type).__name__, re.IGNORECASE) and hasattr(
        column.type, "impl"
    ):
        # A type of the project's own tells only that it is stored as a text.
        return uuid.UUID
    with contextlib.suppress(NotImplementedError):
        found: type = column.type.python_type
        return found
    return str


def _kind_of(column: Any) -> str:
    return _python_type(column).__name__


def _filler(column: Any, name: str, number: int) -> object:
    kind = _python_type(column)
    choices = list(kind) if issubclass(kind, enum.Enum) else getattr(column.type, "enums", None)
    if column.foreign_keys:
        name = next(iter(column.foreign_keys)).column.name
    return choices[0] if choices else filler(kind.__name__, name, number)


def _column(name: str, column: Any, names: Names) -> Column:
    kind = _python_type(column)
    choices: list[Value] = list(getattr(column.type, "enums", ()))
    if issubclass(kind, enum.Enum) and (path := names.path_of(kind)):
        choices = [Ref(f"{path}.{each}") for each in kind.__members__]
    if column.foreign_keys:
        return Column(name, KEY, _is_required(column), is_reference=True)
    shape = one_of(*choices) if choices else shape_for(kind.__name__, name)
    return Column(name, shape, _is_required(column))
