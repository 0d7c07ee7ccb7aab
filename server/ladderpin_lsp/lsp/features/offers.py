"""What the user can do about each verdict. Lenses, actions and the review all draw on this."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lsprotocol import types

from ...model.frozen import frozen
from ...model.outcomes import Outcome, Report, Verdict
from ...model.outline import owner_of
from ...model.pin import DETERMINISTIC
from ...model.refs import name_of, path_of
from ...model.text import count, printable
from ...verdicts import acceptance, phrases, strength
from ...verdicts.compare import answers_digest, rungs_of
from ..checking.pin_checker import PinChecker
from . import command_ids as ids
from . import diagnostics

VERIFY_TITLE = "Run the saved regression tests"
_RENEW = "Renew its rungs under tests"
_MOST_GUESSES = 3


@frozen
class Offer:
    title: str
    lens: str
    """Its shorter title as a lens; empty if it is only an action."""
    command: str
    argument: dict[str, Any]
    """It has a `prompt` when its command needs a reason."""

    def as_command(self, title: str) -> types.Command:
        return types.Command(
            title=printable(title), command=self.command, arguments=[self.argument]
        )

    def as_json(self) -> dict[str, Any]:
        return {"title": printable(self.title), "command": self.command, "argument": self.argument}


def pin_of(checker: PinChecker) -> dict[str, Any]:
    return {"pin": checker.folder.uri_of(checker.pin_path)}


def add_call(checker: PinChecker, ref: str) -> Offer:
    return Offer("Add a call to the pin…", "", ids.ADD_CALL, {**pin_of(checker), "ref": ref})


def add_file(checker: PinChecker, uri: str) -> Offer:
    lens = "outside the pin: add this file"
    return Offer("Add this file to the pin", lens, ids.UPDATE, {**pin_of(checker), "add": [uri]})


def verify(checker: PinChecker) -> Offer:
    return Offer(VERIFY_TITLE, VERIFY_TITLE, ids.VERIFY, pin_of(checker))


def merge(checker: PinChecker) -> Offer:
    return Offer("Merge the pin", "", ids.MERGE, pin_of(checker))


def carry_over(checker: PinChecker) -> Offer:
    title, lens = "Carry the pin over to the new names", "renamed: carry the pin over"
    return Offer(title, lens, ids.RENAME, pin_of(checker))


def pin_it(checker: PinChecker, report: Report, ref: str) -> Offer:
    """For a function that the pin lists as not pinned."""
    argument = {**pin_of(checker), "ref": ref}
    if ref in report.pin.stopped:
        return Offer(f"Pin {name_of(ref)} again", "not pinned: pin it again", ids.UPDATE, argument)
    return Offer(f"Try to pin {name_of(ref)}", "", ids.UPDATE, argument)


def evidence(checker: PinChecker, ref: str, finding: str = "") -> list[Offer]:
    """Without a `finding`, for a function that is `changed`."""
    target = {**pin_of(checker), "ref": ref, **({"finding": finding} if finding else {})}
    return [
        Offer("Show the evidence", "", ids.SHOW_EVIDENCE, target),
        Offer("Save as a regression test", "", ids.SAVE_TEST, target),
    ]


def offers(checker: PinChecker, report: Report, outcome: Outcome) -> list[Offer]:
    about = _About(checker, report, outcome)
    if outcome.acceptable:
        return about.change()
    by_verdict = {
        Verdict.HELD: about.held,
        Verdict.UNPINNED: about.new,
        Verdict.ARITY: about.outdated,
        Verdict.EXPIRED: about.outdated,
        Verdict.AMBIGUOUS: about.ambiguous,
        Verdict.MISSING: about.missing,
    }
    return by_verdict.get(outcome.verdict, about.not_run)()


class _About:
    """The offer that states the verdict comes last."""

    def __init__(self, checker: PinChecker, report: Report, outcome: Outcome) -> None:
        self._checker = checker
        self._report = report
        self._outcome = outcome
        self._name = name_of(outcome.current_ref)
        self._target = {**pin_of(checker), "ref": outcome.ref}

    @property
    def _asking(self) -> dict[str, Any]:
        return {**self._target, "prompt": printable(diagnostics.message(self._outcome))}

    def change(self) -> list[Offer]:
        outcome = self._outcome
        accept = {**self._asking, "digest": answers_digest(outcome)}
        if outcome.verdict is Verdict.UNPROBEABLE:
            return [
                Offer("Accept this side effect…", "Accept…", ids.ACCEPT, accept),
                *self.not_run(),
            ]
        tally = f"{outcome.label}: {phrases.tally(rungs_of(outcome))}"
        is_renamed = outcome.ref in self._report.renames.new_words
        back = Offer("Take the accept back", "Take the accept back", ids.TAKE_BACK, self._target)
        return [
            *([back] if outcome.undoes else []),
            Offer("Accept this change…", "Accept…", ids.ACCEPT, accept),
            *self._pin_its_witness(),
            Offer("View differing rungs", tally, ids.SHOW_RUNG, self._target),
            *([self._was_removed(outcome.ref)] if is_renamed else []),
        ]

    def _pin_its_witness(self) -> list[Offer]:
        witness = self._outcome.witness
        if witness is None or witness.test or self._outcome.entry is None:
            return []
        target = {**self._target, "finding": witness.id}
        return [Offer("Pin this input with its old answer", "", ids.PIN_INPUT, target)]

    def held(self) -> list[Offer]:
        outcome, entry, found = self._outcome, self._outcome.entry, []
        assert entry
        lens = f"held: {count(len(rungs_of(outcome)), 'rung')}"
        lens += ", determinism unchecked" if entry.determinism != DETERMINISTIC else ""
        note = strength.edit_out_of_reach(outcome)
        if outcome.moved_to and self._report.renames.now(outcome.ref) != outcome.moved_to:
            title = f"Carry the pin over to {self._name}"
            found.append(Offer(title, "moved: carry the pin over", ids.UPDATE, self._target))
        elif note:
            title = "Find rungs for the edited lines"
            found.append(Offer(title, "Find rungs", ids.UPDATE, self._target))
        elif any(each.has_expired for each in rungs_of(outcome)):
            found.append(Offer(_RENEW, "", ids.UPDATE, self._target))
        if strength.of_outcome(outcome).is_weak:
            found.append(Offer("Search longer for rungs", "", ids.STRENGTHEN, self._target))
        if not (note or self._checker.folder.settings.held_lens):
            lens = ""
        lens = phrases.joined(lens, note)
        return [*found, Offer("View pinned rungs", lens, ids.SHOW_RUNG, self._target)]

    def new(self) -> list[Offer]:
        ref = self._outcome.ref
        missing = [each.ref for each in self._report.having(Verdict.MISSING)]
        near = [each for each in missing if owner_of(each) == owner_of(ref)][:_MOST_GUESSES]
        lens = "new: add to the pin"
        add = Offer(f"Add {self._name} to the pin", lens, ids.UPDATE, self._target)
        return [*(self._is_now(each, ref) for each in near), add]

    def outdated(self) -> list[Offer]:
        outcome = self._outcome
        if outcome.is_refactored:
            return [
                Offer(f"Pin {self._name} again", "refactored: pin again", ids.UPDATE, self._target)
            ]
        if not acceptance.needs_a_reason(outcome):
            return [Offer(_RENEW, "expired: renew", ids.UPDATE, self._target)]
        lens = f"{outcome.label}: pin again…"
        if len(group := self._with_the_same_cause()) > 1:
            title = f"Pin the {len(group)} functions that need {name_of(outcome.cause)} again…"
            return [Offer(title, lens, ids.UPDATE, self._about_all(group))]
        return [Offer(f"Pin {self._name} again…", lens, ids.UPDATE, self._asking)]

    def ambiguous(self) -> list[Offer]:
        outcome = self._outcome
        if not outcome.doubt:
            return [
                Offer(f"Pin {ref} as a new function", "", ids.UPDATE, {**self._target, "ref": ref})
                for ref in outcome.candidates
            ]
        candidates = self._report.renames.doubts[outcome.doubt]
        told = [self._is_now(outcome.doubt, each) for each in candidates]
        return [*told, self._was_removed(outcome.doubt)]

    def missing(self) -> list[Offer]:
        outcome = self._outcome
        if outcome.is_refactored:
            return [Offer(f"Stop pinning {self._name}", "", ids.UPDATE, self._target)]
        if outcome.renamed_to:
            title = f"Carry the pin over to {name_of(outcome.renamed_to)}"
            return [Offer(title, "", ids.UPDATE, self._target)]
        name, argument = name_of(outcome.cause), {**pin_of(self._checker), "old": outcome.cause}
        told = Offer(f"Say what {name} is called now…", "", ids.RENAME, {**argument, "new": None})
        if len(group := self._with_the_same_cause()) > 1:
            title = f"Stop pinning the {len(group)} functions of {name}…"
            return [Offer(title, "", ids.UPDATE, {**self._about_all(group), "prune": True}), told]
        return [self._stop(), told]

    def not_run(self) -> list[Offer]:
        outcome = self._outcome
        if outcome.stopped_by and outcome.stopped_by.path:
            return []
        lens = "broken: check again" if outcome.breakage else "not compared: check again"
        again = Offer("Check again", lens, ids.CHECK, pin_of(self._checker))
        if outcome.stopped_by and not outcome.breakage:
            folder = {"uri": self._checker.folder.uri}
            return [Offer("Find out why: run the doctor", "", ids.DOCTOR, folder), again]
        return [again] if outcome.stopped_by else [self._stop(), again]

    def _stop(self) -> Offer:
        argument = {**self._asking, "prune": True}
        return Offer(f"Stop pinning {self._name}…", "", ids.UPDATE, argument)

    def _with_the_same_cause(self) -> list[Outcome]:
        return diagnostics.with_the_same_cause(self._report, self._outcome)

    def _about_all(self, group: Sequence[Outcome]) -> dict[str, Any]:
        names = phrases.some([name_of(each.current_ref) for each in group], "and")
        refs = [each.ref for each in group]
        return {**pin_of(self._checker), "refs": refs, "prompt": printable(names)}

    def _is_now(self, old: str, new: str) -> Offer:
        home = name_of(new) if path_of(old) == path_of(new) else new
        argument = {**pin_of(self._checker), "old": old, "new": new}
        return Offer(f"{name_of(old)} is now {home}", "", ids.RENAME, argument)

    def _was_removed(self, old: str) -> Offer:
        argument = {**pin_of(self._checker), "old": old, "removed": True}
        return Offer(f"{name_of(old)} was removed, not renamed", "", ids.RENAME, argument)
