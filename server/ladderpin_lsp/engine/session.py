"""The one door to the engine, for the command line and the server alike.

The commands that search are imported when first used, so that a plain check starts sooner.
"""

from __future__ import annotations

import contextlib
import functools
import os
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

from ..model.diagnosis import Topic
from ..model.errors import Cancelled, ProberError
from ..model.findings import Finding
from ..model.frozen import frozen
from ..model.outcomes import Outcome, Report
from ..model.pin import Pin
from ..model.protocol.analysis import SurveyRequest
from ..model.renames import REMOVED, Renames
from ..pinfile import store
from ..pool import interpreter
from ..pool.package_managers import is_a_uv_workspace
from ..pool.pool import Pool
from ..pool.process import Launch
from ..pool.task import Task
from .agents import Agents, Options, Pools
from .cache import on_disk
from .cache.on_disk import folder as cache_folder
from .cache.results import Digests
from .commands.accept import accept
from .commands.carry_over import carry_over, is_due
from .commands.check import check, require_prober
from .commands.check_edited import check_edited
from .commands.pin import Pinned, pin
from .commands.plans.refs import find_outcome
from .commands.plans.update import NOTHING_TO_UPDATE
from .commands.take_back import take_back, with_undone_accepts
from .commands.update import require_what_it_needs, strengthen, update
from .inventory.definitions import find_definitions
from .inventory.inventory import Inventory
from .outside_prober import Bundle, split_command
from .pinning.changes import Change, Changes
from .pinning.gate import RUNS
from .pinning.other_edits import with_each_edit_alone
from .pinning.writing import require_reason
from .project.files import imported_names
from .project.git import require_a_base, top_of
from .project.locate import Project, locate
from .project.private_files import require_an_ignore_list
from .project.revision import Revision, Revisions
from .replay.runner import Runner

if TYPE_CHECKING:
    from .commands.diff import Compared
    from .commands.review import Decision, Question
    from .commands.scan import Scanned
    from .commands.scan_open_files import OpenFileScan
    from .commands.verify import Verified
    from .findings.confirm import Confirmer

__all__ = [
    "RUNS",
    "Bundle",
    "Changes",
    "Digests",
    "Engine",
    "EngineSettings",
    "Pinned",
    "Session",
    "cache_folder",
    "find_definitions",
    "find_outcome",
    "require_prober",
    "require_reason",
]
_ENTRIES_FOR_A_SECOND_AGENT = 20
"""With fewer, a check is often over before that agent has started."""


@frozen
class EngineSettings:
    """How to run the project's code, in the user's words. Paths are relative to `base`."""

    base: Path
    python: str | None = None
    default_python: str = ""
    assay: str | None = None
    timeout: float | None = None
    shared_only: bool = False
    tests: bool | tuple[str, ...] = True
    search: bool = True
    base_revision: str | None = None


