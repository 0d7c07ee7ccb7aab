"""The commands. Each takes one object and returns one, with `error` set if it could not run."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Callable, TypeVar

from lsprotocol import types

from ..engine.accept import accept, find_outcome
from ..engine.changes import Changes, require_reason
from ..engine.gate import RUNS
from ..engine.pin import pin
from ..engine.project import locate, real, relative
from ..engine.update import update
from ..model.errors import Cancelled, LadderpinError
from ..model.outcomes import Outcome, Verdict
from ..model.pin import Pin
from ..model.refs import name_of
from ..model.text import count, printable
from ..pinfile import store
from ..probing.task import Task
from ..verdicts import phrases
from ..verdicts.acceptance import ACCEPTABLE
from ..verdicts.compare import answers_digest
from . import offers, rung_listing
from .documents import path_of_uri
from .folder import UNTRUSTED, Folder
from .progress import Work
from .scratch import Scratch
from .watch import Watch
from .workspace import Workspace

T = TypeVar("T")
Json = dict[str, Any]
_Write = Callable[["str | None", Task], Changes]


def _get(argument: Json, key: str, kind: type[T]) -> T | None:
    value = argument.get(key)
    if value is not None and not isinstance(value, kind):
        raise LadderpinError(f"`{key}` in the argument of the command must be a {kind.__name__}")
    return value


class Commands:
    def __init__(self, workspace: Workspace, scratch: Scratch) -> None:
        self._workspace = workspace
        self._client = workspace.client
        self._scratch = scratch
        self.handlers: dict[str, Callable[[Json], Awaitable[Json]]] = {
            offers.ACCEPT: self._accept,
            offers.ACCEPT_ALL: self._accept_all,
            offers.SHOW_RUNG: self._show_rung,
            offers.UPDATE: self._update,
            offers.CHECK: self._check,
            offers.PIN: self._pin,
            offers.TRUST: self._trust,
        }

    async def execute(self, name: str, arguments: Sequence[Any]) -> Json:
        try:
            argument = arguments[0] if arguments and arguments[0] is not None else {}
            if not isinstance(argument, dict) or len(arguments) > 1:
                raise LadderpinError(f"{name} takes one object as its argument")
            await self._workspace.ready()
            return await self.handlers[name](argument)
        except Cancelled:
            return {"error": "cancelled"}
        except (LadderpinError, OSError) as error:
            self._client.tell(str(error), types.MessageType.Error)
            return {"error": str(error)}

    def _path(self, argument: Json, key: str) -> Path | None:
        text = _get(argument, key, str)
        return real(path_of_uri(text) or text) if text else None

    def _watches(self, argument: Json) -> list[Watch]:
        """The pin that the argument names, or those around its `uri`, or all."""
        pin_path, path = self._path(argument, "pin"), self._path(argument, "uri")
        found = [
            watch
            for watch in self._workspace.watches.values()
            if pin_path in (None, watch.pin_path)
            and (path is None or watch.concerns(path) or watch.pin_path.is_relative_to(path))
        ]
        if not found:
            raise LadderpinError("there is no pin here; run `ladderpin pin` first")
        return found

    def _find(self, argument: Json) -> tuple[Watch, Outcome]:
        ref = _get(argument, "ref", str)
        if not ref:
            raise LadderpinError("the argument of the command has no `ref`")
        for watch in self._watches(argument):
            for result in reversed(watch.results()):
                if outcome := find_outcome(result.report, ref):
                    return watch, outcome
        raise LadderpinError(f"there is no verdict on {ref}; check again")

    def _work(self, doing: str, argument: Json) -> Work:
        return Work(self._client, f"ladderpin: {doing}", token=_get(argument, "progress", str))

    async def _require_trust(self, folder: Folder) -> None:
        if not await folder.consent.obtain(again=True):
            raise LadderpinError(UNTRUSTED)

    async def _accept(self, argument: Json) -> Json:
        watch, outcome = self._find(argument)
        digest = _get(argument, "digest", str) or answers_digest(outcome)
        return await self._accept_these(argument, {watch: {outcome.ref: digest}})

    async def _accept_all(self, argument: Json) -> Json:
        watches, file = self._watches(argument), self._path(argument, "uri")
        if shown := _get(argument, "changes", dict):
            if len(watches) > 1 or not all(isinstance(each, str) for each in shown.values()):
                raise LadderpinError("`changes` must map refs to digests, and needs one `pin`")
            return await self._accept_these(argument, {watches[0]: shown})
        wanted: dict[Watch, dict[str, str]] = {}
        for watch in watches:
            if result := watch.result:
                only = relative(file, result.project.root) if file and file.is_file() else None
                for outcome in result.report.having(*ACCEPTABLE):
                    if only in (None, outcome.path):
                        wanted.setdefault(watch, {})[outcome.ref] = answers_digest(outcome)
        if not wanted:
            raise LadderpinError("there is no change to accept")
        return await self._accept_these(argument, wanted)

    async def _accept_these(self, argument: Json, wanted: dict[Watch, dict[str, str]]) -> Json:
        def write(reason: str | None, task: Task) -> Changes:
            total = Changes()
            for watch, digests in wanted.items():
                observer = watch.folder.observe(*watch.load(), task)
                total.add(accept(observer, digests, reason, RUNS))
            return total

        about = [
            f"{outcome.ref}: {outcome.detail}"
            for watch, digests in wanted.items()
            for outcome in (watch.result.report.outcomes if watch.result else ())
            if outcome.ref in digests
        ]
        return await self._write(list(wanted), argument, write, ["To accept:", *about])

    async def _update(self, argument: Json) -> Json:
        prune, about, refs = bool(_get(argument, "prune", bool)), [], []
        if _get(argument, "ref", str):
            watch, outcome = self._find(argument)
            watches, refs = [watch], [outcome.ref]
            if prune or outcome.verdict in (Verdict.ARITY, Verdict.EXPIRED):
                about = [
                    "To remove:" if prune else "To pin again:",
                    f"{outcome.ref}: {outcome.detail}",
                ]
        else:
            watches = self._watches(argument)
            about = ["To remove every missing and unprobeable function."] * prune

        def write(reason: str | None, task: Task) -> Changes:
            total = Changes()
            for each in watches:
                observer = each.folder.observe(*each.load(), task, plan_all=True)
                total.add(update(observer, refs, reason, prune, RUNS))
            return total

        return await self._write(watches, argument, write, about)

    async def _write(
        self, watches: list[Watch], argument: Json, write: _Write, about: list[str]
    ) -> Json:
        """`about` describes what a reason is needed for. It is empty if none is needed."""
        reason = _get(argument, "reason", str)
        if reason is not None:
            require_reason(reason)
        for watch in watches:
            await self._require_trust(watch.folder)
        if reason is None and about:
            path = self._scratch.ask_reason(about, self._later(watches, write))
            self._client.spawn(self._client.show_file(path, "write the reason, and save, in"))
            return {"pending": path.as_uri()}
        work = self._work("writing the pin", argument)
        changes = await work.run(lambda: write(reason, work))
        self._announce(watches, changes)
        for watch in watches:
            await watch.settled()
        return asdict(changes)

    def _later(self, watches: list[Watch], write: _Write) -> Callable[[str], bool]:
        loop = asyncio.get_running_loop()

        def post(callback: Callable[..., None], *values: Any) -> None:
            # The session may have ended by now. The accept must land all the same.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(callback, *values)

        def use(reason: str) -> bool:
            try:
                changes = write(reason, Task())
            except (LadderpinError, Cancelled) as error:
                post(self._client.tell, str(error) or "interrupted", types.MessageType.Error)
                return False
            post(self._announce, watches, changes)
            return not changes.refused

        return use

    def _announce(self, watches: list[Watch], changes: Changes) -> None:
        for watch in watches:
            watch.schedule(force=True)
        done = [
            f"{c.action} {name_of(c.ref)}" + f" ({c.detail})" * bool(c.detail) for c in changes.done
        ]
        refused = [f"{name_of(ref)}: {why}" for ref, why in changes.refused.items()]
        notes = _first_few(done)
        notes += [f"{count(len(changes.left), 'function')} left to decide on"] * bool(changes.left)
        notes += [phrases.unchecked(changes.unchecked)] * bool(changes.unchecked)
        if notes or not refused:
            self._client.tell("; ".join(notes) or "the pin is up to date")
        if refused:
            self._client.tell("refused " + "; ".join(_first_few(refused)), types.MessageType.Error)

    async def _show_rung(self, argument: Json) -> Json:
        _, outcome = self._find(argument)
        if outcome.entry is None:
            raise LadderpinError(f"{outcome.ref} is not pinned, so it has no rungs")
        if _get(argument, "open", bool) is False:
            pinned, current = (
                [*map(printable, side)] for side in zip(*rung_listing.sides(outcome))
            )
            name = printable(name_of(outcome.current_ref))
            return {"name": name, "pinned": pinned, "current": current}
        path = self._scratch.write(name_of(outcome.ref), ".diff", rung_listing.unified(outcome))
        self._client.spawn(self._client.show_file(path, "the rungs are in"))
        return {"uri": path.as_uri()}

    async def _check(self, argument: Json) -> Json:
        self._workspace.configure()
        await self._workspace.ready()
        watches, results = self._watches(argument), []
        for watch in watches:
            await self._require_trust(watch.folder)
            watch.schedule(force=True)
        for watch in watches:
            await watch.settled()
            if watch.error:
                raise watch.error
            if watch.result is None:
                raise Cancelled
            report = watch.result.report
            self._client.tell("; ".join([phrases.denominator(report), *phrases.caveats(report)]))
            summary = {verdict.value: number for verdict, number in report.counts.items()}
            results.append({"pin": watch.folder.uri_of(watch.pin_path), "summary": summary})
        return {"pins": results}

    def _folder(self, argument: Json) -> Folder:
        path, folders = self._path(argument, "uri"), list(self._workspace.folders.values())
        if path is None and len(folders) == 1:
            return folders[0]
        if path is None or (folder := self._workspace.folder_of(path)) is None:
            raise LadderpinError("name a workspace folder, as `uri`")
        return folder

    async def _trust(self, argument: Json) -> Json:
        folder = self._folder(argument)
        if folder.consent.undecided:
            folder.consent.decide(True)
        await self._require_trust(folder)
        for watch in self._workspace.watches.values():
            if watch.folder is folder:
                watch.schedule()
        self._client.tell(f"{folder.path} is trusted")
        return {"trusted": folder.uri}

    async def _pin(self, argument: Json) -> Json:
        folder = self._folder(argument)
        pin_path = folder.main_pin
        existing = [each for each in self._workspace.watches.values() if each.folder is folder]
        if store.read_if_any(pin_path) or any(each.pin_path != pin_path for each in existing):
            self._workspace.configure()
            await self._workspace.ready()
            return await self._update({"uri": folder.uri, "progress": argument.get("progress")})
        await self._require_trust(folder)
        project = locate(pin_path, None, folder.path)
        work = self._work("pinning", argument)
        pinned = await work.run(
            lambda: pin(folder.observe(project, Pin({}, {}, {}), work, plan_all=True), RUNS).pin
        )
        watch = self._workspace.watch(pin_path, folder)
        watch.schedule(force=True)
        await watch.settled()
        total = count(len(pinned.entries), "function")
        self._client.tell(f"pinned {total} in {pin_path.name}; {len(pinned.not_pinned)} not pinned")
        return {"pin": folder.uri_of(pin_path), "pinned": len(pinned.entries)}


def _first_few(items: list[str]) -> list[str]:
    return items if len(items) <= 4 else [*items[:3], f"{len(items) - 3} more"]
