"""Results for a terminal."""

from __future__ import annotations

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ...engine.project.locate import Project
from ...engine.session import Changes, Pinned
from ...model.answers import judging
from ...model.diagnosis import Topic
from ...model.outcomes import Outcome, Report, Verdict
from ...model.phases import PhaseCost
from ...model.pin import Entry, Pin, folder_of
from ...model.refs import WHOLE_FILE, name_of
from ...model.strength import Strength
from ...model.text import count, printable
from ...verdicts import phrases, strength, suite_summary
from ...verdicts.compare import rungs_of
from ...verdicts.review import topic_of
from ...verdicts.searched import NOT_SEARCHED
from ...verdicts.under_tests import PASSES

_INDENT = " " * 13
_MOST_CAUSES = 6
_PARTICULARS = re.compile(r"`[^`]*`| \(.*\)|(?<=^not deterministic).*|(?<=^pinning was stopped).*")


def join(lines: Iterable[str]) -> str:
    return "\n".join(map(printable, lines))


def row(label: str, subject: str, detail: str) -> list[str]:
    return [f"{label:12} {subject}", *([_INDENT + detail] if detail else [])]


def count_of_faults(faults: Mapping[str, str]) -> list[str]:
    """Gives the line of a summary that counts the faults of ours, if there were any."""
    line = (
        f"A fault in ladderpin, and not in your code, stopped the search of "
        f"{count(len(faults), 'function')}. The traceback is on stderr."
    )
    return [line] if faults else []


def outcomes(found: Report, project: Project, quiet: bool) -> list[str]:
    """An edit that was not compared comes first, and then what held, so findings end up last."""
    lines, stopped = _not_compared(found, project), dict[object, list[Outcome]]()
    for outcome in sorted(found.outcomes, key=lambda each: each.verdict is not Verdict.HELD):
        if file := outcome.stopped_by:
            stopped.setdefault((outcome.label, file.path or outcome.detail), []).append(outcome)
        elif outcome.current_ref in found.unsearched:
            continue
        elif outcome.verdict is not Verdict.HELD or not quiet:
            lines += of_an_outcome(outcome, project)
    for group in stopped.values():
        lines += _stopped_together(group, project)
    return lines


def _not_compared(found: Report, project: Project) -> list[str]:
    outcomes, lines = {outcome.current_ref: outcome for outcome in found.outcomes}, []
    for ref, why in found.unsearched.items():
        if ref not in outcomes:
            lines += row("not pinned", ref, f"{NOT_SEARCHED}: {why}")
        elif not outcomes[ref].stopped_by:
            lines += of_an_outcome(outcomes[ref], project)
    return lines


def _stopped_together(group: list[Outcome], project: Project) -> list[str]:
    first, file = group[0], group[0].stopped_by
    lost = f"so {count(len(group), 'pinned function' if first.entry else 'function')} cannot be run"
    if file and file.path:
        note = first.detail.partition(phrases.unparsed(file))[2]
        place = f"{from_here(project, file.path)}:{file.line}"
        so = "" if name_of(first.ref) == WHOLE_FILE else f", {lost}"
        return row(first.label, file.path, f"{place}: it {file.cause}{so}{note}")
    if len(group) == 1:
        return of_an_outcome(first, project)
    paths = list(dict.fromkeys(each.path for each in group))
    return [*row(first.label, phrases.some(paths, "and"), _placed(first, project)), _INDENT + lost]


def _placed(outcome: Outcome, project: Project) -> str:
    at = outcome.breakage or outcome
    return (
        f"{from_here(project, at.path)}:{at.line}: {outcome.detail}" if at.line else outcome.detail
    )


