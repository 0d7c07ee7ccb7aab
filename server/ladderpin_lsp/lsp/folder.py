"""A workspace folder: its settings, its consent and its agents."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from ..engine.bundle import Bundle, split_command
from ..engine.files import walk
from ..engine.inventory import Inventory
from ..engine.observer import Observer
from ..engine.prober import Options, Prober
from ..engine.project import Project, real
from ..engine.witnessing import Witness
from ..model.errors import Cancelled, LadderpinError
from ..model.outcomes import Outcome
from ..model.pin import DEFAULT_NAME, Pin
from ..probing import interpreter
from ..probing.pool import WORKERS, Pool
from ..probing.process import Launch
from ..probing.task import Task
from .client import Client
from .consent import Consent
from .settings import Settings

PIN_SUFFIX = ".pin.json"
UNTRUSTED = "this folder is not trusted, so none of its code is run"


class Folder:
    def __init__(self, client: Client, uri: str, path: Path, trusted: bool | None) -> None:
        self.uri = uri
        self.path = real(path)
        self.settings = Settings()
        self.consent = Consent(client, self.path, trusted)
        self._lock = threading.Lock()
        self._probers: dict[tuple[str, bool], Prober] = {}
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

    def observe(
        self,
        project: Project,
        pin: Pin,
        task: Task,
        *,
        unsaved: Mapping[str, str] | None = None,
        plan_all: bool = False,
        bundle: Bundle | None = None,
        only: Sequence[Outcome] = (),
    ) -> Observer:
        """It blocks, so it belongs on a thread."""
        prober = self._prober(project.root)
        return Observer(
            Inventory(
                project,
                pin,
                prober,
                task,
                unsaved=unsaved,
                plan_all=plan_all,
                bundle=bundle,
                only=only,
            )
        )

    def witness(self, project: Project, task: Task, aside: bool = False) -> Witness:
        """`aside` gives it one agent of its own, so that no save ever waits for it."""
        return Witness(project, self._prober(project.root, aside), task)

    def _prober(self, root: Path, aside: bool = False) -> Prober:
        """The only way from the server to a process."""
        if not self.consent.granted:
            raise LadderpinError(UNTRUSTED)
        settings = self.settings
        nearby = [each for each in (root, *root.parents) if each.is_relative_to(self.path)]
        python = interpreter.choose(
            settings.interpreter, nearby or [self.path], self.path, settings.default_interpreter
        )
        assay = split_command(settings.assay, str(self.path)) if settings.assay.strip() else ()
        options = Options(assay, settings.timeout, settings.shared_only)
        with self._lock:
            if self._closed:
                raise Cancelled
            known = self._probers.get((python, aside))
            if known is None or known.options != options:
                launch = Launch(python, str(self.path))
                pool = known.pool if known else Pool(launch, 1 if aside else WORKERS)
                known = self._probers[python, aside] = Prober(pool, options, lasting=True)
        known.pool.retire_outdated()
        return known

    def stop_agents(self, for_good: bool = False) -> None:
        with self._lock:
            self._closed |= for_good
            probers, self._probers = self._probers, {}
        for prober in probers.values():
            prober.pool.close()
