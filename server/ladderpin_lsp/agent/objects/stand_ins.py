"""Stand-ins for objects that cannot be built: `StandIn(size=3, get=gives('a'), put=does())`.

A call of a method that `does` something is part of the answer. What is only asked is not.
"""

from __future__ import annotations

import builtins
import copy
import sys
from typing import Any

from ...model.effects import CALLED
from ..world.journal import Record
from ..world.part import Part

_PLAIN = (list, dict, set, bytearray)


class Method:
    def __init__(self, maker: StandIns, result: object, is_recorded: bool) -> None:
        self.maker = maker
        self.result = result
        self.is_recorded = is_recorded
        self.is_awaited = False
        self.error: Exception | None = None
        self.label = "the stand-in"

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        if self.is_recorded:
            # The code may go on to change what it passed.
            given = [copy.copy(each) if type(each) in _PLAIN else each for each in args]
            passed = (*given, Record("keywords", **kwargs)) if kwargs else tuple(given)
            self.maker.record(self.label, CALLED, passed)
        return self._later() if self.is_awaited else self._now()

    def _now(self) -> object:
        if self.error is not None:
            raise self.error
        return self.result

    async def _later(self) -> object:
        return self._now()

    def __repr__(self) -> str:
        return "<stand-in>"


class StandIn:
    __slots__ = ("__dict__", "__maker", "__weakref__")

    def __init__(self, maker: StandIns) -> None:
        self.__maker = maker

    def __getattr__(self, name: str) -> Any:
        if not name.startswith(("__", "_StandIn__")):
            stage = self.__maker.stage
            if stage.callers.is_project(sys._getframe(1)):
                stage.journal.unknown = f"now uses `{name}`, which its stand-in lacks"
        raise AttributeError(name)

    def __enter__(self) -> StandIn:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    async def __aenter__(self) -> StandIn:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    def __repr__(self) -> str:
        return "<stand-in>"


def state_of(thing: StandIn | Method) -> dict[str, object]:
    members = vars(thing) if isinstance(thing, StandIn) else {}
    return {k: v for k, v in sorted(members.items()) if type(v) is not Method and k[:1] != "_"}


class StandIns(Part):
    """Makes those of one call."""

    _labels: tuple[str, ...] = ()

    def names(self) -> dict[str, Any]:
        return {
            "StandIn": self._stand_in,
            "does": lambda result=None: Method(self, result, is_recorded=True),
            "gives": lambda result: Method(self, result, is_recorded=False),
            "awaited": _awaited,
            "failing": _failing,
        }

    def _stand_in(self, /, **members: object) -> StandIn:
        self.touch()
        made = StandIn(self)
        vars(made).update(members)
        for name, member in members.items():
            if isinstance(member, Method):
                earlier = self._labels.count(name)
                member.label = f"{name} of stand-in {earlier + 1}" if earlier else name
                self._labels += (name,)
        return made

    def reset(self) -> None:
        self._labels = ()


def _failing(method: Method, error: object) -> Method:
    """`error` is one of the project's, or the name of one of Python's."""
    kind = vars(builtins).get(error) if type(error) is str else None
    made = kind() if isinstance(kind, type) and issubclass(kind, Exception) else error
    if not isinstance(made, Exception):
        raise TypeError("`failing` takes an error, or the name of a built-in one")
    method.error = made
    return method


def _awaited(method: Method) -> Method:
    method.is_awaited = True
    return method
