"""Lists what differs between a baseline and the working tree, without running either."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from ...model.errors import LadderpinError
from ...model.frozen import frozen
from ...model.functions import Fingerprint, Function
from ...model.outcomes import Outcome, Verdict
from ...model.outline import FUNCTION, VALUE, Outline, last_word
from ...model.paths import is_support_file, is_test_data
from ...model.protocol.analysis import (
    ChangedFunctions,
    ChangedFunctionsRequest,
    ImportEffects,
    ImportEffectsRequest,
    Touch,
)
from ...model.protocol.common import Tree
from ...model.refs import PYTHON, name_of, path_of, ref_of
from ...model.renames import Renames
from ...model.source import digest_of_text, read_for_display
from ...pool.pool import in_parallel
from ...pool.process import AgentLost
from ...syntax.shapes import word_of
from ...verdicts import phrases
from ..findings.confirm import Confirmer
from ..inventory.outlines import with_shapes
from ..pinning.other_edits import texts_without
from ..project.files import is_never_imported, python_files
from ..replay.earlier import EarlierCode
from . import broken


@frozen
class Pair:
    """Two versions of one function."""

    old_ref: str
    ref: str
    old: Fingerprint
    new: Fingerprint
    edits: frozenset[str]
    """What differs in it and in all that it uses: refs as they are now, and paths of files."""

    @property
    def is_edited_itself(self) -> bool:
        return self.ref in self.edits

    @property
    def function(self) -> Function:
        return Function(self.ref, PYTHON, self.new.site)


def changed_functions(
    confirmer: Confirmer,
    old: Tree,
    path: str,
    data: tuple[str, ...] = (),
    touched: tuple[Touch, ...] = (),
) -> ChangedFunctions:
    request = ChangedFunctionsRequest(old, confirmer.tree, path, data, touched)
    try:
        return confirmer.agents.pool.ask(request, ChangedFunctions, 240, confirmer.task)
    except AgentLost as error:
        return ChangedFunctions(error=f"could not be read: {error}")


class Versions:
    """A baseline beside the working tree, within the paths of a run."""

    def __init__(self, confirmer: Confirmer, earlier: EarlierCode, paths: Iterable[str]) -> None:
        """`paths` has the source files that are worth reading."""
        self.confirmer = confirmer
        self.earlier = earlier
        self._paths = set(paths)
        self.files = self._read_files()
        self.pairs: dict[str, Pair] = {}
        """The functions that may answer otherwise, by the refs that they have now."""
        self.others: list[Outcome] = []
        """The functions that only one version has, or that are in a file which does not parse."""
        self._pair_the_functions()

    @staticmethod
    def of_every_file(confirmer: Confirmer, earlier: EarlierCode) -> Versions:
        projects = confirmer.project, replace(confirmer.project, root=earlier.revision.root)
        ignored = confirmer.tree.ignored
        paths = {path for project in projects for path in python_files(project, ignored)}
        return Versions(confirmer, earlier, paths)

    @cached_property
    def state(self) -> str:
        """A digest that tells this pair of versions from any other."""
        now = self.confirmer.agents.cache.files_now(self.confirmer.tree)
        digests = [(path, now.digest_of(path)) for path in self.earlier.differing_files]
        return digest_of_text(ascii([self.earlier.revision.commit, digests]))

    @cached_property
    def edits_outside_functions(self) -> set[str]:
        """The edits to source that no function is known to use, such as that of a setting."""
        confirmer, earlier = self.confirmer, self.earlier
        paths = self.files.keys() & {*earlier.changed_files}
        old, new = (
            with_shapes(confirmer.agents, tree, paths, confirmer.task)
            for tree in (earlier.tree, confirmer.tree)
        )
        found, used = set(), {edit for pair in self.pairs.values() for edit in pair.edits}
        for path in old.keys() & new.keys():
            before, now = old[path], new[path]
            is_run_otherwise = (
                before.module and now.module and before.module.code != now.module.code
            )
            # Beside an edited function, it is as a rule only an import that this needs.
            if is_run_otherwise and path not in map(path_of, used):
                found.add(path)
            for name in before.outline.keys() | now.outline.keys():
                then, today = before.outline.get(name), now.outline.get(name)
                is_data = then.kind != FUNCTION if then else today and today.kind == VALUE
                if is_data and then != today:
                    found.add(ref_of(path, name))
        return found - used

    @property
    def edited_data(self) -> list[str]:
        """The edited files that are neither source nor part of a test."""
        others = (path for path in self.earlier.changed_files if not path.endswith(".py"))
        return [path for path in others if not (is_support_file(path) or is_test_data(path))]

    def without(self, edits: Collection[str]) -> dict[str, str]:
        """Gives today's files with these edits undone. Empty if that cannot be done."""
        root, old_root = self.confirmer.project.root, self.earlier.tree.root
        return texts_without(edits, root, lambda path: read_for_display(f"{old_root}/{path}"))

    def without_any_edit(self) -> dict[str, str]:
        """Gives the baseline's text of each edited module. Empty if more than those has changed."""
        root, old_root = self.confirmer.project.root, self.earlier.tree.root
        changed = (path for path in self.earlier.changed_files if path.endswith(".py"))
        paths = [path for path in changed if not is_support_file(path)]
        places = (f"{folder}/{path}" for folder in (root, old_root) for path in paths)
        if self.edited_data or not all(map(os.path.isfile, places)):
            return {}
        return {path: read_for_display(f"{old_root}/{path}") for path in paths}

    def callers_of(self, ref: str, pinned: Outline) -> set[str]:
        """Gives what named a function in the baseline. `pinned` speaks for the unedited files."""
        old_ref, now = self.earlier.ref_then(ref), self.earlier.following.renames.now
        word, is_a_method = last_word(old_ref), "." in name_of(old_ref)
        unedited = {name: e for name, e in pinned.items() if path_of(name) not in self._old_files}

        def may_call_it(caller: str) -> bool:
            pair = self.pairs.get(now(caller))
            is_near = is_a_method or path_of(caller) == path_of(old_ref)
            is_unread = path_of(caller) not in self.files
            return is_near or is_unread or (pair is not None and old_ref in pair.old.parts)

        return {
            now(name)
            for name, declaration in {**unedited, **self._old_outline}.items()
            if name != old_ref and word in map(word_of, declaration.uses) and may_call_it(name)
        }

    @cached_property
    def _old_files(self) -> set[str]:
        return {path for path, found in self.files.items() if found.old}

    @cached_property
    def _old_outline(self) -> Outline:
        return self.earlier.outline(self._old_files)

    def is_only_renamed(self, edit: str) -> bool:
        return self.earlier.following.is_only_renamed(self.earlier.ref_then(edit))

    def _read_files(self) -> dict[str, ChangedFunctions]:
        """Reads those asked for, and the ones that their functions have moved to or from."""
        confirmer, earlier, following = self.confirmer, self.earlier, self.earlier.following
        moves = [(path_of(ref), path_of(following.renames.now(ref))) for ref in following.old]
        every = self._paths.union(*(move for move in moves if not self._paths.isdisjoint(move)))
        imported = (path for path in every if not is_never_imported(confirmer.project.root, path))
        wanted = sorted(path for path in imported if not confirmer.config.excludes_file(path))
        data = tuple(path for path in earlier.changed_files if not path.endswith(".py"))
        touched = self._touched()
        by_file = in_parallel(
            lambda path: changed_functions(confirmer, earlier.tree, path, data, touched),
            wanted,
            confirmer.task,
            "Reading files",
        )
        return dict(zip(wanted, by_file))

    def _touched(self) -> tuple[Touch, ...]:
        confirmer, changed = self.confirmer, self.earlier.changed_files
        paths = tuple(path for path in changed if not is_support_file(path))
        request = ImportEffectsRequest(self.earlier.tree, confirmer.tree, paths)
        try:
            return confirmer.agents.pool.ask(request, ImportEffects, 240, confirmer.task).touched
        except AgentLost as error:
            raise LadderpinError(f"the edited files could not be read: {error}") from None

    def _pair_the_functions(self) -> None:
        confirmer, following, paths = self.confirmer, self.earlier.following, self._paths
        old: dict[str, Fingerprint] = {}
        new: dict[str, Fingerprint] = {}
        for path, found in self.files.items():
            for fingerprints, into in ((found.old, old), (found.new, new)):
                refs = ((ref_of(path, name), each) for name, each in fingerprints.items())
                into.update((ref, e) for ref, e in refs if not confirmer.config.leaves_out(ref))
            if found.error:
                self.others += broken.unparsed(path, found)
        homes = {ref: following.home_of(ref) for ref in old}
        for ref, home in homes.items():
            if home not in new and home != ref:
                # It is now inherited from a method that is itself unedited.
                whole = changed_functions(confirmer, Tree(os.devnull), path_of(home)).new
                if name_of(home) in whole:
                    new[home] = whole[name_of(home)]
        asked = [ref for ref in old if paths & {path_of(ref), path_of(homes[ref])}]
        self.others += [_gone(ref, following.renames) for ref in asked if homes[ref] not in new]
        self.others += [
            Outcome(ref, Verdict.UNPINNED, "it is new", function=Function(ref, PYTHON, each.site))
            for ref, each in new.items()
            if ref not in homes.values() and path_of(ref) in paths
        ]
        for ref in asked:
            home = homes[ref]
            if home in new and old[ref].deep != new[home].deep:
                edits = _edits(old[ref].parts, new[home].parts, following.renames)
                pair = Pair(ref, home, old[ref], new[home], edits or frozenset([path_of(home)]))
                self.pairs[home] = pair


def _edits(old: Mapping[str, str], new: Mapping[str, str], renames: Renames) -> frozenset[str]:
    """What only one version uses is an edit only if no edited part accounts for that."""
    old = {renames.now(part): digest for part, digest in old.items()}
    in_both = [part for part in old.keys() & new.keys() if old[part] != new[part]]
    return frozenset(in_both or old.keys() ^ new.keys())


def _gone(ref: str, renames: Renames) -> Outcome:
    if doubt := renames.doubt_about(ref):
        detail = phrases.doubt(doubt, renames)
        return Outcome(ref, Verdict.AMBIGUOUS, detail, doubt=doubt)
    return Outcome(ref, Verdict.MISSING, "it is gone")
