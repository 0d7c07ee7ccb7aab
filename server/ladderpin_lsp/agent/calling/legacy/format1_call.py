"""A fitted call from a pin of format 1, whose answer is a line of text."""

from __future__ import annotations

from typing import Any

from ....model.answers.codes import FITTED, Answer
from ....model.answers.tree import ASYNC_ENTER, ASYNC_ITERATOR, ITERATOR, SELF, argument
from ....model.calls import CALL, Script
from ....model.effects import TABLES
from ...objects import await_or_enter
from ...objects.names import Names
from ...reading.exceptions import error_name
from ...reading.read_spec import Fields
from ...sandbox.timers import Interrupted
from ..execute import CallResult
from ..module_tables import Tables
from ..script_call import ScriptCall
from .format1_text import FIRST_ITEMS, Renderer


class Format1Call(ScriptCall):
    def __init__(self, script: Script, names: Names, tables: Tables, fields: Fields) -> None:
        super().__init__(script, names, tables)
        self._watched = fields.get(TABLES, ())
        self._renderer = Renderer(names, fields)
        self._text = ""

    def _manner_of(self, result: Any) -> str:
        manner = await_or_enter.manner_of(result)
        return "" if manner == ASYNC_ENTER else manner

    def settle(self, returned: Any, done: CallResult) -> Any:
        done.manner = self._manner_of(returned) if self._script.access == CALL else ""
        result = await_or_enter.settled(returned, done.manner)
        if hasattr(result, "__anext__"):
            taken: list[Any] = []
            await_or_enter.take_async(result, taken, FIRST_ITEMS)
            done.iterated, self._text = ASYNC_ITERATOR, self._renderer.render(iter(taken))
        elif hasattr(result, "__next__"):
            done.iterated, self._text = ITERATOR, self._renderer.render(result)
        done.late_error = self._renderer.late_error
        return result

    def spell(self, done: CallResult) -> Answer:
        return done.answer

    def read(self, done: CallResult) -> Answer:
        render = self._renderer.render
        try:
            text = "" if done.error is not None else self._text or render(done.result)
        except Interrupted:
            raise
        except BaseException as error:
            done.error = error
        if done.error is not None:
            name = error_name(done.error)
            when = "" if done.reached else " before the call"
            return Answer(f"{FITTED}raises {name}{when}", name)
        grown = self._tables.restore(lambda name: done.result is None and name in self._watched)
        tables = [f"{each.name} {each.verb} {render(each.items)}" for each in grown]
        notes = []
        given = self._changeable(_is_not_used_up)
        twins = self._twins() if given else {}
        for label, after in given.items():
            if twins and (now := render(after)) != render(twins[label]):
                owner = argument(label) if isinstance(label, int) else label or SELF
                notes.append(f"{owner} is now {now}")
        return Answer(FITTED + "; ".join([text, *notes, *tables]))


def _is_not_used_up(thing: Any) -> bool:
    return not hasattr(thing, "__next__") or hasattr(thing, "getvalue")
