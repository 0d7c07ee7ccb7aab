"""The commands that find and close findings: `diff`, `scan` and `verify`."""

from __future__ import annotations

import argparse
import contextlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from ..engine import verify as saved
from ..engine.changes import Changes
from ..engine.diff import diff
from ..engine.explain import explain
from ..engine.inventory import Inventory
from ..engine.observer import Observer
from ..engine.project import Project, locate, real, root_without_a_pin
from ..engine.revision import Revision, commit_of
from ..engine.scan import path_of_module, scan
from ..engine.witnessing import Witness
from ..evidence import cards as evidence
from ..evidence.cards import Card
from ..evidence.manifest import find_root
from ..model.errors import LadderpinError
from ..model.findings import CRASH, EXPECTED, EXPLORATORY, SUPPORTED
from ..model.outcomes import Report, Verdict
from ..model.pin import DEFAULT_NAME, Pin
from ..model.refs import path_of
from ..model.text import count
from ..verdicts import phrases
from . import as_json, as_text
from .output import CLEAN, FAILED, emit, exit_code, warn
from .session import probing

_NO_PIN = Pin({}, {}, {})


@contextlib.contextmanager
def _witnessing(
    arguments: argparse.Namespace, root: Path, paths: Sequence[str]
) -> Iterator[Witness]:
    project = locate(root / DEFAULT_NAME, None, Path.cwd(), paths or [str(root)], str(root))
    with probing(arguments, project) as (prober, task):
        yield Witness(project, prober, task)


def _root(arguments: argparse.Namespace) -> Path:
    return real(arguments.root) if arguments.root else root_without_a_pin(real(Path.cwd()))


def _card_lines(cards: Sequence[Card]) -> list[str]:
    lines = []
    for card in cards:
        lines += ["", f"{card['id']}  {card['status']} {card['kind']}  {card['ref']}"]
        lines += [f"  {label:13} {text}" for label, text in evidence.rows(card)]
    if any(each["regression"]["status"] == "generated" for each in cards):
        lines += ["", "To keep these as tests: add --save-artifacts"]
    elif any(each["regression"]["status"] == "saved" for each in cards):
        lines += ["", "Commit the two files in tests/. After a fix: ladderpin verify ID"]
    return lines + [""] * bool(lines)


def evidence_for(arguments: argparse.Namespace, observer: Observer, report: Report) -> list[Card]:
    inventory = observer.inventory
    witness = Witness(inventory.project, inventory.prober, inventory.task)
    findings = explain(witness, inventory, report.outcomes)
    return saved.cards_for(inventory.project.root, findings, arguments.save_artifacts)


def cards_as_text(cards: Sequence[Card]) -> str:
    return as_text.join(_card_lines(cards)[1:])


def run_diff(arguments: argparse.Namespace) -> int:
    root, words = _root(arguments), arguments.words
    name, paths = (words[0], words[1:]) if words else ("HEAD", [])
    if words and os.path.exists(name):
        try:
            commit_of(root, name)
        except LadderpinError:
            name, paths = "HEAD", words
    commit_of(root, name)
    with (
        _witnessing(arguments, root, paths) as witness,
        contextlib.closing(Revision(witness.project, name)) as revision,
    ):
        compared = diff(witness, revision, arguments.seconds)
    cards = saved.cards_for(root, compared.findings, arguments.save_artifacts)
    report = Report(_NO_PIN, compared.outcomes)
    counts, code = report.counts, exit_code(report, arguments.strict)
    if arguments.json:
        emit(as_json.compared(revision.commit, report, cards, code))
    else:
        lines = as_text.outcomes(report, witness.project, arguments.quiet)
        lines += _card_lines(cards) if arguments.evidence else [""] * bool(lines)
        total = (
            f"Against {revision.label}: {counts[Verdict.CHANGED]} changed, "
            f"{counts[Verdict.HELD]} with no difference found, "
            f"{phrases.not_settled(counts)} not compared, {counts[Verdict.UNPINNED]} new"
        )
        same = f"No function differs from {revision.label}"
        emit(as_text.join([*lines, total if report.outcomes else same]))
    if report.outcomes and not report.compared_anything:
        warn(phrases.NOTHING_COMPARED)
    return code