def report(found: Report, project: Project, quiet: bool) -> str:
    lines = outcomes(found, project, quiet)
    if lines:
        lines.append("")
    if any(topic_of(each, found) for each in found.outcomes if each.verdict is not Verdict.HELD):
        lines.append("To go through all this, and settle what is intended: ladderpin review")
    if found.having(Verdict.CHANGED):
        lines.append("If a change is intended: ladderpin accept --ref REF --reason TEXT")
    causes = Counter(each.cause for each in found.having(Verdict.CHANGED) if each.cause)
    for cause, number in causes.most_common(3):
        if number > 1:
            command = f"ladderpin accept --caused-by {shlex.quote(cause)} --reason TEXT"
            lines.append(f"To accept {number} at once: {command}")
    lines += _one_command_for_each_cause(found)
    for name in dict.fromkeys(each.doubt for each in found.outcomes if each.doubt):
        command = f"ladderpin rename {shlex.quote(name)}"
        lines.append(f"To say what it became: {command} NEW, or {command} --removed")
    if found.renames.names:
        lines.append(f"Note: {phrases.followed(found.renames)}")
    if any(not each.renamed_to for each in found.having(Verdict.MISSING)):
        lines.append("To stop pinning what is gone: ladderpin update --prune --reason TEXT")
    for_update = (Verdict.UNPINNED, Verdict.ARITY, Verdict.EXPIRED)
    if any(each.verdict in for_update for each in found.outcomes):
        lines.append("For new and moved functions, and new signatures: ladderpin update")
    elif found.renames.names or any(each.moved_to for each in found.outcomes):
        lines.append("To carry the pin over to the new names: ladderpin update")
    elif any(each.is_bridged for each in found.having(Verdict.HELD)):
        lines.append("To write the bridged calls into the pin: ladderpin update")
    elif not quiet and any(map(_has_expired_rungs, found.outcomes)):
        lines.append("To renew rungs that have expired under their tests: ladderpin update")
    if any(entry.needs_an_upgrade for entry in found.pin.entries.values()):
        lines.append("To upgrade the rungs of an earlier release, which saw less: ladderpin update")
    lines += [f"Note: {e}" for e in phrases.caveats(found) if e != phrases.NOTHING_COMPARED]
    return join([*lines, *count_of_faults(found.faults), phrases.denominator(found)])


def _one_command_for_each_cause(found: Report) -> Iterator[str]:
    ways = ((Verdict.MISSING, "stop pinning {}", " --prune"), (Verdict.ARITY, "pin {} again", ""))
    for verdict, action, flag in ways:
        causes = Counter(each.cause for each in found.having(verdict))
        for cause, number in causes.most_common(3):
            if number > 1:
                command = f"ladderpin update{flag} --caused-by {shlex.quote(cause)} --reason TEXT"
                yield f"To {action.format(number)} at once: {command}"


def _has_expired_rungs(outcome: Outcome) -> bool:
    is_noted = outcome.verdict is Verdict.HELD and bool(outcome.detail)
    return is_noted and any(each.has_expired for each in rungs_of(outcome))


def of_an_outcome(outcome: Outcome, project: Project) -> list[str]:
    lines = row(outcome.label, outcome.current_ref, outcome.detail and _placed(outcome, project))
    if outcome.verdict is Verdict.CHANGED and outcome.function:
        rungs = rungs_of(outcome)
        first = phrases.first_difference(rungs)
        lines += [f"{_INDENT}also: {each}" for each in first.differences[1 : phrases.MOST_LISTED]]
        failures = (e for e in rungs if e.differs and e.pinned == PASSES and e is not first)
        lines += [f"{_INDENT}also: {phrases.moved(each)}" for each in failures]
        if first.differences[0].hidden and not first.differences[0].path:
            now = judging.in_words(first.current, outcome.function.language)
            lines.append(f"{_INDENT}now, in full: {now}")
    return lines


def from_here(project: Project, path: str) -> str:
    try:
        return os.path.relpath(project.root / path)
    except ValueError:
        return str(project.root / path)