class Engine:
    """Owns the agents of one folder, which any number of sessions share until it is closed."""

    def __init__(self, folder: Path, settings: EngineSettings, lasting: bool = False) -> None:
        """A `lasting` one serves many checks, so it keeps libraries imported between them."""
        self._folder = folder
        self._settings = settings
        self._lasting = lasting
        self._lock = threading.Lock()
        self._agents: dict[str, Agents] = {}
        self._chosen: dict[Path, interpreter.Interpreter] = {}
        self._installs = 0
        """With `_chosen`, what `has_another_environment` saw last."""
        self._imported_names = functools.cache(imported_names)
        self._revisions = Revisions()
        self._closed = False

    def session(self, project: Project, pin: Pin | None, task: Task) -> Session:
        settings = self._settings
        chosen = self._choose(project.root)
        self._chosen.setdefault(project.root, chosen)
        python = chosen.path
        assay = () if settings.assay is None else split_command(settings.assay, str(settings.base))
        options = Options(
            assay,
            settings.timeout,
            settings.shared_only,
            settings.tests,
            settings.search,
            settings.base_revision,
        )
        with self._lock:
            if self._closed:
                raise Cancelled
            known = self._agents.get(python)
            if known is None or known.options != options:
                pools = known.pools if known else self._pools(python)
                known = Agents(pools, options, self._revisions, self._lasting)
                self._agents[python] = known
        for pool in set(known.pools):
            pool.retire_outdated()
        return Session(project, pin or Pin({}, {}, {}), known, task, chosen)

    def _choose(self, root: Path) -> interpreter.Interpreter:
        settings = self._settings
        if settings.python:
            return interpreter.named(settings.python, settings.base)
        own = [folder for folder in (root, *root.parents) if folder.is_relative_to(self._folder)]
        own = own or [self._folder]
        top = top_of(own[-1])
        # Without a repository, only a uv workspace says how far up the project goes.
        above = [e for e in own[-1].parents if e.is_relative_to(top) or is_a_uv_workspace(e)]
        places, imports = interpreter.Places(own, above), lambda: self._imported_names(root)
        return interpreter.choose(places, settings.default_python, imports)

    def has_another_environment(self) -> bool:
        """Whether a package was installed, or another interpreter is due, since last time."""
        with self._lock:
            pools = {pool for e in self._agents.values() for pool in e.pools}
        for pool in pools:
            pool.retire_outdated()
        # A session may have been the first to notice, without checking every pin.
        installs = sum(pool.generation for pool in pools)
        has_moved, self._installs = installs != self._installs, installs
        for root, before in list(self._chosen.items()):
            with contextlib.suppress(ProberError):
                self._chosen[root] = self._choose(root)
            has_moved |= self._chosen[root] != before
        return has_moved

    def _pools(self, python: str) -> Pools:
        """Tests and searches always get one hash seed, since no gate can vet all that they do."""
        launch = Launch(python, str(self._folder))
        pool, steady = Pool(launch), replace(launch, hash_seed="0")
        for_tests = pool if os.environ.get("PYTHONHASHSEED", "") in ("", "0") else Pool(steady)
        return Pools(pool, for_tests, Pool(steady, size=1) if self._lasting else for_tests)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running, self._agents = self._agents, {}
        for pool in {pool for agents in running.values() for pool in agents.pools}:
            pool.close()
        self._revisions.close()


