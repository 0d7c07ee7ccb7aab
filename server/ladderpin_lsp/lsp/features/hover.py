"""Hover on a definition's name: its pinned and current answers."""

from __future__ import annotations

from lsprotocol import types

from ...model import markdown
from ...model.answers.differences import Difference
from ...model.functions import Function
from ...model.outcomes import Outcome, Rung, Verdict
from ...model.pin import DETERMINISTIC
from ...model.refs import name_of, path_of
from ...model.text import count, shorten
from ...verdicts import phrases, strength
from ...verdicts.compare import rungs_of
from . import origins, rung_diff
from .view import View

_ROWS, _TESTS = 6, 4
_CELL_WIDTH = 60


def hover(views: list[View], position: types.Position, as_markdown: bool) -> types.Hover | None:
    sections, found = [], None
    for view in views:
        lines = view.ruler.document.lines
        line = lines[position.line] if position.line < len(lines) else ""
        for function in view.report.functions.values():
            if path_of(function.ref) != view.path or function.site.name.split(".")[-1] not in line:
                continue
            where = view.ruler.name(function)
            if where and where.start <= position <= where.end:
                found = where
                sections.append(_describe(view, function))
    if found is None:
        return None
    text = "\n\n---\n\n".join(sections)
    if as_markdown:
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), found)
    return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, markdown.plain(text)), found)


def _describe(view: View, function: Function) -> str:
    outcome = next((each for each in view.outcomes if each.current_ref == function.ref), None)
    if outcome is None:
        why = view.report.not_pinned.get(function.ref, "the pin does not list it")
        blocks = [f"**ladderpin: not pinned**, because {markdown.detail(why)}."]
    else:
        blocks = _verdict(view, outcome, function.language)
    reasons = view.report.pin.reasons.get(outcome.ref if outcome else function.ref)
    if reasons:
        last = reasons[-1]
        blocks.append(
            markdown.prose(
                f"{phrases.action(last.action).capitalize()} {last.when[:10]}: {last.text}"
            )
        )
    return "\n\n".join(blocks)


def _verdict(view: View, outcome: Outcome, language: str) -> list[str]:
    rungs, entry, caveat = rungs_of(outcome), outcome.entry, view.caveat
    title = f"**ladderpin: {outcome.label}**" + (f" ({caveat})" if caveat else "")
    if outcome.verdict.is_look:
        summary = markdown.detail(outcome.detail)
    else:
        summary = phrases.tally(rungs)
        notes = strength.with_its_detail(outcome) if outcome.verdict is Verdict.HELD else ""
        if outcome.cause not in ("", outcome.current_ref):
            notes = f"it comes from `{name_of(outcome.cause)}`"
        summary += f"; {markdown.detail(notes)}" if notes else ""
    blocks = [f"{title}, {summary}."]
    if entry is None:
        return [*blocks, *(_table(view, rungs, language) if rungs else ())]
    if outcome.verdict is not Verdict.EXPIRED:
        blocks += _table(view, rungs, language)
    if entry.tested:
        links = [origins.link(view, each) for each in list(entry.tested.tests)[:_TESTS]]
        more = len(entry.tested.tests) - len(links)
        blocks.append(f"Its tests: {', '.join(links)}{f' and {more} more' if more else ''}.")
    if entry.determinism != DETERMINISTIC:
        why = f" ({entry.determinism_detail})" if entry.determinism_detail else ""
        blocks.append(markdown.prose(f"Determinism is unchecked, which is not a pass{why}."))
    return blocks


def _table(view: View, rungs: list[Rung], language: str) -> list[str]:
    rungs = rung_diff.in_reading_order(rungs)
    shown = rungs[:_ROWS]
    has_paths = any(rung.differs and rung.differences[0].path for rung in shown)
    titles = ["", "Input", *(["Where"] if has_paths else []), "Pinned", "Current", "From"]
    rows = [f"| {' | '.join(titles)} |".replace("|  |", "| |"), "|:--" * len(titles) + "|"]
    for rung in shown:
        mark = "≠" if rung.differs else "" if rung.compared else "?"
        first = (
            rung.differences[0]
            if rung.differs
            else Difference("", *rung_diff.answers(rung, language))
        )
        texts = [rung.call, *([first.path] if has_paths else [])]
        texts += first.side_by_side(_CELL_WIDTH) if rung.differs else (first.was, first.now)
        cells = (markdown.cell(shorten(text, _CELL_WIDTH)) if text else "" for text in texts)
        rows.append(f"| {mark} | {' | '.join(cells)} | {origins.in_markdown(view, rung)} |")
    more = len(rungs) - _ROWS
    return ["\n".join(rows), *([f"And {count(more, 'more rung')}."] if more > 0 else [])]
