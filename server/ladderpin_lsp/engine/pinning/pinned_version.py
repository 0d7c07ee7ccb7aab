"""Finds in git the version of a function that its entry was pinned from."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from ...model.errors import LadderpinError
from ...model.pin import Entry
from ...model.protocol.common import Tree
from ...model.refs import name_of, path_of
from ...model.source import decode
from ..inventory.outlines import with_shapes
from ..project import git
from ..project.locate import real
from ..replay.earlier import EarlierCode
from ..replay.runner import Runner

_MOST_COMMITS = 20
"""Of one file."""


class PinnedVersions:
    def __init__(self, runner: Runner, moves: Mapping[str, str]) -> None:
        """`moves` are those that were followed by a name or by answers, and not by the outline."""
        self._told = {**runner.inventory.pin.renamed, **moves}
        self._runner = runner
        self._inventory = runner.inventory
        self._pin_path = real(runner.inventory.project.pin_path)
        self._opened: dict[str, EarlierCode | None] = {}
        self.latest = self._inventory.last_commit_of_the_pin
        """The pin's last commit, or HEAD if it has none yet. Empty if there is no commit."""
        self.is_committed = bool(self.latest)
        with contextlib.suppress(LadderpinError):
            self.latest = self.latest or git.commit_of(self._inventory.project.root, "HEAD")

    def of(self, entry: Entry) -> EarlierCode | None:
        """As a rule, that of the pin's last commit. An edit may have been committed before it."""
        with contextlib.suppress(LadderpinError):
            latest = self.at(self.latest)
            if latest and self._was_pinned_there(entry, latest):
                return latest
            return next(map(self.at, self._commits_with(entry)), None)
        return None

    def at(self, commit: str) -> EarlierCode | None:
        """None if nothing but the pin has been edited since."""
        if commit and commit not in self._opened:
            inventory, now = self._inventory, self._runner.tree_for_importing
            project, agents = inventory.project, inventory.agents
            self._opened[commit] = None
            if git.differs_from(project.root, commit, self._pin_path):
                revision = agents.revisions.get(project, commit, now)
                self._opened[commit] = EarlierCode(
                    revision, project, now, self._told, agents.for_searches(), inventory.task
                )
        return self._opened.get(commit)

    def _was_pinned_there(self, entry: Entry, earlier: EarlierCode) -> bool:
        """Whatever was written since then without a reason was compared with this version too."""
        if not entry.code:
            return True
        ref = earlier.ref_then(entry.ref)
        then = earlier.outline({path_of(ref)}).get(ref)
        committed = earlier.revision.pin.entries.get(ref, entry)
        return then is not None and (
            # The outline has no code of a function that an assignment makes.
            not then.code or then.code in (entry.code, committed.code) or not committed.code
        )

    def _commits_with(self, entry: Entry) -> Iterator[str]:
        """Gives the last commit before each edit of its file that has the pinned code."""
        inventory, path = self._inventory, path_of(entry.ref)
        file = inventory.project.root / path
        edits = git.commits_of([file], _MOST_COMMITS) if entry.code else []
        for name in ["HEAD", *(f"{edit}^" for edit in edits)] if edits else ():
            with contextlib.suppress(LadderpinError, SyntaxError, LookupError, UnicodeError):
                commit = git.commit_of(file.parent, name)
                tree = Tree(inventory.tree.root, {path: decode(git.content_at(commit, file))})
                for survey in with_shapes(inventory.agents, tree, [path], inventory.task).values():
                    found = survey.outline.get(name_of(entry.ref))
                    if found and found.code == entry.code:
                        yield commit
