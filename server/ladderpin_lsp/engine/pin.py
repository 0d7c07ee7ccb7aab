"""Takes a pin of a project."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ..model.errors import LadderpinError, PinError
from ..model.messages import Kind
from ..model.outcomes import BrokenFile, Outcome, Verdict
from ..model.pin import Entry, Pin
from ..model.refs import path_of
from ..model.text import count
from ..pinfile import store
from .admission import admit
from .changes import forget_vanished, record
from .check import check
from .gate import Candidate
from .observer import Observer
from .project import scope_to_record


@dataclass(frozen=True)
class Pinned:
    pin: Pin
    written: bool
    swallowed: tuple[Outcome, ...]
    """Changes that the new pin holds with no reason given."""
    dropped: dict[str, str]
    broken: dict[str, BrokenFile]


def pin(observer: Observer, runs: int) -> Pinned:
    """Entries that this run cannot see, and answers that still hold, stay as they are."""
    inventory = observer.inventory
    project, before = inventory.project, inventory.pin
    report = check(observer)
    ported = {
        each.ref for each in report.outcomes if each.entry and not inventory.sees(path_of(each.ref))
    }
    moves = {
        each.ref: to
        for each in report.outcomes
        if (to := each.moved_to or each.renamed_to) and each.ref not in ported
    }
    held = {
        each.current_ref: each for each in report.having(Verdict.HELD) if each.ref not in ported
    }
    still_true = [
        Candidate(each.function, each.entry.arity, each.observation)
        for each in held.values()
        if each.function and each.entry and each.observation and (runs or each.moved_to)
    ]
    fresh = [
        function
        for ref, function in sorted(inventory.functions.items())
        if ref not in held and function.site.kind is not Kind.IMPORT
    ]
    results = admit(observer, fresh, runs, also=still_true)
    dropped = {}
    for ref in before.entries:
        now = results.get(moves.get(ref, ref))
        if isinstance(now, str):
            dropped[ref] = now
        elif now is None and ref not in held and inventory.sees(path_of(ref)):
            dropped[ref] = "it is gone"
    if len(dropped) == len(before.entries) and not any(
        isinstance(r, Entry) for r in results.values()
    ):
        raise LadderpinError(_nothing_to_pin(project.paths, results, inventory.broken))

    inventory.task.stop_if_cancelled()
    with store.editing(project.pin_path, create=True) as edit:
        if edit.pin.entries != before.entries:
            raise PinError(project.pin_path, "the pin changed while this ran; run it again")
        for old, new in moves.items():
            edit.draft.move(old, new)
        for ref in dropped:
            edit.draft.drop(moves.get(ref, ref))
        for ref, result in results.items():
            if not _says_the_same(before.entries.get(ref), result):
                record(edit, ref, result)
        forget_vanished(edit, inventory)
        edit.draft.set_scope(scope_to_record(project, before if before.entries else None))
        written = edit.changed
        if written:
            unloadable = {path: each.cause for path, each in inventory.broken.items()}
            edit.draft.stamp(observer.python, inventory.file_count, unloadable)
    swallowed = tuple(each for each in report.having(Verdict.CHANGED) if each.ref not in ported)
    return Pinned(store.read(project.pin_path), written, swallowed, dropped, inventory.broken)


def _says_the_same(old: Entry | None, new: Entry | str) -> bool:
    return (
        old is not None
        and isinstance(new, Entry)
        and (old.ladder, old.vector, old.determinism) == (new.ladder, new.vector, new.determinism)
    )


def _nothing_to_pin(
    paths: tuple[str, ...], results: dict[str, Entry | str], broken: dict[str, BrokenFile]
) -> str:
    reasons = Counter(why for why in results.values() if isinstance(why, str))
    causes = [f"{why} ({count(number, 'function')})" for why, number in reasons.most_common(3)]
    causes += [f"{path} {each.cause}" for path, each in list(broken.items())[:3]]
    return (
        f"nothing under {', '.join(paths)} can be pinned, and an empty pin would always pass: "
        + ("; ".join(causes) or "no function was found")
    )
