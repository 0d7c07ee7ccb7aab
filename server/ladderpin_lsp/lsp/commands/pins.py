"""The commands. Each takes one object and returns one, with `error` set if it could not run."""

from __future__ import annotations

from collections.abc import Awaitable, Sequence
from typing import Any, Callable

from lsprotocol import types

from ...engine.project.locate import locate, relative
from ...engine.session import Changes
from ...model.errors import Cancelled, LadderpinError
from ...model.refs import name_of
from ...model.text import count, printable
from ...pinfile import store
from ...pool.task import Task
from ...verdicts import acceptance, phrases, suite_summary
from ...verdicts.compare import answers_digest
from ..checking.pin_checker import PinChecker
from ..editor.scratch import Scratch
from ..features import offers, rung_diff
from ..workspace import Workspace
from .context import CommandContext, Json, get
from .findings import FindingCommands


class Commands:
    def __init__(self, workspace: Workspace, scratch: Scratch) -> None:
        self._workspace = workspace
        self._client = workspace.client
        self._scratch = scratch
        self._context = CommandContext(workspace, scratch)
        self.handlers: dict[str, Callable[[Json], Awaitable[Json]]] = {
            offers.ACCEPT: self._accept,
            offers.ACCEPT_ALL: self._accept_all,
            offers.SHOW_RUNG: self._show_rung,
            offers.UPDATE: self._update,
            offers.ADD_CALL: self._add_call,
            offers.CHECK: self._check,
            offers.PIN: self._pin,
            offers.TRUST: self._trust,
            **FindingCommands(self._context, self._client, scratch).handlers,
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
        checker, outcome = self._context.find(argument)
        digest = get(argument, "digest", str) or answers_digest(outcome)
        return await self._accept_these(argument, {checker: {outcome.ref: digest}})

    async def _accept_all(self, argument: Json) -> Json:
        checkers, file = self._context.checkers(argument), self._context.path(argument, "uri")
        if shown := get(argument, "changes", dict):
            if len(checkers) > 1 or not all(isinstance(each, str) for each in shown.values()):
                raise LadderpinError("`changes` must map refs to digests, and needs one `pin`")
            return await self._accept_these(argument, {checkers[0]: shown})
        wanted: dict[PinChecker, dict[str, str]] = {}
        for checker in checkers:
            if result := checker.result:
                only = relative(file, result.project.root) if file and file.is_file() else None
                for outcome in result.report.acceptable:
                    if only in (None, outcome.path):
                        wanted.setdefault(checker, {})[outcome.ref] = answers_digest(outcome)
        if not wanted:
            raise LadderpinError("there is no change to accept")
        return await self._accept_these(argument, wanted)

    async def _accept_these(self, argument: Json, wanted: dict[PinChecker, dict[str, str]]) -> Json:
        def write(reason: str | None, task: Task) -> Changes:
            total = Changes()
            for checker, digests in wanted.items():
                total.add(checker.session(task).accept(digests, reason))
            return total

        about = [
            f"{outcome.ref}: {outcome.detail}"
            for checker, digests in wanted.items()
            for outcome in (checker.result.report.outcomes if checker.result else ())
            if outcome.ref in digests
        ]
        return await self._context.write(list(wanted), argument, write, ["To accept:", *about])

    async def _update(self, argument: Json) -> Json:
        prune, about, refs = bool(get(argument, "prune", bool)), [], []
        if get(argument, "ref", str):
            checker, outcome = self._context.find(argument)
            checkers, refs = [checker], [outcome.ref]
            if prune or acceptance.needs_a_reason(outcome):
                about = [
                    "To remove:" if prune else "To pin again:",
                    f"{outcome.ref}: {outcome.detail}",
                ]
        else:
            checkers = self._context.checkers(argument)
            about = ["To remove every missing and unprobeable function."] if prune else []

        def write(reason: str | None, task: Task) -> Changes:
            total = Changes()
            for each in checkers:
                total.add(each.session(task).update(refs, reason, prune))
            return total

        return await self._context.write(checkers, argument, write, about)

    async def _add_call(self, argument: Json) -> Json:
        checker, *others = self._context.checkers(argument)
        if others or not (ref := get(argument, "ref", str)):
            raise LadderpinError("adding a call needs a `ref` and its `pin`")

        def write(text: str | None, task: Task) -> Changes:
            calls = [each.strip() for each in (text or "").splitlines() if each.strip()]
            return checker.session(task).update([ref], calls=calls)

        about = [f"One on each line, with literal arguments: {name_of(ref)}(...)"]
        return await self._context.write([checker], argument, write, about, "call")

    async def _show_rung(self, argument: Json) -> Json:
        _, outcome = self._context.find(argument)
        if outcome.entry is None:
            raise LadderpinError(f"{outcome.ref} is not pinned, so it has no rungs")
        if get(argument, "open", bool) is False:
            pinned, current = ([*map(printable, side)] for side in rung_diff.sides(outcome))
            name = printable(name_of(outcome.current_ref))
            return {"name": name, "pinned": pinned, "current": current}
        path = self._scratch.write(name_of(outcome.ref), ".diff", rung_diff.unified(outcome))
        self._client.spawn(self._client.show_file(path, "the rungs are in"))
        return {"uri": path.as_uri()}

    async def _check(self, argument: Json) -> Json:
        self._workspace.configure()
        await self._workspace.ready()
        checkers, results = self._context.checkers(argument), []
        for checker in checkers:
            await self._context.require_trust(checker.folder)
            checker.schedule(force=True)
        for checker in checkers:
            await checker.settled()
            if checker.error:
                raise checker.error
            if checker.result is None:
                raise Cancelled
            report = checker.result.report
            self._client.tell("; ".join([phrases.denominator(report), *phrases.caveats(report)]))
            summary = {verdict.value: number for verdict, number in report.counts.items()}
            results.append({"pin": checker.folder.uri_of(checker.pin_path), "summary": summary})
        return {"pins": results}

    async def _trust(self, argument: Json) -> Json:
        folder = self._context.folder(argument)
        if folder.consent.undecided:
            folder.consent.decide(True)
        await self._context.require_trust(folder)
        for checker in self._workspace.checkers.values():
            if checker.folder is folder:
                checker.schedule()
        self._client.tell(f"{folder.path} is trusted")
        return {"trusted": folder.uri}

    async def _pin(self, argument: Json) -> Json:
        folder = self._context.folder(argument)
        pin_path = folder.main_pin
        existing = [each for each in self._workspace.checkers.values() if each.folder is folder]
        if store.read_if_any(pin_path) or any(each.pin_path != pin_path for each in existing):
            self._workspace.configure()
            await self._workspace.ready()
            return await self._update({"uri": folder.uri, "progress": argument.get("progress")})
        await self._context.require_trust(folder)
        project = locate(pin_path, None, folder.path)
        work = self._context.work("pinning", argument)
        result = await work.run(lambda: folder.session(project, None, work).pin())
        pinned = result.pin
        checker = self._workspace.checker(pin_path, folder)
        checker.schedule(force=True)
        await checker.settled()
        total = count(len(pinned.entries), "function")
        tests = f". {suite_summary.headline(result.suite)}" if result.suite else ""
        self._client.tell(
            f"pinned {total} in {pin_path.name}; {len(pinned.not_pinned)} not pinned{tests}"
        )
        return {"pin": folder.uri_of(pin_path), "pinned": len(pinned.entries)}
