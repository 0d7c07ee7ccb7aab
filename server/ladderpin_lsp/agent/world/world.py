"""The whole world: it is set up once, before the import, and reset for each call."""

from __future__ import annotations

import contextlib
import gc
import hashlib
import os
import re
import sys
from collections.abc import Iterator

from ...model.effects import RUN, SENT, in_words
from ...model.paths import spellings_of
from ...model.protocol.common import DRAW_VARIABLE, Tree, WorldSettings
from . import slow_hashes, waits
from .chance import Chance
from .clock import Clock
from .database import Database
from .databases_of_tests import DatabasesOfTests
from .disk import FOR_PYTEST, PROJECT
from .environment import Environment
from .file_calls import Supervision
from .files import Files
from .journal import Act, Journal
from .network import Network
from .part import Part, Stage
from .patching import ImportHooks
from .processes import Processes
from .streams import Streams

_DRAW = int(os.environ.get(DRAW_VARIABLE) or 0)
_GARBAGE, _YOUNG_COLLECTIONS = 20_000, 20
"""When to collect, once the database has turned the collector off."""
_FOLDER_OF_A_TEST = re.compile(rf"{FOR_PYTEST}/[\w-]+")
_LOCAL_FOLDERS = re.compile(r"(?<![\w./])/(?:tmp|home|Users|root|private|var/folders)/[^\s'\"]+/")


class World:
    def __init__(
        self, tree: Tree, settings: WorldSettings, hooks: ImportHooks, guard: Supervision
    ) -> None:
        self.tree = tree
        self.settings = settings
        self.guard = guard
        self._spellings_of_the_root = spellings_of(tree.root)
        self.stage = stage = Stage(tree.root)
        self.hooks = hooks
        self.environment = Environment(stage, settings.env)
        self.clock = Clock(stage, hooks)
        self.chance = Chance(stage, hooks, _DRAW)
        self.streams = Streams(stage, hooks)
        self.files = Files(stage, hooks, guard, self.clock.own_time)
        for path in tree.committed:
            self.files.put_file(os.path.join(tree.root, path), tree.committed_bytes(path))
        self.network = Network(stage)
        self.processes = Processes(stage, hooks)
        self.database = Database(
            stage,
            hooks,
            DatabasesOfTests(self.files, guard),
            lambda: self.chance.number(-(1 << 62), 1 << 62),
        )
        slow_hashes.install(stage, hooks)
        waits.install(self.clock)
        self._parts: list[Part] = [each for each in vars(self).values() if isinstance(each, Part)]
        self._always: list[Part] = [self.environment]

    @property
    def journal(self) -> Journal:
        return self.stage.journal

    def add(self, part: Part, always: bool = False) -> None:
        """`always` is for the state of a library, which cannot say when it is touched."""
        self._parts.append(part)
        if always:
            self._always.append(part)

    def keep(self) -> None:
        for part in self._parts:
            part.keep()
        if self.files.has_open_files and self.files not in self._always:
            self._always.append(self.files)
        self.stage.importing = False
        self.stage.touched.clear()

    @contextlib.contextmanager
    def setting_up(self) -> Iterator[None]:
        """Between two calls, for more that every later call is to start from."""
        if self.stage.importing:
            yield
            return
        self.begin()
        self.stage.importing = True
        try:
            yield
        finally:
            self.keep()

    @contextlib.contextmanager
    def unnoticed(self) -> Iterator[None]:
        """What we look for as we set the scene is not what the call wants."""
        wants = dict(self.journal.wants)
        try:
            with self.chance.steady():
                yield
        finally:
            self.journal.wants = wants

    def begin(self, attempt: int = 0) -> None:
        self.reset()
        _collect_garbage()
        self.stage.attempt, self.stage.journal = attempt, Journal()
        self.streams.attach()

    def start_a_test(self, test: str, reads_answers: bool, in_a_search: bool) -> None:
        """Files and rows stay, since a fixture that it shares may have made them.

        The clock goes back only for the sake of answers, which may hold the time.
        """
        self.clock.start_a_test(goes_back=reads_answers)
        self.chance.start_again(f"before {test}", in_a_search)
        self.database.of_tests.drop_the_unused()
        _collect_garbage()
        self.stage.journal = Journal()

    def service_needed(self) -> str:
        """Words for a request or a program of the project's that only the recorder answered."""
        acts = (each for each in self.journal.acts if each.verb in (SENT, RUN) and each.place)
        words = (f"it {in_words(self.portable_target(e.target), e.verb)} ({e.place})" for e in acts)
        return next(words, "")

    def mark(self) -> None:
        self.journal.acts.clear()
        for part in self._in_use():
            part.mark()

    def effects(self) -> list[Act]:
        for part in self._in_use():
            part.finish()
        acts = [each._replace(value=each.value or None) for each in self.journal.acts]
        acts += [act for part in self._in_use() for act in part.effects()]
        return [each._replace(target=self.portable_target(each.target)) for each in acts]

    def reset(self) -> None:
        # A library lets go of its connections before the database is put back.
        for part in reversed(self._in_use()):
            part.reset()
        self.stage.touched.clear()

    def _in_use(self) -> list[Part]:
        if not (touched := self.stage.touched):
            return self._always
        return [each for each in self._parts if each in touched or each in self._always]

    def portable(self, text: str) -> str:
        """With the project where it is on every machine."""
        if self.stage.runs_tests and FOR_PYTEST in text:
            text = _FOLDER_OF_A_TEST.sub("<tmp_path>", text)
        for spelling in self._spellings_of_the_root:
            text = text.replace(spelling, PROJECT)
        return text

    def portable_target(self, text: str) -> str:
        """A folder of one machine, which the code may name outright, is known by a digest."""

        def digest(folder: re.Match[str]) -> str:
            return f"…{hashlib.sha256(os.fsencode(folder[0])).hexdigest()[:6]}/"

        return _LOCAL_FOLDERS.sub(digest, self.portable(text).replace(sys.executable, "python"))


def _collect_garbage() -> None:
    if not gc.isenabled() and (counts := gc.get_count())[0] > _GARBAGE:
        gc.collect(1 if counts[2] < _YOUNG_COLLECTIONS else 2)
