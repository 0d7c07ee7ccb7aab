"""The commands that accept changes, and the one that takes an accept back."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import Callable

from ...engine.commands.review import Choice, Decision
from ...engine.project.locate import relative
from ...engine.session import Changes, Session, require_reason
from ...model.errors import LadderpinError
from ...verdicts.compare import answers_digest
from ...verdicts.review import steps_of
from ..checking.pin_checker import PinChecker
from ..features import command_ids as ids
from .context import CommandContext, Json, get


class AcceptCommands:
    def __init__(self, context: CommandContext) -> None:
        self._context = context
        self.handlers: dict[str, Callable[[Json], Awaitable[Json]]] = {
            ids.ACCEPT: self._accept,
            ids.ACCEPT_ALL: self._accept_all,
            ids.TAKE_BACK: self._take_back,
        }

    async def _accept(self, argument: Json) -> Json:
        checker, outcome = self._context.find(argument)
        wanted = {outcome.ref: get(argument, "digest", str) or answers_digest(outcome)}

        def write(session: Session, _: PinChecker, reason: str | None) -> Changes:
            return session.accept(wanted, reason)

        return await self._context.write([checker], argument, write, _about({checker: wanted}))

    async def _accept_all(self, argument: Json) -> Json:
        """It is `review --all`, kept to what the user was shown."""
        shown = self._listed(argument) or self._on_show(argument)
        if not shown:
            raise LadderpinError("there is no change to accept")

        def write(session: Session, checker: PinChecker, reason: str | None) -> Changes:
            decision = Decision(Choice.ACCEPT, require_reason(reason))
            return session.review(lambda _: decision, shown=shown[checker])[0]

        return await self._context.write(list(shown), argument, write, _about(shown))

    async def _take_back(self, argument: Json) -> Json:
        checker, outcome = self._context.find(argument)
        changes = checker.result.report.acceptable if checker.result else ()
        refs = [e.ref for e in changes if e.undoes and outcome.cause and e.cause == outcome.cause]

        def write(session: Session, _: PinChecker, __: str | None) -> Changes:
            return session.take_back(refs or [outcome.ref])

        return await self._context.write([checker], argument, write, [])

    def _listed(self, argument: Json) -> dict[PinChecker, dict[str, str]]:
        checkers, digests = self._context.checkers(argument), get(argument, "changes", dict)
        if not digests:
            return {}
        if len(checkers) > 1 or not all(isinstance(digest, str) for digest in digests.values()):
            raise LadderpinError("`changes` must map refs to digests, and needs one `pin`")
        return {checkers[0]: digests}

    def _on_show(self, argument: Json) -> dict[PinChecker, dict[str, str]]:
        file = self._context.path(argument, "uri")
        found: dict[PinChecker, dict[str, str]] = {}
        for checker in self._context.checkers(argument):
            if result := checker.result:
                only = relative(file, result.project.root) if file and file.is_file() else None
                for outcome in (e for step in steps_of(result.report) for e in step.outcomes):
                    if only in (None, outcome.path):
                        found.setdefault(checker, {})[outcome.ref] = answers_digest(outcome)
        return found


def _about(shown: dict[PinChecker, dict[str, str]]) -> list[str]:
    lines = []
    for checker, digests in shown.items():
        # A warning may come from a first look, which is newer than the last whole check.
        outcomes = (outcome for result in checker.results() for outcome in result.report.outcomes)
        details = {each.ref: each.detail for each in outcomes if each.ref in digests}
        lines += [f"{ref}: {detail}" for ref, detail in details.items()]
    return ["To accept:", *lines]
