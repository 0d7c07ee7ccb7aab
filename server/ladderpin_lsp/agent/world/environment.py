"""Environment variables: those of the settings, and stand-ins for what an import requires."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping
from types import FrameType
from typing import Any

from ..sandbox import scratch
from .callers import has_a_fallback
from .disk import HOME, TEMPORARY
from .journal import ENV
from .part import Part, Stage

STAND_IN = "stand-in-for-"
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
    (r"(TIME_?ZONE|(^|_)TZ)$", "UTC"),
    (r"LANGUAGE(_CODE)?$", "en-us"),
    (r"VERSION$", "1.0.0"),
    (r"(DIR|PATH|FOLDER|ROOT)$", HOME),
)


def stand_in_for(name: str) -> str:
    found = (value for pattern, value in _BY_NAME if re.search(pattern, name.upper()))
    return next(found, f"{STAND_IN}{name.lower()}".ljust(32, "-"))


class Environment(Part):
    def __init__(self, stage: Stage, given: Mapping[str, str]) -> None:
        super().__init__(stage)
        places = {"HOME": HOME, "USERPROFILE": HOME, "TMPDIR": TEMPORARY}
        os.environ.update({**places, **given})
        self._given = given
        _point_c_code_at_the_scratch_folder()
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
        if name not in self._given:
            self.stage.note_the_caller()
        if not self.stage.importing:
            if os.environ.encodekey(name) not in self._kept:
                self.want(ENV, name)
        elif is_set:
            return
        elif self.stage.callers.is_project(caller) and not has_a_fallback(caller):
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
            _point_c_code_at_the_scratch_folder()


def _point_c_code_at_the_scratch_folder() -> None:
    """`putenv` reaches C code, and leaves `os.environ` as it is."""
    for name, folder in scratch.VARIABLES.items():
        os.putenv(name, folder)
