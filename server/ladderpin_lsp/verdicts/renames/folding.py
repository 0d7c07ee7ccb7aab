"""Makes one entry of two whose functions have become one, as when a method is pulled up."""

from __future__ import annotations

from dataclasses import replace

from ...model.earlier_names import RENAMED
from ...model.pin import Entry, Fitted
from ...model.tested import Tested


def folded(entry: Entry, other: Entry) -> Entry | None:
    """None if the answers of one could not be read as those of the other are."""
    for mine, theirs in ((entry.fitted, other.fitted), (entry.tested, other.tested)):
        if mine and theirs and not _read_alike(mine, theirs):
            return None
    if other.vector not in ((), entry.vector):
        return None
    fitted, tested = entry.fitted or other.fitted, entry.tested or other.tested
    if entry.fitted and other.fitted:
        if (fitted := _fitted(entry.fitted, other.fitted)) is None:
            return None
    if entry.tested and other.tested:
        tested = _tested(entry.tested, other.tested)
    return replace(entry, fitted=fitted, tested=tested)


def _read_alike(mine: Fitted | Tested, theirs: Fitted | Tested) -> bool:
    keys = {*mine.fields} & {*theirs.fields}
    keys |= {each for each in (*mine.fields, *theirs.fields) if each[:1] == "<" and each != RENAMED}
    is_alike = all(mine.fields.get(key) == theirs.fields.get(key) for key in keys)
    return is_alike and mine.effects == theirs.effects


def _fitted(mine: Fitted, theirs: Fitted) -> Fitted | None:
    rungs = dict(zip(mine.calls, mine.answers))
    if any(each.to_upgrade or each.expired for each in (mine, theirs)) or any(
        rungs.setdefault(call, answer) != answer
        for call, answer in zip(theirs.calls, theirs.answers)
    ):
        return None
    return replace(
        mine,
        calls=tuple(rungs),
        answers=tuple(rungs.values()),
        fields={**theirs.fields, **mine.fields},
        origins={**mine.origins, **theirs.origins},
    )


def _tested(mine: Tested, theirs: Tested) -> Tested:
    tests = {**theirs.tests, **mine.tests}
    for name in {*mine.tests} & {*theirs.tests}:
        calls = dict.fromkeys([*mine.tests[name].calls, *theirs.tests[name].calls])
        tests[name] = replace(tests[name], calls=tuple(calls))
    return replace(mine, tests=tests, fields={**theirs.fields, **mine.fields})
