"""Gives a call the key or the attribute that it failed for lack of."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Callable

from ....model.calls import Call, Value
from ..trials import Inputs, Trial

_TRIES_FOR_A_NAME = 3
_MOST_PLACES = 3
_WITH_ATTRIBUTES = ("StandIn", "SimpleNamespace")


class Repairs:
    def __init__(self, guess: Callable[[str], Value]) -> None:
        self._guess = guess
        self._tried = Counter[str]()

    def of(self, trial: Trial) -> Iterator[Inputs]:
        error = trial.done.error
        is_key = type(error) is KeyError and [*map(type, error.args)] == [str]
        name = error.args[0] if error is not None and is_key else _missing_attribute(trial)
        if not name.isidentifier() or name in trial.text:
            return
        self._tried[name] += 1
        if self._tried[name] > _TRIES_FOR_A_NAME:
            return
        others = [{"a": "abc", "b": ["x", "y"]}, ["abc"]] if is_key else [Call("does"), {}]
        for value in (self._guess(name), *others):

            def with_it(holder: Value, value: Value = value) -> list[Value]:
                if is_key:
                    return [{**holder, name: value}] if type(holder) is dict else []
                if type(holder) is Call and holder.path in _WITH_ATTRIBUTES:
                    return [replace(holder, path="StandIn", kwargs={**holder.kwargs, name: value})]
                return []

            yield from itertools.islice(trial.inputs.substitutions(with_it), _MOST_PLACES)


def _missing_attribute(trial: Trial) -> str:
    error = trial.done.error
    if type(error) is not AttributeError or [*map(type, error.args)] != [str]:
        return ""
    found = re.fullmatch(
        r"(?:'types.SimpleNamespace' object has no attribute )?'?(\w+)'?", error.args[0]
    )
    return found[1] if found else ""
