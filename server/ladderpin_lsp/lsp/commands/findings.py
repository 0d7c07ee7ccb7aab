"""The commands that act on a finding: pin its input, show its card, save its test."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import Callable

from ...engine.commands import verify
from ...engine.commands.search_open_files import OpenFileFinding
from ...engine.session import Changes, find_outcome
from ...evidence.cards import Card, rows
from ...model.errors import LadderpinError
from ...model.findings import CHANGE, Finding
from ...model.refs import name_of
from ...pool.task import Task
from ...verdicts.acceptance import MOVED_ON
from ..checking.pin_checker import PinChecker
from ..editor import markdown
from ..editor.client import Client
from ..editor.scratch import Scratch
from ..features import diagnostics, offers
from .context import CommandContext, Json, get


class FindingCommands:
    def __init__(self, context: CommandContext, client: Client, scratch: Scratch) -> None:
        self._context = context
        self._client = client
        self._scratch = scratch
        self.handlers: dict[str, Callable[[Json], Awaitable[Json]]] = {
            offers.PIN_INPUT: self._pin_input,
            offers.ACCEPT_INPUT: self._accept_input,
            offers.SHOW_EVIDENCE: self._show_evidence,
            offers.SAVE_TEST: self._save_test,
        }

    def _finding(self, argument: Json) -> tuple[PinChecker, OpenFileFinding]:
        wanted = get(argument, "finding", str)
        for checker in self._context.checkers(argument):
            for each in checker.background.findings:
                if each.shown.id == wanted:
                    return checker, each
        raise LadderpinError("that finding is out of date; save and look again")

    def _difference(self, argument: Json) -> tuple[PinChecker, Finding]:
        checker, found = self._finding(argument)
        if found.shown.kind != CHANGE:
            raise LadderpinError("a crash has no old answer and no new one")
        return checker, found.shown

    async def _pin_input(self, argument: Json) -> Json:
        checker, finding = self._difference(argument)

        def write(_: str | None, task: Task) -> Changes:
            return checker.session(task).pin_input(finding)

        return await self._context.write([checker], argument, write, [])

    async def _accept_input(self, argument: Json) -> Json:
        checker, finding = self._difference(argument)

        def write(reason: str | None, task: Task) -> Changes:
            return checker.session(task).accept_input(finding, reason)

        about = ["To accept:", f"{finding.ref}: {diagnostics.about(finding)}"]
        return await self._context.write([checker], argument, write, about)

    async def _card(self, argument: Json, save: bool) -> tuple[PinChecker, Card]:
        known = self._finding(argument) if get(argument, "finding", str) else None
        checker = known[0] if known else self._context.find(argument)[0]
        await self._context.require_trust(checker.folder)
        work = self._context.work("gathering evidence", argument)

        def gather() -> Card:
            project, pin = checker.load()
            if known:
                return verify.cards_for(project.root, [known[1].smallest], save)[0]
            if checker.folder.settings.shared_only:
                raise LadderpinError("evidence needs the imported module, and `sharedOnly` is on")
            session = checker.folder.session(project, pin, work)
            found = session.explain(filter(None, [find_outcome(session.check(), argument["ref"])]))
            if not found:
                raise LadderpinError(MOVED_ON)
            return verify.cards_for(project.root, found, save)[0]

        return checker, await work.run(gather)

    async def _show_evidence(self, argument: Json) -> Json:
        _, card = await self._card(argument, save=False)
        path = self._scratch.write(name_of(card["ref"]), ".md", _as_markdown(card))
        self._client.spawn(self._client.show_file(path, "the evidence is in"))
        return {"uri": path.as_uri(), "card": card}

    async def _save_test(self, argument: Json) -> Json:
        checker, card = await self._card(argument, save=True)
        test = card["regression"]
        if test["status"] != "saved":
            raise LadderpinError(f"no test was saved: {test.get('note', 'it has been edited')}")
        path = checker.load()[0].root / test["file"]
        self._client.tell(f"saved {test['name']}; after a fix, run `ladderpin verify {card['id']}`")
        self._client.spawn(self._client.show_file(path, "the test is in"))
        return {"uri": checker.folder.uri_of(path), "card": card}


def _as_markdown(card: Card) -> list[str]:
    lines = [f"# {card['status'].capitalize()} {card['kind']} in {markdown.code(card['ref'])}", ""]
    for label, text in [("id", card["id"]), *rows(card)]:
        spell = markdown.code if label in ("id", "claim", "witness") else markdown.prose
        lines.append(f"- **{label}:** {spell(text)}")
    if test := card["regression"].get("test"):
        lines += ["", *markdown.block(test, "python")]
    return lines
