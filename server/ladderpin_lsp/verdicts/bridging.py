"""Bridges an entry's calls to a changed signature, and says how close a bridge comes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..model.answers import codes
from ..model.answers.printer import spell_answer
from ..model.answers.tree import argument
from ..model.bridges import CONVERTIBLE, Bridge
from ..model.calls import Call, spell
from ..model.outcomes import Outcome, Rung, Verdict
from ..model.pin import Bridged, Entry, Fitted
from ..model.refusals import WRONG_TYPE
from ..model.renamed_calls import bridged_call, callees_in
from ..model.signatures import Parameter, Signature
from ..model.text import count
from . import phrases
from .compare import rungs_of

_SLIPS = ("NameError", "UnboundLocalError")
"""No argument is to blame for these."""
_MISFITS = (*WRONG_TYPE, "KeyError")


def lacking(before: Signature, after: Signature, calls: Sequence[Call]) -> list[str]:
    """Name the parameters that are now required, and that some of these calls do not pass."""
    fitting = [call for call in calls if after.has_args or len(call.args) <= len(before.positional)]
    required = (parameter.name for parameter in after.parameters if parameter.is_required)
    return [n for n in required if any(n not in before.arguments_of(call) for call in fitting)]


def maybe_retyped(before: Signature, after: Signature, calls: Sequence[Call]) -> list[str]:
    """Name the parameters whose hints allow none of the values in these calls."""

    def is_retyped(parameter: Parameter) -> bool:
        given = (before.arguments_of(call).get(parameter.name) for call in calls)
        values = [value for value in given if value is not None]
        can_convert = parameter.members or {*parameter.kinds} & {*CONVERTIBLE}
        return bool(values and can_convert) and not any(map(parameter.allows, values))

    return [
        each.name for each in after.parameters if each.name in before.names and is_retyped(each)
    ]


def with_new_types(bridge: Bridge, names: Sequence[str], calls: Sequence[Call]) -> Bridge:
    """Make a bridge convert what these calls pass for some parameters."""

    def with_its_old_values(parameter: Parameter) -> Parameter:
        """Text may have stood for the value of a member of an enumeration, or for its name."""
        given = {spell(bridge.before.arguments_of(call).get(parameter.name)) for call in calls}
        words = {member: member.rpartition(".")[2] for member in parameter.members}
        ways = [{m: spell(case(word)) for m, word in words.items()} for case in (str.lower, str)]
        members = max([parameter.members, *ways], key=lambda way: len(given & {*way.values()}))
        return replace(parameter, members=members)

    after = replace(
        bridge.after, parameters=tuple(map(with_its_old_values, bridge.after.parameters))
    )
    return Bridge(bridge.before.with_kinds_in(calls), after, bridge.added, retyped=tuple(names))


def bridged_entry(
    entry: Entry, bridges: Mapping[str, Bridge], refs: tuple[str, ...], keeps_shared: bool
) -> Entry:
    """Give the entry with its calls respelled. `refs` are the declarations that changed."""
    assert entry.fitted
    fitted, rungs = entry.fitted, []
    for call, answer in zip(fitted.calls, fitted.answers):
        if (now := bridged_call(call, bridges)) is not None:
            rungs.append((call, now, _with_todays_places(answer, call, bridges, fitted)))
        elif not _may_be_left_out(answer, bridges):
            rungs.append((call, call, answer))
    if all(map(codes.raises, (answer for _, _, answer in rungs))) and len(rungs) < len(
        fitted.calls
    ):
        rungs = [(call, call, answer) for call, answer in zip(fitted.calls, fitted.answers)]
    ladder = replace(
        fitted,
        calls=tuple(now for _, now, _ in rungs),
        answers=tuple(answer for _, _, answer in rungs),
        origins={now: fitted.origins[call] for call, now, _ in rungs if call in fitted.origins},
    )
    bridged = Bridged(entry, dict(bridges), refs, tuple(call for call, _, _ in rungs))
    entry = replace(entry, fitted=ladder, bridged=bridged)
    return (
        entry if keeps_shared else replace(entry, arity=0, ladder="", vector=(), float_digests={})
    )


def _may_be_left_out(answer: str, bridges: Mapping[str, Bridge]) -> bool:
    """A value with no counterpart was refused before, or is one that an enumeration rules out."""
    retyped = (bridge.after.get(name) for bridge in bridges.values() for name in bridge.retyped)
    return codes.raises(answer) or any(parameter.members for parameter in retyped)


def _with_todays_places(
    answer: str, text: str, bridges: Mapping[str, Bridge], fitted: Fitted
) -> str:
    """An answer names an argument that the call changed by its position or its keyword."""
    if argument("") not in answer or fitted.to_upgrade:
        return answer
    callee, call = next(callees_in(text), ("", Call("")))
    moves = bridges[callee].places(call) if callee in bridges else {}
    owners = {argument(was): argument(now) for was, now in moves.items()}
    observed = codes.observed_in(codes.text_of(answer))
    if not any(change.owner in owners for change in observed.changes):
        return answer
    changes = (replace(each, owner=owners.get(each.owner, each.owner)) for each in observed.changes)
    return codes.FITTED + spell_answer(replace(observed, changes=tuple(changes)))


def with_values_for_the_way_back(outcome: Outcome) -> Outcome:
    """Note what the first rung that differs, or else the first of all, passed for what is gone."""
    assert outcome.entry and outcome.entry.bridged
    bridged, rungs = outcome.entry.bridged, fitted_rungs(outcome)
    differing = [call for call, rung in zip(bridged.calls, rungs) if rung.differs]
    bridges = dict(bridged.bridges)
    for text in reversed([*differing[:1], *bridged.calls]):
        for callee, call in callees_in(text):
            if bridge := bridges.get(callee):
                given = bridge.before.arguments_of(call).items()
                gone = {name: spell(value) for name, value in given if name in bridge.gone}
                bridges[callee] = replace(bridge, dropped={**bridge.dropped, **gone})
    return replace(outcome, entry=replace(outcome.entry, bridged=replace(bridged, bridges=bridges)))


def fitted_rungs(outcome: Outcome) -> list[Rung]:
    assert outcome.entry
    return [rung for rung in rungs_of(outcome)[len(outcome.entry.vector) :] if not rung.test]


class Distance(NamedTuple):
    """How far a bridge is from keeping every answer. Less is closer."""

    unanswered: int
    """The rungs that could not be made, or did not finish."""
    differing: int
    raising: int
    """Those that differ in that they now raise."""


def distance(outcome: Outcome) -> Distance:
    if outcome.observation and outcome.observation.fitted and outcome.observation.fitted.failure:
        return Distance(len(rungs_of(outcome)), 0, 0)
    rungs = fitted_rungs(outcome)
    differing = [rung for rung in rungs if rung.differs]
    raising = sum(bool(rung.current.error) for rung in differing)
    return Distance(sum(not rung.compared for rung in rungs), len(differing), raising)


def only_raises(outcome: Outcome) -> bool:
    """Whether all that differs is an exception, for which a made-up argument could be to blame."""
    rungs = fitted_rungs(outcome)
    errors = [rung.current.error for rung in rungs if rung.differs]
    if not errors or not all(errors) or any(error in _SLIPS for error in errors):
        return False
    returned = sum(not codes.raises(rung.pinned) for rung in rungs)
    return 2 * len(errors) >= returned or all(error in _MISFITS for error in errors)


def changes_in_words(
    before: Signature, after: Signature, required: Sequence[str] = ()
) -> list[str]:
    """Say how a signature changed. `required` are the parameters that calls now have to pass."""
    common = [name for name in before.names if name in after.names]
    placed = [name for name in before.positional if name in after.positional]
    kinds = {
        "new": [name for name in after.names if name not in before.names],
        "gone": [name for name in before.names if name not in after.names],
        "now required": [name for name in required if name in common],
        "now keyword-only": [n for n in common if n in before.positional and n not in placed],
    }
    words = [f"{_are(names)} {kind}" for kind, names in kinds.items() if names]
    is_reordered = placed != [name for name in after.positional if name in placed]
    return words + ["the parameters are in another order"] * is_reordered


def _are(names: Sequence[str]) -> str:
    return f"{phrases.some([f'`{name}`' for name in names], 'and')} {'are' if names[1:] else 'is'}"


def signature_in_words(bridges: Mapping[str, Bridge], subjects: Mapping[str, str]) -> str:
    """Name each change of signature. `subjects` names each callee but the function itself."""
    notes = []
    for callee, bridge in bridges.items():
        words = changes_in_words(bridge.before, bridge.after, list(bridge.added))
        words += [f"`{name}` now takes `{bridge.after.get(name).hint}`" for name in bridge.retyped]
        whose = f"the signature of `{subjects[callee]}`" if callee in subjects else "its signature"
        notes.append(f"{whose} changed" + (f" ({', '.join(words)})" if words else ""))
    return phrases.joined(*dict.fromkeys(notes))


def bridge_in_words(outcome: Outcome) -> str:
    """Say how the pinned calls were made, and which of them were not."""
    assert outcome.entry and outcome.entry.bridged and outcome.entry.fitted
    entry, ladder, bridged = outcome.entry, outcome.entry.fitted, outcome.entry.bridged
    added = (pair for bridge in bridged.bridges.values() for pair in bridge.added.items())
    values = ", ".join(dict.fromkeys(f"{name}={text}" for name, text in added))
    how = f"with {values}" if values else "by name"
    if outcome.verdict is Verdict.CHANGED:
        rungs = fitted_rungs(outcome)
        words = f"no bridge keeps every answer, and the closest is {how}" if values else ""
        if not values and any(rung.differs for rung in rungs):
            shown = phrases.first_difference(rungs)
            if (was := bridged.calls[rungs.index(shown)]) != shown.call:
                words = f"that call was pinned as {phrases.in_brief(was)}"
        return words
    assert bridged.pinned.fitted
    left_out = len(bridged.pinned.fitted.calls) - len(bridged.calls)
    shared = len(bridged.pinned.vector) - len(entry.vector)
    is_respelled = bridged.calls != ladder.calls
    return phrases.joined(
        f"the pinned calls were bridged {how}" if is_respelled else "",
        f"the new type has no counterpart for {count(left_out, 'rung')}" if left_out else "",
        f"{shared} shared rungs no longer fit, and were not compared" if shared else "",
    )
