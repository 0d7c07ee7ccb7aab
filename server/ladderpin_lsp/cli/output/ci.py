"""A report as GitHub workflow commands, or as SARIF 2.1.0."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ... import __version__
from ...engine.project.git import nearest_repository
from ...engine.project.locate import Project, real
from ...model.outcomes import BROKEN, Outcome, Report, Verdict
from ...model.source import digest_of_text
from ...model.text import printable
from ...pinfile import store
from ...verdicts import phrases, strength


class _Rule(NamedTuple):
    level: str
    meaning: str
    advice: str


_UPDATE_WITH_A_REASON = "Run `ladderpin update --reason TEXT`."
_RULES = {
    Verdict.CHANGED.value: _Rule(
        "error",
        "An input has a different answer",
        "Fix it, or run `ladderpin review`.",
    ),
    BROKEN: _Rule(
        "error",
        "An edit keeps a pinned function from importing, parsing or finishing",
        "Fix the error at this line.",
    ),
    Verdict.UNPROBEABLE.value: _Rule(
        "warning", "A pinned function could not be run", "Run `ladderpin doctor`."
    ),
    Verdict.OFF_TYPE.value: _Rule(
        "note",
        "Only inputs that its type hints rule out have other answers",
        "Leave it, or run `ladderpin accept --ref REF --reason TEXT`.",
    ),
    Verdict.ARITY.value: _Rule(
        "note", "The pinned calls no longer fit the signature", _UPDATE_WITH_A_REASON
    ),
    Verdict.EXPIRED.value: _Rule(
        "warning", "The function was pinned on another ladder", _UPDATE_WITH_A_REASON
    ),
    Verdict.AMBIGUOUS.value: _Rule(
        "note",
        "Something was moved or renamed, and it is unclear to what",
        "Run `ladderpin rename OLD NEW`.",
    ),
    Verdict.MISSING.value: _Rule(
        "note",
        "A pinned function is gone",
        "Restore it, or run `ladderpin update --prune --reason TEXT`.",
    ),
    Verdict.UNPINNED.value: _Rule(
        "note", "A new function is not in the pin", "Run `ladderpin update`."
    ),
    Verdict.HELD.value: _Rule(
        "note",
        "An edit was not searched, or touches a line that no rung reaches",
        "Add a call that reaches it, with `ladderpin update --ref REF --call TEXT`.",
    ),
}


def _rule_of(outcome: Outcome) -> str:
    return BROKEN if outcome.breakage else outcome.verdict.value


def _findings(report: Report, project: Project) -> Iterator[tuple[Outcome, str, int]]:
    """Each with its file, relative to the repository as code hosts expect, and its line."""
    root = project.root
    top = nearest_repository(root) or Path.cwd()
    told: set[object] = set()
    for outcome in report.outcomes:
        at = outcome.breakage or outcome
        is_settled = outcome.verdict is Verdict.HELD and not (
            outcome.current_ref in report.unsearched or strength.edit_out_of_reach(outcome)
        )
        if not is_settled and outcome.breakage not in told:
            told.update(filter(None, [outcome.breakage]))
            file, line = root / at.path, at.line
            if not line:
                file, line = store.place_of(real(project.pin_path), outcome.ref)
            yield outcome, Path(os.path.relpath(file, top)).as_posix(), line


def _message(outcome: Outcome) -> str:
    return printable(f"{outcome.ref}: {outcome.detail}")


def _escape(value: str, characters: str = "%") -> str:
    for character in characters:
        value = value.replace(character, f"%{ord(character):02X}")
    return value


def github(report: Report, project: Project) -> str:
    lines = []
    for outcome, file, line in _findings(report, project):
        level = _RULES[_rule_of(outcome)].level.replace("note", "notice")
        place = f"file={_escape(printable(file), '%:,')},line={line}"
        title = f"title=ladderpin {outcome.label}"
        lines.append(f"::{level} {place},{title}::{_escape(_message(outcome))}")
    lines += [f"::warning title=ladderpin::{note}" for note in phrases.caveats(report)]
    return "\n".join([*lines, phrases.denominator(report)])


def _as_plain_text(message: str) -> str:
    """SARIF reads braces as placeholders, and brackets as links."""
    return message.replace("{", "{{").replace("}", "}}").replace("](", "\\](")


def sarif(report: Report, project: Project) -> str:
    results = [
        {
            "ruleId": _rule_of(outcome),
            "level": _RULES[_rule_of(outcome)].level,
            "message": {"text": _as_plain_text(_message(outcome))},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(os.fsencode(file))},
                        "region": {"startLine": line},
                    }
                }
            ],
            "partialFingerprints": {
                "ladderpinRef/v1": digest_of_text(outcome.ref)[:32],
                # GitHub reads no other.
                "primaryLocationLineHash": f"{digest_of_text(outcome.ref)[:16]}:1",
            },
        }
        for outcome, file, line in _findings(report, project)
    ]
    rules = [
        {
            "id": name,
            "shortDescription": {"text": rule.meaning},
            "fullDescription": {"text": f"{rule.meaning}."},
            "help": {"text": rule.advice},
            "defaultConfiguration": {"level": rule.level},
        }
        for name, rule in _RULES.items()
    ]
    notes = [("note", phrases.denominator(report))]
    notes += [("warning", note) for note in phrases.caveats(report)]
    notifications = [
        {"level": level, "message": {"text": _as_plain_text(note)}} for level, note in notes
    ]
    run = {
        "tool": {"driver": {"name": "ladderpin", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)
