"""Brings under the guard those modules that open files from C, where no audit event shows it."""

from __future__ import annotations

import functools
import os
from typing import Any, Callable, NamedTuple, NoReturn

from ...model.paths import is_installed, is_library_file
from ..world.patching import ImportHooks

Open = Callable[[Any, int], Any]
"""From a path and the flags of `os.open`, the real path at which C code may open that file."""

_READ, _APPEND = os.O_RDONLY, os.O_WRONLY
_WRITE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_FACTORY_AS_ARGUMENT = 6
_OPEN_NO_FILES = frozenset(
    {"bcrypt", "charset_normalizer", "greenlet", "markupsafe", "msgpack", "numpy"}
    | {"orjson", "pandas", "psycopg2", "pydantic", "pydantic_core", "regex", "rpds", "sqlalchemy"}
    | {"time_machine", "wrapt", "yaml"}
)
"""The C code of these packages leaves the opening of files to Python."""


class _PathArgument(NamedTuple):
    function: str
    position: int
    keyword: str = ""
    flags: int = _READ
    default: str = ""


_PATH_ARGUMENTS = {
    "readline": (
        _PathArgument("read_init_file", 0),
        _PathArgument("read_history_file", 0, default="~/.history"),
        _PathArgument("write_history_file", 0, flags=_WRITE, default="~/.history"),
        _PathArgument("append_history_file", 1, flags=_APPEND, default="~/.history"),
    ),
    "ssl": (
        _PathArgument("SSLContext.load_cert_chain", 1, "certfile"),
        _PathArgument("SSLContext.load_cert_chain", 2, "keyfile"),
        _PathArgument("SSLContext.load_dh_params", 1),
        _PathArgument("SSLContext.load_verify_locations", 1, "cafile"),
        _PathArgument("SSLContext.load_verify_locations", 2, "capath"),
    ),
}


def install(hooks: ImportHooks, open_for_c: Open, refuse: Callable[[str], NoReturn]) -> None:
    for module, arguments in _PATH_ARGUMENTS.items():
        for argument in arguments:
            hooks.when_imported(module, functools.partial(_redirect, argument, open_for_c))
    hooks.when_imported("dbm", _without_drivers_in_c)
    hooks.when_imported("_sqlite3", functools.partial(_guard_attach, refuse))


def may_open_files(module: str, file: str) -> bool:
    """Whether an extension module could read the project's files unseen."""
    is_part_of_python = is_library_file(file) and not is_installed(file)
    return not is_part_of_python and module.partition(".")[0] not in _OPEN_NO_FILES


def _redirect(argument: _PathArgument, open_for_c: Open, module: Any) -> None:
    *owners, name = argument.function.split(".")
    holder = functools.reduce(getattr, owners, module)
    real = getattr(holder, name)

    @functools.wraps(real)
    def call(*args: Any, **kwargs: Any) -> Any:
        place = argument.position
        given = kwargs.get(argument.keyword, next(iter(args[place:]), None))
        if given is None and argument.default:
            given = os.path.expanduser(argument.default)
        if not isinstance(given, (str, bytes, os.PathLike)):
            return real(*args, **kwargs)
        path = open_for_c(given, argument.flags)
        if argument.keyword in kwargs:
            return real(*args, **{**kwargs, argument.keyword: path})
        return real(*args[:place], path, *args[place + 1 :], **kwargs)

    setattr(holder, name, call)


def _without_drivers_in_c(dbm: Any) -> None:
    """`dbm.open` and `shelve` then make a new database with Python's own driver, in the world."""
    dbm._names[:] = [name for name in dbm._names if name not in ("dbm.gnu", "dbm.ndbm")]


def _guard_attach(refuse: Callable[[str], NoReturn], driver: Any) -> None:
    """SQL can open a file from a database in memory, with `ATTACH` or `VACUUM INTO`."""

    def guarded(own: Any) -> Callable[..., int]:
        def authorise(action: int, file: str | None, *rest: object) -> int:
            if action == driver.SQLITE_ATTACH and file not in ("", ":memory:"):
                refuse("open a database")
            return int(own(action, file, *rest) if own else driver.SQLITE_OK)

        return authorise

    plain = driver.connect

    class Connection(driver.Connection):  # type: ignore[misc]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs)
            self.set_authorizer(None)

        def set_authorizer(self, authorizer_callback: Any) -> None:
            super().set_authorizer(guarded(authorizer_callback))

    def connect(*args: Any, **kwargs: Any) -> Any:
        if len(args) < _FACTORY_AS_ARGUMENT:
            kwargs.setdefault("factory", Connection)
        return plain(*args, **kwargs)

    Connection.__module__, Connection.__qualname__ = "sqlite3", "Connection"
    driver.Connection, driver.connect = Connection, connect
