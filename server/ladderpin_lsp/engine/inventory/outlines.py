"""Puts the outline of a pin beside that of the code, to learn what was renamed."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property

from ...model.functions import Kind
from ...model.outline import (
    CLASS,
    Declaration,
    ModuleOutline,
    Outline,
    has_lost_a_name,
    last_word,
    owner_of,
)
from ...model.paths import is_support_file
from ...model.pin import Entry, Pin
from ...model.protocol.analysis import Survey, SurveyRequest
from ...model.protocol.common import Tree
from ...model.refs import name_of, path_of, ref_of
from ...model.renames import REMOVED, Renames
from ...pool.task import Task
from ...syntax.bindings import once
from ...verdicts.renames.following import Following
from ..agents import Agents
from ..project.config import Config
from ..project.files import python_files
from ..project.locate import Project, outermost, pinned_paths, real


def outline_in(surveys: Mapping[str, Survey]) -> dict[str, Declaration]:
    return {
        ref_of(path, name): declaration
        for path, survey in surveys.items()
        if not is_support_file(path)
        for name, declaration in survey.outline.items()
    }


@once
def _outlines_by_file(pin: Pin) -> dict[str, dict[str, Declaration]]:
    """Each is by the names within its file, as that of a survey is."""
    found: dict[str, dict[str, Declaration]] = {}
    for ref, declaration in pin.outline.items():
        found.setdefault(path_of(ref), {})[name_of(ref)] = declaration
    return found


def with_shapes(
    agents: Agents, tree: Tree, paths: Collection[str], task: Task
) -> dict[str, Survey]:
    """Of those files that parse."""
    wanted = sorted(each for each in paths if not is_support_file(each))
    requests = [SurveyRequest(tree, path, (), shapes=True) for path in wanted]
    surveys = zip(wanted, agents.surveys(requests, task))
    return {path: survey for path, survey in surveys if not survey.error}


class Outlines:
    def __init__(
        self,
        project: Project,
        pin: Pin,
        config: Config,
        tree: Tree,
        surveys: Mapping[str, Survey],
        exists: Callable[[str], bool],
        agents: Agents,
        task: Task,
    ) -> None:
        """`surveys` are of the files of this run, and have no shapes."""
        self._project = project
        self._pin = pin
        self._config = config
        self._tree = tree
        self._surveys = {path: each for path, each in surveys.items() if not each.error}
        self._in_this_run = set(surveys)
        self._exists = exists
        self._agents = agents
        self._task = task

    def following(self, told: Mapping[str, str]) -> Following:
        """`told` is what the user has just said. It stands, whatever the outlines suggest."""
        if not (told or self._has_lost_a_name()):
            return Following(self._pin.outline, outline_in(self._surveys), Renames())
        new = self._now({*self._everywhere, *filter(None, map(path_of, told.values()))})
        old = {**self._known_without_an_outline(new), **self._pin.outline}
        for name in (name for name, now in told.items() if now == REMOVED):
            old = _without(old, name)
        said = {name: now for name, now in told.items() if now != REMOVED}
        imports = self._imports()
        # Callers get whatever the old file now imports, so nothing else can be its move.
        stayed = {ref: old[ref] for ref, to in imports.items() if ref in old and to not in new}
        found = Following.between(old, {**new, **stayed}, {**self._pin.renamed, **imports, **said})
        return Following(old, new, replace(found.renames, names={**found.renames.names, **said}))

    @cached_property
    def here(self) -> dict[str, Declaration]:
        """Of the files of this run, with shapes."""
        return self._now(self._in_this_run)

    def modules(self, ran: Collection[str]) -> dict[str, ModuleOutline]:
        """Of the files of this run and those that `ran`, and of all that they import."""
        found: dict[str, ModuleOutline] = {}
        asked: set[str] = set()
        pending = {*self._in_this_run, *ran}
        while pending:
            asked |= pending
            surveys = with_shapes(self._agents, self._tree, pending, self._task)
            for path, survey in surveys.items():
                is_outlined = path in self._in_this_run or path in self._pinned_files
                if module := survey.module:
                    found[path] = module if is_outlined else replace(module, code=survey.whole)
            pending = {path for each in surveys.values() for path in each.imported_files} - asked
        return found

    def _now(self, paths: Collection[str]) -> dict[str, Declaration]:
        """A file that cannot be read, or that was saved again meanwhile, counts as it was."""
        surveys = {
            path: survey
            for path, survey in with_shapes(self._agents, self._tree, paths, self._task).items()
            if self._surveys.get(path, survey).read[path] == survey.read[path]
        }
        unseen = {path for path in self._pinned_files - surveys.keys() if self._exists(path)}
        as_it_was = {ref: e for ref, e in self._pin.outline.items() if path_of(ref) in unseen}
        return {**as_it_was, **outline_in(surveys)}

    @cached_property
    def _pinned_files(self) -> set[str]:
        return set(_outlines_by_file(self._pin))

    def _has_lost_a_name(self) -> bool:
        outside = self._pinned_files - self._in_this_run
        if not all(map(self._exists, outside)):
            return True
        surveys, before = dict(self._surveys), _outlines_by_file(self._pin)
        if outside:
            near = outside & self._files_that_matter()
            surveys.update(with_shapes(self._agents, self._tree, near, self._task))
        return any(
            has_lost_a_name(before[path], {} if is_support_file(path) else surveys[path].outline)
            for path in before.keys() & surveys.keys()
        )

    def _files_that_matter(self) -> set[str]:
        """Those that the files of this run use, or whose classes their rungs name."""
        entries = (e for ref, e in self._pin.entries.items() if path_of(ref) in self._in_this_run)
        words = set(re.findall(r"\w+", " ".join(text for e in entries for text in texts_of(e))))
        classes = (ref for ref, each in self._pin.outline.items() if each.kind == CLASS)
        used = {path for each in self._surveys.values() for path in each.read}
        return used | {path_of(ref) for ref in classes if last_word(ref) in words}

    @property
    def _everywhere(self) -> set[str]:
        """A run on a few files has to know of renames in the others."""
        project = self._project
        paths = outermost([*pinned_paths(self._pin, real(project.pin_path.parent)), *project.paths])
        if paths == project.paths:
            return self._in_this_run
        files = python_files(replace(project, paths=paths), self._tree.ignored)
        return {*self._in_this_run, *(e for e in files if not self._config.excludes_file(e))}

    def _known_without_an_outline(self, new: Outline) -> dict[str, Declaration]:
        """What the pin knew is not new, so it cannot be what something else has become."""
        known = {*self._pin.entries, *self._pin.not_pinned}
        files = set(map(path_of, known)) - self._pinned_files
        return {ref: each for ref, each in new.items() if ref in known or path_of(ref) in files}

    def _imports(self) -> dict[str, str]:
        """The pinned names that their files now import, each with the ref behind it."""
        return {
            ref_of(path, site.name): site.leads_to
            for path, survey in self._surveys.items()
            for site in survey.sites
            if site.kind is Kind.IMPORT
        }


def texts_of(entry: Entry) -> list[str]:
    texts = []
    if fitted := entry.fitted:
        texts += [*fitted.calls, *fitted.answers, *fitted.fields]
    if tested := entry.tested:
        calls = [each for test in tested.tests.values() for each in test.calls]
        texts += [*tested.fields, *(each.call + each.answer for each in calls)]
    return texts


def _without(outline: Outline, name: str) -> dict[str, Declaration]:
    found = {ref: e for ref, e in outline.items() if ref != name and owner_of(ref) != name}
    if owner := found.get(owner_of(name)):
        members = tuple(each for each in owner.members if each != last_word(name))
        found[owner_of(name)] = replace(owner, members=members)
    return found
