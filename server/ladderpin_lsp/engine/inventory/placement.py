"""Pairs each entry of a pin with its function, and settles the entries that have none."""

from __future__ import annotations

from ...model.functions import Function, Kind
from ...model.outcomes import Outcome, Verdict
from ...model.pin import Entry
from ...model.refs import path_of
from ...verdicts import phrases
from ...verdicts.moves import Match, match_moves
from .definitions import file_that_defines
from .inventory import Inventory


class Placement:
    def __init__(self, inventory: Inventory, runs_tests: bool) -> None:
        self._inventory = inventory
        self._renames = inventory.following.renames
        self.pairs: list[tuple[Entry, Function]] = []
        self.outcomes: list[Outcome] = []
        self.not_checked: list[str] = []
        gone, elsewhere = [], []
        for ref, entry in inventory.entries.items():
            path, function = path_of(ref), self._function_for(ref)
            lacks_its_tests = entry.has_only_tests and function is not None and not runs_tests
            if lacks_its_tests or (not entry.vector and inventory.agents.options.shared_only):
                self.not_checked.append(ref)
            elif function is not None and function.site.kind is not Kind.IMPORT:
                self.pairs.append((entry, function))
            elif function is None and inventory.following.has_moved(ref):
                self.not_checked.append(ref)
            elif function is None and self._renames.doubt_about(ref):
                self.outcomes.append(self._in_doubt(entry))
            elif inventory.sees(path):
                gone.append(entry)
            elif path in inventory.absent:
                self.not_checked.append(ref)
            elif not inventory.project.covers(path):
                elsewhere.append(entry)
            else:
                self.outcomes.append(self._unseen(entry))
        new = [e for e in self.new_functions().values() if inventory.pin.lists(e.site.kind)]
        vanished = [
            ref
            for ref in inventory.not_pinned
            if ref not in inventory.functions and inventory.sees(path_of(ref))
        ]
        matches = match_moves(gone, new, vanished, elsewhere)
        for entry in (*gone, *elsewhere):
            self._place(entry, matches[entry.ref])
        taken = {function.ref for _, function in self.pairs}
        self.outcomes += [
            Outcome(each.ref, Verdict.UNPINNED, "it is new, and not in the pin", function=each)
            for each in new
            if each.ref not in taken
        ]

    def new_functions(self) -> dict[str, Function]:
        """Gives those that have no entry, whether or not the pin should have listed them."""
        inventory, taken = self._inventory, {function.ref for _, function in self.pairs}
        known = {
            *taken,
            *inventory.entries_by_current_ref,
            *inventory.entries,
            *inventory.not_pinned,
        }
        return {ref: e for ref, e in sorted(inventory.functions.items()) if ref not in known}

    def pair(self, entry: Entry, function: Function) -> None:
        self.pairs.append((entry, function))
        self.outcomes = [e for e in self.outcomes if e.ref not in (entry.ref, function.ref)]

    def _function_for(self, ref: str) -> Function | None:
        functions = self._inventory.functions
        return functions.get(self._renames.now(ref)) or functions.get(ref)

    def _in_doubt(self, entry: Entry) -> Outcome:
        doubt, functions = self._renames.doubt_about(entry.ref), self._inventory.functions
        return Outcome(
            entry.ref,
            Verdict.AMBIGUOUS,
            phrases.doubt(doubt, self._renames),
            entry,
            candidates=tuple(e for e in self._renames.candidates_for(entry.ref) if e in functions),
            doubt=doubt,
        )

    def _unseen(self, entry: Entry) -> Outcome:
        path = path_of(entry.ref)
        broken = self._inventory.broken.get(path)
        needs = (
            f"it is pinned from {entry.language}, which needs an assay command for that language"
        )
        detail = phrases.unparsed(broken) if broken else needs
        return Outcome(entry.ref, Verdict.UNPROBEABLE, detail, entry, stopped_by=broken)

    def _gone(self, entry: Entry) -> Outcome:
        inventory = self._inventory
        new = (e for e in inventory.broken.values() if e.path not in inventory.pin.unreadable)
        known = {*map(path_of, inventory.pin.entries)} if inventory.broken else set()
        new = (each for each in new if each.is_invalid and each.path not in known)
        if file := file_that_defines(inventory.project.root, entry.ref, new):
            return Outcome(
                entry.ref, Verdict.UNPROBEABLE, phrases.unparsed(file), entry, stopped_by=file
            )
        is_private = inventory.is_private(path_of(entry.ref))
        detail = "git now ignores or encrypts its file" if is_private else "it is gone"
        return Outcome(entry.ref, Verdict.MISSING, detail, entry)

    def _place(self, entry: Entry, match: Match) -> None:
        function = match.function
        if imported := self._inventory.functions.get(entry.ref):
            # Callers get whatever the old file now imports, so only that can be the move.
            behind = [each for each in match.candidates if each.ref == imported.site.leads_to]
            function = behind[0] if behind and not match.rivals else imported
        candidates = tuple(each.ref for each in match.candidates)
        if function is not None:
            self.pairs.append((entry, function))
        elif candidates:
            detail = f"it may have moved to {phrases.some(candidates, 'or')}"
            if len(candidates) == 1:
                detail += f", but so may {phrases.some(match.rivals, 'and')}"
            self.outcomes.append(
                Outcome(entry.ref, Verdict.AMBIGUOUS, detail, entry, candidates=candidates)
            )
        elif self._inventory.sees(path_of(entry.ref)):
            self.outcomes.append(self._gone(entry))
        else:
            self.not_checked.append(entry.ref)
