"""Results for a program. Keys are only ever added."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ...engine.session import Changes, Pinned
from ...model.answers import judging
from ...model.answers.codes import Answer
from ...model.breakage import Breakage
from ...model.outcomes import Outcome, Report
from ...model.pin import Entry, Pin, Reason
from ...model.refs import name_of
from ...model.strength import Strength
from ...verdicts import phrases, strength
from ...verdicts.compare import rungs_of

_NO_RUNG = {
    "rung": -1,
    "call": "",
    "was": "",
    "now": "",
    "now_text": "",
    "path": "",
    "test": "",
    "differences": [],
    "raised": None,
}


def dump(**document: Any) -> str:
    return json.dumps(document, indent=2, sort_keys=True)


def error(name: str | None, message: str, code: int) -> str:
    return dump(pin=name, error=message, exit=code, pinned=0, summary={}, outcomes=[])


def report(name: str, found: Report, code: int, cards: list[Any] | None, error: str) -> str:
    return dump(
        pin=name,
        pinned=len(found.pin.entries),
        summary={verdict.value: number for verdict, number in found.counts.items()},
        exit=code,
        outcomes=[_outcome(each) for each in found.outcomes],
        not_checked=found.not_checked,
        not_pinned=len(found.pin.not_pinned),
        unchecked=found.pin.unchecked,
        notes=phrases.caveats(found),
        renames=found.renames.names,
        doubts=found.renames.doubts,
        searched=found.searched,
        unsearched=found.unsearched,
        faults=found.faults,
        **({} if cards is None else {"cards": cards}),
        **({"error": error} if error else {}),
    )


def compared(commit: str, found: Report, cards: list[Any], code: int) -> str:
    return dump(
        revision=commit,
        summary={verdict.value: number for verdict, number in found.counts.items()},
        exit=code,
        outcomes=[_outcome(each) for each in found.outcomes],
        renames=found.renames.names,
        cards=cards,
        unsearched=found.unsearched,
        faults=found.faults,
    )


def _outcome(outcome: Outcome) -> dict[str, Any]:
    differing, is_renamed = [], name_of(outcome.ref) != name_of(outcome.current_ref)
    rungs = rungs_of(outcome) if outcome.acceptable else []
    if any(each.differs for each in rungs):
        first = phrases.first_difference(rungs)
        differing = [
            {
                "rung": each.index,
                "call": each.call,
                "was": each.pinned,
                "now": each.current.code,
                "now_text": judging.in_words(each.current, outcome.terms.language),
                "path": each.differences[0].path,
                "test": each.test,
                "differences": [one.as_json() for one in each.differences],
                "raised": _raised(each.current),
            }
            for each in sorted(rungs, key=lambda rung: rung is not first)
            if each.differs
        ]
    return {
        "ref": outcome.ref,
        "state": outcome.verdict.value,
        "detail": outcome.detail,
        "broken": outcome.breakage is not None,
        "error": _error(outcome.breakage) if outcome.breakage else None,
        "moved_to": outcome.moved_to,
        "renamed_to": outcome.renamed_to or (outcome.moved_to if is_renamed else ""),
        "doubt": outcome.doubt,
        "cause": outcome.cause,
        "lacks": outcome.lacks,
        "file": outcome.path,
        "line": outcome.line,
        "determinism": outcome.entry.determinism if outcome.entry else "",
        "strength": strength.as_json(strength.of_outcome(outcome)) if outcome.entry else None,
        "differing": differing,
        **(differing[0] if differing else _NO_RUNG),
    }


def _raised(answer: Answer) -> dict[str, Any] | None:
    if (details := answer.details) is None:
        return None
    place = {"file": details.path, "line": details.line}
    return {**place, "type": answer.error, "message": details.message}


def _error(breakage: Breakage) -> dict[str, Any]:
    place = {"file": breakage.path, "line": breakage.line}
    return {**place, "type": breakage.error, "message": breakage.message}


def pinned(name: str, result: Pinned) -> str:
    return dump(
        pin=name,
        exit=0,
        pinned=len(result.pin.entries),
        only_tests_pass=result.pin.only_tests_pass,
        not_pinned=len(result.pin.not_pinned),
        unchecked=result.pin.unchecked,
        written=result.written,
        overwritten=[_outcome(each) for each in result.swallowed],
        kept=[_outcome(each) for each in result.kept],
        dropped=result.dropped,
        warnings=result.warnings,
        notes=result.notes,
        faults=result.faults,
        tests=asdict(result.suite) if result.suite else None,
        skipped_files={path: each.cause for path, each in result.broken.items()},
    )


def changes(name: str, result: Changes, code: int) -> str:
    return dump(pin=name, exit=code, **asdict(result))


def contents(name: str, pin: Pin, strengths: Mapping[str, Strength]) -> str:
    return dump(
        pin=name,
        exit=0,
        pinned=len(pin.entries),
        unchecked=pin.unchecked,
        entries=[_entry(entry, strengths[ref]) for ref, entry in pin.entries.items()],
        weakest_first=[ref for ref, each in strengths.items() if each.is_weak],
        not_pinned=pin.not_pinned,
        skipped_files=pin.unreadable,
        reasons={ref: list(map(_reason, reasons)) for ref, reasons in pin.reasons.items()},
    )


def _reason(reason: Reason) -> dict[str, Any]:
    return {key: value for key, value in asdict(reason).items() if key != "was"}


def _entry(entry: Entry, its_strength: Strength) -> dict[str, Any]:
    found = asdict(entry)
    del found["float_digests"], found["exact"]
    for ladder in filter(None, (found["fitted"], found["tested"])):
        ladder.pop("rating", None)
        del ladder["unreached"]
    if fitted := found["fitted"]:
        fitted["format"] = 1 if fitted.pop("to_upgrade") else 2
    return {**found, "strength": strength.as_json(its_strength)}
