"""What `diff`, `scan` and `verify` found, for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from ...engine.commands.scan import Scanned
from ...engine.commands.verify import Verified
from ...engine.project.locate import Project
from ...evidence.cards import Card, claim, rows
from ...model.findings import CRASH, EXPECTED, EXPLORATORY, SUPPORTED
from ...model.outcomes import Report, Verdict
from ...model.refs import path_of
from ...model.text import count
from ...verdicts import phrases
from . import text


def cards(found: Sequence[Card]) -> str:
    return text.join(_card_lines(found)[1:])


def _card_lines(found: Sequence[Card]) -> list[str]:
    lines = []
    for card in found:
        lines += ["", f"{card['id']}  {card['status']} {card['kind']}  {card['ref']}"]
        lines += [f"  {label:13} {content}" for label, content in rows(card)]
    if any(each["regression"]["status"] == "generated" for each in found):
        lines += ["", "To keep these as tests: add --save-artifacts"]
    elif any(each["regression"]["status"] == "saved" for each in found):
        lines += ["", "Commit the two files in tests/. After a fix: ladderpin verify ID"]
    return [*lines, ""] if lines else []


def _page(lines: list[str], evidence: Sequence[Card], total: str, faults: Mapping[str, str]) -> str:
    gap = [""] if lines else []
    return text.join(
        [*lines, *(_card_lines(evidence) or gap), total, *text.count_of_faults(faults)]
    )


def compared(
    report: Report,
    project: Project,
    label: str,
    evidence: Sequence[Card],
    quiet: bool,
) -> str:
    counts = report.counts
    total = (
        f"Against {label}: {phrases.changed_and_broken(report)}, "
        f"{counts[Verdict.HELD]} with no difference found, "
        f"{phrases.not_settled(report)} not compared, {counts[Verdict.UNPINNED]} new"
    )
    same = f"No function differs from {label}"
    lines = text.outcomes(report, project, quiet)
    lines += [f"Note: {phrases.followed(report.renames)}"] if report.renames.names else []
    return _page(lines, evidence, total if report.outcomes else same, report.faults)


def scanned(result: Scanned, project: Project, evidence: Sequence[Card], quiet: bool) -> str:
    lines = []
    for ref, why in result.not_searched.items() if not quiet else ():
        lines += text.row("not searched", ref, why)
    for each in (each for each in result.findings if each.kind == CRASH):
        place = f"{text.from_here(project, path_of(each.ref))}:{each.line}"
        label = "crash" if each.status == SUPPORTED else "lead"
        lines += text.row(label, each.ref, f"{place}: {claim(each)}")
    counts = Counter(each.status for each in result.findings)
    crashes = "1 crash" if counts[SUPPORTED] == 1 else f"{counts[SUPPORTED]} crashes"
    total = (
        f"{count(len(result.searched), 'function')} searched: {crashes}, "
        f"{count(counts[EXPLORATORY], 'lead')}, {count(counts[EXPECTED], 'precondition')}; "
        f"{len(result.not_searched)} not searched"
    )
    return _page(lines, evidence, total, result.faults)


def verified(results: Sequence[Verified]) -> str:
    lines = []
    for each in results:
        label = "passed" if each.passed else "failed"
        lines += text.row(label, f"{each.id}  {each.ref}  {each.call}", each.detail)
    failed = sum(not each.passed for each in results)
    total = f"{count(len(results), 'test')}: {len(results) - failed} passed, {failed} failed"
    return text.join([*lines, total])