class Session:
    """One project and its pin, for one piece of work. Every method blocks."""

    def __init__(
        self,
        project: Project,
        pin: Pin,
        agents: Agents,
        task: Task,
        python: interpreter.Interpreter,
    ) -> None:
        self.project = project
        self.python = python
        self.bundle: Bundle | None = None
        """What the `--assay` command printed for the last check."""
        self._pin = pin
        self._agents = agents
        self.task = task

    def on_paths(self, paths: Sequence[str]) -> Session:
        project = self.project
        narrowed = locate(project.pin_path, self._pin, project.root, paths, str(project.root))
        return Session(narrowed, self._pin, self._agents, self.task, self.python)

    @contextlib.contextmanager
    def cached_on_disk(self) -> Iterator[None]:
        """Starts from the results of earlier commands, and leaves its own for later ones."""
        agents, root = self._agents, self.project.root
        launch = agents.pool.launch
        if on_disk.folder().is_relative_to(root):
            yield
            return

        def key() -> bytes:
            return on_disk.key_for(launch, agents.pool.hello(self.task), agents.seconds)

        agents.pool.start_an_agent()
        file = on_disk.DiskCache(root, launch.python)
        agents.cache.results, agents.keeps_results = file.load(key), True
        entries = self._pin.entries.values()
        if len(entries) >= _ENTRIES_FOR_A_SECOND_AGENT or any(each.tested for each in entries):
            agents.pool_for_tests.start_an_agent()
        try:
            yield
        except KeyboardInterrupt:
            file.save(agents.cache.results)
            raise
        file.save(agents.cache.results)

    def check(self, all_rungs: bool = True) -> Report:
        """Replays the pinned rungs, and then searches the edits.

        Without `all_rungs`, the ladder of an unedited function ends at its first difference.
        """
        inventory = self._inventory()
        self.bundle = inventory.bundle
        return self._checked(Runner(inventory, all_rungs))

    def search(self, replayed: Report, tell: Callable[[Report], None]) -> Report:
        """Goes on from a `replay`. `tell` gets the report so far, at each new witness."""
        return self._searched(Runner(self._inventory(bundle=self.bundle)), replayed, tell)

    def replay(
        self,
        *,
        unsaved: Mapping[str, str] | None = None,
        bundle: Bundle | None = None,
        first: Collection[str] = (),
        early: Callable[[Report], None] | None = None,
        before: Sequence[Outcome] = (),
    ) -> Report:
        """`early` gets a report on the files in `first` before the others are probed."""
        inventory = self._inventory(unsaved=unsaved, bundle=bundle)
        self.bundle = inventory.bundle
        return check(Runner(inventory), first, early, before)

    def check_edited(
        self, before: Sequence[Outcome], last: Report, unsaved: Mapping[str, str]
    ) -> Report | None:
        inventory = self._inventory(unsaved=unsaved, only=before)
        return check_edited(Runner(inventory, all_rungs=False), before, last)

    def pin(self, runs: int = RUNS) -> Pinned:
        return pin(Runner(self._carried_over(all_facts=True)[0].inventory, pins=True), runs)

    def rename(self, old: str, new: str) -> Changes:
        """The user's word that `old` is now `new`, or else that it was `REMOVED`."""
        from .commands.rename import refuse_a_clash, stated

        self._pin = store.read(self.project.pin_path)
        told = stated(self._inventory(), old, new)
        inventory = self._inventory(told=told)
        refuse_a_clash(inventory, told)
        changes = carry_over(Runner(inventory))
        if new == REMOVED and not changes.refused:
            changes.done += [Change(name, "noted", "it was not renamed") for name in told]
        return changes

    def follow_renames(self) -> Changes:
        return self._carried_over()[1]

    def accept(
        self,
        wanted: Mapping[str, str | None] | None,
        reason: str | None,
        runs: int = RUNS,
        causes: Sequence[str] = (),
    ) -> Changes:
        text = require_reason(reason)
        runner, changes, renames = self._carried_over()
        wanted = wanted and {self._now(ref, renames): digest for ref, digest in wanted.items()}
        accepted = accept(
            runner, self._checked(runner), wanted, lambda _: text, runs, causes, renames
        )
        changes.add(self._with_outdated_tests(accepted))
        return changes

    def update(
        self,
        refs: Sequence[str],
        reason: str | None = None,
        prune: bool = False,
        runs: int = RUNS,
        calls: Sequence[str] = (),
        causes: Sequence[str] = (),
    ) -> Changes:
        require_what_it_needs(refs, reason, prune, calls)
        runner, changes, renames = self._carried_over(all_facts=True)
        refs = [self._now(each, renames) for each in refs]
        updated = update(runner, self._checked(runner), refs, reason, prune, runs, calls, causes)
        # To name a function that has moved is to ask for its move, and perhaps for no more.
        for each in changes.done:
            if updated.refused.get(each.ref) == NOTHING_TO_UPDATE:
                del updated.refused[each.ref]
        changes.add(updated)
        return changes

    def strengthen(self, refs: Sequence[str], runs: int = RUNS) -> Changes:
        runner, changes, renames = self._carried_over(all_facts=True)
        changes.add(
            strengthen(
                runner, self._checked(runner), [self._now(each, renames) for each in refs], runs
            )
        )
        return changes

    def review(
        self,
        decide: Callable[[Question], Decision],
        runs: int = RUNS,
        shown: Mapping[str, str] | None = None,
    ) -> tuple[Changes, Report]:
        from .commands.review import Review

        changes, report = Review(self, decide, runs, shown).run()
        return self._with_outdated_tests(changes), report

    def checked_for_writing(self, changes: Changes) -> tuple[Runner, Report]:
        """Checks against the pin on disk. Any rename goes into it first, and into `changes`."""
        self._pin = store.read(self.project.pin_path)
        runner, carried, _ = self._carried_over(all_facts=True)
        changes.add(carried)
        return runner, self._checked(runner)

    def take_back(self, refs: Sequence[str]) -> Changes:
        changes = Changes()
        changes.add(take_back(*self.checked_for_writing(changes), refs))
        return changes

    def pin_input(self, finding: str) -> Changes:
        from .commands.pin_input import pin_old_answer

        changes = Changes()
        runner, report = self.checked_for_writing(changes)
        changes.add(pin_old_answer(runner.inventory, report, finding))
        return changes

    def diff(self, revision: Revision, budget: float) -> Compared:
        from .commands.diff import diff

        confirmer = self._confirmer(for_searches=True)
        earlier = confirmer.earlier(revision, self._pin.renamed)
        inventory = Inventory(self.project, Pin({}, {}, {}), self._agents, self.task)
        return diff(Runner(inventory), confirmer, earlier, budget)

    def scan(self, seconds: float) -> Scanned:
        from .commands.scan import scan

        return scan(self._confirmer(), self._inventory(), seconds)

    def doctor(self) -> Iterator[Topic]:
        from .commands.doctor import examine

        return examine(self.python, self._agents, self.task, self._inventory)

    def crashes(self, scan: OpenFileScan, paths: Collection[str]) -> Iterator[Finding]:
        return scan.crashes(self._confirmer(for_searches=True), paths)

    def unparsed(self, unsaved: Mapping[str, str]) -> set[str]:
        """Those of these texts that the project's interpreter cannot parse."""
        known = self._agents.cache.checkout(self.project, as_last_seen=True).tree
        tree = replace(known, unsaved=dict(unsaved))
        requests = [SurveyRequest(tree, path, (), shapes=True) for path in unsaved]
        surveys = self._agents.surveys(requests, self.task)
        return {path for path, survey in zip(unsaved, surveys) if survey.error}

    def explain(self, outcomes: Iterable[Outcome], as_shown: bool = False) -> list[Finding]:
        """By the shortest differing rung, or else by the one that its warning shows."""
        from .findings.from_check import explain

        return explain(
            self._confirmer(), Runner(self._inventory(bundle=self.bundle)), outcomes, as_shown
        )

    def verify(self, ids: Sequence[str] | None, close: bool = False) -> list[Verified]:
        from .commands.verify import verify

        return verify(self._confirmer(), ids, close)

    def _carried_over(self, **options: Any) -> tuple[Runner, Changes, Renames]:
        """A runner on the pin once that has today's names, with what that took."""
        require_an_ignore_list(self.project.root)
        inventory, changes = self._inventory(**options), Changes()
        renames = inventory.following.renames
        if is_due(inventory):
            changes = carry_over(Runner(inventory))
            self._pin = store.read(self.project.pin_path)
            inventory = self._inventory(**options)
        return Runner(inventory), changes, renames

    def _checked(self, runner: Runner) -> Report:
        return self._searched(runner, check(runner), lambda _: None)

    def _searched(self, runner: Runner, report: Report, tell: Callable[[Report], None]) -> Report:
        options = self._agents.options
        if options.base is not None:
            require_a_base(self.project.root, options.base)
        report = with_undone_accepts(runner, report)
        if not options.search or runner.keeps_to_the_shared_ladder or options.assay:
            return report
        from .edits.baselines import PinSearch

        report = with_each_edit_alone(runner, report)
        return PinSearch(runner, report, self._confirmer(for_searches=True)).run(options.base, tell)

    def _now(self, ref: str, renames: Renames) -> str:
        return ref if ref in self._pin.entries else renames.now(ref)

    def _with_outdated_tests(self, changes: Changes) -> Changes:
        has_tests = (self.project.root / "tests").is_dir()
        if not changes.done or not has_tests or self._agents.options.shared_only:
            return changes
        from .commands.verify import with_outdated_tests

        return with_outdated_tests(self._confirmer(), changes)

    def _inventory(self, **options: Any) -> Inventory:
        return Inventory(self.project, self._pin, self._agents, self.task, **options)

    def _confirmer(self, for_searches: bool = False) -> Confirmer:
        from .findings.confirm import Confirmer

        agents = self._agents.for_searches() if for_searches else self._agents
        return Confirmer(self.project, agents, self.task)