def run_scan(arguments: argparse.Namespace) -> int:
    root = _root(arguments)
    paths = [
        each if os.path.exists(each) else str(path_of_module(each, [Path.cwd(), root]))
        for each in arguments.paths
    ]
    with _witnessing(arguments, root, paths) as witness:
        inventory = Inventory(witness.project, _NO_PIN, witness.prober, witness.task)
        scanned = scan(witness, inventory, arguments.seconds)
    if not scanned.searched:
        why = next((f"{ref}: {why}" for ref, why in scanned.not_searched.items()), "there is none")
        raise LadderpinError(f"no function could be searched; {why}")
    cards = saved.cards_for(root, scanned.findings, arguments.save_artifacts)
    counts = Counter(each.status for each in scanned.findings)
    code = FAILED if counts[SUPPORTED] else CLEAN
    if arguments.json:
        about = {"searched": scanned.searched, "not_searched": scanned.not_searched}
        emit(as_json.dump(exit=code, summary=counts, cards=cards, **about))
        return code
    lines = []
    for ref, why in scanned.not_searched.items() if not arguments.quiet else ():
        lines += as_text.row("not searched", ref, why)
    for each in (each for each in scanned.findings if each.kind == CRASH):
        place = f"{as_text.from_here(witness.project, path_of(each.ref))}:{each.line}"
        label = "crash" if each.status == SUPPORTED else "lead"
        lines += as_text.row(label, each.ref, f"{place}: {evidence.claim(each)}")
    lines += _card_lines(cards) if arguments.evidence else [""] * bool(lines)
    crashes = f"{counts[SUPPORTED]} crash" + "es" * (counts[SUPPORTED] != 1)
    total = (
        f"{count(len(scanned.searched), 'function')} searched: {crashes}, "
        f"{count(counts[EXPLORATORY], 'lead')}, {count(counts[EXPECTED], 'precondition')}; "
        f"{len(scanned.not_searched)} not searched"
    )
    emit(as_text.join([*lines, total]))
    return code


def run_verify(arguments: argparse.Namespace) -> int:
    cwd, ids = real(Path.cwd()), arguments.ids
    root = real(arguments.root) if arguments.root else find_root(cwd) or cwd
    if arguments.rebind or arguments.drop:
        (saved.rebind if arguments.rebind else saved.drop)(root, ids)
        done = "rebound" if arguments.rebind else "dropped"
        text = as_text.join(f"{done:12} {each}" for each in ids)
        emit(as_json.dump(exit=CLEAN, **{done: ids}) if arguments.json else text)
        return CLEAN
    project = Project(root / DEFAULT_NAME, root, (".",))
    with probing(arguments, project) as (prober, task):
        results = saved.verify(Witness(project, prober, task), ids or None, close=not arguments.ci)
    failed = sum(not each.passed for each in results)
    code = FAILED if failed else CLEAN
    if arguments.json:
        emit(as_json.dump(exit=code, results=[asdict(each) for each in results]))
    else:
        lines = []
        for each in results:
            label = "passed" if each.passed else "failed"
            lines += as_text.row(label, f"{each.id}  {each.ref}  {each.call}", each.detail)
        total = f"{count(len(results), 'test')}: {len(results) - failed} passed, {failed} failed"
        emit(as_text.join([*lines, total]))
    return code


def retire_tests(arguments: argparse.Namespace, observer: Observer, changes: Changes) -> Changes:
    """Notes the tests that an accept has outdated, and drops them if the user asked for that."""
    changes = saved.with_outdated_tests(observer.inventory, changes)
    if changes.outdated_tests and arguments.retire_tests:
        saved.drop(observer.inventory.project.root, changes.outdated_tests)
    return changes
