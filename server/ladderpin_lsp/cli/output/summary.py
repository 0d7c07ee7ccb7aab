"""A behaviour summary, as Markdown for a pull request and as JSON.

Whatever comes from the user or their code stands in a code span, where no renderer makes a link,
a mention or a tag of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ...model.markdown import code
from ...model.pin import ACCEPTED, OVERWRITTEN, Reason
from ...model.text import count, shorten
from ...verdicts import phrases
from ...verdicts.summary import Changed, MovedRung, Summary, examples_in

_MOST_ROWS, _MOST_RUNGS, _MOST_DIFFERENCES = 100, 3, 3
"""GitHub drops a job summary of over 1 MiB, and refuses a comment of over 65,536 characters."""
_WIDTH = 200


def as_markdown(found: Summary, revision: str) -> str:
    moves = [f"- {code(old)} is now {code(new)}" for old, new in found.renamed.items()]
    gained = [f"- {code(ref)}: {words}" for ref, words in found.gained.items()]
    lost = [
        "\n".join(_lost(ref, why, found.reasons_for_lost.get(ref, ())))
        for ref, why in found.lost.items()
    ]
    sections = {
        "Changed": ["\n".join(_changed(each)) for each in found.changed],
        "Lost protection": lost,
        "Renamed or moved": moves,
        "Gained protection": gained,
    }
    totals = ", ".join(f"{len(rows)} {title.lower()}" for title, rows in sections.items() if rows)
    lines = [f"## Behaviour since {code(revision)}", ""]
    lines.append(f"In the pin: {totals}." if totals else "The pin records no change of behaviour.")
    for title, rows in sections.items():
        more = [f"- and {len(rows) - _MOST_ROWS} more"] if len(rows) > _MOST_ROWS else []
        lines += ["", f"### {title}", "", *rows[:_MOST_ROWS], *more] if rows else []
    return "\n".join(lines)


def _text(text: str) -> str:
    return code(shorten(text, _WIDTH))


def _lost(ref: str, why: str, reasons: Sequence[Reason]) -> list[str]:
    examples = (f"  - {_rung(rung)}" for rung in examples_in(reasons))
    return [f"- {code(ref)}: {_text(why)}", *examples, *_reasons(reasons)]


def _changed(change: Changed) -> list[str]:
    lines = [f"- **{code(change.ref)}**"]
    lines += [f"  - {_rung(each)}" for each in change.rungs[:_MOST_RUNGS]]
    if len(change.rungs) > _MOST_RUNGS:
        lines.append(f"  - and {count(len(change.rungs) - _MOST_RUNGS, 'more input')}")
    for call, answer in list(change.old_rungs.items())[:_MOST_RUNGS]:
        lines.append(f"  - {_text(call)}, which is no longer pinned, gave {_text(answer)}")
    for call, answer in list(change.new_rungs.items())[:_MOST_RUNGS]:
        lines.append(f"  - {_text(call)}, which was not pinned, now gives {_text(answer)}")
    if change.new_effects:
        lines.append(
            f"  - It has a new kind of side effect: {_text(', '.join(change.new_effects))}"
        )
    return [*lines, *(_reasons(change.reasons) or ["  - **No reason was given.**"])]


def _rung(rung: MovedRung) -> str:
    parts = []
    for each in rung.differences[:_MOST_DIFFERENCES]:
        was, now = each.side_by_side()
        place = f"{_text(each.path)} " if each.path else ""
        parts.append(f"{place}was {code(was)}, now {code(now)}")
    inside = f" in {_text(rung.test)}" if rung.test else ""
    return f"{_text(rung.call)}{inside}: {'; '.join(parts)}"


def _reasons(reasons: Sequence[Reason]) -> list[str]:
    lines = []
    for each in reasons:
        if each.action == OVERWRITTEN:
            lines.append("  - **Overwritten by `ladderpin pin`, with no reason.**")
        else:
            what = "" if each.action == ACCEPTED else f" ({_text(phrases.action(each.action))})"
            lines.append(f"  - Reason{what}: {code(' '.join(each.text.split()))}")
    return lines


def as_json(found: Summary) -> dict[str, Any]:
    changed = [
        {
            **asdict(each),
            "rungs": [
                {**asdict(rung), "differences": [one.as_json() for one in rung.differences]}
                for rung in each.rungs
            ],
        }
        for each in found.changed
    ]
    return {**asdict(found), "changed": changed}
