"""The commands that act on a finding: pin its input, show its card, save its test."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import Callable

from ..engine import adopting, verify
from ..engine.accept import find_outcome
from ..engine.changes import Changes
from ..engine.check import check
from ..engine.explain import explain
from ..engine.gate import RUNS
from ..engine.lookout import Sighting
from ..evidence.cards import Card, rows
from ..model.errors import LadderpinError
from ..model.findings import CHANGE, Finding
from ..model.refs import name_of
from ..probing.task import Task
from ..verdicts.acceptance import MOVED_ON
from . import diagnostics, markdown, offers
from .client import Client
from .desk import Desk, Json, get
from .scratch import Scratch
from .watch import Watch


class FindingCommands:
    def __init__(self, desk: Desk, client: Client, scratch: Scratch) -> None:
        self._desk = desk
        self._client = client
        self._scratch = scratch
        self.handlers: dict[str, Callable[[Json], Awaitable[Json]]] = {
            offers.PIN_INPUT: self._pin_input,
            offers.ACCEPT_INPUT: self._accept_input,
            offers.SHOW_EVIDENCE: self._show_evidence,
            offers.SAVE_TEST: self._save_test,
        }

    def _sighting(self, argument: Json) -> tuple[Watch, Sighting]:
        wanted = get(argument, "finding", str)
        for watch in self._desk.watches(argument):
            for each in watch.background.sightings:
                if each.shown.id == wanted:
                    return watch, each
        raise LadderpinError("that finding is out of date; save and look again")

    def _difference(self, argument: Json) -> tuple[Watch, Finding]:
        watch, sighting = self._sighting(argument)
        if sighting.shown.kind != CHANGE:
            raise LadderpinError("a crash has no old answer and no new one")
        return watch, sighting.shown

    async def _pin_input(self, argument: Json) -> Json:
        watch, finding = self._difference(argument)

        def write(_: str | None, task: Task) -> Changes:
            return adopting.pin_old_answer(watch.folder.observe(*watch.load(), task), finding)

        return await self._desk.write([watch], argument, write, [])

    async def _accept_input(self, argument: Json) -> Json:
        watch, finding = self._difference(argument)

        def write(reason: str | None, task: Task) -> Changes:
            observer = watch.folder.observe(*watch.load(), task)
            changes = adopting.accept_new_answer(observer, finding, reason, RUNS)
            return verify.with_outdated_tests(observer.inventory, changes)

        about = ["To accept:", f"{finding.ref}: {diagnostics.about(finding)}"]
        return await self._desk.write([watch], argument, write, about)

    async def _card(self, argument: Json, save: bool) -> tuple[Watch, Card]:
        known = self._sighting(argument) if get(argument, "finding", str) else None
        watch = known[0] if known else self._desk.find(argument)[0]
        await self._desk.require_trust(watch.folder)
        work = self._desk.work("gathering evidence", argument)

        def gather() -> Card:
            project, pin = watch.load()
            if known:
                return verify.cards_for(project.root, [known[1].smallest], save)[0]
            if watch.folder.settings.shared_only:
                raise LadderpinError("evidence needs the imported module, and `sharedOnly` is on")
            observer = watch.folder.observe(project, pin, work)
            outcomes = filter(None, [find_outcome(check(observer), argument["ref"])])
            found = explain(watch.folder.witness(project, work), observer.inventory, outcomes)
            if not found:
                raise LadderpinError(MOVED_ON)
            return verify.cards_for(project.root, found, save)[0]

        return watch, await work.run(gather)

    async def _show_evidence(self, argument: Json) -> Json:
        _, card = await self._card(argument, save=False)
        path = self._scratch.write(name_of(card["ref"]), ".md", _as_markdown(card))
        self._client.spawn(self._client.show_file(path, "the evidence is in"))
        return {"uri": path.as_uri(), "card": card}

    async def _save_test(self, argument: Json) -> Json:
        watch, card = await self._card(argument, save=True)
        test = card["regression"]
        if test["status"] != "saved":
            raise LadderpinError(f"no test was saved: {test.get('note', 'it has been edited')}")
        path = watch.load()[0].root / test["file"]
        self._client.tell(f"saved {test['name']}; after a fix, run `ladderpin verify {card['id']}`")
        self._client.spawn(self._client.show_file(path, "the test is in"))
        return {"uri": watch.folder.uri_of(path), "card": card}


def _as_markdown(card: Card) -> list[str]:
    lines = [f"# {card['status'].capitalize()} {card['kind']} in {markdown.code(card['ref'])}", ""]
    for label, text in [("id", card["id"]), *rows(card)]:
        spell = markdown.code if label in ("id", "claim", "witness") else markdown.prose
        lines.append(f"- **{label}:** {spell(text)}")
    if test := card["regression"].get("test"):
        lines += ["", *markdown.block(test, "python")]
    return lines
