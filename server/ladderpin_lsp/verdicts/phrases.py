"""Calls, answers and verdicts in words. The fronts escape them for wherever they go."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence

from ..model.answers import judging
from ..model.answers.codes import Answer
from ..model.answers.differences import Difference
from ..model.answers.judging import Terms
from ..model.calls import split_scene
from ..model.entrances import BUT, is_sent_by_a_client, is_sent_on
from ..model.functions import BrokenFile, Function
from ..model.outcomes import Observation, Outcome, Report, Rung, Verdict
from ..model.outline import is_file, last_word
from ..model.pin import PINNED_AGAIN, PRUNED, Entry
from ..model.protocol.common import Ladder
from ..model.protocol.run import Run
from ..model.refs import name_of, path_of
from ..model.refusals import PENDING, Refusal, RefusalKind, has_kind
from ..model.renames import Renames
from ..model.tested import short_name
from ..model.text import count, shorten
from .examples import first_difference as first_difference
from .under_tests import PASSES

_CALL_WIDTH, _CALL_WIDTH_UNDER_A_TEST, _TEST_WIDTH = 100, 70, 60
MOST_LISTED = 4
"""Of the differences in one answer."""
_ACTIONS = {PRUNED: "stopped pinning", PINNED_AGAIN: "pinned again", "refitted": "updated"}
_SYSTEMS = {"linux": "Linux", "darwin": "macOS", "win32": "Windows"}
IN_CONFLICT = "two sides of a merge have changed it"
NOTHING_COMPARED = "nothing was compared, so this run says nothing about behaviour"


def call(name: str, ladder: Ladder | None, index: int, language: str) -> str:
    if ladder is None or index >= len(ladder.inputs):
        return f"{name}(<rung {index}>)"
    spelled = _arguments(ladder.inputs[index], language)
    return f"{name}({spelled[1:-1]})"


_arguments = functools.cache(judging.json_in_words)


def change(call: str, difference: Difference, now: Answer) -> str:
    details = judging.details_behind(difference, now) or ""
    return f"{in_brief(call)}{':' if difference.path else ''} {difference}{details}"


def on_a_new_rung(call: str, was: str, now: Answer) -> str:
    first = judging.compared(was, now, Terms()).differences[0]
    return f"it has changed on an input that was not pinned: {change(call, first, now)}"


def in_brief(call: str) -> str:
    """A long scene is cut before the call itself is. What a search has varied always shows."""
    if is_sent_on(call):
        return BUT.join(shorten(part, _CALL_WIDTH_UNDER_A_TEST) for part in call.split(BUT, 1))
    scene, rest = split_scene(call)
    if scene and len(call) > _CALL_WIDTH:
        kinds = Counter(each.partition("(")[0].rpartition(".")[2] for each in scene)
        things = ", ".join(
            count(n, kind) if n > 1 or kind == "row" else kind for kind, n in kinds.items()
        )
        return f"{shorten(rest, _CALL_WIDTH)} (with {things})"
    return shorten(call, _CALL_WIDTH)


def difference(rungs: Sequence[Rung]) -> str:
    first = first_difference(rungs)
    others = [each for each in rungs if each.differs and each.test and each is not first]
    failure = next((each for each in others if each.pinned == PASSES), None)
    words = f"{moved(first)} ({tally(rungs)})"
    if failure and first.pinned != PASSES:
        return f"{words}; `{_test_name(failure.test)}` now fails"
    if others and not first.test:
        return f"{words}; also under `{_test_name(others[0].test)}`"
    return words


def moved(rung: Rung) -> str:
    """Its first difference."""
    if rung.test:
        return change_under(rung.test, rung.call, rung.pinned, rung.differences[0], rung.current)
    return change(rung.call, rung.differences[0], rung.current)


def change_under(test: str, call: str, pinned: str, difference: Difference, now: Answer) -> str:
    if pinned == PASSES:
        return f"`{_test_name(test)}` now {difference.now}{now.details or ''}"
    brief = call if is_sent_by_a_client(call) else shorten(call, _CALL_WIDTH_UNDER_A_TEST)
    words = change(brief, difference, now)
    return f"in `{_test_name(test)}`, {words}"


def _test_name(test: str) -> str:
    return shorten(short_name(test), _TEST_WIDTH)


def expired_under_tests(rungs: Sequence[Rung]) -> str:
    expired = [each for each in rungs if each.has_expired]
    first = max(expired, key=lambda e: has_kind(e.current.refusal, RefusalKind.BOTH_EDITED))
    verb = "has" if len(expired) == 1 else "have"
    why = f"{shorten(first.call, _CALL_WIDTH_UNDER_A_TEST)} {first.current.refusal}"
    return f"{len(expired)} of its {count(len(rungs), 'rung')} {verb} expired: {why}"


def some(items: Sequence[str], joint: str) -> str:
    *first, last = [*items[:3], f"{len(items) - 3} more"] if len(items) > 4 else items or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def action(code: str) -> str:
    """What was done to a pin."""
    return _ACTIONS.get(code, code)


def merged(pin: str, both: Sequence[str]) -> str:
    names = some([f"`{name_of(each)}`" for each in both], "and")
    kept = f"; both sides changed {names}, so a check will tell which is right" if both else ""
    return f"merged {pin}, which is now for you to stage{kept}"


def unparsed(broken: BrokenFile) -> str:
    return f"{broken.path} {why_unreadable(broken)}"


def why_unreadable(broken: BrokenFile) -> str:
    return f"{broken.cause} (line {broken.line})"


def another_platform(outcome: Outcome) -> str:
    entry, seen = outcome.entry, outcome.observation
    if entry is None or seen is None:
        return ""
    if entry.system and seen.system and entry.system != seen.system:
        then, now = (_SYSTEMS.get(each.system, each.system) for each in (entry, seen))
        if entry.python != seen.python:
            then, now = f"{then} with Python {entry.python}", f"{now} with {seen.python}"
        return f"pinned on {then}, probed on {now}"
    if entry.python and seen.python and entry.python != seen.python:
        return pythons(entry.python, seen.python)
    return ""


def pythons(then: str, now: str) -> str:
    return f"pinned on Python {then}, probed on {now}"


def not_its_own_doing(failure: Refusal, outcome: Outcome) -> str:
    """An import failed, and no edit is known to be at fault."""
    breakage, advice = failure.breakage, ""
    if breakage and breakage.error in ("ImportError", "ModuleNotFoundError"):
        advice = (
            "a package, or a file that git ignores, may be missing here: see `ladderpin doctor`"
        )
    return joined(with_its_message(failure), another_platform(outcome), advice)


def lacking(report: Report, python: str) -> str:
    """Empty unless pinned code could not run for lack of a package."""
    if not report.lacks:
        return ""
    names = some([name if " " in name else f"`{name}`" for name in report.lacks], "and")
    number = count(sum(bool(outcome.lacks) for outcome in report.outcomes), "pinned function")
    return (
        f"{number} could not be compared, since {python} lacks {names}; "
        "install what is missing, or name another interpreter with --python"
    )


def with_its_message(failure: Refusal) -> str:
    breakage = failure.breakage
    return f"{failure}: {breakage.message}" if breakage and breakage.message else failure.text


def doubt(name: str, renames: Renames) -> str:
    candidates, why = renames.doubts[name], renames.why_in_doubt.get(name)
    in_one_file = all(path_of(each) == path_of(name) for each in candidates)
    old, *new = (f"`{name_of(each) if in_one_file else each}`" for each in (name, *candidates))
    return f"{old} is gone, and may now be {some(new, 'or')}" + (f"; {why}" if why else "")


def rename(old: str, now: str) -> tuple[str, str]:
    """What happened to a full name, and from what."""
    if is_file(old) or last_word(old) == last_word(now):
        return "moved", f"from {old}"
    return "renamed", f"from {name_of(old) if path_of(old) == path_of(now) else old}"


def where_from(outcome: Outcome) -> str:
    if not outcome.moved_to:
        return ""
    if path_of(outcome.ref) == outcome.path:
        return f"it was `{name_of(outcome.ref)}`"
    return f"moved from {outcome.ref} to {outcome.current_ref}"


def followed(renames: Renames) -> str:
    return f"followed {count(len(renames.names), 'rename')}: {old_and_new(renames)}"


def old_and_new(renames: Renames) -> str:
    return some([_briefly(old, now) for old, now in renames.names.items()], "and")


def _briefly(old: str, now: str) -> str:
    if is_file(old):
        return f"{old} to {now}"
    if last_word(old) != last_word(now):
        return f"`{name_of(old)}` to `{last_word(now)}`"
    home = path_of(now) if name_of(old) == name_of(now) else f"`{name_of(now)}`"
    return f"`{name_of(old)}` to {home}"


def joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))


def tally(rungs: Sequence[Rung]) -> str:
    differing, lost = sum(r.differs for r in rungs), sum(not r.compared for r in rungs)
    if pending := sum(r.current.refusal == PENDING for r in rungs):
        return f"it stopped there, with {pending} of {len(rungs)} rungs to go"
    if differing:
        also = f", {lost} gave no answer" if lost else ""
        return f"{differing} of {len(rungs)} rungs differ{also}"
    if lost:
        return f"{lost} of {len(rungs)} rungs gave no answer"
    return f"all {len(rungs)} rungs agree"


def no_answer(rungs: Sequence[Rung]) -> str:
    first = min((r for r in rungs if not r.compared), key=lambda r: (not r.lost, r.has_expired))
    call = shorten(first.call, _CALL_WIDTH_UNDER_A_TEST) if first.test else first.call
    return f"{call} {first.current.refusal} ({tally(rungs)})"


def lines_added_out_of_reach(entry: Entry, run: Run | None) -> str:
    """For a pin that does not say which lines those were. None are counted under tests."""
    fitted, rung = entry.fitted, "fitted rung" if entry.tested else "rung"
    if not (fitted and run and run.lines):
        return ""
    new = (run.lines - run.reached) - (fitted.lines - fitted.reached)
    return f"an edit added {count(new, 'line')} that no {rung} reaches" if new > 0 else ""


def unbound(entry: Entry, function: Function) -> str:
    return (
        f"the pinned calls pass {count(entry.arity, 'argument')}, which "
        f"`{function.site.name}` no longer accepts"
    )


def expired(entry: Entry, observation: Observation) -> str:
    if entry.ladder == observation.ladder:
        return (
            f"it has {count(len(entry.vector), 'pinned answer')}, "
            f"but its ladder has {len(observation.run.answers)} rungs"
        )
    return f"it was pinned on ladder {entry.ladder}, and the ladder is now {observation.ladder}"


def not_settled(report: Report) -> int:
    """The looks among pinned functions, but for those that are broken."""
    looks = sum(number for verdict, number in report.counts.items() if verdict.is_look)
    return looks - report.counts[Verdict.UNPINNED] - len(report.broken_outcomes)


def changed_and_broken(report: Report) -> str:
    broken = f", {len(report.broken_outcomes)} broken" if report.broken_outcomes else ""
    return f"{report.counts[Verdict.CHANGED]} changed{broken}"


def denominator(report: Report) -> str:
    counts = report.counts
    line = (
        f"{count(len(report.pin.entries), 'pinned function')}: {counts[Verdict.HELD]} held, "
        f"{changed_and_broken(report)}, {not_settled(report)} not settled"
    )
    if report.not_checked:
        line += f", {len(report.not_checked)} not checked (left out by the paths or flags)"
    if counts[Verdict.UNPINNED]:
        line += f"; {counts[Verdict.UNPINNED]} new and not pinned"
    return line


def caveats(report: Report) -> list[str]:
    """What a clean result would otherwise hide."""
    notes = []
    if not report.compared_anything:
        notes.append(NOTHING_COMPARED)
    for broken in report.unreadable.values():
        notes.append(f"nothing is pinned in {broken.path}, which {why_unreadable(broken)}")
    if report.unsearched and report.pin.entries:
        names = some([f"`{name_of(ref)}`" for ref in report.unsearched], "and")
        notes.append(f"the search could not compare {names} with an earlier version")
    if report.overlooked:
        files = some(report.overlooked, "and")
        notes.append(f"git is told to overlook local edits to {files}, so they were not compared")
    if report.pin.left:
        notes.append(unfinished(len(report.pin.left)))
    if report.pin.unchecked:
        notes.append(unchecked(report.pin.unchecked))
    return notes


def unfinished(number: int) -> str:
    left = count(number, "function")
    return f"the pin is not finished, with {left} still to search; `ladderpin pin` goes on"


def unchecked(number: int) -> str:
    return f"determinism is unchecked for {count(number, 'pinned function')}, which is not a pass"
