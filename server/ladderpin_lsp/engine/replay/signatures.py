"""Finds the signatures that have changed since a pin, among those that its calls go to."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ...model.bridges import Bridge
from ...model.calls import Call, Unsupported
from ...model.errors import LadderpinError
from ...model.frozen import frozen
from ...model.outcomes import Outcome, Verdict
from ...model.outline import owner_of
from ...model.paths import is_support_file
from ...model.protocol.analysis import Signatures, SignaturesRequest, Suggested, SuggestionsRequest
from ...model.protocol.common import Tree
from ...model.refs import path_of
from ...model.renamed_calls import callees_in
from ...model.renames import Renames
from ...model.signatures import Signature, Suggestions
from ...model.source import decode
from ...pool.process import AgentLost
from ...pool.task import Task
from ...verdicts import bridging
from ...verdicts.compare import rungs_of
from ...verdicts.renames.callees import earlier_signature, ref_behind
from ...verdicts.renames.side import Side
from ..agents import Agents
from ..inventory.inventory import Inventory
from ..project import git
from ..project.files import python_files
from .earlier import EarlierCode

_SECONDS = 60.0


@frozen
class Gap:
    """How one function or constructor differs from what an entry's calls were written for."""

    ref: str
    callees: tuple[str, ...]
    """The ways in which those calls name it."""
    declarations: tuple[str, ...]
    bridge: Bridge
    """Its `added` has the names that need a value, and no values yet."""
    moves_the_shared_ladder: bool


def read_signatures(
    agents: Agents, tree: Tree, refs: Iterable[str], task: Task
) -> Mapping[str, Signature]:
    if (request := SignaturesRequest(tree, tuple(sorted(refs)))).refs:
        with contextlib.suppress(AgentLost):
            return agents.pool.ask(request, Signatures, _SECONDS, task).by_ref
    return {}


