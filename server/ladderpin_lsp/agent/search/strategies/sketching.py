"""Runs a call on sketches, and writes down the values that the code took them for."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Callable

from ....model.calls import Call, Value
from ...world.journal import FILE, PROCESS, REPLY
from ..trial_runner import TrialRunner
from ..trials import Inputs, script_of
from . import world_inputs
from .sketch import Notes, live

_SKETCH = "world.sketch"
_AS_JSON = '"a sketch: '
_ROUNDS = 4
_WITH_CONTENT = (FILE, REPLY, PROCESS)


class Sketcher:
    def __init__(self, runner: TrialRunner, guess: Callable[[str], Value]) -> None:
        self._runner = runner
        self._guess = guess

    def arguments(self, base: Inputs, parameters: Sequence[str]) -> Inputs | None:
        """With those parameters as the code wants them. None if it did nothing much with any."""
        notes = [Notes(name) for name in parameters]
        sketched = {name: Call(_SKETCH, (number,)) for number, name in enumerate(parameters)}
        self._run(replace(base, values={**base.values, **sketched}), notes)
        if not any(each.below() for each in notes):
            return None
        found = {
            e.name: e.value(self._guess) for e in notes if e.is_used or e.name not in base.values
        }
        return replace(base, values={**base.values, **found})

    def receiver(self, base: Inputs) -> Inputs | None:
        """With the arguments of its constructor as the method wants them."""
        made = base.receiver
        if (
            type(made) is not Call
            or made.path.startswith("world.")
            or not (made.args or made.kwargs)
        ):
            return None
        for index in range(len(given := [*made.args, *made.kwargs.values()])):
            notes, trying = Notes(""), list(given)
            trying[index] = Call(_SKETCH, (0,))
            self._run(replace(base, receiver=_with_arguments(made, trying)), [notes])
            given[index] = notes.value(self._guess) if notes.below() else given[index]
        return replace(base, receiver=_with_arguments(made, given))

    def contents(self, base: Inputs) -> Inputs | None:
        """With the JSON in each file, reply and output shaped as the code wants it."""
        places = [
            n for n, each in enumerate(base.world) if world_inputs.kind_of(each) in _WITH_CONTENT
        ]
        notes = [Notes("") for _ in places]

        def filled(contents: dict[int, Value]) -> Inputs:
            calls = (
                replace(each, args=(each.args[0], contents[n])) if n in contents else each
                for n, each in enumerate(base.world)
            )
            return replace(base, world=tuple(calls))

        with self._json_gives_sketches(notes):
            self._run(filled({place: f'{_AS_JSON}{n}"' for n, place in enumerate(places)}), notes)
        found = {
            place: each.value(self._guess) for place, each in zip(places, notes) if each.below()
        }
        return filled(found) if found and "StandIn" not in repr(found) else None

    @contextlib.contextmanager
    def _json_gives_sketches(self, notes: list[Notes]) -> Iterator[None]:
        decoder: Any = json.JSONDecoder
        real = decoder.decode

        def decode(instance: Any, text: str, *args: Any) -> Any:
            if text.startswith(_AS_JSON):
                return live(notes[int(text[len(_AS_JSON) : -1])], self._guess)
            return real(instance, text, *args)

        decoder.decode = decode
        try:
            yield
        finally:
            decoder.decode = real

    def _run(self, inputs: Inputs, notes: list[Notes]) -> None:
        """A library that is given a sketch raises, so the next round hands it a plain value."""
        runner = self._runner
        names, before = runner.performer.names, runner.performer.names.helpers
        names.helpers = {**before, _SKETCH: lambda number: live(notes[number], self._guess)}
        try:
            for _ in range(_ROUNDS):
                done = runner.run_unread(script_of(runner.target, inputs))
                leaves = [e for each in notes for e in each.leaves() if not e.is_handed_over]
                if done.error is None or not leaves:
                    break
                for leaf in leaves:
                    leaf.is_handed_over = not leaf.is_awaited
        finally:
            names.helpers = before


def _with_arguments(call: Call, given: list[Value]) -> Call:
    split = len(call.args)
    return Call(call.path, tuple(given[:split]), dict(zip(call.kwargs, given[split:])))
