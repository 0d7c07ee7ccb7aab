"""Tries a call that a pin or a person has written down, and says what is wrong with it."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Sequence
from dataclasses import replace

from ....model.answers.codes import ARROW
from ....model.calls import Call, Ref, Script, Unsupported, parse_script, parts_of, walk
from ....model.refusals import RefusalKind, has_kind
from ...calling.execute import CallResult
from ...objects import type_hints
from ...objects.names import Names, Unbound
from ...objects.target import Target
from ...reading.exceptions import error_name
from ..explorer import Explorer
from ..select.intended_types import TAKE_ANYTHING
from ..trials import WRITTEN, Inputs, Trial, as_a_sequence, comes_from_outside, inputs_of


def try_call(explorer: Explorer, text: str, is_pinned: bool) -> Trial:
    """Raises Unsupported, with the cause, if it has no answer."""
    runner, script = explorer.runner, parse_script(text)
    target = runner.target
    # The search may have reached a helper through other members. A person has to name it.
    is_meant = is_pinned or any(each.path == target.path for each in script.steps)
    sequence = as_a_sequence(target, script) if is_meant else None
    is_direct = not (target.script_for or comes_from_outside(script) or sequence)
    if is_direct and script.call.path.rpartition(".")[2] != target.path.rpartition(".")[2]:
        raise Unsupported(f"it calls `{script.call.path}`, and not `{target.path}`")
    if ARROW in text:
        raise Unsupported(f"it holds `{ARROW}`, which parts a call from its answer")
    if (inputs := sequence or inputs_of(target, script)) is None:
        raise Unsupported(_why_it_does_not_fit(target, script.call))
    trial = runner.read(runner.attempt_new(inputs, WRITTEN, script))
    if is_direct:
        explorer.add_written([inputs])
    if trial.text not in runner.trials:
        raise Unsupported("it is too long, or holds a path of this machine")
    if not trial.answer:
        raise Unsupported(why_no_answer(script, trial.done, runner.performer.names))
    return replace(trial, text=text)


def stale_calls(explorer: Explorer, pinned: Sequence[str]) -> set[str]:
    """Pick the pinned calls that the function is no longer meant for."""
    stale = set()
    for text in pinned:
        with contextlib.suppress(Unsupported):
            trial = try_call(explorer, text, is_pinned=True)
            if trial.is_an_accident or _is_ruled_out(explorer, trial.inputs):
                stale.add(text)
    return stale


def _is_ruled_out(explorer: Explorer, inputs: Inputs) -> bool:
    """Whether a hint excludes an argument other than its default."""
    if inputs.assigns or explorer.runner.target.path in TAKE_ANYTHING:
        return False
    return any(
        not type_hints.allows(explorer.shapes.hints[name], value)
        for name, value in inputs.values.items()
        if (parameter := explorer.parameters.get(name))
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if value is not parameter.default
    )


def _why_it_does_not_fit(target: Target, call: Call) -> str:
    try:
        inspect.Signature(target.parameters).bind(*call.args, **call.kwargs)
    except (TypeError, ValueError) as error:
        return f"it does not fit the signature: {error}"
    return "it does not fit the signature"


def why_no_answer(script: Script, done: CallResult, names: Names) -> str:
    """Empty if it has one."""
    refusal = done.answer.refusal
    if has_kind(refusal, RefusalKind.UNBOUND):
        if unknown := _unknown_name(script, names):
            return f"`{unknown}` is neither the project's nor a standard name that a call may hold"
        return "a call in it does not fit its signature, or names a member that is not there"
    if refusal:
        return f"it {refusal}"
    if not done.reached and done.error is not None:
        return f"making its arguments raises {error_name(done.error)}"
    return ""


def _unknown_name(script: Script, names: Names) -> str:
    values = [script.receiver or script.call, *parts_of(script.call)]
    values += [part for step in script.steps for part in parts_of(step)]
    for each in (each for value in values for each in walk(value)):
        if isinstance(each, (Call, Ref)):
            try:
                names.resolve(each.path)
            except Unbound:
                return each.path
            except Exception as error:
                return f"{each.path} ({error_name(error)} on import)"
    return ""
