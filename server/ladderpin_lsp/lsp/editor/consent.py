"""Whether the server may run a folder's code. The answer is kept outside the workspace."""

from __future__ import annotations

import asyncio
import contextlib
from pathlib import Path

import platformdirs

from ...model.source import digest_of_text
from .client import Client

TRUST, DISTRUST = "Trust this folder", "Do not run"
TRUST_ACTION = "Trust this folder, and let ladderpin run its code"


class Consent:
    def __init__(self, client: Client, folder: Path, decided: bool | None) -> None:
        """`decided` is the client's own word, which is final."""
        self._client = client
        self._folder = folder
        self._decided = decided
        self._record = (
            platformdirs.user_state_path("ladderpin") / "trust" / digest_of_text(str(folder))
        )
        self._question: asyncio.Task[None] | None = None
        self._answer = decided if decided is not None else self._remembered()

    @property
    def granted(self) -> bool:
        return bool(self._answer)

    @property
    def undecided(self) -> bool:
        """Whether it is still up to the user to give trust."""
        return self._decided is None and not self._answer

    async def obtain(self, again: bool = False) -> bool:
        """`again` is for a command, which may reopen a question that was refused or dismissed."""
        if self.undecided:
            asking = self._question is not None and not self._question.done()
            first = self._question is None and self._answer is None
            if first or (again and not asking):
                self._question = self._client.spawn(self._ask())
            if self._question is not None:
                await asyncio.shield(self._question)
        return self.granted

    def _remembered(self) -> bool | None:
        try:
            return self._record.read_bytes().startswith(b"yes\n")
        except OSError:
            return None

    async def _ask(self) -> None:
        question = f"ladderpin runs the code in {self._folder} each time you save. Do you trust it?"
        # Some editors take the first choice on a bare Enter.
        choice = await self._client.ask(question, DISTRUST, TRUST)
        if choice is None:
            # Helix cannot show a question.
            self._client.tell(
                f'nothing runs here until you choose the code action "{TRUST_ACTION}"'
            )
        else:
            self.decide(choice == TRUST)

    def decide(self, trusted: bool) -> None:
        self._answer = trusted
        with contextlib.suppress(OSError):
            self._record.parent.mkdir(parents=True, exist_ok=True)
            word = b"yes\n" if self._answer else b"no\n"
            self._record.write_bytes(word + bytes(self._folder) + b"\n")
