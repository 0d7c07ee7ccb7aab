"""Compares what the clients of the baseline's tests get from both versions, asserted or not.

Where all of that agrees, a few of their requests are sent again with small changes, from the
state that their test had built.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Callable, NamedTuple, TypeVar

from ...model.answers import codes
from ...model.answers.codes import Answer
from ...model.answers.compare import compare
from ...model.answers.differences import Difference
from ...model.answers.varying import common_part
from ...model.entrances import BUT, is_a_success
from ...model.findings import Finding
from ...model.paths import is_support_file, is_test_data
from ...model.protocol.suite import CallInTest, RequestSearch, SeenCall, Status, TestRun, WantedTest
from ...model.refs import path_of
from ...model.refusals import NO_ANSWER
from ...model.tested import file_of
from ...pool.pool import in_parallel
from ..pinning.gate import RUNS, Fresh, Gate
from ..pinning.machine import Machine
from ..replay.suite import Suite
from .blame import Blame
from .edited_lines import hints_for_requests
from .same_inputs import Sides, Suspect

T = TypeVar("T")
_MOST_TESTS, _MOST_TESTS_OF_NEIGHBOURS = 150, 12
_VARIED_FOR_AN_EDIT, _MOST_VARIED, _VARIED_IN_A_TEST, _VARIATIONS = 6, 14, 2, 44
_SUSPECTS_AN_EDIT = 3
_Runs = Mapping[str, TestRun]


class _Compared(NamedTuple):
    """One request of one test, on both versions."""

    test: str
    then: SeenCall
    now: SeenCall
    ran: frozenset[str]
    """The functions that ran for it, of those that use an edit."""

    @property
    def as_a_call(self) -> CallInTest:
        return CallInTest(self.then.call, "", self.then.turn)


class RequestsOfTests:
    def __init__(self, sides: Sides, blame: Blame) -> None:
        self._blame = blame
        self._versions = versions = blame.versions
        self._sides = Sides(*(replace(side, search=RequestSearch()) for side in sides))
        self._machines = [Machine(side.tree.root, versions.confirmer.hello) for side in sides]
        self._unreached: list[str] = []
        """The functions that use an edit, and that no test runs."""
        self._ran_in: dict[str, set[str]] = {}
        self.compared: Counter[str] = Counter()
        """For each function, the number of requests that ran it on both versions."""

    def search(self, runs: Sequence[TestRun], explained: Collection[str]) -> list[Finding]:
        """`runs` are today's. A test that ran an `explained` function has a reason to differ."""
        blame = self._blame
        reached = blame.among_the_searched((), (ref for run in runs for ref in run.ran))
        self._unreached = [ref for ref in blame.refs if ref not in reached and ref not in explained]
        files = set(map(path_of, self._unreached))
        usable = [
            run
            for run in runs
            if run.requests and run.status is Status.PASSED
            if not any(ref in explained for ref in run.ran)
        ]
        usable.sort(key=lambda run: (len(run.ran), run.test))
        usable = _in_turns(usable, lambda run: frozenset(run.ran))
        reaching = [e for e in usable if blame.other_edits or not reached.isdisjoint(e.ran)]
        beside = [
            e for e in usable if e not in reaching and not files.isdisjoint(map(path_of, e.ran))
        ]
        chosen = [*reaching[:_MOST_TESTS], *beside[:_MOST_TESTS_OF_NEIGHBOURS]]
        if not chosen:
            return []
        wanted = [WantedTest(run.test, pinned={}) for run in sorted(chosen, key=lambda e: e.test)]
        requests = list(
            self._paired(*self._on_both(self._sides, lambda it: it.quickly(wanted, {})))
        )
        witnesses = self._witnesses(requests)
        settled = {edit for witness in witnesses for edit in self._edits_of([witness.ref])}
        if bases := self._worth_varying(requests, settled, all_are_settled=bool(witnesses)):
            witnesses += self._witnesses(list(self._varied(bases)))
        return witnesses

    def _on_both(self, sides: Sides, run: Callable[[Suite], _Runs]) -> list[_Runs]:
        return in_parallel(run, list(sides), sides.new.task, "Comparing requests")

    def _paired(self, before: _Runs, now: _Runs) -> Iterator[_Compared]:
        for test, then in before.items():
            if then.status is not Status.PASSED or now[test].status is Status.NEEDS_A_SERVICE:
                continue
            self._ran_in[test] = self._blame.among_the_searched(then.ran, now[test].ran)
            today = {(call.call, call.turn): call for call in now[test].calls}
            for call in then.calls:
                if other := today.get((call.call, call.turn)):
                    ran = frozenset(self._blame.among_the_searched(call.ran, other.ran))
                    yield _Compared(test, call, other, ran)

    def _edits_of(self, refs: Iterable[str]) -> frozenset[str]:
        pairs = self._versions.pairs
        return frozenset(edit for ref in refs if ref in pairs for edit in pairs[ref].edits)

    def _worth_varying(
        self, requests: Sequence[_Compared], settled: Collection[str], all_are_settled: bool
    ) -> list[_Compared]:
        """Picks for each edit a few that ran it, by other handlers and other branches."""
        pairs, by_edit = self._versions.pairs, dict[str, list[_Compared]]()

        def rank(request: _Compared) -> tuple[bool, int]:
            """One that succeeds comes first, and then one that goes far into what was edited."""
            edited = (ref for ref in request.ran if pairs[ref].is_edited_itself)
            depth = sum(request.now.ran.get(ref, 0) for ref in edited)
            return not is_a_success(request.then.answer.code), -depth

        ranked = _in_turns(sorted(requests, key=rank), lambda request: request.then.way)
        for request in _in_turns(ranked, _kind_of):
            edited = {ref for ref in request.ran if pairs[ref].is_edited_itself}
            others = self._edits_of(request.ran) - pairs.keys()
            beside = (ref for ref in self._unreached if path_of(ref) == path_of(request.then.ref))
            unknown = () if all_are_settled else self._blame.other_edits
            for edit in sorted({*edited, *others, *self._edits_of(beside), *unknown} - {*settled}):
                by_edit.setdefault(edit, []).append(request)
        some = (
            (edit, it) for edit in sorted(by_edit) for it in by_edit[edit][:_VARIED_FOR_AN_EDIT]
        )
        bases, in_a_test = [], Counter[str]()
        in_turns = (request for _, request in _in_turns(list(some), lambda pair: pair[0]))
        for request in {id(request): request for request in in_turns}.values():
            in_a_test[request.test] += 1
            bases += [request] if in_a_test[request.test] <= _VARIED_IN_A_TEST else []
        return bases[:_MOST_VARIED]

    def _varied(self, bases: Sequence[_Compared]) -> Iterator[_Compared]:
        """The baseline chooses the changes, and today's code is sent the same."""
        versions, files = self._versions, self._versions.earlier.changed_files
        paths = (path for path in files if not (is_support_file(path) or is_test_data(path)))
        handlers = tuple(sorted(map(versions.earlier.ref_then, self._blame.refs)))
        search = replace(hints_for_requests(versions, paths, _VARIATIONS), handlers=handlers)
        old, new = replace(self._sides.old, search=search), self._sides.new
        asked = [replace(e, pinned={}, to_vary=e.pinned[""]) for e in _wanted(bases) if e.pinned]

        def on_both(tests: Sequence[WantedTest]) -> tuple[_Runs, _Runs]:
            before = old.alone(tests, {})
            sought = {
                test: tuple(CallInTest(e.call, "", e.turn) for e in run.calls if BUT in e.call)
                for test, run in before.items()
            }
            return before, new.alone([WantedTest(k, pinned={"": v}) for k, v in sought.items()], {})

        halves = [half for half in (asked[::2], asked[1::2]) if half]
        for before, now in in_parallel(on_both, halves, new.task, "Varying requests"):
            yield from (
                request for request in self._paired(before, now) if BUT in request.then.call
            )

    def _differences(self, then: Sequence[Answer], now: Sequence[Answer]) -> tuple[Difference, ...]:
        """Compares what several runs of each version agree on."""
        every = (*then, *now)
        if then == now or any(answer.error in NO_ANSWER for answer in every):
            return ()
        if any(machine.shows_in(map(codes.whole_text, every)) for machine in self._machines):
            return ()
        was, today = (
            common_part([codes.observed_in(codes.whole_text(answer)) for answer in answers])
            for answers in (then, now)
        )
        return compare(was, today, self._versions.confirmer.config.tolerance).differences

    def _witnesses(self, requests: Sequence[_Compared]) -> list[Finding]:
        self.compared.update(ref for request in requests for ref in request.ran)
        first_of_a_test: dict[str, _Compared] = {}
        for request in requests:
            if request.test not in first_of_a_test:
                if self._differences([request.then.answer], [request.now.answer]):
                    first_of_a_test[request.test] = request
        # One that stands for itself reads best: it ran an edit, and the test gives it little.
        differing = sorted(first_of_a_test.values(), key=lambda e: (not e.ran, len(e.then.call)))
        by_edits: dict[frozenset[str], list[_Compared]] = {}
        for request in _in_turns(differing, _kind_of):
            by_edits.setdefault(self._edits_of(self._ran(request)), []).append(request)
        suspects = [it for alike in by_edits.values() for it in alike[:_SUSPECTS_AN_EDIT]]
        found: dict[str, Finding] = {}
        shown: set[frozenset[str]] = set()
        for request, differences in self._confirmed(suspects):
            if (edits := self._edits_of(self._ran(request))) not in shown:
                shown.add(edits)
                ref, then = self._blamed(request), request.then
                call = CallInTest(then.call, then.answer.code, then.turn)
                suspect = Suspect(ref, request.test, request.now.answer, differences, call)
                found.setdefault(ref, suspect.as_a_finding(self._versions, RUNS))
        return list(found.values())

    def _ran(self, request: _Compared) -> Collection[str]:
        """If it ran no edit itself, an earlier step of its test has left it another state."""
        return request.ran or self._ran_in[request.test]

    def _confirmed(
        self, suspects: Sequence[_Compared]
    ) -> Iterator[tuple[_Compared, tuple[Difference, ...]]]:
        """Gives those that differ in every new interpreter, and in a part that does not vary."""
        if not suspects:
            return

        def again(fresh: Fresh) -> list[_Runs]:
            sides = (replace(side, pool=fresh.pool, attempt=fresh.run) for side in self._sides)
            return [side.alone(_wanted(suspects), {}) for side in sides]

        with Gate(self._sides.new.pool, self._sides.new.task) as gate:
            replays = gate.in_each(RUNS, again, "Replaying requests")
        for suspect in suspects:
            then, now = ([_answer_to(suspect, runs) for runs in side] for side in zip(*replays))
            pairs = list(zip(then, now))
            if all(old.code and new.code and self._differences([old], [new]) for old, new in pairs):
                if differences := self._differences(then, now):
                    yield suspect._replace(now=replace(suspect.now, answer=now[0])), differences

    def _blamed(self, request: _Compared) -> str:
        if not (ran := self._ran(request)):
            return self._blame.of_no_function(file_of(request.test))

        def is_cured(suite: Suite) -> bool:
            answer = _answer_to(request, suite.alone(_wanted([request]), {}))
            return bool(answer.code) and not self._differences([request.then.answer], [answer])

        handlers = self._blame.among_the_searched([request.then.ref], [request.now.ref])
        return self._blame.of(ran, handlers, self._sides.new, is_cured)


def _kind_of(request: _Compared) -> object:
    """Its handler, its method and its status."""
    then = request.then
    return then.ref, then.call.partition(" ")[0], then.answer.code.partition(" ")[0]


def _in_turns(items: Sequence[T], kind_of: Callable[[T], object]) -> list[T]:
    """Puts the first of each kind first, then the second of each, and so on."""
    counts: Counter[object] = Counter()
    turns = []
    for item in items:
        kind = kind_of(item)
        counts[kind] += 1
        turns.append(counts[kind])
    return [item for _, item in sorted(zip(turns, items), key=lambda pair: pair[0])]


def _wanted(requests: Iterable[_Compared]) -> list[WantedTest]:
    calls: dict[str, tuple[CallInTest, ...]] = {}
    for request in requests:
        calls[request.test] = (*calls.get(request.test, ()), request.as_a_call)
    return [WantedTest(test, pinned={"": its_calls}) for test, its_calls in sorted(calls.items())]


def _answer_to(request: _Compared, runs: _Runs) -> Answer:
    calls = (e for e in runs[request.test].calls if request.as_a_call.is_asked_by(e.call, e.turn))
    return next((call.answer for call in calls), Answer())
