"""The one door to the engine, for the command line and the server alike.

The commands that search are imported when first used, so that a plain check starts sooner.
"""

from __future__ import annotations

import contextlib
import functools
import os
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

from ..model.diagnosis import Topic
from ..model.errors import Cancelled, ProberError
from ..model.findings import Finding
from ..model.outcomes import Outcome, Report
from ..model.pin import Pin
from ..model.protocol.analysis import SurveyRequest
from ..model.renames import REMOVED, Renames
from ..pinfile import store
from ..pool import interpreter
from ..pool.package_managers import is_a_uv_workspace
from ..pool.pool import WORKERS, Pool
from ..pool.process import Launch
from ..pool.task import Task
from .commands.accept import accept, find_outcome
from .commands.carry_over import carry_over, is_due
from .commands.check import check, require_prober
from .commands.check_edited import check_edited
from .commands.pin import Pinned, pin
from .commands.update import NOTHING_TO_UPDATE, require_what_it_needs, strengthen, update
from .pinning.determinism import RUNS
from .pinning.writing import Change, Changes, require_reason
from .project.files import imported_names
from .project.git import top_of
from .project.locate import Project, locate
from .project.private_files import require_an_ignore_list
from .running import disk_cache
from .running.agents import Agents, Options
from .running.assay_command import Bundle, split_command
from .running.cache import Digests
from .running.definitions import find_definitions
from .running.inventory import Inventory
from .running.runner import Runner

if TYPE_CHECKING:
    from .commands.diff import Compared
    from .commands.scan import Scanned
    from .commands.search_open_files import OpenFileSearch
    from .commands.verify import Verified
    from .findings.confirm import Confirmer
    from .project.revision import Revision

__all__ = [
    "RUNS",
    "Bundle",
    "Changes",
    "Digests",
    "Engine",
    "EngineSettings",
    "Pinned",
    "Session",
    "find_definitions",
    "find_outcome",
    "require_prober",
    "require_reason",
]
_ENTRIES_FOR_A_SECOND_AGENT = 20
"""With fewer, a check is often over before that agent has started."""


@dataclass(frozen=True)
class EngineSettings:
    """How to run the project's code, in the user's words. Paths are relative to `base`."""

    base: Path
    python: str | None = None
    default_python: str = ""
    assay: str | None = None
    timeout: float | None = None
    shared_only: bool = False
    tests: bool | tuple[str, ...] = True


