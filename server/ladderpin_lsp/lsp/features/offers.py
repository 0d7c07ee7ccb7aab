"""What the user can do about each verdict. Lenses, actions and the review all draw on this."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from ...evidence.cards import claim
from ...model.findings import CHANGE, Finding
from ...model.outcomes import Outcome, Verdict
from ...model.pin import DETERMINISTIC
from ...model.refs import name_of
from ...model.text import count, printable
from ...verdicts import acceptance, phrases
from ...verdicts.compare import answers_digest, rungs_of
from ..checking.pin_checker import PinChecker
from . import diagnostics

ACCEPT = "ladderpin.accept"
ACCEPT_ALL = "ladderpin.acceptAll"
SHOW_RUNG = "ladderpin.showRung"
UPDATE = "ladderpin.update"
CHECK = "ladderpin.check"
PIN = "ladderpin.pin"
ADD_CALL = "ladderpin.addCall"
TRUST = "ladderpin.trust"
PIN_INPUT = "ladderpin.pinInput"
ACCEPT_INPUT = "ladderpin.acceptInput"
SHOW_EVIDENCE = "ladderpin.showEvidence"
SAVE_TEST = "ladderpin.saveTest"
_RENEW = "Renew its rungs under tests"


@dataclass(frozen=True)
class Offer:
    title: str
    lens: str
    """Its shorter title as a lens; empty if it is only an action."""
    command: str
    argument: dict[str, Any]

    def as_command(self, title: str) -> types.Command:
        return types.Command(
            title=printable(title), command=self.command, arguments=[self.argument]
        )


def add_call(checker: PinChecker, ref: str) -> Offer:
    argument = {"pin": checker.folder.uri_of(checker.pin_path), "ref": ref}
    return Offer("Add a call to the pin…", "", ADD_CALL, argument)


def evidence(checker: PinChecker, ref: str, finding: str = "") -> list[Offer]:
    """Without a `finding`, for a function that is `changed`."""
    target = {"pin": checker.folder.uri_of(checker.pin_path), "ref": ref}
    target.update({"finding": finding} if finding else {})
    return [
        Offer("Show the evidence", "", SHOW_EVIDENCE, target),
        Offer("Save as a regression test", "", SAVE_TEST, target),
    ]


def about_finding(checker: PinChecker, finding: Finding) -> list[Offer]:
    found = evidence(checker, finding.ref, finding.id)
    if finding.kind != CHANGE:
        return found
    target = found[0].argument
    asking = {**target, "prompt": printable(claim(finding))}
    return [
        Offer("Pin this input with its old answer", "", PIN_INPUT, target),
        Offer("Accept this difference…", "", ACCEPT_INPUT, asking),
        *found,
    ]


def offers(checker: PinChecker, outcome: Outcome) -> list[Offer]:
    """An argument has a `prompt` when its command needs a reason."""
    verdict, name = outcome.verdict, name_of(outcome.current_ref)
    target = {"pin": checker.folder.uri_of(checker.pin_path), "ref": outcome.ref}
    asking = {**target, "prompt": printable(diagnostics.message(outcome))}
    if outcome.acceptable and verdict is not Verdict.UNPROBEABLE:
        accept = {**asking, "digest": answers_digest(outcome)}
        tally = f"{verdict.value}: {phrases.tally(rungs_of(outcome))}"
        return [
            Offer("Accept this change…", "Accept…", ACCEPT, accept),
            Offer("View differing rungs", tally, SHOW_RUNG, target),
        ]
    if verdict is Verdict.HELD and outcome.entry:
        lens = f"held: {count(len(rungs_of(outcome)), 'rung')}"
        lens += ", determinism unchecked" if outcome.entry.determinism != DETERMINISTIC else ""
        found = []
        if outcome.moved_to:
            found.append(Offer(f"Move the pin of {name} here", "Move its pin here", UPDATE, target))
        elif note := phrases.unreached(
            outcome.entry, outcome.observation.fitted if outcome.observation else None
        ):
            lens += f"; {note}"
            found.append(Offer("Find rungs for the new lines", "Find rungs", UPDATE, target))
        elif any(each.has_expired for each in rungs_of(outcome)):
            found.append(Offer(_RENEW, "", UPDATE, target))
        return [*found, Offer("View pinned rungs", lens, SHOW_RUNG, target)]
    if verdict is Verdict.UNPINNED:
        return [Offer(f"Add {name} to the pin", "unpinned: add to the pin", UPDATE, target)]
    if verdict is Verdict.EXPIRED and not acceptance.needs_a_reason(outcome):
        return [Offer(_RENEW, "expired: renew", UPDATE, target)]
    if verdict in (Verdict.ARITY, Verdict.EXPIRED):
        return [Offer(f"Pin {name} again…", f"{verdict.value}: pin again…", UPDATE, asking)]
    if outcome.renamed_to:
        return [Offer(f"Carry the pin over to {name_of(outcome.renamed_to)}", "", UPDATE, target)]
    if verdict is Verdict.AMBIGUOUS:
        return [
            Offer(f"Pin {ref} as a new function", "", UPDATE, {**target, "ref": ref})
            for ref in outcome.candidates
        ]
    prune = Offer(f"Remove {name} from the pin…", "", UPDATE, {**asking, "prune": True})
    if verdict is Verdict.MISSING:
        return [prune]
    again = Offer("Check again", f"{verdict.value}: check again", CHECK, {"pin": target["pin"]})
    if outcome.acceptable:
        accept = {**asking, "digest": answers_digest(outcome)}
        return [Offer("Accept this side effect…", "Accept…", ACCEPT, accept), prune, again]
    return [again] if outcome.broken else [prune, again]
