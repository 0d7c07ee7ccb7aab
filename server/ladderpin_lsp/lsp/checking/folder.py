"""A workspace folder: its settings, its consent and its agents."""

from __future__ import annotations

import threading
from pathlib import Path
from urllib.parse import quote

from ...engine.project.locate import Project, real
from ...engine.project.walking import walk
from ...engine.session import (
    Engine,
    EngineSettings,
    Session,
)
from ...model.errors import Cancelled, LadderpinError
from ...model.pin import DEFAULT_NAME, PIN_SUFFIX, Pin
from ...pool.task import Task
from ..editor.client import Client
from ..editor.consent import Consent
from ..editor.settings import Settings

UNTRUSTED = "this folder is not trusted, so none of its code is run"


class Folder:
    def __init__(self, client: Client, uri: str, path: Path, trusted: bool | None) -> None:
        self.uri = uri
        self.path = real(path)
        self.settings = Settings()
        self.consent = Consent(client, self.path, trusted)
        self._lock = threading.Lock()
        self._engine: Engine | None = None
        self._closed = False

    @property
    def main_pin(self) -> Path:
        return real(self.path / Path(self.settings.pin or DEFAULT_NAME).expanduser())

    def find_pins(self) -> set[Path]:
        """A pin that the settings name counts even if it is absent, so that this gets reported."""
        if self.settings.pin:
            return {self.main_pin}
        return {real(each) for each in walk(self.path, PIN_SUFFIX)}

    def uri_of(self, file: Path) -> str:
        """In the client's spelling of this folder."""
        if not file.is_relative_to(self.path):
            return file.as_uri()
        below = file.relative_to(self.path).as_posix().encode("utf-8", "surrogateescape")
        return f"{self.uri.rstrip('/')}/{quote(below)}"

    def session(self, project: Project, pin: Pin | None, task: Task) -> Session:
        """The only way from the server to a process. It blocks, so it belongs on a thread."""
        if not self.consent.granted:
            raise LadderpinError(UNTRUSTED)
        with self._lock:
            if self._closed:
                raise Cancelled
            if self._engine is None:
                self._engine = Engine(self.path, self._engine_settings(), lasting=True)
            engine = self._engine
        return engine.session(project, pin, task)

    def _engine_settings(self) -> EngineSettings:
        settings = self.settings
        return EngineSettings(
            base=self.path,
            python=settings.interpreter,
            default_python=settings.default_interpreter,
            assay=settings.assay.strip() or None,
            timeout=settings.timeout,
            shared_only=settings.shared_only,
            tests=settings.tests,
            search=settings.diff,
        )

    def has_another_environment(self) -> bool:
        engine = self._engine
        return engine is not None and self.consent.granted and engine.has_another_environment()

    def stop_agents(self, for_good: bool = False) -> None:
        with self._lock:
            self._closed |= for_good
            engine, self._engine = self._engine, None
        if engine is not None:
            engine.close()
