"""The commands that act on a finding: pin its input, show its card, save its test."""

from __future__ import annotations

from collections.abc import Awaitable
from dataclasses import asdict
from typing import Callable

from lsprotocol import types

from ...engine.commands import verify
from ...engine.session import Changes, Session, find_outcome
from ...evidence.cards import Card, rows
from ...evidence.manifest import Manifest
from ...model import markdown
from ...model.errors import LadderpinError
from ...model.findings import CHANGE, Finding
from ...model.refs import name_of
from ...model.text import count
from ...verdicts import phrases
from ...verdicts.acceptance import MOVED_ON
from ..checking.pin_checker import PinChecker
from ..editor.client import Client
from ..editor.scratch import Scratch
from ..features import command_ids as ids
from ..features.offers import VERIFY_TITLE
from .context import CommandContext, Json, get

_FOR_A_SHELL = ("after a fix", "CI guard")


class FindingCommands:
    def __init__(self, context: CommandContext, client: Client, scratch: Scratch) -> None:
        self._context = context
        self._client = client
        self._scratch = scratch
        self.handlers: dict[str, Callable[[Json], Awaitable[Json]]] = {
            ids.PIN_INPUT: self._pin_input,
            ids.SHOW_EVIDENCE: self._show_evidence,
            ids.SAVE_TEST: self._save_test,
            ids.VERIFY: self._verify,
        }

    def _finding(self, argument: Json) -> tuple[PinChecker, Finding]:
        wanted = get(argument, "finding", str)
        for checker in self._context.checkers(argument):
            changes = checker.result.report.acceptable if checker.result else ()
            for finding in (*checker.background.crashes, *(each.witness for each in changes)):
                if finding and finding.id == wanted:
                    return checker, finding
        raise LadderpinError("that finding is out of date; save and look again")

    async def _pin_input(self, argument: Json) -> Json:
        checker, finding = self._finding(argument)
        if finding.kind != CHANGE:
            raise LadderpinError("a crash has no old answer")

        def write(session: Session, _: PinChecker, __: str | None) -> Changes:
            return session.pin_input(finding.id)

        return await self._context.write([checker], argument, write, [])

    async def _card(self, argument: Json, save: bool) -> tuple[PinChecker, Card]:
        known = self._finding(argument) if get(argument, "finding", str) else None
        checker = known[0] if known else self._context.find(argument)[0]
        await self._context.require_trust(checker.folder)
        work = self._context.work("gathering evidence", argument)

        def gather() -> Card:
            project, pin = checker.load()
            if known:
                return verify.cards_for(project.root, [known[1]], save)[0]
            if checker.folder.settings.shared_only:
                raise LadderpinError("evidence needs the imported module, and `sharedOnly` is on")
            session = checker.folder.session(project, pin, work)
            outcome = find_outcome(session.check(), argument["ref"])
            found = session.explain(filter(None, [outcome]), as_shown=True)
            if not found:
                raise LadderpinError(MOVED_ON)
            return verify.cards_for(project.root, found, save)[0]

        return checker, await work.run(gather)

    async def _show_evidence(self, argument: Json) -> Json:
        _, card = await self._card(argument, save=False)
        path = self._scratch.write(name_of(card["ref"]), ".md", _as_markdown(card))
        if get(argument, "open", bool) is not False:
            self._client.spawn(self._client.show_file(path, "the evidence is in"))
        return {"uri": path.as_uri(), "card": card}

    async def _save_test(self, argument: Json) -> Json:
        checker, card = await self._card(argument, save=True)
        test = card["regression"]
        if test["status"] != "saved":
            raise LadderpinError(f"no test was saved: {test.get('note', 'it has been edited')}")
        path = checker.load()[0].root / test["file"]
        self._client.tell(f"saved {test['name']}; after a fix, use `{VERIFY_TITLE}`")
        self._client.spawn(self._client.show_file(path, "the test is in"))
        return {"uri": checker.folder.uri_of(path), "card": card}

    async def _verify(self, argument: Json) -> Json:
        checkers, work = self._context.checkers(argument), self._context.work("verifying", argument)
        by_root = {each.load()[0].root: each for each in checkers}
        having_some = [each for root, each in by_root.items() if Manifest(root).records]
        if not having_some:
            raise LadderpinError("no regression test has been saved here")
        for checker in having_some:
            await self._context.require_trust(checker.folder)
        results = await work.run(
            lambda: [one for e in having_some for one in e.session(work).verify(None, close=True)]
        )
        total = count(len(results), "saved test")
        if failed := [f"{each.call} ({each.detail})" for each in results if not each.passed]:
            text = f"{len(failed)} of {total} failed: {phrases.some(failed, 'and')}"
            self._client.tell(text, types.MessageType.Warning)
        else:
            self._client.tell(f"{total} passed")
        return {"results": [asdict(each) for each in results]}


def _as_markdown(card: Card) -> list[str]:
    lines = [f"# {card['status'].capitalize()} {card['kind']} in {markdown.code(card['ref'])}", ""]
    for label, text in [*rows(card), ("id", card["id"])]:
        spell = markdown.code if label in ("id", "claim", "also", "witness") else markdown.prose
        lines += [f"- **{label}:** {spell(text)}"] if label not in _FOR_A_SHELL else []
    if test := card["regression"].get("test"):
        steps = f"**Save as a regression test** keeps this. After a fix, use **{VERIFY_TITLE}**."
        lines += ["", steps, "", *markdown.block(test, "python")]
    return lines