def pinned(name: str, result: Pinned) -> str:
    lines = [f"{'not pinned':12} {phrases.unparsed(each)}" for each in result.broken.values()]
    for ref, why in result.dropped.items():
        lines += row("dropped", ref, why)
    for ref, why in result.faults.items():
        lines += row("fault", ref, why)
    for ref, words in result.warnings.items():
        lines += row("pinned", ref, words)
    for label, outcomes in (("kept", result.kept), ("overwritten", result.swallowed)):
        for outcome in outcomes:
            lines += row(label, outcome.ref, outcome.detail)
    if result.kept:
        lines.append(
            "What could not be run keeps its answers. To stop pinning it: ladderpin update --prune"
        )
    if result.swallowed:
        ways = {"accept" if each.acceptable else "update --reason" for each in result.swallowed}
        commands = " or ".join(f"`ladderpin {each}`" for each in sorted(ways))
        lines.append(
            f"The pin now holds {count(len(result.swallowed), 'change')} with no reason. "
            f"To record one, restore the old pin and use {commands}."
        )
    pin = result.pin
    total = count(len(pin.entries), "function")
    lines += suite_summary.lines(result.suite) if result.suite else []
    lines.append(f"Pinned {total} in {name}" + ("" if result.written else ", which is unchanged"))
    if pin.is_full and result.written:
        folder = folder_of(Path(name)).as_posix()
        lines.append(f"Commit both {name} and the folder {folder}")
        if result.is_partly_ignored:
            lines.append(f"Note: git ignores files in {folder}; add `!**/*.pin/**` to .gitignore")
    if only_pass := pin.only_tests_pass:
        answered = len(pin.entries) - only_pass
        lines.append(f"{answered} have a recorded answer, and {only_pass} only tests that pass")
    if pin.not_pinned:
        lines.append(f"{len(pin.not_pinned)} not pinned; `ladderpin show` lists them. The causes:")
        lines += _causes(pin.not_pinned.values())
    if pin.unchecked:
        lines.append(f"Note: {phrases.unchecked(pin.unchecked)}")
    return join(
        [*lines, *(f"Note: {each}" for each in result.notes), *count_of_faults(result.faults)]
    )


def phases(costs: Mapping[str, PhaseCost]) -> str:
    """Makes a table of the phases, the dearest first, each followed by its parts."""

    def line(name: str, cost: PhaseCost) -> str:
        return f"{name:32}{cost.seconds:9.1f}{cost.calls or '':>9}{cost.rungs or '':>9}".rstrip()

    ranked = sorted(costs, key=lambda name: -costs[name].seconds)
    lines = [f"{'phase':32}{'seconds':>9}{'calls':>9}{'rungs':>9}"]
    for whole in (name for name in ranked if ": " not in name):
        lines.append(line(whole, costs[whole]))
        parts = (name for name in ranked if name.startswith(f"{whole}: "))
        lines += [line("  " + name.partition(": ")[2], costs[name]) for name in parts]
    return join(lines)


def _causes(reasons: Iterable[str]) -> list[str]:
    """Reasons that differ only in a name or a place are one cause. The commonest is shown."""
    groups: dict[str, Counter[str]] = {}
    for reason in reasons:
        groups.setdefault(_PARTICULARS.sub("", reason), Counter())[reason] += 1
    ranked = sorted(groups.values(), key=lambda each: -sum(each.values()))
    lines = []
    for group in ranked[:_MOST_CAUSES]:
        such_as = "such as: " if len(group) > 1 else ""
        lines.append(f"{sum(group.values()):5}  {such_as}{group.most_common(1)[0][0]}")
    if rest := sum(sum(each.values()) for each in ranked[_MOST_CAUSES:]):
        lines.append(f"{rest:5}  for other reasons")
    return lines


