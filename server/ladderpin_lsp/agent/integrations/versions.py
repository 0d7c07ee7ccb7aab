"""States which versions of each library are supported, and refuses to import any other.

An adapter that does not fit its library can let an effect go unseen, or fail in a way that looks
like the project's fault. `docs/frameworks.md` has the same table, and
`tests/applications/test_versions.py` runs both ends of each range.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, NamedTuple, NoReturn

from ...model.paths import is_installed
from ...model.refusals import Refusal, RefusalKind
from ..world.journal import Journal
from ..world.world import World

_METADATA = re.compile(r"(\w+)-(\d[^-]*?)(?:-.*)?\.(?:dist|egg)-info")


class Library(NamedTuple):
    name: str
    """The name under which it is installed."""
    module: str
    oldest: str
    newest: str = ""
    """The last series that is supported, such as `2` or `6.1`. Empty if there is no limit."""

    def supports(self, version: str) -> bool:
        numbers, oldest, newest = map(_numbers, (version, self.oldest, self.newest))
        return (*numbers, 0, 0) >= oldest and numbers[: len(newest)] <= newest

    @property
    def supported(self) -> str:
        return f"{self.oldest} to {self.newest}.x" if self.newest else f"{self.oldest} or later"


# A range ends with the current major version. For Django and SQLAlchemy it ends with the current
# feature release, since those rename settings and drop names. attrs numbers releases by the year.
LIBRARIES = (
    Library("Django", "django", "3.2", "6.1"),
    Library("djangorestframework", "rest_framework", "3.12", "3"),
    Library("FastAPI", "fastapi", "0.85", "0"),
    Library("Starlette", "starlette", "0.20.4", "1"),
    Library("Flask", "flask", "2.0", "3"),
    Library("Werkzeug", "werkzeug", "2.0", "3"),
    Library("click", "click", "7.1.2", "8"),
    Library("typer", "typer", "0.3", "0"),
    Library("pydantic", "pydantic", "1.9", "2"),
    Library("pydantic-settings", "pydantic_settings", "2.0", "2"),
    Library("attrs", "attr", "19.2"),
    Library("SQLAlchemy", "sqlalchemy", "1.4.24", "2.1"),
    Library("requests", "requests", "2.22", "2"),
    Library("httpx", "httpx", "0.23", "0"),
    Library("numpy", "numpy", "1.20", "2"),
    Library("pandas", "pandas", "1.2", "3"),
    Library("pytest", "pytest", "6.2", "9"),
    Library("time-machine", "time_machine", "2.5", "3"),
)
_BY_MODULE = {library.module: library for library in LIBRARIES}


class UnsupportedVersion(ImportError):
    """Stops the import of a library. Its message names the version and the supported range."""


def refusal_in(journal: Journal) -> Refusal | None:
    """Gives the reason why the import or the call with this journal cannot count, if any."""
    return Refusal(journal.unsupported, RefusalKind.UNSUPPORTED) if journal.unsupported else None


def refuse(world: World, why: str) -> NoReturn:
    """Raises, and also notes it in the journal, since code may catch an `ImportError`."""
    world.journal.unsupported = why
    raise UnsupportedVersion(why)


class VersionCheck:
    """An import finder that lets no unsupported library run, and leaves all else to the others."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._versions: dict[str, dict[str, str]] = {}

    def install(self) -> None:
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if (library := _BY_MODULE.get(name)) is None:
            return None
        spec = PathFinder.find_spec(name)
        # A module of that name may be the project's own, or a checkout that has no real version.
        if spec is None or spec.origin is None or not is_installed(spec.origin):
            return None
        version = self._version_of(library, spec.origin, spec.submodule_search_locations)
        if version is None or library.supports(version):
            return None
        why = f"it needs {library.name} {version}, and ladderpin supports {library.supported}"
        spec.loader = _RefusingLoader(self._world, why)  # type: ignore[assignment]
        return spec

    def _version_of(self, library: Library, file: str, package: Sequence[str] | None) -> str | None:
        """Reads it from the name of the metadata beside the library, without importing anything."""
        folder = os.path.dirname(package[0] if package else file)
        if folder not in self._versions:
            self._versions[folder] = _versions_in(folder)
        return self._versions[folder].get(library.name.lower().replace("-", "_"))


class _RefusingLoader:
    """Refuses a real import. Code that only asks whether the library exists gets its answer."""

    def __init__(self, world: World, why: str) -> None:
        self._world = world
        self._why = why

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: object) -> None:
        refuse(self._world, self._why)


def _versions_in(folder: str) -> dict[str, str]:
    """Maps each installed name to its version. If an upgrade left two, the later one counts."""
    with contextlib.suppress(OSError):
        found = filter(None, map(_METADATA.fullmatch, os.listdir(folder)))
        return {it[1].lower(): it[2] for it in sorted(found, key=lambda it: _numbers(it[2]))}
    return {}


def _numbers(version: str) -> tuple[int, ...]:
    """Gives `(6, 2)` for `6.2rc1`, so that a pre-release counts as its release."""
    release = re.match(r"\d+(\.\d+)*", version)
    return tuple(map(int, release[0].split("."))) if release else ()
