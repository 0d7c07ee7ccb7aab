"""Writes a long pin as it goes, so that it is of use early and an interrupt loses little."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping

from ...model.errors import PinError
from ...model.outcomes import Report
from ...model.pin import Entry
from ...model.refusals import Refusal, RefusalKind
from ...pinfile import store
from ..pinning.admission import Admission
from ..pinning.outline import OutlineWriter
from ..pinning.writing import choose_the_format, record, stamp
from ..replay.runner import Runner

_FEW_FUNCTIONS = 30
"""A pin of no more is written once, unless it is interrupted."""
_WORK_FOR_A_WRITE = 20
"""After a write, the work goes on for this many times as long before the next."""
_NOT_YET = Refusal("the pin has not got to it yet; `ladderpin pin` goes on", RefusalKind.PENDING)


class PinSoFar:
    """It only adds. Whatever would replace a pinned answer waits for the end of the command."""

    def __init__(self, runner: Runner, report: Report, admission: Admission) -> None:
        self._runner = runner
        self._report = report
        pin = report.pin
        self._refs = {each.ref for each in admission.fresh if each.ref not in admission.replaced}
        self._refs.update(
            outcome.ref
            for outcome in admission.carried
            if outcome.ref in pin.left and not (outcome.acceptable or outcome.moved_to)
            if outcome.observation and not outcome.observation.is_edited
        )
        self._entries = pin.entries
        self._results: Mapping[str, Entry | Refusal] = {}
        self._left: Collection[str] = ()
        self._due = 0.0
        self._outline: OutlineWriter | None = None
        self._written: dict[str, tuple[Entry | Refusal, bool]] = {}

    @property
    def has_written(self) -> bool:
        return bool(self._written)

    def take(self, results: Mapping[str, Entry | Refusal], left: Collection[str]) -> None:
        self._results, self._left = dict(results), set(left)
        # It takes agents, which an interrupt ends.
        self._outline = self._outline or OutlineWriter(self._runner.inventory, self._report)
        if len(self._refs) > _FEW_FUNCTIONS and left and time.monotonic() >= self._due:
            started = time.monotonic()
            self.write()
            self._due = time.monotonic() + (time.monotonic() - started) * _WORK_FOR_A_WRITE

    def write(self) -> None:
        now = {ref: (each, ref in self._left) for ref, each in self._results.items()}
        news = {
            r: now[r] for r in sorted(self._refs & now.keys()) if now[r] != self._written.get(r)
        }
        has_an_entry = self._entries or any(isinstance(each, Entry) for each, _ in news.values())
        if not (self._outline and news and has_an_entry):
            return
        inventory = self._runner.inventory
        with store.editing(inventory.project.pin_path, create=True) as edit:
            self.require_no_other_writer(edit)
            choose_the_format(edit, self._runner)
            for ref, (result, is_left) in news.items():
                record(edit, ref, _NOT_YET if is_left and isinstance(result, Refusal) else result)
                if is_left:
                    edit.draft.set_left(ref)
            stamp(edit, self._runner)
            self._outline.write(edit, tidy=not self._report.pin.entries)
            entries = edit.as_it_will_be().entries
        self._entries, self._written = entries, now

    def require_no_other_writer(self, edit: store.Edit) -> None:
        if edit.pin.entries != self._entries:
            path = self._runner.inventory.project.pin_path
            raise PinError(path, "the pin changed while this ran; run it again")