def changes(name: str, result: Changes, command: str) -> str:
    rows = [(phrases.action(each.action), each.ref, each.detail) for each in result.done]
    rows += [("left", ref, why) for ref, why in result.left.items()]
    rows += [("refused", ref, why) for ref, why in result.refused.items()]
    done = {each.ref for each in result.done}
    rows += [("still weak", ref, why) for ref, why in result.still_weak.items() if ref not in done]
    told = {(ref, detail) for _, ref, detail in rows}
    rows += [("fault", ref, why) for ref, why in result.faults.items() if (ref, why) not in told]
    lines = []
    for label, ref, detail in rows:
        lines += row(label, ref, detail)
    for ref in list(result.still_weak)[:1]:
        command = f"ladderpin update --ref {shlex.quote(ref)} --call TEXT"
        lines.append(f"To add a call of your own to one that is still weak: {command}")
    for ref in result.cannot_be_pinned:
        stop = f"ladderpin update --prune --ref {shlex.quote(ref)} --reason TEXT"
        lines.append(f"To stop pinning it: {stop}")
    if result.callers:
        names = phrases.some([name_of(each) for each in result.callers], "and")
        lines.append(f"Changed with it, and not accepted: {names}. --caused-by takes them all.")
    for path in result.outside:
        lines += row("left", path, f"it is outside the pinned paths; to add it: {_adding(path)}")
    if result.unchecked:
        lines.append(f"Note: {phrases.unchecked(result.unchecked)}")
    if result.done:
        lines.append(f"Wrote {count(len(result.done), 'change')} to {name}")
    elif lines:
        lines.append(f"{name} is unchanged")
    elif command == "strengthen":
        lines.append("No stronger rungs were found")
    else:
        lines.append(f"There is nothing to {command}")
    return join([*lines, *count_of_faults(result.faults)])


def topic(found: Topic) -> str:
    lines = [found.title, *(f"  {fact}" for fact in found.facts)]
    for problem in found.problems:
        lines += [f"  problem: {problem.text}", f"           {problem.advice}"]
    return join(lines)


def diagnosis(topics: Sequence[Topic]) -> str:
    number = sum(len(each.problems) for each in topics)
    return join(["", count(number, "problem") if number else "No problem was found"])


def _adding(path: str) -> str:
    return f"ladderpin update {shlex.quote(path)}"


def _ladders(entry: Entry) -> str:
    parts = [count(len(entry.vector), "shared rung")] if entry.vector else []
    if fitted := entry.fitted:
        parts.append(count(len(fitted.calls), "fitted rung"))
    if tested := entry.tested:
        parts.append(f"{count(tested.size, 'rung')} under {count(len(tested.tests), 'test')}")
    return " and ".join(parts)


def contents(name: str, pin: Pin, strengths: Mapping[str, Strength]) -> str:
    taken = f", taken {pin.created}" if pin.created else ""
    lines = [name + taken + (f" on Python {pin.python}" if pin.python else ""), ""]
    lines.append("Pinned, the weakest first:")
    for ref, each in strengths.items():
        rungs = f"{_ladders(pin.entries[ref])}, {pin.entries[ref].determinism}"
        lines.append(f"  {ref}  {phrases.joined(rungs, strength.in_words(each))}")
    if left_out := {**pin.unreadable, **pin.not_pinned}:
        lines += ["", "Not pinned:", *(f"  {name}: {why}" for name, why in left_out.items())]
    if pin.reasons:
        lines += ["", "Reasons:"]
        for ref, reasons in sorted(pin.reasons.items()):
            lines += [f"  {ref}  {phrases.action(e.action)} {e.when}: {e.text}" for e in reasons]
    states = Counter(entry.determinism for entry in pin.entries.values())
    tally = ", ".join(f"{number} {state}" for state, number in sorted(states.items()))
    lines += [""] + ([f"Note: {phrases.unchecked(pin.unchecked)}"] if pin.unchecked else [])
    if weak := sum(each.is_weak for each in strengths.values()):
        lines.append(f"To search longer on {count(weak, 'weak function')}: ladderpin strengthen")
    total = count(len(pin.entries), "pinned function")
    files = f", nor {count(len(pin.unreadable), 'whole file')}" if pin.unreadable else ""
    return join([*lines, f"{total} ({tally}), {len(pin.not_pinned)} not pinned{files}"])
