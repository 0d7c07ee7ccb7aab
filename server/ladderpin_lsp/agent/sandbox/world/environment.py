"""Environment variables: those of the settings, and stand-ins for what an import requires."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Mapping
from types import FrameType
from typing import Any

from .disk import HOME, TEMPORARY
from .journal import ENV
from .part import Part, Stage

_READERS = ("os", "collections", "_collections_abc", "environ", "decouple", "environs")
"""The project reads variables through these."""
_BY_NAME = (
    (r"(DATABASE|DB|SQLALCHEMY\w*|POSTGRES\w*)_(URL|URI|DSN)$", "sqlite:///database.sqlite3"),
    (r"(REDIS|CACHE|BROKER)\w*_(URL|URI)$", "redis://cache.example.com:6379/0"),
    (r"(URL|URI|ENDPOINT|ORIGINS?|DSN)$", "https://service.example.com"),
    (r"(HOSTS?|DOMAIN|SERVER)$", "service.example.com"),
    (r"(EMAIL|SENDER|_FROM)$", "someone@example.com"),
    (r"(^|_)(DEBUG|ENABLED?|DISABLED?|USE|IS|TLS|SSL|VERBOSE|TESTING)(_|$)", "0"),
    (r"(^|_)(PORT|TIMEOUT|SIZE|COUNT|LIMIT|MAX|MIN|SECONDS|MINUTES|DAYS|TTL|ID)(_|$)", "30"),
    (r"LOG_?LEVEL$", "INFO"),
    (r"ALGORITHM$", "HS256"),
    (r"(DIR|PATH|FOLDER|ROOT)$", HOME),
)


def stand_in_for(name: str) -> str:
    found = (value for pattern, value in _BY_NAME if re.search(pattern, name.upper()))
    return next(found, f"stand-in-for-{name.lower()}".ljust(32, "-"))


class Environment(Part):
    def __init__(self, stage: Stage, given: Mapping[str, str]) -> None:
        super().__init__(stage)
        places = {"HOME": HOME, "USERPROFILE": HOME, "TMPDIR": TEMPORARY}
        os.environ.update({**places, **given})
        self.missed: list[str] = []
        """What the import looked for in vain, the latest last."""
        self._variables: dict[Any, Any] = vars(os.environ)["_data"]
        self._kept = dict(self._variables)
        kind: Any = type(os.environ)
        look_up = kind.__getitem__

        def noting(variables: Any, name: Any) -> Any:
            if variables is os.environ and stage.callers.project_calls(_READERS):
                self._note(name, variables.encodekey(name) in self._variables, sys._getframe(1))
            return look_up(variables, name)

        kind.__getitem__ = noting

    def _note(self, name: str, is_set: bool, caller: FrameType) -> None:
        if not self.stage.importing:
            if os.environ.encodekey(name) not in self._kept:
                self.want(ENV, name)
        elif is_set:
            return
        elif self.stage.callers.is_project(caller) and not _is_in_a_try(caller):
            os.environ[name] = stand_in_for(name)
        else:
            self.missed.append(name)

    def keep(self) -> None:
        self._kept = dict(self._variables)

    def reset(self) -> None:
        if self._variables != self._kept:
            decode = os.environ.decodekey
            for key in self._variables.keys() - self._kept.keys():
                del os.environ[decode(key)]
            for key, value in self._kept.items():
                os.environ[decode(key)] = os.environ.decodevalue(value)


def _is_in_a_try(frame: FrameType) -> bool:
    """Then the code has its own plan for a variable that is not set."""
    with open(frame.f_code.co_filename, "rb") as source:
        tree = ast.parse(source.read())
    bodies = (each.body for each in ast.walk(tree) if isinstance(each, ast.Try))
    return any(b[0].lineno <= frame.f_lineno <= (b[-1].end_lineno or 0) for b in bodies)
