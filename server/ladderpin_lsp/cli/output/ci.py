"""A report as GitHub workflow commands, or as SARIF 2.1.0."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from ... import __version__
from ...engine.project.locate import Project, real
from ...model.outcomes import Outcome, Report, Verdict
from ...model.source import digest_of_text
from ...model.text import printable
from ...pinfile import store, text
from ...verdicts import phrases

_RULES = {
    Verdict.CHANGED: ("error", "A pinned input has a different answer"),
    Verdict.UNPROBEABLE: ("warning", "A pinned function could not be run"),
    Verdict.OFF_TYPE: ("note", "Only inputs that its type hints rule out have other answers"),
    Verdict.ARITY: ("note", "The pinned calls no longer fit the signature"),
    Verdict.EXPIRED: ("warning", "The function was pinned on another ladder"),
    Verdict.AMBIGUOUS: ("note", "Something was moved or renamed, and it is unclear to what"),
    Verdict.MISSING: ("note", "A pinned function is gone"),
    Verdict.UNPINNED: ("note", "A new function is not in the pin"),
}


def _findings(report: Report, project: Project) -> Iterator[tuple[Outcome, str, int]]:
    """Each with its file, relative to the repository as code hosts expect, and its line."""
    root = project.root
    top = next((each for each in (root, *root.parents) if (each / ".git").exists()), Path.cwd())
    pin_text = store.read_text(project.pin_path)
    for outcome in report.outcomes:
        if outcome.verdict in _RULES:
            file = root / outcome.path if outcome.line else real(project.pin_path)
            line = outcome.line or text.line_of(pin_text, outcome.ref)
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
        level = _RULES[outcome.verdict][0].replace("note", "notice")
        place = f"file={_escape(printable(file), '%:,')},line={line}"
        title = f"title=ladderpin {phrases.state(outcome.verdict)}"
        lines.append(f"::{level} {place},{title}::{_escape(_message(outcome))}")
    lines += [f"::warning title=ladderpin::{note}" for note in phrases.caveats(report)]
    return "\n".join([*lines, phrases.denominator(report)])


def sarif(report: Report, project: Project) -> str:
    results = [
        {
            "ruleId": outcome.verdict.value,
            "level": _RULES[outcome.verdict][0],
            # SARIF reads braces as placeholders only beside `arguments`, but brackets as links.
            "message": {"text": _message(outcome).replace("](", "\\](")},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(os.fsencode(file))},
                        "region": {"startLine": line},
                    }
                }
            ],
            "partialFingerprints": {"ladderpinRef/v1": digest_of_text(outcome.ref)[:32]},
        }
        for outcome, file, line in _findings(report, project)
    ]
    rules = [
        {
            "id": verdict.value,
            "shortDescription": {"text": meaning},
            "defaultConfiguration": {"level": level},
        }
        for verdict, (level, meaning) in _RULES.items()
    ]
    notes = [("note", phrases.denominator(report))]
    notes += [("warning", note) for note in phrases.caveats(report)]
    notifications = [{"level": level, "message": {"text": note}} for level, note in notes]
    run = {
        "tool": {"driver": {"name": "ladderpin", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)