class Engine:
    """Owns the agents of one folder, which any number of sessions share until it is closed."""

    def __init__(self, folder: Path, settings: EngineSettings, lasting: bool = False) -> None:
        """A `lasting` one serves many checks, so it keeps libraries imported between them."""
        self._folder = folder
        self._settings = settings
        self._lasting = lasting
        self._lock = threading.Lock()
        self._agents: dict[tuple[str, bool], Agents] = {}
        self._chosen: dict[Path, interpreter.Interpreter] = {}
        self._installs = 0
        """With `_chosen`, what `has_another_environment` saw last."""
        self._imported_names = functools.cache(imported_names)
        self._closed = False

    def session(
        self, project: Project, pin: Pin | None, task: Task, aside: bool = False
    ) -> Session:
        """`aside` gives it one agent of its own, so that no other session ever waits for it."""
        settings = self._settings
        chosen = self._choose(project.root)
        self._chosen.setdefault(project.root, chosen)
        python = chosen.path
        assay = () if settings.assay is None else split_command(settings.assay, str(settings.base))
        options = Options(assay, settings.timeout, settings.shared_only, settings.tests)
        with self._lock:
            if self._closed:
                raise Cancelled
            known = self._agents.get((python, aside))
            if known is None or known.options != options:
                pools = (known.pool, known.pool_for_tests) if known else self._pools(python, aside)
                known = self._agents[python, aside] = Agents(*pools, options, self._lasting)
        for pool in {known.pool, known.pool_for_tests}:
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
            pools = {pool for e in self._agents.values() for pool in (e.pool, e.pool_for_tests)}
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

    def _pools(self, python: str, aside: bool) -> tuple[Pool, Pool]:
        """Tests always get one hash seed, since the gate cannot vet all that a test does."""
        launch, size = Launch(python, str(self._folder)), 1 if aside else WORKERS
        pool = Pool(launch, size)
        if os.environ.get("PYTHONHASHSEED", "") in ("", "0"):
            return pool, pool
        return pool, Pool(replace(launch, hash_seed="0"), size)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running, self._agents = self._agents, {}
        for agents in running.values():
            agents.pool.close()
            agents.pool_for_tests.close()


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
        self._task = task

    def on_paths(self, paths: Sequence[str]) -> Session:
        project = self.project
        narrowed = locate(project.pin_path, self._pin, project.root, paths, str(project.root))
        return Session(narrowed, self._pin, self._agents, self._task, self.python)

    @contextlib.contextmanager
    def cached_on_disk(self) -> Iterator[None]:
        """Starts from the results of earlier commands, and leaves its own for later ones."""
        agents, root = self._agents, self.project.root
        launch = agents.pool.launch
        if disk_cache.folder().is_relative_to(root):
            yield
            return

        def key() -> bytes:
            return disk_cache.key_for(launch, agents.pool.hello(self._task), agents.seconds)

        agents.pool.start_an_agent()
        on_disk = disk_cache.DiskCache(root, launch.python)
        agents.cache.results, agents.keeps_results = on_disk.load(key), True
        entries = self._pin.entries.values()
        if len(entries) >= _ENTRIES_FOR_A_SECOND_AGENT or any(each.tested for each in entries):
            agents.pool_for_tests.start_an_agent()
        yield
        on_disk.save(agents.cache.results)

    def check(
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
        return check_edited(Runner(self._inventory(unsaved=unsaved, only=before)), before, last)

    def pin(self, runs: int = RUNS) -> Pinned:
        return pin(self._carried_over(all_facts=True)[0], runs)

    def rename(self, old: str, new: str) -> Changes:
        """The user's word that `old` is now `new`, or else that it was `REMOVED`."""
        from .commands.rename import refuse_a_clash, stated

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
        require_reason(reason)
        runner, changes, renames = self._carried_over()
        wanted = wanted and {self._now(ref, renames): digest for ref, digest in wanted.items()}
        accepted = accept(runner, wanted, reason, runs, causes, renames)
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
        updated = update(runner, refs, reason, prune, runs, calls, causes)
        # To name a function that has moved is to ask for its move, and perhaps for no more.
        for each in changes.done:
            if updated.refused.get(each.ref) == NOTHING_TO_UPDATE:
                del updated.refused[each.ref]
        changes.add(updated)
        return changes

    def strengthen(self, refs: Sequence[str], runs: int = RUNS) -> Changes:
        runner, changes, renames = self._carried_over(all_facts=True)
        changes.add(strengthen(runner, [self._now(each, renames) for each in refs], runs))
        return changes

    def pin_input(self, finding: Finding) -> Changes:
        from .commands.pin_input import pin_old_answer

        runner, changes, _ = self._carried_over()
        changes.add(pin_old_answer(runner, finding))
        return changes

    def accept_input(self, finding: Finding, reason: str | None) -> Changes:
        from .commands.pin_input import accept_new_answer

        require_reason(reason)
        runner, changes, _ = self._carried_over()
        changes.add(self._with_outdated_tests(accept_new_answer(runner, finding, reason, RUNS)))
        return changes

    def diff(self, revision: Revision, seconds: float) -> Compared:
        from .commands.diff import diff, in_order
        from .commands.diff_under_tests import with_tests

        def runner_for(pin: Pin) -> Runner:
            return Runner(Inventory(self.project, pin, self._agents, self._task))

        confirmer = self._confirmer()
        earlier = confirmer.earlier(revision, self._pin.renamed)
        return in_order(
            with_tests(diff(confirmer, earlier, seconds), confirmer, earlier, runner_for)
        )

    def scan(self, seconds: float) -> Scanned:
        from .commands.scan import scan

        return scan(self._confirmer(), self._inventory(), seconds)

    def doctor(self) -> list[Topic]:
        from .commands.doctor import examine

        return examine(self.python, self._agents, self._task, self._inventory)

    def search_open_files(
        self,
        search: OpenFileSearch,
        report: Report,
        paths: Collection[str],
        *,
        differences: bool,
        crashes: bool,
    ) -> Iterator[Finding]:
        confirmer = self._confirmer()
        if differences:
            yield from search.differences(confirmer, report, paths)
        if crashes:
            yield from search.crashes(confirmer, paths)

    def unparsed(self, unsaved: Mapping[str, str]) -> set[str]:
        """Those of these texts that the project's interpreter cannot parse."""
        known = self._agents.cache.checkout(self.project, as_last_seen=True).tree
        tree = replace(known, unsaved=dict(unsaved))
        requests = [SurveyRequest(tree, path, (), shapes=True) for path in unsaved]
        surveys = self._agents.surveys(requests, self._task)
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

    def _now(self, ref: str, renames: Renames) -> str:
        return ref if ref in self._pin.entries else renames.now(ref)

    def _with_outdated_tests(self, changes: Changes) -> Changes:
        has_tests = (self.project.root / "tests").is_dir()
        if not changes.done or not has_tests or self._agents.options.shared_only:
            return changes
        from .commands.verify import with_outdated_tests

        return with_outdated_tests(self._confirmer(), changes)

    def _inventory(self, **options: Any) -> Inventory:
        return Inventory(self.project, self._pin, self._agents, self._task, **options)

    def _confirmer(self) -> Confirmer:
        from .findings.confirm import Confirmer

        return Confirmer(self.project, self._agents, self._task)
