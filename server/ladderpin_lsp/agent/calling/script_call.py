"""Builds the objects of a fitted call, and makes it. Its subclasses read the answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Callable, Union

from ...model.calls import ATOMS, CALL, COMMAND, GET, REQUEST, Call, Ref, Script, Step
from ..integrations import frameworks
from ..objects import await_or_enter
from ..objects.inspecting import has, held
from ..objects.names import Names, Unbound, invoke, mangled
from .module_tables import Tables
from .scene import Scene

Label = Union[int, str, None]
"""Of an argument, its position from 1 or its keyword. None stands for `self`."""


class ScriptCall:
    def __init__(
        self, script: Script, names: Names, tables: Tables, scene: Scene | None = None
    ) -> None:
        self._scene = scene
        self._script = script
        self._names = names
        self._tables = tables

    def prepare(self) -> Callable[[], Any]:
        self._built = self._build()
        return self._make_call

    def _make_call(self) -> Any:
        try:
            return self._call(*self._built)
        except RuntimeError:
            # Outside its application, it fails for a reason that is not its own.
            if cause := frameworks.setup_error():
                raise ImportError from cause
            raise

    def clean_up(self) -> None:
        if self._scene:
            self._scene.strike()
        self._tables.restore()

    def _build(self) -> tuple[Any, list[Any], dict[str, Any]]:
        script, names = self._script, self._names
        if self._scene:
            self._scene.arrange(script)
        elif script.world or script.access in (REQUEST, COMMAND):
            raise Unbound
        receiver = names.build(script.receiver)
        if script.receiver is not None and not names.is_own(type(receiver)):
            raise Unbound
        for step in script.steps:
            self._take(receiver, step)
        return (receiver, *names.arguments(script.call))

    def _take(self, receiver: Any, step: Step) -> Any:
        result = _member(receiver, step.path)
        if isinstance(step, Call):
            result = invoke(result, *self._names.arguments(step))
        return await_or_enter.settled(result, self._manner_of(result))

    def _manner_of(self, result: Any) -> str:
        return await_or_enter.manner_of(result)

    def _call(self, receiver: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        script, name = self._script, self._script.call.path
        if self._scene and script.access in (REQUEST, COMMAND):
            return self._scene.send(script, kwargs)
        if script.access == GET:
            return _member(receiver, name)
        if script.access != CALL:
            return setattr(receiver, name, args[0])
        function = self._names.resolve(name) if script.receiver is None else _member(receiver, name)
        return invoke(function, args, kwargs)

    def _changeable(self, can_be_read: Callable[[Any], bool]) -> dict[Label, Any]:
        """`self` and the arguments that the call may have changed."""
        script = self._script
        if script.access in (REQUEST, COMMAND):
            return {}
        written = _labelled(script.receiver, script.call.args, script.call.kwargs)
        return {
            label: thing
            for label, thing in _labelled(*self._built).items()
            if type(written[label]) not in (*ATOMS, Ref) and can_be_read(thing)
        }

    def _twins(self) -> dict[Label, Any]:
        """Built again from the same text, since reading the real ones first could change them.

        The world is reset for it. Empty if they cannot be built a second time.
        """
        try:
            if self._scene:
                self._scene.start_again()
            return _labelled(*self._build())
        except Exception:
            return {}
        finally:
            self._tables.restore()


def _labelled(receiver: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[Label, Any]:
    return dict([*enumerate(args, 1), *kwargs.items(), (None, receiver)])


def _member(receiver: Any, name: str) -> Any:
    for owner in type(receiver).__mro__:
        if mangled(owner, name) in vars(owner):
            return getattr(receiver, mangled(owner, name))
    if name in held(receiver, "__dict__", ()) or has(type(receiver), "__getattr__"):
        return getattr(receiver, name)
    raise Unbound(name)
