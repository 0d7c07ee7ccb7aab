"""Makes sure of a finding: replays its call in fresh processes, and proves its generated test."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property

from ...evidence import regressions
from ...model.answers import judging
from ...model.answers.codes import whole_text
from ...model.calls import Unsupported
from ...model.earlier_names import in_todays_names
from ...model.findings import CHANGE, SUPPORTED, Finding, Regression
from ...model.frozen import frozen
from ...model.functions import Site
from ...model.protocol.common import Tree
from ...model.protocol.run import (
    CallReport,
    DescribeCall,
    RegressionRequest,
    RegressionResult,
    Subject,
)
from ...model.protocol.search import FindRequest, FindResult, SearchRequest
from ...model.refs import name_of, path_of
from ...model.source import digest_of_text, read_for_display, split_lines
from ...model.text import shorten
from ...pool.pool import Pool, in_parallel
from ...pool.process import AgentLost
from ...pool.task import Task
from ..agents import Agents
from ..pinning.gate import RUNS, Fresh, Gate, runs_needed
from ..pinning.machine import Machine
from ..project.checkout import checkout_of
from ..project.config import Config, read_config
from ..project.files import example_files
from ..project.locate import Project, real
from ..project.revision import Revision
from ..replay.earlier import EarlierCode


@frozen
class Claim:
    """A finding that has not been replayed yet."""

    finding: Finding
    site: Site
    uses_sets: bool
    old: tuple[EarlierCode, str] | None = None
    """The earlier version and its ref there, if it can be run."""
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


class Confirmer:
    def __init__(self, project: Project, agents: Agents, task: Task) -> None:
        self.project = project
        self.agents = agents
        self.task = task
        self.hello = agents.pool.hello(task)
        self._examples: dict[str, tuple[str, ...]] = {}

    @cached_property
    def _checkout(self) -> Tree:
        return checkout_of(self.project).tree

    @cached_property
    def config(self) -> Config:
        return read_config(self.project.root, self._checkout.committed)

    @cached_property
    def tree(self) -> Tree:
        return replace(self._checkout, world=self.config.world)

    def earlier(self, revision: Revision, told: Mapping[str, str]) -> EarlierCode:
        return EarlierCode(revision, self.project, self.tree, told, self.agents, self.task)

    def search_request(
        self, tree: Tree, path: str, seeds: Mapping[str, dict[str, str]] = {}
    ) -> SearchRequest:
        if tree.root not in self._examples:
            self._examples[tree.root] = example_files(real(tree.root), tree.ignored)
        files, factories = self._examples[tree.root], dict(self.config.factories)
        return SearchRequest(
            tree, path, (), files, factories, self.config.budget, self.agents.seconds, dict(seeds)
        )

    def find(self, request: FindRequest) -> FindResult:
        try:
            return self.agents.pool.ask(request, FindResult, request.longest_wait, self.task)
        except AgentLost as error:
            return FindResult(failure=str(error))

    def replayed(self, claims: Sequence[Claim], runs: int = RUNS) -> list[Finding]:
        def look(pool: Pool, claim: Claim) -> tuple[CallReport | None, CallReport]:
            fields = dict(claim.fields)
            before = self._describe_earlier(pool, claim, fields)
            if before and not before.fields.keys() <= fields.keys():
                # Finding out what to read may itself move a result, such as a closure that counts.
                fields = {**before.fields, **fields}
                before = self._describe_earlier(pool, claim, fields)
            now = self._describe(pool, self._subject(claim.finding, fields))
            return before, replace(now, fields=fields)

        needed = [runs_needed(runs, each.uses_sets) for each in claims]

        def again(fresh: Fresh) -> dict[int, tuple[CallReport | None, CallReport]]:
            return {n: look(fresh.pool, c) for n, c in enumerate(claims) if fresh.run <= needed[n]}

        first = in_parallel(lambda each: look(self.agents.pool, each), claims, self.task, "Running")
        most = max(needed, default=0)
        with Gate(self.agents.pool, self.task) as gate:
            replays = gate.in_each(most, again, "Replaying")
        return [
            self._finding(claim, *first[n], [each[n] for each in replays if n in each])
            for n, claim in enumerate(claims)
        ]

    def _subject(self, finding: Finding, fields: dict[str, tuple[str, ...]]) -> Subject:
        ref = finding.ref
        return Subject(self.tree, path_of(ref), name_of(ref), 0, None, (finding.call,), fields)

    def _describe_earlier(
        self, pool: Pool, claim: Claim, fields: dict[str, tuple[str, ...]]
    ) -> CallReport | None:
        if claim.old is None:
            return None
        (earlier, ref), finding = claim.old, claim.finding
        return self._describe(pool, earlier.subject(ref, finding.ref, [finding.call], fields))

    def _describe(self, pool: Pool, subject: Subject) -> CallReport:
        seconds = self.agents.seconds
        try:
            return pool.ask(DescribeCall(subject, seconds), CallReport, seconds * 2 + 30, self.task)
        except AgentLost as error:
            return CallReport(failure=str(error))

    def _finding(
        self,
        claim: Claim,
        before: CallReport | None,
        now: CallReport,
        replays: list[tuple[CallReport | None, CallReport]],
    ) -> Finding:
        finding, reports = claim.finding, [each for each in (before, now) if each]

        def seen(pair: tuple[CallReport | None, CallReport]) -> object:
            # The wording of an error is part of a crash, and no part of a change.
            if finding.kind == CHANGE:
                return [each and each.answer for each in pair]
            return pair[1].error, pair[1].message, pair[1].frame

        differences = finding.differences
        if before and before.answer.code and now.answer.code:
            differences = judging.compared(
                before.answer.code, now.answer, finding.terms
            ).differences
        doubt = next(
            (each.failure or each.ambient for each in reports if each.failure or each.ambient), ""
        )
        texts = [whole_text(each.answer) for each in reports]
        shown = (Machine(root, self.hello).shows_in(texts) for root in self._roots(claim))
        if local := next(filter(None, shown), None):
            doubt = local.text
        elif not doubt and not (differences if finding.kind == CHANGE else now.error):
            doubt = "it did not happen again in a fresh process"
        others = [pair for pair in replays if doubt or seen(pair) != seen((before, now))]
        if others and not doubt:
            changed = next((a for a, b in zip(others[0], (before, now)) if a and a != b), now)
            other = shorten(whole_text(changed.answer), 60) or "no answer"
            doubt = f"it is not deterministic: another run gave {other}"
        return replace(
            self.at(finding, claim.site),
            now=now,
            was=before.answer.code if before else finding.was,
            differences=differences,
            attempts=len(replays),
            matches=len(replays) - len(others),
            doubt=doubt,
            python=self.hello.version,
            implementation=self.hello.implementation,
        )

    def at(self, finding: Finding, site: Site) -> Finding:
        lines = split_lines(read_for_display(os.path.join(self.tree.root, path_of(finding.ref))))
        code = "\n".join(lines[site.line - 1 : site.last_line])
        return replace(finding, line=site.line, code_digest=digest_of_text(code))

    def still_seen(self, finding: Finding, site: Site) -> Finding | None:
        """An earlier finding, if its call still does exactly the same."""
        before = finding.now
        now = self._describe(self.agents.pool, self._subject(finding, before.fields))
        same = (now.answer, now.message, now.failure) == (before.answer, before.message, "")
        if not same or now.ambient:
            return None
        return replace(self.at(finding, site), now=replace(now, fields=before.fields))

    def answers_the_same_with(self, finding: Finding, texts: Mapping[str, str]) -> bool:
        """Whether its call has today's answer even with these texts in place of their files."""
        subject = self._subject(finding, finding.now.fields)
        subject = replace(subject, tree=replace(subject.tree, unsaved=dict(texts)))
        return self._describe(self.agents.pool, subject).answer.code == finding.now.answer.code

    def _roots(self, claim: Claim) -> list[str]:
        return [self.tree.root, *([claim.old[0].tree.root] if claim.old else [])]

    def with_tests(
        self, findings: Sequence[Finding], currents: Mapping[str, str] = {}
    ) -> list[Finding]:
        """`currents` has, for a call on the shared ladder, its answer now as that spells it."""

        def prove(finding: Finding) -> Finding:
            if finding.test:
                return finding
            try:
                current = currents.get(finding.id) or finding.now.answer.code
                return replace(finding, regression=self._proven_test(finding, current))
            except Unsupported as why:
                return replace(finding, no_regression=str(why))

        return in_parallel(prove, findings, self.task, "Trying tests")

    def _proven_test(self, finding: Finding, current: str) -> Regression:
        """It fails now, and for the reason claimed: the same test of today's answer passes."""
        if finding.status != SUPPORTED:
            raise Unsupported(f"the finding is {finding.status}")
        if finding.now.used_the_world:
            raise Unsupported("the call needs ladderpin's world, which a plain test does not have")
        was, current = (in_todays_names(e, finding.now.fields) for e in (finding.was, current))
        for strict in (False, True):
            test = regressions.regression(finding, was, strict)
            result = self.run_test(regressions.standalone(test), test.name)
            if result.passed and finding.kind == CHANGE:
                continue
            if finding.kind == CHANGE:
                control = regressions.regression(finding, current, strict)
                proven = self.run_test(regressions.standalone(control), control.name).passed
            else:
                proven = result.error == finding.now.error
            if proven:
                return test
        raise Unsupported("no test was found that shows this from outside")

    def run_test(
        self, source: str, name: str, file: str = regressions.TEST_FILE
    ) -> RegressionResult:
        seconds = self.agents.seconds
        request = RegressionRequest(replace(self.tree, world=None), file, source, name, seconds)
        try:
            return self.agents.pool.ask(request, RegressionResult, seconds * 2 + 30, self.task)
        except AgentLost as error:
            return RegressionResult(detail=str(error))