class ChangedSignatures:
    def __init__(
        self, inventory: Inventory, baseline: tuple[EarlierCode, Side] | None = None
    ) -> None:
        """With a `baseline` and its outline, the calls are for that and not from the pin."""
        self._inventory = inventory
        self._earlier = baseline[0] if baseline else None
        self._outline = baseline[1] if baseline else None
        self._today: dict[str, Signature] = {}
        self._suggested: dict[str, Mapping[str, Suggestions]] = {}
        self._trees: dict[str, Tree | None] = {}

    def gaps_in(self, outcomes: Sequence[Outcome]) -> list[list[Gap]]:
        """For each outcome, the changes of signature that could be why it does not hold."""
        calls = [self._calls_by_ref(each) if self._may_need_one(each) else {} for each in outcomes]
        wanted = {ref for by_ref in calls for ref in by_ref} - self._today.keys()
        self._today.update(self._read(self._inventory.tree, wanted))
        return [list(self._gaps(*each)) for each in zip(outcomes, calls)]

    def _may_need_one(self, outcome: Outcome) -> bool:
        """A baseline's calls are only samples, so they need a bridge even if they hold without."""
        run = outcome.observation.fitted if outcome.observation else None
        is_settled = outcome.verdict is Verdict.HELD and not self._earlier
        return run is not None and not (run.failure or is_settled)

    @property
    def _names_then(self) -> Side:
        return self._outline or self._inventory.pinned_names

    @property
    def _renames(self) -> Renames:
        return (self._earlier or self._inventory).following.renames

    def _calls_by_ref(self, outcome: Outcome) -> dict[str, list[tuple[str, Call]]]:
        assert outcome.entry and outcome.entry.fitted
        side, own = self._names_then, outcome.current_ref
        by_callee = defaultdict(list)
        for text in outcome.entry.fitted.calls:
            for callee, call in callees_in(text):
                by_callee[callee].append((callee, call))
        found: dict[str, list[tuple[str, Call]]] = defaultdict(list)
        for callee, calls in by_callee.items():
            found[ref_behind(side, callee, own)] += calls
        found.pop("", None)
        return found

    def _read(self, tree: Tree, refs: Iterable[str]) -> Mapping[str, Signature]:
        return read_signatures(self._inventory.agents, tree, refs, self._inventory.task)

    def _gaps(
        self, outcome: Outcome, calls_by_ref: Mapping[str, list[tuple[str, Call]]]
    ) -> Iterator[Gap]:
        doubts = set(map(owner_of, self._renames.doubts))
        for ref, named in calls_by_ref.items():
            if (after := self._today.get(ref)) is None:
                continue
            before, version, declarations = earlier_signature(self._names_then, ref, after)
            is_own = outcome.current_ref in declarations
            is_edited = version != after.version or before.names != after.names
            if is_own and outcome.observation and not self._earlier:
                # The outline may be kept for the sake of other entries, or be newer than this one.
                is_edited = outcome.observation.is_edited
            if not is_edited or not doubts.isdisjoint(declarations):
                continue
            calls = [call for _, call in named]
            added = dict.fromkeys(bridging.lacking(before, after, calls), "None")
            bridge = self._with_new_types(ref, Bridge(before, after, added), calls, outcome)
            is_moved = is_own and _moves_the_shared_ladder(bridge, outcome)
            if is_moved or any(_is_respelled(bridge, call) for call in calls):
                callees = tuple(dict.fromkeys(callee for callee, _ in named))
                yield Gap(ref, callees, declarations, bridge, is_moved)

    def _with_new_types(
        self, ref: str, bridge: Bridge, calls: Sequence[Call], outcome: Outcome
    ) -> Bridge:
        """A pin has no hints. Where git has the old ones, they tell which of these are not new."""
        names = bridging.maybe_retyped(bridge.before, bridge.after, calls)
        if not names or outcome.verdict is Verdict.OFF_TYPE:
            return bridge
        then = self._ref_then(ref)
        old = self._read(tree, [then]).get(then) if (tree := self._committed(then)) else None
        if old and old.version != bridge.after.version:
            hints = {parameter.name: parameter.hint for parameter in old.parameters}
            names = [name for name in names if hints.get(name) != bridge.after.get(name).hint]
        return bridging.with_new_types(bridge, names, calls)

    def suggestions(self, ref: str, parameter: str) -> Suggestions:
        inventory = self._inventory
        if ref not in self._suggested:
            then, self._suggested[ref] = self._ref_then(ref), {}
            request = SuggestionsRequest(
                inventory.tree, ref, self._files, self._committed(then), then
            )
            with contextlib.suppress(AgentLost):
                reply = inventory.agents.pool.ask(request, Suggested, _SECONDS, inventory.task)
                self._suggested[ref] = reply.by_parameter
        return self._suggested[ref].get(parameter, Suggestions())

    @cached_property
    def _files(self) -> tuple[str, ...]:
        """The whole project, so that a run on a few paths finds the same callers."""
        inventory = self._inventory
        paths = python_files(replace(inventory.project, paths=(".",)), inventory.tree.ignored)
        return tuple(sorted(paths, key=lambda path: (is_support_file(path), path)))

    def _ref_then(self, ref: str) -> str:
        return self._renames.backwards().now(ref)

    def _committed(self, ref: str) -> Tree | None:
        """Today's tree with the file of a ref as the pin's last commit has it, if git knows it."""
        inventory, path = self._inventory, path_of(ref)
        if self._earlier:
            return self._earlier.tree
        if path not in self._trees:
            self._trees[path] = None
            with contextlib.suppress(LadderpinError, SyntaxError, LookupError, UnicodeError):
                commit = inventory.last_commit_of_the_pin or "HEAD"
                text = decode(git.content_at(commit, inventory.project.root / path))
                self._trees[path] = replace(inventory.tree, unsaved={path: text})
        return self._trees[path]


def _moves_the_shared_ladder(bridge: Bridge, outcome: Outcome) -> bool:
    """Its inputs go by position, and cannot be respelled."""
    assert outcome.entry and outcome.observation
    size, before, after = outcome.entry.arity, bridge.before, bridge.after
    if not any(
        rung.differs or not rung.compared for rung in rungs_of(outcome)[: len(outcome.entry.vector)]
    ):
        return False
    has_other_places = after.positional[:size] != before.positional[:size] and not after.has_args
    return outcome.observation.run.unbound or has_other_places or bool(bridge.retyped)


def _is_respelled(bridge: Bridge, call: Call) -> bool:
    try:
        return bridge.crossed(call) is not call
    except Unsupported:
        return True
