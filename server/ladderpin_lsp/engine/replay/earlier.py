"""Puts today's calls to the code of a revision, in the names that it had."""

from __future__ import annotations

import filecmp
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ...model.bridges import Bridge, own_bridge
from ...model.earlier_names import Fields, with_earlier_names
from ...model.outline import Declaration, has_lost_a_name
from ...model.protocol.common import Hello, Tree
from ...model.protocol.run import Subject
from ...model.protocol.search import OldNames
from ...model.refs import name_of, path_of
from ...model.renames import Renames
from ...pool.task import Task
from ...verdicts.renames.following import Following
from ..agents import Agents
from ..inventory.outlines import outline_in, with_shapes
from ..project.files import python_files
from ..project.locate import Project
from ..project.revision import Revision


class EarlierCode:
    def __init__(
        self,
        revision: Revision,
        project: Project,
        now: Tree,
        told: Mapping[str, str],
        agents: Agents,
        task: Task,
    ) -> None:
        self.revision = revision
        self.tree = replace(
            now,
            root=str(revision.root),
            unsaved={},
            committed={},
            siblings=revision.siblings,
            stands_for=now.root,
        )
        self._project = project
        self._now = now
        self._told = told
        self._agents = agents
        self._task = task
        self._bridges: dict[str, dict[str, Bridge]] = {}

    @cached_property
    def following(self) -> Following:
        """From the revision to the working tree. A class may be renamed outside a run's paths."""
        roots = self.revision.root, self._project.root
        projects = (replace(self._project, root=each, paths=(".",)) for each in roots)
        old, new = (python_files(each, self._now.ignored) for each in projects)
        same = set(filecmp.cmpfiles(*roots, old & new, shallow=False)[0])
        if not has_lost_a_name(self.outline(old - same), self._outline(self._now, new - same)):
            return Following({}, {}, Renames())
        return Following.between(self.outline(old), self._outline(self._now, new), self._told)

    @cached_property
    def changed_files(self) -> list[str]:
        return self.revision.changed_files()

    @cached_property
    def differing_files(self) -> list[str]:
        """The files that were edited, deleted or added."""
        return sorted({*self.changed_files, *self.revision.added_files()})

    @property
    def python(self) -> Hello:
        return self._agents.pool.hello(self._task)

    @cached_property
    def backwards(self) -> Following:
        return self.following.backwards()

    def outline(self, paths: set[str]) -> dict[str, Declaration]:
        return self._outline(self.tree, paths)

    def outline_now(self, paths: set[str]) -> dict[str, Declaration]:
        return self._outline(self._now, paths)

    def _outline(self, tree: Tree, paths: set[str]) -> dict[str, Declaration]:
        return outline_in(with_shapes(self._agents, replace(tree, unsaved={}), paths, self._task))

    def ref_then(self, ref: str) -> str:
        return self.backwards.renames.now(ref)

    def use_bridges(self, ref: str, bridges: Mapping[str, Bridge]) -> None:
        """From now on, put the calls of a function to the revision over these bridges."""
        self._bridges[ref] = dict(bridges)

    def fields(self, ref: str, fields: Fields) -> dict[str, tuple[str, ...]]:
        """With these, its answers are spelled in today's names."""
        return with_earlier_names(fields, self.backwards.earlier_names(ref))

    def _fields_of_calls(self, ref: str, fields: Fields) -> dict[str, tuple[str, ...]]:
        """With these, its answers also name each argument by the place that it has today."""
        bridge = own_bridge(self._bridges.get(ref, {}), name_of(ref))
        places = bridge.places_after().items() if bridge else ()
        moved = {f"{self.ref_then(ref)}({then})": str(now) for then, now in places}
        return with_earlier_names(fields, {**self.backwards.earlier_names(ref), **moved})

    def subject(self, old_ref: str, ref: str, calls: Sequence[str], fields: Fields) -> Subject:
        names = self.names(old_ref, ref)
        return Subject(
            self.tree,
            path_of(old_ref),
            name_of(old_ref),
            0,
            None,
            tuple(map(names.call_then, calls)),
            self._fields_of_calls(ref, fields),
        )

    def names(self, old_ref: str, ref: str) -> OldNames:
        return OldNames(
            name_of(old_ref),
            to_old=self.backwards.for_calls(ref),
            to_new=self.following.for_calls(old_ref),
            fields=self._fields_of_calls(ref, {}),
            bridges=self._bridges.get(ref, {}),
        )
