"""What one pin says of behaviour that an earlier one does not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..model.answers import codes, judging
from ..model.answers.codes import Answer
from ..model.answers.compare import TOLERANCE
from ..model.answers.differences import Difference
from ..model.answers.judging import Terms
from ..model.earlier_names import RENAMED, Fields, in_todays_names
from ..model.frozen import frozen
from ..model.outcomes import Rung
from ..model.pin import DETERMINISTIC, GIVEN, Entry, Example, Pin, Reason
from ..model.protocol.common import Ladder
from ..model.refs import name_of
from ..model.renames import Renames
from ..model.tested import short_name
from ..model.text import count, shorten
from . import phrases
from .renames.following import Following, renamed
from .two_signatures import TwoSignatures
from .under_tests import PASSES

_WIDTH_OF_AN_EXAMPLE = 200


@frozen
class MovedRung:
    call: str
    differences: tuple[Difference, ...]
    test: str = ""


@frozen
class Changed:
    ref: str
    reasons: tuple[Reason, ...]
    rungs: tuple[MovedRung, ...]
    new_rungs: Mapping[str, str]
    """Where no rung is in both pins with two answers, the new calls with their answers."""
    new_effects: tuple[str, ...]
    old_rungs: Mapping[str, str]
    """With `new_rungs`, the calls that they replaced."""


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
    signatures = TwoSignatures(following)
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
        entry = signatures.spelled_as(entry, now)
        if change := _change(entry, now, reasons, ladders):
            found.changed.append(change)
        for words, into in ((_more(entry, now), found.gained), (_more(now, entry), found.lost)):
            if words:
                into[home] = words if into is found.gained else f"no longer {words}"
    told = {*homes.values(), *found.lost}
    for ref in sorted(new.reasons.keys() - told):
        # The search of an edit can show a change in a function that was not pinned.
        reasons = tuple((Counter(new.reasons[ref]) - then).elements())
        if examples := tuple(examples_in(reasons)):
            found.changed.append(Changed(ref, reasons, examples, {}, (), {}))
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


def example_to_keep(old: Entry | None, new: Entry | None, shown: Rung) -> Example | None:
    """Gives the rung that someone accepts, for its reason, unless the two entries will show it."""
    if old and new and any(rung.call == shown.call for rung in _moved(old, new, True, {})):
        return None
    if old and new and not codes.is_fitted(shown.pinned) and _vector_has_moved(old, new):
        return None
    first = shown.differences[0]
    # How a test fails may quote an exception's message, which no pin holds.
    texts = (
        ("passes", "fails") if shown.pinned == PASSES else first.side_by_side(_WIDTH_OF_AN_EXAMPLE)
    )
    call = shorten(shown.call, _WIDTH_OF_AN_EXAMPLE)
    return Example(
        call, *texts, first.path, "" if shown.pinned == PASSES else short_name(shown.test)
    )


def _moved(
    old: Entry, new: Entry, has_a_reason: bool, ladders: Mapping[str, Ladder]
) -> list[MovedRung]:
    fitted, under_tests = _fitted(old, new, has_a_reason), _under_tests(old, new, has_a_reason)
    return [*fitted, *_shared(old, new, ladders), *under_tests]


def examples_in(reasons: Sequence[Reason]) -> Iterator[MovedRung]:
    for example in filter(None, (reason.example for reason in reasons)):
        difference = Difference(example.path, example.was, example.now)
        yield MovedRung(example.call, (difference,), example.test)


def _in_words(entry: Entry, ladders: Mapping[str, Ladder]) -> dict[str, str]:
    """Gives each call of an entry with its answer: first those given, and last those that raise."""
    fitted, tested = entry.fitted, entry.tested
    found: dict[str, str] = {}
    if fitted:
        given = (call for call in fitted.calls if fitted.origin_of(call) == GIVEN)
        found = dict.fromkeys(given, "")
        answers = (in_todays_names(answer, fitted.fields) for answer in fitted.answers)
        found.update(zip(fitted.calls, answers))
    if tested:
        for rung in (rung for test in tested.tests.values() for rung in test.calls):
            call, answer = (in_todays_names(it, tested.fields) for it in (rung.call, rung.answer))
            found.setdefault(call, answer)
    if ladder := ladders.get(entry.ladder):
        for index, answer in enumerate(entry.vector):
            found.setdefault(
                phrases.call(name_of(entry.ref), ladder, index, entry.language), answer
            )
    calls = sorted(found, key=lambda call: codes.raises(found[call]))
    return {call: judging.in_words(Answer(found[call]), entry.language) for call in calls}


def _change(
    old: Entry, new: Entry, reasons: tuple[Reason, ...], ladders: Mapping[str, Ladder]
) -> Changed | None:
    rungs = _moved(old, new, bool(reasons), ladders)
    if not (rungs or reasons):
        return None
    rungs.sort(key=lambda each: (each.differences[0].hidden, each.differences[0].raised))
    known = {(rung.call, rung.test) for rung in rungs}
    rungs[:0] = (rung for rung in examples_in(reasons) if (rung.call, rung.test) not in known)
    before, now = ({} if rungs else _in_words(entry, ladders) for entry in (old, new))
    added = {call: answer for call, answer in now.items() if call not in before}
    dropped = {call: answer for call, answer in before.items() if call not in now}
    effects = [] if old.needs_an_upgrade else sorted({*new.effects} - {*old.effects})
    return Changed(new.ref, reasons, tuple(rungs), added, tuple(effects), dropped)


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
    if before is None or now is None or old.needs_an_upgrade != new.needs_an_upgrade:
        return
    answers, terms = dict(zip(now.calls, now.answers)), Terms(TOLERANCE)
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
