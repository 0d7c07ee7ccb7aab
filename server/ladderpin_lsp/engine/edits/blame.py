"""Says which function is to show a difference that a test, or one of its requests, has met."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Callable

from ...model.frozen import frozen
from ...model.refs import WHOLE_FILE, path_of, ref_of
from ...verdicts.refactored import is_private
from ..pinning.other_edits import MOST_TRIED_ALONE
from ..replay.suite import Suite
from .versions import Versions


@frozen
class Blame:
    versions: Versions
    refs: Collection[str]
    """The functions that use an edit which is being searched."""
    other_edits: Collection[str]
    """The edits that no function is known to use."""

    def among_the_searched(self, then: Iterable[str], now: Iterable[str]) -> set[str]:
        """Of the functions that ran on either version, by today's refs."""
        today = self.versions.earlier.following.renames.now
        return {*now, *map(today, then)}.intersection(self.refs)

    def of(
        self,
        ran: Collection[str],
        closest: Collection[str],
        suite: Suite,
        is_cured: Callable[[Suite], bool],
    ) -> str:
        """Picks among those that `ran`. `is_cured` gets the suite with one edit undone."""
        pairs = self.versions.pairs
        ranked = sorted(
            ran, key=lambda e: (not pairs[e].is_edited_itself, is_private(e), e not in closest, e)
        )
        edited = [ref for ref in ranked if pairs[ref].is_edited_itself][:MOST_TRIED_ALONE]

        def is_the_cause(edit: str) -> bool:
            texts = self.versions.without([edit])
            return bool(texts) and is_cured(replace(suite, tree=replace(suite.tree, unsaved=texts)))

        cause = next((ref for ref in edited if len(edited) > 1 and is_the_cause(ref)), ranked[0])
        # A private one could be excused as refactored, so an edited caller answers for it.
        callers = (ref for ref in edited if is_private(cause) and cause in pairs[ref].edits)
        return next(callers, cause)

    def of_no_function(self, file_of_the_test: str) -> str:
        edit = min(self.other_edits or self.refs or [file_of_the_test])
        return edit if edit in self.versions.pairs else ref_of(path_of(edit) or edit, WHOLE_FILE)
