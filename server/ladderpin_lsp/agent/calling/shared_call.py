"""A call from the shared ladder, whose answer assay spells."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any, Callable

from ...model.answers.codes import RAISED, Answer
from ...model.answers.tree import AWAIT
from .. import shared_ladder
from ..objects import await_or_enter
from ..world.world import World
from . import world_effects
from .execute import CallResult


class SharedCall:
    def __init__(
        self, function: Callable[..., Any], arguments: str, world: World | None = None
    ) -> None:
        self._world = world
        self._function = function
        self._arguments = arguments

    def prepare(self) -> Callable[[], Any]:
        # Parsing the arguments afresh keeps one rung from changing another's.
        arguments = json.loads(self._arguments)
        return lambda: self._function(*arguments)

    def settle(self, returned: Any, done: CallResult) -> Any:
        if await_or_enter.manner_of(returned) == AWAIT:
            return await_or_enter.settled(returned, AWAIT)
        return returned

    def read(self, done: CallResult) -> Answer:
        grown = world_effects.first_unasked(self._world.effects(), ()) if self._world else ""
        if done.error is not None:
            return Answer(RAISED, type(done.error).__name__, grown=grown)
        answer = shared_ladder.spell(done.result)
        return replace(answer, grown=grown) if grown else answer

    def spell(self, done: CallResult) -> Answer:
        return done.answer

    def clean_up(self) -> None:
        pass
