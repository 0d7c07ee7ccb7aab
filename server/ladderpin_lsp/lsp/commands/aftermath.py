"""Tells what a write did, and offers the next step wherever it leaves one."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from typing import Any, Callable

from lsprotocol import types

from ...engine.commands.verify import drop
from ...engine.project.locate import real
from ...engine.session import Changes, find_outcome
from ...evidence.manifest import Manifest
from ...model.errors import LadderpinError
from ...model.refs import name_of
from ...model.text import count
from ...verdicts import phrases
from ..checking.pin_checker import PinChecker
from ..editor.client import Client
from ..features import command_ids as ids
from ..features.offers import pin_of
from ..features.review import Rows

RETIRE, INCLUDE, STOP, SHOW, ADD = "Retire", "Accept them too", "Stop pinning", "Show", "Add"
ADD_A_CALL = "Add a call of my own"
Execute = Callable[[str, list[dict[str, Any]]], Awaitable[object]]
_INFO = types.MessageType.Info


class Aftermath:
    def __init__(self, client: Client, execute: Execute) -> None:
        self._client = client
        self._execute = execute

    def tell(self, checker: PinChecker, changes: Changes, reason: str | None) -> None:
        client = self._client
        done = [
            f"{phrases.action(c.action)} {name_of(c.ref)}" + (f" ({c.detail})" if c.detail else "")
            for c in changes.done
        ]
        refused = [
            f"{name_of(ref)}: {why}"
            for ref, why in changes.refused.items()
            if ref not in changes.cannot_be_pinned
        ]
        notes = _first_few(done)
        if changes.unchecked:
            notes.append(phrases.unchecked(changes.unchecked))
        if notes or not (changes.refused or changes.left or changes.outside or changes.still_weak):
            client.tell("; ".join(notes) or "the pin is up to date")
        if refused:
            client.tell("refused " + "; ".join(_first_few(refused)), types.MessageType.Error)
        if changes.outdated_tests:
            client.spawn(self._offer_to_retire(checker, changes.outdated_tests))
        if changes.callers:
            client.spawn(self._offer_the_callers(checker, changes.callers, reason))
        if changes.cannot_be_pinned:
            client.spawn(self._offer_to_stop(checker, changes, reason))
        if changes.left:
            client.spawn(self._lead_to(checker, list(changes.left)))
        if changes.outside:
            client.spawn(self._offer_to_add(checker, changes.outside))
        if changes.still_weak:
            client.spawn(self._offer_to_add_a_call(checker, changes.still_weak))

    async def _offer_to_add_a_call(self, checker: PinChecker, weak: dict[str, str]) -> None:
        (ref, words), *others = weak.items()
        also = f". So {'is' if len(others) == 1 else 'are'} {len(others)} more" if others else ""
        question = f"ladderpin: {name_of(ref)} is still weak: {words}{also}"
        if await self._client.ask(question, ADD_A_CALL, kind=_INFO):
            await self._execute(ids.ADD_CALL, [{**pin_of(checker), "ref": ref}])

    async def _offer_the_callers(
        self, checker: PinChecker, digests: dict[str, str], reason: str | None
    ) -> None:
        question = f"{count(len(digests), 'caller')} changed with it: {_names(list(digests))}"
        if await self._client.ask(f"ladderpin: {question}", INCLUDE, kind=_INFO):
            argument = {**pin_of(checker), "changes": digests, "reason": reason}
            await self._execute(ids.ACCEPT_ALL, [argument])

    async def _offer_to_stop(
        self, checker: PinChecker, changes: Changes, reason: str | None
    ) -> None:
        refs = changes.cannot_be_pinned
        why = "; ".join(_first_few([f"{name_of(each)}: {changes.refused[each]}" for each in refs]))
        question = f"ladderpin: this cannot be pinned, so it was not accepted. {why}"
        if await self._client.ask(question, STOP):
            argument = {**pin_of(checker), "refs": refs, "prune": True, "reason": reason}
            await self._execute(ids.UPDATE, [argument])

    async def _lead_to(self, checker: PinChecker, names: list[str]) -> None:
        if not await self._client.ask(
            f"ladderpin: left to decide on: {_names(names)}", SHOW, kind=_INFO
        ):
            return
        await checker.settled()
        if result := checker.result:
            if outcome := find_outcome(result.report, names[0]):
                item = Rows(checker, result).of(outcome)
                await self._client.show_place(item["uri"], item["line"])
            elif broken := result.report.broken.get(names[0]):
                uri = checker.folder.uri_of(real(result.project.root / broken.path))
                await self._client.show_place(uri, broken.line - 1)

    async def _offer_to_add(self, checker: PinChecker, paths: list[str]) -> None:
        question = f"ladderpin: new, and outside the pinned paths: {phrases.some(paths, 'and')}"
        if await self._client.ask(question, ADD, kind=_INFO):
            root = (await asyncio.to_thread(checker.load))[0].root
            uris = [checker.folder.uri_of(root / each) for each in paths]
            await self._execute(ids.UPDATE, [{**pin_of(checker), "add": uris}])

    async def _offer_to_retire(self, checker: PinChecker, keys: list[str]) -> None:
        tests = count(len(keys), "saved regression test")
        question = f"ladderpin: retire {tests} of the old answer?"
        if await self._client.ask(question, RETIRE, "Keep") != RETIRE:
            return
        try:
            root = checker.load()[0].root
            await asyncio.to_thread(drop, root, [e for e in keys if e in Manifest(root).records])
        except LadderpinError as error:
            self._client.tell(str(error), types.MessageType.Error)
        else:
            self._client.tell(f"retired {tests}")


def _names(refs: list[str]) -> str:
    return phrases.some([name_of(each) for each in refs], "and")


def _first_few(items: list[str]) -> list[str]:
    return items if len(items) <= 4 else [*items[:3], f"{len(items) - 3} more"]
