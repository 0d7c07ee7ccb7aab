"""What one pin says of behaviour that an earlier one does not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..model.answers import judging
from ..model.answers.codes import Answer, text_of
from ..model.answers.compare import TOLERANCE
from ..model.answers.differences import Difference
from ..model.answers.judging import Terms
from ..model.earlier_names import RENAMED, Fields, in_todays_names
from ..model.pin import ACCEPTED, DETERMINISTIC, GIVEN, Entry, Pin, Reason
from ..model.protocol.common import Ladder
from ..model.refs import name_of
from ..model.renames import Renames
from ..model.tested import short_name
from ..model.text import count
from . import phrases
from .renames.following import Following, renamed


@dataclass(frozen=True)
class MovedRung:
    call: str
    differences: tuple[Difference, ...]
    test: str = ""


@dataclass(frozen=True)
class Changed:
    ref: str
    reasons: tuple[Reason, ...]
    rungs: tuple[MovedRung, ...]
    new_rungs: Mapping[str, str]
    """Calls that were pinned on purpose, with their answers."""
    new_effects: tuple[str, ...]


@dataclass
class Summary:
    changed: list[Changed] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    gained: dict[str, str] = field(default_factory=dict)
    """Each ref with words for what protects it now."""
    lost: dict[str, str] = field(default_factory=dict)
    reasons_for_lost: dict[str, tuple[Reason, ...]] = field(default_factory=dict)


def summary(old: Pin, new: Pin, ladders: Mapping[str, Ladder]) -> Summary:
    # A rename takes the entry and its reasons along, so what has left any behind was removed.
    removed = {*new.entries, *new.reasons} - {*new.outline, *new.renamed}
    outline = {ref: each for ref, each in old.outline.items() if ref not in removed}
    following = Following.between(outline, new.outline, new.renamed)
    homes = _homes(old, new, following.renames)
    found = Summary(renamed=dict(following.renames.names))
    found.renamed.update({r: to for r, to in homes.items() if to != following.renames.now(r)})
    then = Counter(each for reasons in old.reasons.values() for each in reasons)
    for ref, entry in sorted(old.entries.items()):
        home = homes.get(ref) or following.renames.now(ref)
        given = (*new.reasons.get(home, ()), *(new.reasons.get(ref, ()) if ref != home else ()))
        reasons = tuple((Counter(given) - then).elements())
        if (now := new.entries.get(home)) is None:
            found.lost[home] = new.not_pinned.get(home, "it is gone")
            found.reasons_for_lost[home] = reasons
            continue
        entry = following.entry(entry)
        entry = entry if following.renames.now(ref) == home else renamed(entry, home)
        if change := _change(entry, now, reasons, ladders):
            found.changed.append(change)
        for words, into in ((_more(entry, now), found.gained), (_more(now, entry), found.lost)):
            if words:
                into[home] = words if into is found.gained else f"no longer {words}"
    for ref in sorted(new.entries.keys() - homes.values()):
        found.gained[ref] = f"pinned, with {count(new.entries[ref].size, 'rung')}"
    return found


def _homes(old: Pin, new: Pin, renames: Renames) -> dict[str, str]:
    """For each old entry that the new pin has, its ref there. Some pins have no outline."""
    homes = {}
    for ref in old.entries:
        if home := next((e for e in (renames.now(ref), ref) if e in new.entries), None):
            homes[ref] = home
    came = [each for each in new.entries if each not in homes.values()]
    for ref in (each for each in old.entries if each not in homes and each not in new.not_pinned):
        named = [e for e in came if name_of(e) == name_of(ref)]
        answers = (old.entries[ref].vector, _answers(old.entries[ref]))
        alike = [e for e in came if (new.entries[e].vector, _answers(new.entries[e])) == answers]
        if ref not in old.outline and len(found := named or alike) == 1:
            homes[ref] = found[0]
    return homes


def _answers(entry: Entry) -> tuple[str, ...]:
    return entry.fitted.answers if entry.fitted else ()


def _more(old: Entry, new: Entry) -> str:
    """The kinds of protection that only the new entry has."""
    kinds = {
        "compared on inputs of its own": [e.fitted is not None for e in (old, new)],
        "compared under tests": [e.tested is not None for e in (old, new)],
        "known to be deterministic": [e.determinism == DETERMINISTIC for e in (old, new)],
    }
    return ", ".join(words for words, has in kinds.items() if has == [False, True])


def _change(
    old: Entry, new: Entry, reasons: tuple[Reason, ...], ladders: Mapping[str, Ladder]
) -> Changed | None:
    rungs = [*_fitted(old, new, bool(reasons)), *_shared(old, new, ladders)]
    rungs += _under_tests(old, new, bool(reasons))
    if not (rungs or reasons):
        return None
    added: dict[str, str] = {}
    if new.fitted and not rungs and any(each.action == ACCEPTED for each in reasons):
        known = old.fitted.calls if old.fitted else ()
        for call, answer in zip(new.fitted.calls, new.fitted.answers):
            if call not in known and new.fitted.origin_of(call) == GIVEN:
                added[call] = text_of(answer)
    is_comparable = not (old.fitted and old.fitted.format == 1)
    effects = sorted({*new.effects} - {*old.effects}) if is_comparable else []
    rungs.sort(key=lambda each: (each.differences[0].hidden, each.differences[0].raised))
    return Changed(new.ref, reasons, tuple(rungs), added, tuple(effects))


def _differences(
    was: str, now: str, old: Fields, new: Fields, terms: Terms, has_a_reason: bool
) -> tuple[Difference, ...]:
    """Answers that were recorded again in other names, or by other fields, only seem to differ."""
    is_read_alike = dict(old) == dict(new)
    if not (is_read_alike or has_a_reason):
        return ()
    was, now = in_todays_names(was, old), in_todays_names(now, new)
    found = judging.compared(was, Answer(now), terms).differences
    is_respelled = old.get(RENAMED) != new.get(RENAMED)
    return tuple(each for each in found if not (each.hidden and is_respelled))


def _fitted(old: Entry, new: Entry, has_a_reason: bool) -> Iterator[MovedRung]:
    before, now = old.fitted, new.fitted
    if before is None or now is None or before.format != now.format:
        return
    answers, terms = dict(zip(now.calls, now.answers)), Terms(now.format, TOLERANCE)
    for call, was in zip(before.calls, before.answers):
        if call in answers and answers[call] != was:
            questions = before.question, now.question
            if found := _differences(was, answers[call], *questions, terms, has_a_reason):
                yield MovedRung(call, found)


def _shared(old: Entry, new: Entry, ladders: Mapping[str, Ladder]) -> Iterator[MovedRung]:
    terms = Terms(tolerance=TOLERANCE, language=new.language)
    for index, (was, now) in enumerate(
        zip(old.vector, new.vector) if _vector_has_moved(old, new) else ()
    ):
        if found := judging.compared(was, Answer(now), terms).differences:
            call = phrases.call(name_of(new.ref), ladders.get(new.ladder), index, new.language)
            yield MovedRung(call, found)


def _vector_has_moved(old: Entry, new: Entry) -> bool:
    return old.ladder == new.ladder and old.vector != new.vector


def _under_tests(old: Entry, new: Entry, has_a_reason: bool) -> Iterator[MovedRung]:
    before, now = old.tested, new.tested
    if before is None or now is None or not has_a_reason:
        # Without one, it was only recorded again after its test was edited.
        return
    for name in sorted(before.tests.keys() & now.tests.keys()):
        answers = {(in_todays_names(e.call, now.fields), e.turn): e for e in now.tests[name].calls}
        for each in before.tests[name].calls:
            call = in_todays_names(each.call, before.fields)
            if again := answers.get((call, each.turn)):
                terms = Terms(tolerance=TOLERANCE)
                found = _differences(
                    each.answer, again.answer, before.fields, now.fields, terms, True
                )
                if found:
                    yield MovedRung(call, found, short_name(name))
