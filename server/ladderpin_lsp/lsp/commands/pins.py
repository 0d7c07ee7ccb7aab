"""The commands. Each takes one object and returns one, with `error` set if it could not run."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Awaitable, Sequence
from typing import Any, Callable

from lsprotocol import types

from ...engine.commands.merge import merge_in_conflict
from ...engine.project.locate import locate
from ...engine.session import Changes, Session, find_outcome
from ...model.errors import Cancelled, LadderpinError
from ...model.pin import folder_of
from ...model.refs import name_of
from ...model.renames import REMOVED
from ...model.text import count, printable
from ...pinfile import store
from ...verdicts import acceptance, phrases, suite_summary
from ..checking.folder import Folder
from ..checking.pin_checker import PinChecker
from ..editor.documents import path_of_uri
from ..editor.scratch import Scratch
from ..features import command_ids as ids
from ..features import offers, rung_diff
from ..workspace import Workspace
from .accepting import AcceptCommands
from .context import CommandContext, Json, get, get_texts, require_saved
from .doctor import doctor
from .findings import FindingCommands


class Commands:
    def __init__(self, workspace: Workspace, scratch: Scratch) -> None:
        self._workspace = workspace
        self._client = workspace.client
        self._scratch = scratch
        self._context = CommandContext(workspace, scratch, self.execute)
        self._pinning: dict[Folder, asyncio.Future[Json]] = {}
        self.handlers: dict[str, Callable[[Json], Awaitable[Json]]] = {
            **AcceptCommands(self._context).handlers,
            ids.SHOW_RUNG: self._show_rung,
            ids.UPDATE: self._update,
            ids.STRENGTHEN: self._strengthen,
            ids.RENAME: self._rename,
            ids.MERGE: self._merge,
            ids.ADD_CALL: self._add_call,
            ids.CHECK: self._check,
            ids.PIN: self._pin,
            ids.TRUST: self._trust,
            ids.DOCTOR: functools.partial(doctor, self._context, workspace, scratch),
            **FindingCommands(self._context, self._client, scratch).handlers,
        }

    async def execute(self, name: str, arguments: Sequence[Any]) -> Json:
        argument = arguments[0] if arguments and arguments[0] is not None else {}
        try:
            if not isinstance(argument, dict) or len(arguments) > 1:
                raise LadderpinError(f"{name} takes one object as its argument")
            await self._workspace.ready()
            return await self.handlers[name](argument)
        except Cancelled:
            return {"error": "cancelled"}
        except (LadderpinError, OSError) as error:
            if not (isinstance(argument, dict) and argument.get("quiet")):
                self._client.tell(str(error), types.MessageType.Error)
            return {"error": str(error)}

    async def _update(self, argument: Json) -> Json:
        checkers, prune = self._context.checkers(argument), bool(get(argument, "prune", bool))
        if added := get_texts(argument, "add"):
            return await self._add_files(argument, checkers[0], added)
        about = ["To stop pinning all that is gone or cannot be run."] if prune else []
        if refs := get_texts(argument, "refs") or [*filter(None, [get(argument, "ref", str)])]:
            checker, report = self._context.find_ref(argument, refs[0])
            outcomes = [outcome for ref in refs if (outcome := find_outcome(report, ref))]
            checkers = [checker]
            if prune or any(map(acceptance.needs_a_reason, outcomes)):
                about = ["To stop pinning:" if prune else "To pin again:"]
                about += [f"{each.ref}: {each.detail}" for each in outcomes]

        def write(session: Session, _: PinChecker, reason: str | None) -> Changes:
            return session.update(refs, reason, prune)

        return await self._context.write(checkers, argument, write, about)

    async def _strengthen(self, argument: Json) -> Json:
        refs = [*filter(None, [get(argument, "ref", str)])]
        checkers = [self._context.find(argument)[0]] if refs else self._context.checkers(argument)

        def write(session: Session, _: PinChecker, __: str | None) -> Changes:
            return session.strengthen(refs)

        return await self._context.write(checkers, argument, write, [])

    async def _add_files(self, argument: Json, checker: PinChecker, uris: list[str]) -> Json:
        files = [str(path_of_uri(each) or each) for each in uris]

        def write(session: Session, _: PinChecker, __: str | None) -> Changes:
            return session.on_paths(files).update([])

        return await self._context.write([checker], argument, write, [])

    async def _rename(self, argument: Json) -> Json:
        checkers, old = self._context.checkers(argument), get(argument, "old", str)
        removed = bool(get(argument, "removed", bool))
        if old and len(checkers) > 1:
            raise LadderpinError("saying what a name became needs one `pin`")

        def write(session: Session, _: PinChecker, new: str | None) -> Changes:
            if not old:
                return session.follow_renames()
            return session.rename(old, REMOVED if removed else (new or "").strip())

        about = [f"What {old} is called now."] if old and not removed else []
        return await self._context.write(checkers, argument, write, about, "new")

    async def _merge(self, argument: Json) -> Json:
        checkers, both = self._context.checkers(argument), []
        for checker in [each for each in checkers if each.is_in_conflict] or checkers:
            await self._context.require_trust(checker.folder)
            for document in self._workspace.documents.open.values():
                if document.unsaved and checker.is_part_of_the_pin(document.file):
                    raise LadderpinError(
                        f"save {document.file.name} first, since it will be replaced"
                    )
            refs = await asyncio.to_thread(merge_in_conflict, checker.pin_path)
            self._client.tell(phrases.merged(checker.pin_path.name, refs))
            both += refs
            checker.schedule(force=True)
            await checker.settled()
        return {"changedByBoth": both}

    async def _add_call(self, argument: Json) -> Json:
        checker, *others = self._context.checkers(argument)
        if others or not (ref := get(argument, "ref", str)):
            raise LadderpinError("adding a call needs a `ref` and its `pin`")

        def write(session: Session, _: PinChecker, text: str | None) -> Changes:
            calls = [each.strip() for each in (text or "").splitlines() if each.strip()]
            return session.update([ref], calls=calls)

        about = [f"One on each line, with literal arguments: {name_of(ref)}(...)"]
        return await self._context.write([checker], argument, write, about, "call")

    async def _show_rung(self, argument: Json) -> Json:
        checker, outcome = self._context.find(argument)
        if outcome.entry is None and outcome.witness is None:
            raise LadderpinError(f"{outcome.ref} is not pinned, so it has no rungs")
        if get(argument, "open", bool) is False:
            pinned, current = ([*map(printable, side)] for side in rung_diff.sides(outcome))
            name = printable(name_of(outcome.current_ref))
            found = offers.offers(checker, checker.results()[-1].report, outcome)
            return {
                "name": name,
                "ref": outcome.current_ref,
                "pinned": pinned,
                "current": current,
                "commands": [each.as_json() for each in found],
            }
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
            await checker.background.ended()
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
        """A second request for a folder that is being pinned shares the run of the first."""
        folder = self._context.folder(argument)
        if folder in self._pinning:
            return await asyncio.shield(self._pinning[folder])
        shared = self._pinning[folder] = asyncio.get_running_loop().create_future()
        result: Json = {"error": "the pin was not written"}
        try:
            result = await self._pin_once(folder, argument)
            return result
        finally:
            del self._pinning[folder]
            shared.set_result(result)

    async def _pin_once(self, folder: Folder, argument: Json) -> Json:
        pin_path = folder.main_pin
        existing = [each for each in self._workspace.checkers.values() if each.folder is folder]
        if store.read_if_any(pin_path) or any(each.pin_path != pin_path for each in existing):
            self._workspace.configure()
            await self._workspace.ready()
            return await self._update({"uri": folder.uri, "progress": argument.get("progress")})
        await self._context.require_trust(folder)
        require_saved(self._workspace.documents, folder)
        project = locate(pin_path, None, folder.path)
        work = self._context.work("pinning", argument)
        result = await work.run(lambda: folder.session(project, None, work).pin())
        pinned = result.pin
        checker = self._workspace.checker(pin_path, folder)
        checker.schedule(force=True)
        await checker.settled()
        total = count(len(pinned.entries), "function")
        tests = f". {suite_summary.headline(result.suite)}" if result.suite else ""
        files = "".join(f"; {phrases.unparsed(each)}" for each in result.broken.values())
        both = f". Commit it with the folder {folder_of(pin_path).name}" if pinned.is_full else ""
        left_out = f"{len(pinned.not_pinned)} not pinned{files}"
        self._client.tell(f"pinned {total} in {pin_path.name}; {left_out}{tests}{both}")
        return {"pin": folder.uri_of(pin_path), "pinned": len(pinned.entries)}
