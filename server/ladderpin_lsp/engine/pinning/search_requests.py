"""Asks agents to search a module for the calls to pin."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...model.frozen import frozen
from ...model.functions import Function
from ...model.phases import added_up
from ...model.pin import Fitted
from ...model.protocol.search import Found, Searched, SearchRequest, Wanted
from ...model.refs import ref_of
from ...model.refusals import Refusal
from ...pool.pool import ALL_CORES, Pool, in_parallel
from ...pool.process import AgentLost
from ..project.files import example_files
from ..replay.runner import Runner
from .choose_tests import Choices

_FUNCTIONS_A_SEARCH, _METHODS_A_SEARCH = 30, 60


@frozen
class Fit:
    function: Function
    old: Fitted | None = None
    """Rungs to keep, as far as they still give an answer."""
    given: tuple[str, ...] = ()
    search: bool = True
    given_earlier: tuple[str, ...] = ()
    effort: int = 1
    arity: int = 0
    """That of its shared ladder, if it has one."""
    has_new_answers: bool = False
    """If so, the old rungs are recorded again even when a fault stops the search for more."""
    replaceable: tuple[str, ...] = ()
    """Those of the old calls that make way for others if the code is no longer meant for them."""
    is_reshaped: bool = False
    """Whether the old calls were chosen for another signature."""
    left_by_tests: tuple[int, ...] | None = None
    """The lines that its pinned tests do not reach, if they record any of its answers."""

    @property
    def wanted(self) -> Wanted:
        return Wanted(
            self.function.site.name,
            self.old.calls if self.old else (),
            self.given,
            fields=dict(self.old.fields if self.old else {}),
            given_earlier=self.given_earlier,
            effort=self.effort,
            replaceable=self.replaceable,
            is_reshaped=self.is_reshaped,
            left_by_tests=self.left_by_tests,
        )


class Searches:
    def __init__(self, runner: Runner, seen: Choices) -> None:
        """`seen` has the calls that tests made."""
        inventory, self._seen = runner.inventory, seen
        self._task = inventory.task
        # One hash seed for everyone, or the same tree could lead to other calls.
        self._pool = Pool(replace(inventory.agents.pool.launch, hash_seed="0"), ALL_CORES)
        files = example_files(inventory.project.root, inventory.tree.ignored)
        factories, budget = dict(inventory.config.factories), inventory.config.budget
        tree, seconds = runner.tree_for_importing, inventory.agents.seconds
        self._template = SearchRequest(tree, "", (), files, factories, budget, seconds)

    def close(self) -> None:
        self._pool.close()

    def of_module(self, path: str, jobs: Sequence[Fit]) -> dict[str, Found]:
        seconds = self._template.seconds * max((job.effort for job in jobs), default=1)
        base = replace(
            self._template, path=path, seconds=seconds, from_tests=self._seen.seeds(path)
        )
        shares = _in_shares([job.wanted for job in jobs])
        requests = [replace(base, wanted=tuple(share)) for share in shares]
        replies = in_parallel(self._ask, requests, self._task, "Searching for calls", ALL_CORES)
        return {ref_of(path, found.name): found for reply in replies for found in reply}

    def _ask(self, request: SearchRequest) -> Sequence[Found]:
        seconds = request.seconds * (len(request.wanted) + 1) * 2
        try:
            found = self._pool.ask(request, Searched, seconds, self._task).found
        except AgentLost as error:
            return [Found(wanted.name, refusal=Refusal(str(error))) for wanted in request.wanted]
        self._task.charge_parts(added_up(each.phases for each in found))
        return found


def _in_shares(wanted: Sequence[Wanted]) -> list[list[Wanted]]:
    """The methods of a class stay together, since each search teaches the next.

    The shares do not depend on the number of cores, or one tree would give many pins.
    """
    groups = defaultdict(list)
    for each in wanted:
        groups[each.name.partition(".")[0]].append(each)
    shares: list[list[Wanted]] = []
    for group in groups.values():
        for start in range(0, len(group), _METHODS_A_SEARCH):
            part = group[start : start + _METHODS_A_SEARCH]
            if not shares or len(shares[-1]) + len(part) > _FUNCTIONS_A_SEARCH:
                shares.append([])
            shares[-1] += part
    return shares
