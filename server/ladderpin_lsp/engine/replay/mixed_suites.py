"""Puts either version's tests beside either version's code."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ...model.outline import last_word
from ...model.paths import PYTEST_CONFIGURATIONS, is_support_file, is_test_data
from ...model.protocol.common import Tree
from ...model.pytest_settings import pytest_section
from ...model.source import read_for_display
from ..project.files import files_of_tests
from ..project.revision import Revision
from .earlier import EarlierCode
from .runner import Runner
from .suite import Suite


class Suites:
    """Where the tests differ, each mixed version is a copy of its own, made when first needed."""

    def __init__(self, runner: Runner, earlier: EarlierCode) -> None:
        self._project = runner.inventory.project
        self._earlier = earlier
        self._copies: list[Revision] = []
        self.today = replace(
            runner.suite,
            pool=runner.inventory.agents.pools.for_searches,
            earlier_words=earlier.following.earlier_words,
        )
        self.edited_tests = list(filter(self._belongs_to_the_tests, earlier.differing_files))
        """The tests, fixtures, data files and settings of pytest that differ."""
        self.edited_code = sorted({*earlier.differing_files} - {*self.edited_tests})

    def close(self) -> None:
        while self._copies:
            self._copies.pop().close()

    @cached_property
    def baseline(self) -> Suite:
        return self._in(self._earlier.tree)

    @cached_property
    def old_tests_on_new_code(self) -> Suite:
        if not self.edited_tests:
            return self.today
        return self._in(self._mixed(self.edited_code))

    @cached_property
    def new_tests_on_old_code(self) -> Suite:
        return self._in(self._mixed(self.edited_tests)) if self.edited_tests else self.baseline

    @cached_property
    def lost_words(self) -> set[str]:
        """The names that an edited file no longer has, and those that take other parameters."""
        earlier, found = self._earlier, set[str]()
        paths = {path for path in self.edited_code if path.endswith(".py")}
        for path in paths:
            then, now = (
                _words(root / path) for root in (earlier.revision.root, self._project.root)
            )
            found |= then - now
        today = earlier.outline_now(paths)
        for ref, before in earlier.outline(paths).items():
            declared = today.get(ref)
            if declared is None or declared.members != before.members:
                found.add(last_word(ref))
        return found

    def _belongs_to_the_tests(self, path: str) -> bool:
        if path in PYTEST_CONFIGURATIONS:
            roots = self._earlier.revision.root, self._project.root
            return len({pytest_section(str(root / path)) for root in roots}) > 1
        return is_support_file(path) or is_test_data(path)

    def _mixed(self, from_today: Collection[str]) -> Tree:
        copy = Revision(self._project, self._earlier.revision.commit, lends_tests=False)
        self._copies.append(copy)
        copy.take_from_today(from_today)
        return replace(self._earlier.tree, root=str(copy.root), siblings=copy.siblings)

    def _in(self, tree: Tree) -> Suite:
        files = files_of_tests(Path(tree.root), tree.ignored)
        return replace(self.today, tree=tree, files=files, earlier_words={})


def _words(file: Path) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", read_for_display(str(file))))
