"""A long run of steps on one object, of which a search wants to know what each gave."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Callable

from ...model.answers.codes import Answer
from ...model.answers.tree import Node, Raised
from ...model.calls import Script
from ..objects.names import Names
from ..sandbox.timers import Interrupted
from .execute import CallResult
from .module_tables import Tables
from .scene import Scene
from .script_call import ScriptCall


class StepByStep(ScriptCall):
    """Its result has a node for each step, and a step that raises does not end it."""

    def __init__(
        self,
        script: Script,
        names: Names,
        tables: Tables,
        scene: Scene | None,
        read: Callable[[Any], Node],
    ) -> None:
        super().__init__(replace(script, steps=()), names, tables, scene)
        self._steps = script.steps
        self._read = read

    def _call(self, receiver: Any, args: list[Any], kwargs: dict[str, Any]) -> list[Node]:
        results: list[Node] = []
        for step in self._steps:
            try:
                results.append(self._read(self._take(receiver, step)))
            except Interrupted:
                raise
            except BaseException as error:
                results.append(Raised(type(error).__name__))
        return results

    def settle(self, returned: Any, done: CallResult) -> Any:
        return returned

    def read(self, done: CallResult) -> Answer:
        return Answer()

    spell = read
