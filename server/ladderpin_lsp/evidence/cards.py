"""The evidence card of a finding: as data, and as rows of text."""

from __future__ import annotations

import ast
from typing import Any, TypedDict

from ..model.answers.differences import Difference
from ..model.findings import CHANGE, PRECONDITION, Finding
from ..model.text import shorten
from ..syntax.bindings import Module
from ..verdicts import phrases
from . import regressions
from .bindings import bind


class Card(TypedDict):
    """Its keys are part of the JSON that the commands print."""

    id: str
    kind: str
    ref: str
    line: int
    runtime: dict[str, str]
    status: str
    claim: str
    differences: list[dict[str, str]]
    against: str
    code_binding: dict[str, str]
    witness: dict[str, str]
    replay: dict[str, Any]
    minimization: dict[str, Any]
    regression: dict[str, Any]
    post_fix_control: dict[str, str]
    ci_guard: dict[str, str]
    boundary: str


NOT_READY = "not_ready"
BOUNDARY = (
    "This shows what one call did. It does not show the cause, what other inputs do, "
    "or that a fix is right."
)


def claim(finding: Finding) -> str:
    now = finding.now
    if finding.kind == CHANGE:
        if not finding.differences:
            return f"{finding.call} seemed to answer differently"
        if finding.test:
            first = finding.differences[0]
            return phrases.change_under(finding.test, finding.call, finding.was, first, now.answer)
        return phrases.change(finding.call, finding.differences[0], now.answer)
    said = f": {shorten(now.message, 120)}" if now.message else ""
    how = " on purpose" if finding.kind == PRECONDITION else ""
    return f"{finding.call} raises {now.error}{how}{said} ({now.frame})"


def card(finding: Finding, saved: bool = False) -> Card:
    """`saved` says that its test is in the checkout, and bound."""
    has_witness = bool(finding.call)
    inside = {"test": finding.test} if finding.test else {}
    return {
        "id": finding.id,
        "kind": finding.kind,
        "ref": finding.ref,
        "line": finding.line,
        "runtime": {"python": finding.python, "implementation": finding.implementation},
        "status": finding.status,
        "claim": claim(finding),
        "differences": [each.as_json() for each in finding.differences],
        "against": finding.against,
        "code_binding": {"sha256": finding.code_digest},
        "witness": {"call": finding.call, "sha256": finding.witness_digest, **inside},
        "replay": {"attempts": finding.attempts, "matches": finding.matches, "note": finding.doubt},
        "minimization": {
            "method": finding.method,
            "from": finding.first,
            "size_before": len(finding.first),
            "size_after": len(finding.call),
        },
        "regression": _regression(finding, saved),
        "post_fix_control": {"status": "pending" if has_witness else NOT_READY},
        "ci_guard": {"status": "ready", "command": "ladderpin verify --ci"}
        if saved
        else {"status": NOT_READY},
        "boundary": BOUNDARY,
    }


def _regression(finding: Finding, saved: bool) -> dict[str, Any]:
    test = finding.regression
    if test is None:
        return {"status": NOT_READY, "note": finding.no_regression}
    text = regressions.standalone(test)
    binding = bind(Module("", text, ast.parse(text)), test.name)
    assert binding
    return {
        "status": "saved" if saved else "generated",
        "file": regressions.TEST_FILE,
        "name": test.name,
        "test": test.source,
        "binding": {"test_sha256": binding.test, "import_sha256": binding.imports},
    }


def rows(card: Card) -> list[tuple[str, str]]:
    replay, smaller, test = card["replay"], card["minimization"], card["regression"]
    matched = f"{replay['matches']} of {replay['attempts']} matched, in fresh processes"
    sizes = f"{smaller['size_before']} to {smaller['size_after']} characters"
    notes = {
        NOT_READY: test.get("note"),
        "generated": "not saved yet",
        "saved": f"{test.get('file')}::{test.get('name')}",
    }
    return [
        ("claim", card["claim"]),
        *(
            ("also", str(Difference(e["path"], e["was"], e["now"])))
            for e in card["differences"][1 : phrases.MOST_LISTED]
        ),
        *([("against", card["against"])] if card["against"] else []),
        (
            "code",
            "{implementation} {python}, ".format(**card["runtime"]) + _hash(card["code_binding"]),
        ),
        ("witness", f"{card['witness']['call']}, {_hash(card['witness'])}"),
        *([("inside", card["witness"]["test"])] if "test" in card["witness"] else []),
        ("replay", matched + (f"; {replay['note']}" if replay["note"] else "")),
        ("minimization", f"{sizes}: {smaller['method']}"),
        ("regression", f"{test['status']}: {notes[test['status']]}"),
        ("after a fix", card["post_fix_control"]["status"]),
        ("CI guard", ": ".join(card["ci_guard"].values()).replace("_", " ")),
        ("boundary", card["boundary"]),
    ]


def _hash(part: dict[str, str]) -> str:
    return f"SHA-256 {part['sha256'][:12]}"
