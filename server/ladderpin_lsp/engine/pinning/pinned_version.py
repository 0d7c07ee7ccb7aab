"""Finds in git the version of a function that its entry was pinned from."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from ...model.errors import LadderpinError
from ...model.pin import Entry
from ...model.protocol.common import Tree
from ...model.refs import name_of, path_of
from ...model.source import decode
from ..project import git
from ..project.locate import real
from ..project.revision import Revision
from ..running.earlier import EarlierCode
from ..running.outlines import with_shapes
from ..running.runner import Runner

_MOST_COMMITS = 20
"""Of one file."""


class PinnedVersions:
    def __init__(self, runner: Runner, moves: Mapping[str, str]) -> None:
        """`moves` are those that were followed by a name or by answers, and not by the outline."""
        self._told = {**runner.inventory.pin.renamed, **moves}
        self._runner = runner
        self._inventory = runner.inventory
        self._opened: dict[str, EarlierCode | None] = {}
        self._last_commit = ""
        with contextlib.suppress(LadderpinError):
            self._last_commit = git.last_commit_of(real(self._inventory.project.pin_path))

    def close(self) -> None:
        for each in filter(None, self._opened.values()):
            each.revision.close()

    def of(self, entry: Entry) -> EarlierCode | None:
        """As a rule, that of the pin's last commit. An edit may have been committed before it."""
        with contextlib.suppress(LadderpinError):
            latest = self._open(self._last_commit) if self._last_commit else None
            if latest and self._was_pinned_there(entry, latest):
                return latest
            return next(map(self._open, self._commits_with(entry)), None)
        return None

    def _open(self, commit: str) -> EarlierCode | None:
        """None if nothing has been edited since."""
        if commit not in self._opened:
            inventory, now = self._inventory, self._runner.tree_for_importing
            project, told = inventory.project, self._told
            self._opened[commit] = None
            if git.differs_from(project.root, commit):
                revision = Revision(project, commit)
                self._opened[commit] = EarlierCode(
                    revision, project, now, told, inventory.agents, inventory.task
                )
        return self._opened[commit]

    def _was_pinned_there(self, entry: Entry, earlier: EarlierCode) -> bool:
        """Whatever was written since then without a reason was compared with this version too."""
        if not _code_of(entry):
            return True
        ref = earlier.ref_then(entry.ref)
        then = earlier.outline({path_of(ref)}).get(ref)
        committed = earlier.revision.pin.entries.get(ref, entry)
        return then is not None and (
            # The outline has no code of a function that an assignment makes.
            not then.code
            or then.code in (_code_of(entry), _code_of(committed))
            or not _code_of(committed)
        )

    def _commits_with(self, entry: Entry) -> Iterator[str]:
        inventory, path = self._inventory, path_of(entry.ref)
        file = inventory.project.root / path
        for commit in git.commits_of(file, _MOST_COMMITS) if _code_of(entry) else ():
            with contextlib.suppress(LadderpinError, SyntaxError, LookupError, UnicodeError):
                tree = Tree(inventory.tree.root, {path: decode(git.content_at(commit, file))})
                for survey in with_shapes(inventory.agents, tree, [path], inventory.task).values():
                    found = survey.outline.get(name_of(entry.ref))
                    if found and found.code == _code_of(entry):
                        yield commit


def _code_of(entry: Entry) -> str:
    """Empty if it has none that an outline could be compared with."""
    if entry.fitted:
        return "" if entry.fitted.format == 1 else entry.fitted.code
    return entry.tested.code if entry.tested else ""
