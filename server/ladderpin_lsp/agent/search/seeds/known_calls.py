"""The calls of a module's functions that tests, examples and other functions make."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import FrameType
from typing import Callable

from ....model.calls import Script, Unsupported, Value, parse_script
from ...objects.literals import literal
from ...objects.names import Names
from ...objects.target import Target
from ..trials import Inputs, inputs_of
from . import addresses
from .example_names import local_script
from .examples import Examples

_MOST_EXAMPLES, _MOST_PASSED = 80, 24


class KnownCalls:
    def __init__(
        self,
        examples: Examples,
        from_tests: Mapping[str, Mapping[str, str]],
        has_factory: Callable[[type | None], bool],
        takes_addresses: bool,
    ) -> None:
        self._examples = examples
        self._from_tests = from_tests
        self._has_factory = has_factory
        self._takes_addresses = takes_addresses
        self._passed: dict[int, list[dict[str, Value]]] = {}
        self.returned: list[Value] = []
        """Values that the module's functions have returned."""

    def of(self, target: Target, names: Names) -> list[Inputs]:
        from_tests = [inputs for inputs, _ in self.from_tests(target, names)]
        return [*from_tests, *self.from_examples(target, names), *self.from_callers(target)]

    def from_tests(self, target: Target, names: Names) -> Iterator[tuple[Inputs, str]]:
        """Gives each with the name of its test."""
        for text, test in self._from_tests.get(target.name, {}).items():
            with contextlib.suppress(Unsupported):
                if inputs := self._inputs_of(target, parse_script(text), names):
                    yield inputs, test

    def from_examples(self, target: Target, names: Names) -> Iterator[Inputs]:
        scripts = self._examples.scripts.get(target.path.rpartition(".")[2], [])
        for script in scripts[:: len(scripts) // _MOST_EXAMPLES + 1]:
            with contextlib.suppress(Unsupported):
                if inputs := self._inputs_of(target, script, names):
                    yield inputs

    def from_callers(self, target: Target) -> list[Inputs]:
        if target.script_for or target.function is None:
            return []
        parameters = {each.name for each in target.parameters}
        return [
            Inputs({name: value for name, value in values.items() if name in parameters})
            for values in self._passed.get(id(target.function.__code__), ())
        ]

    def note_a_call(self, frame: FrameType) -> None:
        """Notes the arguments of a function that is starting."""
        code = frame.f_code
        passed = self._passed.setdefault(id(code), [])
        if len(passed) < _MOST_PASSED:
            values = {}
            for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
                with contextlib.suppress(Unsupported, KeyError):
                    values[name] = self._written_down(frame.f_locals[name])
            if values and values not in passed:
                passed.append(values)

    def note_a_result(self, result: object) -> None:
        with contextlib.suppress(Unsupported):
            self.returned.append(self._written_down(result))

    def _inputs_of(self, target: Target, script: Script, names: Names) -> Inputs | None:
        """Raises Unsupported."""
        if target.script_for:
            return None
        local = local_script(names, script, target.needs_receiver)
        if self._has_factory(target.owner):
            local = replace(local, receiver=None, steps=())
        return inputs_of(target, local)

    def _written_down(self, thing: object) -> Value:
        """Raises Unsupported unless it can be written down, the same in every process."""
        value = literal(thing)
        if self._takes_addresses and addresses.may_hold_one(value):
            raise Unsupported
        return value
