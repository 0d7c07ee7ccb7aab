"""What a `held` is worth: the small edits that its rungs catch, and the lines that they miss."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import replace

from ..model.outcomes import Observation, Outcome
from ..model.pin import Entry
from ..model.strength import Strength, Unreached, by_none, not_in_runs, not_on_lines
from ..model.text import count
from ..syntax import statements
from . import phrases


def of_entry(entry: Entry, its_statements: str = "") -> Strength:
    """`its_statements` are given only if it reads as it did when it was pinned."""
    return _strength(entry, entry.unreached, its_statements)


def of_outcome(outcome: Outcome) -> Strength:
    entry, seen = outcome.entry, outcome.observation
    if entry is None or (entry.fitted and entry.fitted.expired):
        return Strength()
    if seen is None:
        return of_entry(entry)
    if seen.is_edited:
        return _strength(entry, _unreached_now(entry, seen, outcome.current_ref), seen.statements)
    return of_entry(entry, seen.statements)


def _strength(entry: Entry, unreached: Unreached | None, its_statements: str) -> Strength:
    rating = entry.fitted.rating if entry.fitted else None
    return Strength(
        rating if rating and (rating.edits or rating.parts) else None,
        len(unreached or ()),
        _lines(its_statements, unreached) if unreached else (),
        entry.tested is not None,
    )


def _lines(its_statements: str, unreached: Unreached) -> tuple[int, ...]:
    found = enumerate(statements.parsed(its_statements))
    return tuple(sorted({each.first for n, each in found if unreached.get(n) == each.digest}))


def _unreached_now(entry: Entry, seen: Observation, ref: str) -> Unreached | None:
    found, ladders = statements.parsed(seen.statements), list["Unreached | None"]()
    if entry.fitted:
        ladders.append(not_on_lines(found, set(seen.fitted.hit)) if seen.fitted else None)
    if entry.tested:
        runs = seen.tests.runs.values() if seen.tests else ()
        started = {number for run in runs for number in run.statements.get(ref, ())}
        ladders.append(not_in_runs(found, started) if started else None)
    return by_none(ladders)


def edit_out_of_reach(outcome: Outcome) -> str:
    """Words for the part of an edit about which `held` says nothing."""
    entry, seen = outcome.entry, outcome.observation
    if entry is None or seen is None or not seen.is_edited:
        return ""
    if entry.unreached is None:
        return phrases.lines_added_out_of_reach(entry, seen.fitted)
    if (now := _unreached_now(entry, seen, outcome.current_ref)) is None:
        return ""
    numbers, digests = list(now), list(now.values())
    matcher = difflib.SequenceMatcher(None, list(entry.unreached.values()), digests, autojunk=False)
    edits = [each for each in matcher.get_opcodes() if each[0] != "equal"]
    touched = {numbers[n]: digests[n] for *_, start, end in edits for n in range(start, end)}
    if touched:
        return f"the edit touches {_named(_lines(seen.statements, touched))}, which no rung reaches"
    removed = sum(end - start for _, start, end, _, _ in edits)
    return f"the edit affects {count(removed, 'line')} that no rung reached" if removed else ""


def in_words(strength: Strength) -> str:
    """Empty if nothing is known."""
    caught = missed = ""
    if rating := strength.rating:
        catch, show = ("catch", "show") if strength.has_tests else ("catches", "shows")
        of_edits = f"{catch} {rating.caught} of {count(rating.edits, 'small edit')}"
        of_parts = f"{show} {rating.shown} of {count(rating.parts, 'part')} of its templates"
        said = [of_edits] * bool(rating.edits) + [of_parts] * bool(rating.parts)
        caught = "its fitted rungs " * strength.has_tests + " and ".join(said)
    if number := len(strength.lines) or strength.unreached:
        which = _named(strength.lines) if strength.lines else count(number, "line")
        missed = f"{which} {'is' if number == 1 else 'are'} never reached"
    return phrases.joined(caught, missed)


def with_its_detail(held: Outcome) -> str:
    """If its detail names a line that is out of reach, the lines are not named again."""
    strength = of_outcome(held)
    if edit_out_of_reach(held):
        strength = replace(strength, unreached=0, lines=())
    return phrases.joined(held.detail, in_words(strength))


def _named(lines: Sequence[int]) -> str:
    return f"line{'s' if len(lines) > 1 else ''} {phrases.some([*map(str, lines)], 'and')}"


def as_json(strength: Strength) -> dict[str, object]:
    return {
        "caught": strength.rating.caught if strength.rating else None,
        "edits": strength.rating.edits if strength.rating else None,
        "parts_shown": strength.rating.shown if strength.rating else None,
        "parts": strength.rating.parts if strength.rating else None,
        "unreached": strength.unreached,
        "unreached_lines": strength.lines,
        "weak": strength.is_weak,
        "text": in_words(strength),
    }
