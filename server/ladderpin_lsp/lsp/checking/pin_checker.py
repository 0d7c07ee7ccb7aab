"""One pin, kept checked. A newer edit cancels older work, whose result is then never shown."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Callable

from ...engine.commands.merge import is_in_conflict
from ...engine.project.locate import Project, locate, relative
from ...engine.project.outside import could_be_added
from ...engine.session import Bundle, Digests, Session
from ...model.errors import Cancelled, LadderpinError, PinError
from ...model.outcomes import Outcome, Report, Verdict
from ...model.paths import from_the_root
from ...model.pin import Pin, is_part_of
from ...model.protocol.common import Tree
from ...model.reads import digest_now
from ...model.refs import PYTHON
from ...pool.task import Task
from ...verdicts.searched import with_the_last_search
from ..editor.client import Client
from ..editor.documents import Documents
from ..editor.progress import Work
from ..editor.settings import OFF, ON_TYPE
from .background_search import BackgroundSearch
from .folder import Folder
from .pin_reader import PinReader
from .result import Result
from .unsaved import UnsavedTexts

_QUIET_SECONDS = 0.5


def _as_replayed(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [e.replayed or e for e in outcomes if e.entry or not e.replayed]


class PinChecker:
    def __init__(
        self,
        pin_path: Path,
        folder: Folder,
        client: Client,
        documents: Documents,
        changed: Callable[[Collection[Path]], None],
        started: Callable[[], None],
    ) -> None:
        """`changed` is called with the files that were waiting, whenever there is more to show."""
        self.pin_path = pin_path
        self.folder = folder
        self._pin = PinReader(pin_path)
        self._pin_stamps = self._pin.stamps()
        self.result: Result | None = None
        self.error: LadderpinError | None = None
        self.is_in_conflict = False
        """Whether the pin cannot be read in the middle of a merge."""
        self.background = BackgroundSearch(folder, self._show_the_search, lambda: changed(()))
        self._replayed: Result | None = None
        """As `result`, but with nothing that a search has found."""
        self._last_search: Report | None = None
        self._early: dict[str, Result] = {}
        self._data_seen: dict[str, str] = {}
        self._digests = Digests()
        self._folders: set[Path] = set()
        """Those that the last check read, or that were there when it began."""
        self._current: set[str] = set()
        self._texts = UnsavedTexts()
        self._client = client
        self._documents = documents
        self._changed = changed
        self._started = started
        self._waiting: set[Path] = set()
        self._due: float | None = None
        self._forced = False
        self._bundle: Bundle | None = None
        self._sooner = asyncio.Event()
        self._work: Work | None = None
        self._loop_task: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        return self._due is not None or self._work is not None

    def concerns(self, path: Path) -> bool:
        if self.is_part_of_the_pin(path):
            return True
        if self.result is None:
            return path.is_relative_to(self.folder.path)
        root = self.result.project.root
        is_used = from_the_root(str(path), str(root)) in self.result.report.data
        return is_used or relative(path, root) is not None

    def is_part_of_the_pin(self, file: Path) -> bool:
        return is_part_of(self.pin_path, file)

    @property
    def file_with_the_error(self) -> Path:
        file = self.error.path if isinstance(self.error, PinError) else self.pin_path
        return file if self.is_part_of_the_pin(file) else self.pin_path

    def pin_was_written(self) -> bool:
        """Says whether any of its files has changed, since this was last asked or it was read."""
        before, self._pin_stamps = self._pin_stamps, self._pin.stamps()
        return before != self._pin_stamps

    def result_for(self, path: str) -> Result | None:
        return self._early.get(path, self.result)

    def results(self) -> list[Result]:
        return [*filter(None, [self.result]), *self._early.values()]

    def is_early(self, path: str) -> bool:
        """Whether the file's verdicts are current although other files are still being probed."""
        return path in self._current and self._due is None

    def schedule(
        self,
        file: Path | None = None,
        *,
        edited: bool = True,
        delay: float = 0,
        force: bool = False,
    ) -> None:
        """`file` is probed first. `force` probes even when the `run` setting is off."""
        if file is not None:
            self._waiting.add(file)
        if edited and (file is None or file.suffix != ".py"):
            self._bundle = None
        if edited and self._work is not None:
            self._work.cancel()
        if edited:
            self.background.stop(forget=True)
        if not edited and self.folder.settings.run == OFF and (self.result or self.busy):
            return
        self._forced |= force
        self._due = asyncio.get_running_loop().time() + delay
        self._sooner.set()
        if self._loop_task is None or self._loop_task.done():
            self._loop_task = self._client.spawn(self._run())
            self._started()

    async def settled(self) -> None:
        if self._loop_task is not None:
            await asyncio.wait([self._loop_task])

    def close(self) -> None:
        self._due = None
        self.background.close()
        if self._work is not None:
            self._work.cancel()

    def has_other_data(self) -> bool:
        """Whether a file that an answer depends on has changed, which editors seldom report."""
        if self.result is None:
            return False
        tree, read = Tree(str(self.result.project.root)), self.result.report.data
        before = {key: self._data_seen.get(key, digest) for key, digest in read.items()}
        self._data_seen = {key: digest_now(tree, key, self._digests.of) for key in read}
        return self._data_seen != before

    def has_lost_a_folder(self) -> bool:
        """When one is moved, editors report nothing of the files in it."""
        return not self.busy and not all(map(Path.is_dir, self._folders))

    def could_add(self, path: str) -> bool:
        """Whether this is a source file that the pinned paths leave out."""
        result = self.result
        return result is not None and could_be_added(path, result.project, result.config)

    def is_being_typed(self, path: str) -> bool:
        """Whether its verdicts are from before it stopped parsing."""
        return path in self._texts.unparsed

    def load(self) -> tuple[Project, Pin]:
        pin = self._pin.read()
        return locate(self.pin_path, pin, self.folder.path), pin

    def session(self, task: Task) -> Session:
        return self.folder.session(*self.load(), task)

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while self._due is not None:
            if self._due > loop.time():
                self._sooner.clear()
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self._sooner.wait(), self._due - loop.time())
                continue
            self._due, self._current = None, set()
            self._folders = set(filter(Path.is_dir, self._folders))
            quiet_for = _QUIET_SECONDS if (self.result or self.error) and not self._forced else 0
            title = None if self._client.shows_status else "ladderpin: checking"
            work = self._work = Work(self._client, title, quiet_for)
            result = error = None
            try:
                result = await self._check(work)
            except Cancelled:
                pass
            except LadderpinError as known:
                error = known
            except Exception as unknown:
                logging.getLogger(__name__).exception("a check failed")
                error = LadderpinError(f"internal error: {unknown!r}")
            is_unreadable = isinstance(error, PinError)
            self.is_in_conflict = is_unreadable and await asyncio.to_thread(self._is_being_merged)
            self._work = None
            if work.cancelled and self._due is not None:
                continue
            # Cancelled by the user, the last result is out of date and there is no other.
            self._replayed, self.error = (None, None) if work.cancelled else (result, error)
            self.result = self._replayed and self._with_the_last_search(self._replayed)
            self._folders |= self.result.folders if self.result else set()
            self._early = {}
            self._forced &= self._due is not None
            self.look_further()
            self._announce()

    def _is_being_merged(self) -> bool:
        return self.folder.consent.granted and is_in_conflict(self.pin_path)

    def look_further(self) -> None:
        """Searches the edits for what their rungs cannot show."""
        result = self._replayed
        if result is None or self.busy or self._unsaved(result.project):
            return
        files = (each.path for each in self._documents.open.values() if each.path.suffix == ".py")
        paths = {path for each in files if (path := relative(each, result.project.root))}
        self.background.start(result, {*filter(result.project.covers, paths)})

    def _show_the_search(self, replayed: Result, report: Report) -> None:
        self._last_search = report
        if replayed is self._replayed:
            self.result = Result(replayed.project, report)
        self._changed(())

    def _with_the_last_search(self, result: Result) -> Result:
        """A warning that the search found must not blink off and on with every save."""
        last = self._last_search
        return Result(result.project, with_the_last_search(result.report, last)) if last else result

    def _announce(self) -> None:
        waiting = set(self._waiting)
        if self._due is None:
            self._waiting.clear()
        self._changed(waiting)

    async def _check_edited(self, work: Work) -> None:
        """Show a warning on the function that was just edited before anything else is looked at."""
        result, folder = self.result, self.folder
        if result is None or len(self._waiting) != 1 or result.report.having(Verdict.AMBIGUOUS):
            return
        if folder.settings.run == OFF or folder.settings.assay or not folder.consent.granted:
            return
        project, pin = result.project, result.report.pin
        path = relative(next(iter(self._waiting)), project.root) or ""
        last, unsaved = self._early.get(path, result), self._unsaved(project)
        before = _as_replayed(last.by_path.get(path, ()))
        if not before or not path.endswith(".py") or last.report.pin is not pin:
            return

        def job() -> Report | None:
            if not self._pin.is_current_for(pin, path):
                return None
            session = folder.session(project, pin, work)
            return session.check_edited(
                before, last.report, self._texts.that_parse(session, unsaved)
            )

        if (report := await asyncio.to_thread(job)) and not work.cancelled:
            self._early[path] = self._with_the_last_search(Result(project, report))
            self._announce()

    async def _check(self, work: Work) -> Result | None:
        waiting = set(self._waiting)
        await self._check_edited(work)
        self._pin_stamps = await asyncio.to_thread(self._pin.stamps)
        project, pin = await asyncio.to_thread(self.load)
        if self.folder.settings.run == OFF and not self._forced:
            return None
        if not await self.folder.consent.obtain():
            return None
        loop, bundle, unsaved = asyncio.get_running_loop(), self._bundle, self._unsaved(project)
        first = {path for each in waiting if (path := relative(each, project.root))}
        last = ((path, self.result_for(path)) for path in first)
        before = _as_replayed(
            e for path, result in last if result for e in result.by_path.get(path, ())
        )

        def show_early(report: Report) -> None:
            if not work.cancelled:
                # Files that an interrupted run got to are still newer than the last full result.
                older = {path: each for path, each in self._early.items() if path not in first}
                result = self._with_the_last_search(Result(project, report))
                self._early = {**older, **dict.fromkeys(first, result)}
                self._current = set() if report.is_before_tests else first
                self._announce()

        def early(report: Report) -> None:
            loop.call_soon_threadsafe(show_early, report)

        def job() -> tuple[Report, Bundle | None]:
            session = self.folder.session(project, pin, work)
            report = session.replay(
                unsaved=self._texts.that_parse(session, unsaved),
                bundle=bundle,
                first=first,
                early=early,
                before=before,
            )
            return report, session.bundle

        report, bundle = await work.run(job)
        if not work.cancelled and bundle is not None and bundle.language != PYTHON:
            self._bundle = bundle
        return Result(project, report)

    def _unsaved(self, project: Project) -> Mapping[str, str]:
        settings = self.folder.settings
        return {
            path: "\n".join(document.lines)
            for document in self._documents.open.values()
            if settings.run == ON_TYPE
            and document.unsaved
            and document.path.suffix == ".py"
            and (path := relative(document.path, project.root))
        }
