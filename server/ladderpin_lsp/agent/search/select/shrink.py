"""Makes a call shorter, for as long as it still shows the same thing."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Callable

from ....model.calls import (
    COMMAND,
    REQUEST,
    Call,
    Script,
    Value,
    parse_script,
    spell,
    spell_script,
    substitutions,
)

_MOST_A_ROUND = 80
_MOST_ROUNDS = 40


def shrink(text: str, still: Callable[[list[str]], list[str]], whole: Collection[str]) -> str:
    """`still` picks the calls that keep the finding. Objects in `whole` are left as they are."""
    for _ in range(_MOST_ROUNDS):
        spelled = {spell_script(each) for each in _simpler(parse_script(text), whole)}
        shorter = sorted((each for each in spelled if _size(each) < _size(text)), key=_size)
        batches = (shorter[n : n + _MOST_A_ROUND] for n in range(0, len(shorter), _MOST_A_ROUND))
        if not (kept := next(filter(None, map(still, batches)), None)):
            break
        text = min(kept, key=_size)
    return text


def _size(text: str) -> tuple[int, str]:
    return len(text), text


def _simpler(script: Script, whole: Collection[str]) -> Iterator[Script]:
    def of_call(call: Value) -> Iterator[Call]:
        yield from (*_smaller(call), *substitutions(call, _smaller))

    steps, world = script.steps, script.world
    yield from (replace(script, world=world[:n] + world[n + 1 :]) for n in range(len(world)))
    if script.access in (REQUEST, COMMAND):
        return
    for index, step in enumerate(steps):
        for others in ([], *([each] for each in of_call(step))):
            yield replace(script, steps=(*steps[:index], *others, *steps[index + 1 :]))
    calls = (
        of_call(script.call) if script.access == "call" else substitutions(script.call, _smaller)
    )
    yield from (replace(script, call=each) for each in calls)
    if type(script.receiver) is Call and spell(script.receiver) not in whole:
        yield from (replace(script, receiver=each) for each in of_call(script.receiver))


def _smaller(value: Value) -> list[Value]:
    kind = type(value)
    if kind is Call:
        fewer = [replace(value, kwargs=each) for each in _smaller(dict(value.kwargs))]
        return fewer + ([replace(value, args=value.args[:-1])] if value.args else [])
    if kind in (str, bytes, list, tuple):
        widths = {len(value) >> shift for shift in range(8)} - {0}
        return [value[:n] + value[n + w :] for w in widths for n in range(0, len(value), w)]
    if kind is dict:
        return [{k: v for k, v in value.items() if k is not key} for key in value]
    if kind is set:
        return [value - {each} for each in value]
    if kind is int:
        sign, size = (-1 if value < 0 else 1), abs(value)
        lower = {size - (size >> shift) for shift in range(size.bit_length())}
        return [
            size,
            *(sign * each for each in {1, size // 10, 10 ** (len(str(size)) - 1), *lower}),
        ]
    if kind is float and math.isfinite(value):
        return [0.0, 1.0, abs(value), *(float(f"{value:.{n}g}") for n in range(1, 8))]
    return []
