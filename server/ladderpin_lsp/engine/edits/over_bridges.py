"""Searches two versions of a function whose calls have to be written differently for each.

A few calls of the baseline choose the bridge, as a pin's rungs do. A difference that the search
then finds may only show that another value was the right one, so it joins them for another try.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Callable

from ...model.answers import codes
from ...model.bridges import Bridge
from ...model.effects import ASKED
from ...model.outcomes import Outcome, Searched, Verdict
from ...model.outline import CLASS, last_word
from ...model.pin import EARLIER_CODE, Entry, Fitted
from ...model.protocol import search as messages
from ...model.protocol.run import RunRequest
from ...model.refs import PYTHON, name_of, path_of
from ...model.refusals import NO_ANSWER
from ...model.renamed_calls import bridged_call, callees_in, renamed_call
from ...pool.process import AgentLost
from ...verdicts import bridging, phrases
from ...verdicts.renames.callees import earlier_signature, ref_behind
from ..agents import run_on
from ..replay.runner import Runner
from ..replay.signatures import ChangedSignatures
from .reshaped import Reshaped
from .versions import Pair, Versions

_MOST_TRIES = 3
_Fields = dict[str, tuple[str, ...]]


class BridgedSearch:
    def __init__(self, runner: Runner, versions: Versions, outcomes: Mapping[str, Outcome]) -> None:
        self.reshaped = Reshaped(versions)
        self._runner = runner
        self._versions = versions
        self._earlier = versions.earlier
        self._outcomes = outcomes
        self._lock = threading.Lock()
        """Searches go side by side, and an inventory is for one thread at a time."""

    def search(self, pair: Pair, once: Callable[[Sequence[str]], Searched]) -> Searched:
        """`once` makes one search, which is to start from some calls."""
        pinned = self._outcomes[pair.ref].entry if pair.ref in self._outcomes else None
        with self._lock:
            is_concerned = self.reshaped.concerning(pair) or (pinned and pinned.bridged)
        if not is_concerned:
            return once(())
        calls, fields = self._sample_calls(pair, pinned)
        chosen = self._chosen(pair, calls, fields)
        if chosen and chosen.verdict is Verdict.ARITY:
            return Searched(Verdict.ARITY, chosen.detail)
        for tries_left in reversed(range(_MOST_TRIES)):
            bridges = self._with_the_others(pair, chosen)
            self._earlier.use_bridges(pair.ref, bridges)
            found = _with_its_note(once(_calls_of(chosen.entry if chosen else None)), chosen)
            back = {callee: bridge.backwards() for callee, bridge in bridges.items()}
            if not (
                tries_left and found.witness and (call := bridged_call(found.witness.call, back))
            ):
                break
            calls = (*calls, call)
            chosen = self._chosen(pair, calls, fields)
            if chosen is None or any(bridging.distance(chosen)):
                break
        return found

    def _sample_calls(self, pair: Pair, pinned: Entry | None) -> tuple[tuple[str, ...], _Fields]:
        """Give calls in the baseline's signatures and today's names, and what to read of them."""
        if pinned and pinned.bridged and (fitted := pinned.as_pinned.fitted):
            return fitted.calls, self._runner.inventory.following.fields_of_today(fitted.question)
        confirmer = self._versions.confirmer
        request = confirmer.search_request(self._earlier.tree, path_of(pair.old_ref), {})
        request = replace(request, wanted=(messages.Wanted(name_of(pair.old_ref), careful=True),))
        with contextlib.suppress(AgentLost):
            pool, seconds = confirmer.agents.pool, request.seconds * 4
            for found in pool.ask(request, messages.Searched, seconds, confirmer.task).found:
                renames = self._earlier.following.for_calls(pair.old_ref)
                calls = tuple(renamed_call(call, renames) for call in found.calls)
                return calls, {ASKED: found.fields.get(ASKED, ())}
        return (), {}

    def _recorded(self, pair: Pair, calls: Sequence[str], fields: _Fields) -> Fitted | None:
        """Make a ladder of what the baseline answers to these calls."""
        confirmer = self._versions.confirmer
        self._earlier.use_bridges(pair.ref, {})
        subject = self._earlier.subject(pair.old_ref, pair.ref, calls, fields)
        request = RunRequest(subject, confirmer.agents.seconds, pinning=True)
        run = run_on(confirmer.agents.pool, request, confirmer.task)
        rungs = {
            c: e.code for c, e in zip(calls, run.answers) if e.code and e.error not in NO_ANSWER
        }
        if all(map(codes.raises, rungs.values())):
            return None
        read = {key: names for key, names in {**run.fields, **fields}.items() if key != ASKED}
        return Fitted(
            tuple(rungs), tuple(rungs.values()), read, EARLIER_CODE, fields.get(ASKED, ())
        )

    def _chosen(self, pair: Pair, calls: Sequence[str], fields: _Fields) -> Outcome | None:
        """Judge today's code by the baseline's answers, on the best bridge. None if it has none."""
        if not calls or (ladder := self._recorded(pair, calls, fields)) is None:
            return None
        with self._lock:
            entry = Entry(pair.ref, PYTHON, 0, "", (), fitted=ladder)
            return self._runner.judged_as_of(self._signatures, [(entry, pair.function)])[0]

    @cached_property
    def _signatures(self) -> ChangedSignatures:
        return ChangedSignatures(self._runner.inventory, (self._earlier, self.reshaped.names_then))

    def _with_the_others(self, pair: Pair, chosen: Outcome | None) -> dict[str, Bridge]:
        """Give the chosen bridges for any receiver, and likely ones for what no sample calls."""
        entry = chosen.entry if chosen else None
        bridges = dict(entry.bridged.bridges) if entry and entry.bridged else {}
        samples = _calls_of(entry and entry.as_pinned)
        callees = sorted({callee for text in samples for callee, _ in callees_in(text)})
        with self._lock:
            side = self.reshaped.names_then
            called = {ref_behind(side, callee, pair.ref): bridges.get(callee) for callee in callees}
            for ref in filter(side.outline.__contains__, self.reshaped.concerning(pair)):
                if bridge := called[ref] if ref in called else self._likely(ref):
                    bridges.setdefault(name_of(ref), bridge)
                    if "." in name_of(ref) and side.outline[ref].kind != CLASS:
                        bridges.setdefault(f".{last_word(ref)}", bridge)
        return bridges

    def _likely(self, ref: str) -> Bridge:
        after = self.reshaped.signatures[ref]
        before = earlier_signature(self.reshaped.names_then, ref, after).signature
        required = (parameter.name for parameter in after.parameters if parameter.is_required)
        new = (name for name in required if name not in before.names)
        return Bridge(
            before, after, {n: self._signatures.suggestions(ref, n).likely[0] for n in new}
        )


def _calls_of(entry: Entry | None) -> tuple[str, ...]:
    return entry.fitted.calls if entry and entry.fitted else ()


def _with_its_note(found: Searched, chosen: Outcome | None) -> Searched:
    note = chosen.observation.signature_note if chosen and chosen.observation else ""
    return replace(found, detail=phrases.joined(found.detail, note))
