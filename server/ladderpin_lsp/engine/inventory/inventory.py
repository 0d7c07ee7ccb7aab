"""The functions of a project at one moment."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ...model.functions import BrokenFile, Function, FunctionFacts, Kind, Site
from ...model.outcomes import Outcome
from ...model.paths import is_ignored
from ...model.pin import Entry, Pin
from ...model.protocol.analysis import Survey, SurveyRequest
from ...model.protocol.run import Run
from ...model.refs import PYTHON, is_within, name_of, path_of, ref_of
from ...model.renames import Renames
from ...model.source import read_for_display, split_lines
from ...pool.installed import packages_among
from ...pool.task import Task
from ...syntax.bindings import once
from ...verdicts.renames.following import Following
from ...verdicts.renames.side import Side
from ..agents import Agents
from ..cache.reliance import FilesNow
from ..outside_prober import Bundle
from ..project.config import read_config
from ..project.files import NEVER_IMPORTED, is_never_imported, python_files
from ..project.locate import Project
from ..project.pin_in_git import last_commit_of
from ..project.renamed_config import names_code, renamed_config
from .definitions import find_definitions
from .outlines import Outlines


@once
def _side_of(pin: Pin) -> Side:
    return Side(pin.outline)


class Inventory:
    """Python files are surveyed by the agent. Other languages are known only through a bundle."""

    def __init__(
        self,
        project: Project,
        pin: Pin,
        agents: Agents,
        task: Task,
        *,
        unsaved: Mapping[str, str] | None = None,
        all_facts: bool = False,
        bundle: Bundle | None = None,
        only: Sequence[Outcome] = (),
        told: Mapping[str, str] | None = None,
    ) -> None:
        """`bundle` is one that is known to be current, which saves running the command.

        `only` is one file's last outcomes, for a first look that costs the same in any project.
        `told` has renames that the user has just stated.
        """
        self.project = project
        self.pin = pin
        self.agents = agents
        self.task = task
        tree, self.absent = agents.cache.checkout(project, as_last_seen=bool(only))
        self.tree = replace(tree, unsaved=dict(unsaved or {}))
        self.config = read_config(project.root, tree.committed)
        self.functions: dict[str, Function] = {}
        self.broken: dict[str, BrokenFile] = {}
        self.bundle: Bundle | None = None
        self._all_facts = all_facts
        self.facts: dict[str, FunctionFacts] = {}
        self.surveys: dict[str, Survey] = {}
        self.edited_only = bool(only)
        self.source_that_ran: set[str] = set()
        """A framework imports settings and routes that no import statement leads to."""
        self._asked = {only[0].path: set()} if only else self._pinned_names()
        sites = (each.function.site for each in only if each.function and each.entry)
        self._seen = {site.name: site.text for site in sites}
        self._survey(self._asked)
        self.outlines = Outlines(
            project, pin, self.config, self.tree, self.surveys, self.exists, agents, task
        )
        self.following = Following({}, {}, Renames()) if only else self._follow(told or {})
        if agents.options.assay:
            task.progress("Running the assay command", 0, 1)
            self._add_bundle(bundle or agents.bundle(project, task))

    def _follow(self, told: Mapping[str, str]) -> Following:
        following = self.outlines.following(told)
        if names_code(self.config) and (self.pin.renamed or following.renames.names):
            self.config = renamed_config(self.config, following.after(self.pin.renamed))
        return following

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        """Those of the pin, by their pinned refs, with the renames applied."""
        if not self.following.renames.names:
            return self.pin.entries
        return {ref: self.following.entry(each) for ref, each in self.pin.entries.items()}

    @cached_property
    def entries_by_current_ref(self) -> Mapping[str, Entry]:
        """Where several have become one function, that which was pinned there."""
        if not self.following.renames.names:
            return self.entries
        moved = filter(self.following.has_moved, reversed(list(self.entries)))
        stayed = (ref for ref in self.entries if not self.following.has_moved(ref))
        found = {self.following.renames.now(ref): self.entries[ref] for ref in moved}
        return {**found, **{ref: self.entries[ref] for ref in stayed}}

    @cached_property
    def pinned_names(self) -> Side:
        """The outline that the entries' calls were written for, with the renames applied."""
        following = self.following
        if following.renames.names:
            return Side(following.old_in_todays_names())
        return Side(following.old) if following.has_shapes else _side_of(self.pin)

    def earlier_parameters(self, entry: Entry, ref: str) -> tuple[str, ...] | None:
        """Give the parameters that an entry was pinned with, if its function now has others."""
        survey = self.surveys.get(path_of(ref))
        if survey is None or not entry.was_edited(self.facts_of(ref)):
            return None
        then, now = self.pinned_names.outline.get(ref), survey.outline.get(name_of(ref))
        return then.members if then and now and then.members != now.members else None

    @cached_property
    def not_pinned(self) -> Mapping[str, str]:
        """Has those that the pin lists, and those that are left out in any case."""
        listed = {self.following.home_of(ref): why for ref, why in self.pin.not_pinned.items()}
        others = self.functions.keys() - self.entries_by_current_ref.keys() - listed.keys()
        whys = ((ref, self.why_left_out(ref)) for ref in sorted(others) if self.pin.is_full)
        return {**listed, **{ref: why for ref, why in whys if why}}

    def why_left_out(self, ref: str) -> str:
        """Empty unless the settings leave it out, or it is in a test or a set-up file."""
        is_for_tests = is_never_imported(self.project.root, path_of(ref))
        return self.config.leaves_out(ref) or (NEVER_IMPORTED if is_for_tests else "")

    @cached_property
    def last_commit_of_the_pin(self) -> str:
        """Empty if it was never committed."""
        return last_commit_of(self.project.pin_path)

    def _pinned_names(self) -> dict[str, set[str]]:
        every = python_files(self.project, self.tree.ignored)
        files = (path for path in every if not self.config.excludes_file(path))
        names: dict[str, set[str]] = {path: set() for path in files}
        for ref, entry in self.pin.entries.items():
            path = path_of(ref)
            if entry.language == PYTHON and (
                path in names or (self.project.covers(path) and self._is_in_every_clone(path))
            ):
                names.setdefault(path, set()).add(name_of(ref))
        return names

    def _is_in_every_clone(self, path: str) -> bool:
        return os.path.isfile(self.project.root / path) and not self.is_private(path)

    def is_private(self, path: str) -> bool:
        """Whether git ignores or encrypts the file, so that nothing in it is pinned."""
        return is_ignored(path, self.tree.ignored)

    @property
    def file_count(self) -> int:
        return len({*self._asked, *map(path_of, self.functions), *self.broken})

    @property
    def python_files(self) -> frozenset[str]:
        return frozenset(self._asked)

    @cached_property
    def classes_with_new_members(self) -> set[str]:
        known = {*self.entries_by_current_ref, *self.not_pinned}
        names = (name_of(ref).split(".") for ref in self.functions if ref not in known)
        return {parts[-2] for parts in names if len(parts) > 1 and parts[-1][0] != "_"}

    def exists(self, path: str) -> bool:
        """Whether the project has the file, even if this checkout leaves it out."""
        is_known = path in self._asked or path in self.absent
        return is_known or os.path.isfile(os.path.join(self.tree.root, path))

    def sees(self, path: str) -> bool:
        """Whether this run can tell which functions the file has."""
        if not self.exists(path) or (path not in self._asked and self.is_private(path)):
            return True
        if path in self.broken or path in self.absent or not self.project.covers(path):
            return False
        foreign = self.bundle is not None and self.bundle.language != PYTHON
        return path in self._asked or (foreign and not path.endswith(".py"))

    def facts_of(self, ref: str) -> FunctionFacts:
        return self.facts.get(ref) or FunctionFacts(not_lifted="it is not Python")

    def need_facts(self, refs: Iterable[str]) -> None:
        paths = set()
        for ref in refs:
            names = self._asked.get(path_of(ref))
            if names is not None and name_of(ref) not in names:
                names.add(name_of(ref))
                paths.add(path_of(ref))
        self._survey(paths)

    def facts_anywhere(self, refs: Sequence[str]) -> dict[str, FunctionFacts]:
        """Also of functions outside the paths of this run."""
        self.need_facts(refs)
        found = dict(self.facts)
        for path in sorted({path_of(each) for each in refs} - self._asked.keys()):
            names = tuple(sorted(name_of(each) for each in refs if path_of(each) == path))
            request = SurveyRequest(self.tree, path, names)
            (survey,) = self.agents.surveys([request], self.task)
            found.update({ref_of(path, name): each for name, each in survey.facts.items()})
        return found

    def note_what_ran(self, runs: Iterable[Run]) -> None:
        reads = {id(each.read): each.read for each in runs}.values()
        paths = {path for each in reads for path in each if path.endswith(".py") and each[path]}
        ignored = frozenset(self.tree.ignored)
        within = (each for each in paths - self.source_that_ran if is_within(each, "."))
        self.source_that_ran.update([each for each in within if not is_ignored(each, ignored)])

    def installed_among(self, names: Collection[str]) -> frozenset[str]:
        """Which of these top-level names the project's interpreter has."""
        launch = self.agents.pool.launch
        return packages_among(names, launch.python, launch.folder).found if names else frozenset()

    def files_now(self) -> FilesNow:
        return self.agents.cache.files_now(self.tree)

    def _survey(self, paths: Iterable[str]) -> None:
        requests = [
            SurveyRequest(
                self.tree,
                path,
                tuple(sorted(self._asked[path])),
                self._all_facts,
                self._seen,
            )
            for path in sorted(paths)
        ]
        for request, survey in zip(requests, self.agents.surveys(requests, self.task)):
            self._add_survey(request, survey)

    def _add_survey(self, request: SurveyRequest, survey: Survey) -> None:
        path = request.path
        self.surveys[path] = survey
        if survey.error:
            self.broken[path] = BrokenFile(survey.error, survey.error_line, path, survey.is_invalid)
        for site in survey.sites:
            # A remembered survey may have looked for names that are no longer pinned.
            if site.kind not in (Kind.IMPORT, Kind.VALUE) or site.name in request.names:
                ref = ref_of(path, site.name)
                self.functions[ref] = Function(ref, PYTHON, site)
        if self.edited_only:
            self._asked[path].update(survey.facts)
        self.facts.update({ref_of(path, name): each for name, each in survey.facts.items()})

    def _add_bundle(self, bundle: Bundle) -> None:
        self.bundle = bundle
        if bundle.language == PYTHON:
            return
        for path, cause in bundle.unloadable.items():
            self.broken[path] = BrokenFile(f"cannot be loaded: {cause}", path=path)
        lines: dict[str, list[str]] = {}
        for ref in (*bundle.records, *bundle.skipped):
            path, name = path_of(ref), name_of(ref)
            if path not in lines:
                lines[path] = split_lines(read_for_display(os.path.join(self.tree.root, path)))
            line, column = (*find_definitions(lines[path], name, bundle.language), (1, 0))[0]
            arity = bundle.records[ref].arity if ref in bundle.records else None
            site = Site(name, Kind.FUNCTION, line, column, line, arity, arity or 0, arity)
            self.functions[ref] = Function(ref, bundle.language, site)
