"""Searches the edits of a pinned project, each against the version that is right for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Callable

from ...model.outcomes import Outcome, Report, Verdict, in_order
from ...model.reads import files_in
from ...model.refs import path_of, ref_of
from ...verdicts import searched
from ...verdicts.refactored import is_private
from ...verdicts.renames.doubts import with_doubts
from ..findings.confirm import Confirmer
from ..inventory.edited_files import EditedFiles
from ..inventory.outlines import with_shapes
from ..pinning.pinned_version import PinnedVersions
from ..pinning.places_of_edits import with_places_of_edits
from ..pinning.searched_edits import unlisted_edits
from ..project import git
from ..replay.earlier import EarlierCode
from ..replay.runner import Runner
from .search import BUDGET, EditSearch
from .versions import Versions

_NO_VERSION = "git lacks the version that was pinned"
_NO_ACCEPTED_VERSION = "git lacks the version that was accepted"
_NO_COMMIT = "there is no git commit to compare it with"


class PinSearch:
    def __init__(self, runner: Runner, report: Report, confirmer: Confirmer) -> None:
        self._runner = runner
        self._inventory = runner.inventory
        self._report = report
        moves = {e.ref: to for e in report.outcomes if (to := e.moved_to or e.renamed_to)}
        self._pinned = PinnedVersions(runner, moves)
        self._confirmer = confirmer
        self._files = EditedFiles(runner.inventory)
        self._outcomes = {outcome.current_ref: outcome for outcome in report.outcomes}
        self._replayed = dict(self._outcomes)
        self._done: set[str] = set()
        """The edits that have been searched, against any baseline."""
        self._unsearched: dict[str, str] = {}
        self._searched: dict[str, str] = {}
        self._faults: dict[str, str] = {}

    def run(self, base: str | None, tell: Callable[[Report], None]) -> Report:
        """`tell` gets the report so far, whenever there is a new witness."""

        def found(outcome: Outcome) -> None:
            self._outcomes[outcome.current_ref] = outcome
            tell(self._so_far())

        if base is None:
            self._against_the_pinned_versions(found)
        else:
            self._against_a_base(base, found)
        return self._so_far()

    def _against_a_base(self, base: str, found: Callable[[Outcome], None]) -> None:
        """What was accepted since the base can only be searched against the accepted version."""
        root = self._inventory.project.root
        commit = git.fork_point(root, git.commit_of(root, base))
        if (earlier := self._pinned.at(commit)) is None:
            return
        versions = self._versions(earlier)
        edits = self._edits_in(versions)
        self._search(versions, edits, set(), found)
        since = {edit for edit in edits - self._done if not self._is_in_the_pin(edit)}
        latest = self._pinned.at(self._pinned.latest) if since else None
        if latest and latest is not earlier:
            versions = self._versions(latest)
            self._search(versions, self._edits_in(versions) & since, set(), found)

    def _against_the_pinned_versions(self, found: Callable[[Outcome], None]) -> None:
        edited = list(unlisted_edits(self._inventory, self._report).values())
        for earlier, refs in self._baselines(edited):
            versions = self._versions(earlier)
            edits = self._edits_in(versions)
            noted = set(filter(self._is_in_the_pin, edits))
            wanted = edits - noted - self._done if refs is None else edits & refs
            unknown = set() if earlier.revision.pin.entries else noted
            self._search(versions, wanted, unknown, found)
        why = _NO_VERSION if self._pinned.latest else _NO_COMMIT
        for outcome in edited:
            if outcome.current_ref not in self._done:
                self._unsearched.setdefault(outcome.current_ref, why)

    def _baselines(self, edited: list[Outcome]) -> Iterator[tuple[EarlierCode, set[str] | None]]:
        """Gives any older version with the functions that were pinned from it, then the latest."""
        latest = self._pinned.at(self._pinned.latest)
        older: dict[EarlierCode, set[str]] = {}
        for outcome in edited:
            if outcome.entry and outcome.verdict is not Verdict.CHANGED:
                earlier = self._pinned.of(outcome.entry)
                if earlier and earlier is not latest:
                    older.setdefault(earlier, set()).add(outcome.current_ref)
        yield from older.items()
        if latest:
            yield latest, None

    def _versions(self, earlier: EarlierCode) -> Versions:
        changed, surveys = set(earlier.differing_files), self._report.surveys
        paths = {path for path, survey in surveys.items() if not survey.error}
        if self._has_a_witness_for_every_edit(earlier):
            # The users of those edits will not be searched, so their files need not be read.
            paths.clear()
        paths.update(e for e in changed if e.endswith(".py") and self._inventory.project.covers(e))
        return Versions(self._confirmer, earlier, paths)

    def _has_a_witness_for_every_edit(self, earlier: EarlierCode) -> bool:
        """Whether only bodies were edited, and each of those functions has changed already."""
        inventory, paths, edited = self._inventory, earlier.differing_files, list[str]()
        if not all(path in inventory.surveys for path in paths):
            return False
        old = with_shapes(inventory.agents, earlier.tree, paths, inventory.task)
        for path in paths:
            digests = (
                old[path].read.get(path, "") if path in old else "",
                inventory.surveys[path].read.get(path, ""),
            )
            if (names := inventory.agents.cache.results.versions.edited_bodies(*digests)) is None:
                return False
            edited += (ref_of(path, name) for name in names)
        changed = {outcome.current_ref for outcome in self._report.having(Verdict.CHANGED)}
        # A private function that was edited along with its callers may yet be excused.
        may_be_excused = len(edited) > 1 and any(map(is_private, edited))
        return bool(edited) and changed.issuperset(edited) and not may_be_excused

    def _edits_in(self, versions: Versions) -> set[str]:
        stopped = self._inventory.pin.stopped
        edits = {edit for pair in versions.pairs.values() for edit in pair.edits}
        edits |= versions.edits_outside_functions
        edits |= files_in(self._report.data).intersection(versions.edited_data)
        return {edit for edit in edits - stopped if not versions.is_only_renamed(edit)}

    def _is_in_the_pin(self, edit: str) -> bool:
        """True if the pin was written from the code as it is today, as far as this edit goes."""
        inventory, path = self._inventory, path_of(edit) or edit
        entry, facts = inventory.entries_by_current_ref.get(edit), inventory.facts.get(edit)
        if entry and entry.has_a_fingerprint and facts:
            return not entry.was_edited(facts)
        if self._files.has_a_record(path):
            return edit not in self._files.edits_in([path])
        # Nothing says since when it has differed.
        return not self._pinned.is_committed

    def _accepted(self, versions: Versions) -> set[str]:
        """The functions that have a reason which the baseline lacks, and the edits behind those."""
        inventory = self._inventory
        refs = versions.earlier.revision.accepted_since(inventory.pin)
        found = set(map(inventory.following.renames.now, refs))
        for pair in (versions.pairs[ref] for ref in found & versions.pairs.keys()):
            found.update(() if pair.is_edited_itself else pair.edits)
        return found

    def _search(
        self,
        versions: Versions,
        edits: set[str],
        unknown: set[str],
        found: Callable[[Outcome], None],
    ) -> None:
        """`unknown` has the edits that were made before there was a pin."""
        accepted = self._accepted(versions) | unknown
        for ref in self._inventory.pin.stopped:
            versions.pairs.pop(ref, None)
        search = EditSearch(self._runner, versions, self._outcomes, found)
        search.run(edits - accepted, accepted, BUDGET)
        self._outcomes.update(search.outcomes)
        for ref, result in search.results.items():
            self._unsearched.pop(ref, None)
            if result.verdict is Verdict.HELD:
                self._searched[ref] = result.detail
            elif not (result.witness or result.breakage):
                self._unsearched[ref] = result.detail
            if result.is_a_fault:
                self._faults[ref] = result.detail
        for ref in edits & accepted & versions.pairs.keys() - search.results.keys():
            if not self._is_in_the_pin(ref):
                self._unsearched[ref] = _NO_ACCEPTED_VERSION
        # Another baseline may have the accepted change that hid these.
        masked = {ref for ref in self._unsearched if ref in versions.pairs}
        self._done |= edits - accepted - {e for e in masked if versions.pairs[e].edits & accepted}

    def _so_far(self) -> Report:
        report, unsearched = self._report, {}
        outcomes = dict(self._outcomes)
        for ref, why in sorted(self._unsearched.items()):
            if ref not in outcomes:
                unsearched[ref] = why
            elif outcomes[ref].verdict is Verdict.HELD:
                unsearched[ref] = why
                outcomes[ref] = searched.not_searched(outcomes[ref], why)
        moved = [e for ref, e in outcomes.items() if e is not self._replayed.get(ref)]
        if not (moved or unsearched or self._searched):
            return report
        refs = {(outcome.ref, outcome.current_ref) for outcome in moved}
        others = [e for e in report.outcomes if (e.ref, e.current_ref) not in refs]
        every = [*others, *with_doubts(moved, report.renames)]
        return replace(
            report,
            outcomes=in_order(with_places_of_edits(self._inventory, every)),
            searched=dict(self._searched),
            unsearched=unsearched,
            faults=dict(self._faults),
        )
