"""The commands. Each takes one object and returns one, with `error` set if it could not run."""

from __future__ import annotations

from collections.abc import Awaitable, Sequence
from typing import Any, Callable

from lsprotocol import types

from ..engine.accept import accept
from ..engine.changes import Changes
from ..engine.gate import RUNS
from ..engine.pin import pin
from ..engine.project import locate, relative
from ..engine.update import update
from ..engine.verify import with_outdated_tests
from ..model.errors import Cancelled, LadderpinError
from ..model.outcomes import Verdict
from ..model.pin import Pin
from ..model.refs import name_of
from ..model.text import count, printable
from ..pinfile import store
from ..probing.task import Task
from ..verdicts import phrases
from ..verdicts.acceptance import ACCEPTABLE
from ..verdicts.compare import answers_digest
from . import offers, rung_listing
from .desk import Desk, Json, get
from .finding_commands import FindingCommands
from .scratch import Scratch
from .watch import Watch
from .workspace import Workspace


class Commands:
    def __init__(self, workspace: Workspace, scratch: Scratch) -> None:
        self._workspace = workspace
        self._client = workspace.client
        self._scratch = scratch
        self._desk = Desk(workspace, scratch)
        self.handlers: dict[str, Callable[[Json], Awaitable[Json]]] = {
            offers.ACCEPT: self._accept,
            offers.ACCEPT_ALL: self._accept_all,
            offers.SHOW_RUNG: self._show_rung,
            offers.UPDATE: self._update,
            offers.ADD_CALL: self._add_call,
            offers.CHECK: self._check,
            offers.PIN: self._pin,
            offers.TRUST: self._trust,
            **FindingCommands(self._desk, self._client, scratch).handlers,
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

    async def _accept(self, argument: Json) -> Json:
        watch, outcome = self._desk.find(argument)
        digest = get(argument, "digest", str) or answers_digest(outcome)
        return await self._accept_these(argument, {watch: {outcome.ref: digest}})

    async def _accept_all(self, argument: Json) -> Json:
        watches, file = self._desk.watches(argument), self._desk.path(argument, "uri")
        if shown := get(argument, "changes", dict):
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
                changes = accept(observer, digests, reason, RUNS)
                total.add(with_outdated_tests(observer.inventory, changes))
            return total

        about = [
            f"{outcome.ref}: {outcome.detail}"
            for watch, digests in wanted.items()
            for outcome in (watch.result.report.outcomes if watch.result else ())
            if outcome.ref in digests
        ]
        return await self._desk.write(list(wanted), argument, write, ["To accept:", *about])

    async def _update(self, argument: Json) -> Json:
        prune, about, refs = bool(get(argument, "prune", bool)), [], []
        if get(argument, "ref", str):
            watch, outcome = self._desk.find(argument)
            watches, refs = [watch], [outcome.ref]
            if prune or outcome.verdict in (Verdict.ARITY, Verdict.EXPIRED):
                about = [
                    "To remove:" if prune else "To pin again:",
                    f"{outcome.ref}: {outcome.detail}",
                ]
        else:
            watches = self._desk.watches(argument)
            about = ["To remove every missing and unprobeable function."] * prune

        def write(reason: str | None, task: Task) -> Changes:
            total = Changes()
            for each in watches:
                observer = each.folder.observe(*each.load(), task, plan_all=True)
                total.add(update(observer, refs, reason, prune, RUNS))
            return total

        return await self._desk.write(watches, argument, write, about)

    async def _add_call(self, argument: Json) -> Json:
        watch, *others = self._desk.watches(argument)
        if others or not (ref := get(argument, "ref", str)):
            raise LadderpinError("adding a call needs a `ref` and its `pin`")

        def write(text: str | None, task: Task) -> Changes:
            observer = watch.folder.observe(*watch.load(), task, plan_all=True)
            calls = [each.strip() for each in (text or "").splitlines() if each.strip()]
            return update(observer, [ref], None, False, RUNS, calls)

        about = [f"One on each line, with literal arguments: {name_of(ref)}(...)"]
        return await self._desk.write([watch], argument, write, about, "call")

    async def _show_rung(self, argument: Json) -> Json:
        _, outcome = self._desk.find(argument)
        if outcome.entry is None:
            raise LadderpinError(f"{outcome.ref} is not pinned, so it has no rungs")
        if get(argument, "open", bool) is False:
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
        watches, results = self._desk.watches(argument), []
        for watch in watches:
            await self._desk.require_trust(watch.folder)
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

    async def _trust(self, argument: Json) -> Json:
        folder = self._desk.folder(argument)
        if folder.consent.undecided:
            folder.consent.decide(True)
        await self._desk.require_trust(folder)
        for watch in self._workspace.watches.values():
            if watch.folder is folder:
                watch.schedule()
        self._client.tell(f"{folder.path} is trusted")
        return {"trusted": folder.uri}

    async def _pin(self, argument: Json) -> Json:
        folder = self._desk.folder(argument)
        pin_path = folder.main_pin
        existing = [each for each in self._workspace.watches.values() if each.folder is folder]
        if store.read_if_any(pin_path) or any(each.pin_path != pin_path for each in existing):
            self._workspace.configure()
            await self._workspace.ready()
            return await self._update({"uri": folder.uri, "progress": argument.get("progress")})
        await self._desk.require_trust(folder)
        project = locate(pin_path, None, folder.path)
        work = self._desk.work("pinning", argument)
        pinned = await work.run(
            lambda: pin(folder.observe(project, Pin({}, {}, {}), work, plan_all=True), RUNS).pin
        )
        watch = self._workspace.watch(pin_path, folder)
        watch.schedule(force=True)
        await watch.settled()
        total = count(len(pinned.entries), "function")
        self._client.tell(f"pinned {total} in {pin_path.name}; {len(pinned.not_pinned)} not pinned")
        return {"pin": folder.uri_of(pin_path), "pinned": len(pinned.entries)}
