"""The one door to the way in which an earlier release answered a call."""

from __future__ import annotations

from ...model.calls import Script
from ...model.effects import AS_TEXT
from ..objects.names import Names
from ..reading.read_spec import Fields, ReadSpec
from ..sandbox.guard import Guard
from .execute import CallResult, Runnable
from .fitted_call import Performer
from .legacy.format1_call import Format1Call
from .module_tables import PLAIN_TABLES, Tables


def performer_for(names: Names, fields: Fields, guard: Guard) -> Performer:
    kind = _Format1Performer if AS_TEXT in fields else Performer
    return kind(names, ReadSpec(fields), guard)


class _Format1Performer(Performer):
    def __init__(self, names: Names, question: ReadSpec, guard: Guard) -> None:
        super().__init__(names, question, guard)
        self._tables = Tables(names.module, PLAIN_TABLES)

    def call(self, script: Script, earlier: CallResult | None = None) -> Runnable:
        return Format1Call(script, self.names, self._tables, self.question.pinned)
