"""Saves findings as bound tests, and runs those tests."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...evidence import manifest
from ...evidence.cards import Card, card
from ...evidence.manifest import MANIFEST, Manifest
from ...model.errors import LadderpinError
from ...model.findings import CHANGE, Finding
from ...model.frozen import frozen
from ...pool.pool import in_parallel
from ..findings.confirm import Confirmer
from ..pinning.changes import Changes


@frozen
class Verified:
    id: str
    ref: str
    call: str
    passed: bool
    detail: str


def cards_for(root: Path, findings: Sequence[Finding], save: bool = False) -> list[Card]:
    findings = [_as_it_was_saved(root, it) if it.terms.is_rough else it for it in findings]
    if save and any(each.regression for each in findings):
        with manifest.editing(root) as edited:
            edited.add(findings)
    try:
        bound = Manifest(root).is_bound
    except LadderpinError:
        return [card(each) for each in findings]
    cards = [card(each, saved=bool(each.regression) and bound(each.id)) for each in findings]
    for each in cards if save else ():
        manifest.write_card(root, each)
    return cards


def _as_it_was_saved(root: Path, finding: Finding) -> Finding:
    with contextlib.suppress(LadderpinError):
        for key, record in Manifest(root).records.items():
            if (record.kind, record.ref, record.call) == (finding.kind, finding.ref, finding.call):
                return replace(finding, saved_as=key)
    return finding


def verify(confirmer: Confirmer, ids: Sequence[str] | None, close: bool = False) -> list[Verified]:
    """None is every finding. Nothing runs unless all that is asked for is bound."""
    root = confirmer.project.root
    found = Manifest(root)
    if not found.records:
        raise LadderpinError(f"{MANIFEST} is absent or empty, so there is nothing to verify")
    sources = {key: found.binding(key).source for key in (found.records if ids is None else ids)}

    def run(key: str) -> Verified:
        record = found.records[key]
        result = confirmer.run_test(sources[key], record.test, record.file)
        detail = ": ".join(filter(None, (result.error, result.detail)))
        return Verified(key, record.ref, record.call, result.passed, detail)

    results = in_parallel(run, list(sources), confirmer.task, "Running tests")
    for result in results if close else ():
        if saved := manifest.read_card(root, result.id):
            saved["post_fix_control"] = {"status": "passed" if result.passed else "pending"}
            manifest.write_card(root, saved)
    return results


def with_outdated_tests(confirmer: Confirmer, changes: Changes) -> Changes:
    """Adds the tests of just-accepted functions that still ask for an old answer."""
    try:
        found = Manifest(confirmer.project.root)
    except LadderpinError:
        return changes
    refs = {each.ref for each in changes.done}
    ids = [key for key, each in found.records.items() if each.ref in refs and each.kind == CHANGE]
    ids = [key for key in ids if found.is_bound(key)]
    if not ids:
        return changes
    results = verify(confirmer, ids)
    return replace(changes, outdated_tests=[each.id for each in results if not each.passed])


def drop(root: Path, ids: Sequence[str]) -> None:
    _require(root, ids)
    with manifest.editing(root) as edited:
        for key in dict.fromkeys(ids):
            edited.drop(key)


def rebind(root: Path, ids: Sequence[str]) -> None:
    _require(root, ids)
    with manifest.editing(root) as edited:
        for key in ids:
            edited.rebind(key)


def _require(root: Path, ids: Sequence[str]) -> None:
    found = Manifest(root)
    for key in ids:
        found.record(key)
