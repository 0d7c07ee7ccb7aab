"""Runs one fitted call, and spells its answer: the result, and what else the call changed."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Callable

from ...model import answers
from ...model.answers import FIRST_ITEMS, Answer
from ...model.calls import ATOMS, CALL, GET, Ref, Script
from .coverage import Interrupted
from .exceptions import error_name
from .execute import CallResult, Runnable
from .names import Names, Unbound, invoke, mangled
from .render import Renderer

MODULE = "<module>"
"""The key in `fields` for the tables of the module that a procedure changes."""


class Performer:
    def __init__(self, names: Names, fields: Mapping[str, Sequence[str]], learning: bool) -> None:
        """Only when `learning` is a change to the module's tables noticed for the first time."""
        self.names = names
        self.renderer = Renderer(names, fields)
        self._watched = None if learning and MODULE not in fields else fields.get(MODULE, ())
        self._tables = {
            name: (table, table.copy())
            for name, table in vars(names.module).items()
            if type(table) in (list, dict, set) and name[0] != "_"
        }

    def call(self, script: Script) -> Runnable:
        self._script, self._lazy_text = script, ""
        self.renderer.late_error = None
        return self

    def prepare(self) -> Callable[[], Any]:
        self._built = self._prepare(self._script)
        return lambda: self._call(self._script, *self._built)

    def settle(self, returned: Any, done: CallResult) -> Any:
        result = returned
        if self._script.access == CALL:
            done.manner = _manner(returned)
            result = _settle(returned)
        if hasattr(result, "__next__") or hasattr(result, "__anext__"):
            done.manner = done.manner or (
                "iterate async" if hasattr(result, "__anext__") else "iterate"
            )
            self._lazy_text = self.renderer.render(_drain(result))
            done.late_error = self.renderer.late_error
        return result

    def read(self, done: CallResult) -> Answer:
        try:
            text = "" if done.error else self._lazy_text or self.renderer.render(done.result)
        except (Unbound, Interrupted):
            raise
        except BaseException as error:
            done.error = error
        tables = self._restore_tables()
        if done.error is not None:
            name = error_name(done.error)
            return answers.fitted(
                f"raises {name}" + ("" if done.reached else " before the call"), name
            )
        tables = tables if done.result is None else []
        if tables:
            self.renderer.seen.setdefault(MODULE, set()).update(name for name, _ in tables)
        changes = [*self._changed_arguments(self._script, *self._built), *tables]
        done.changed = tuple(name for name, _ in changes)
        return answers.fitted("; ".join([text, *(f"{name} {change}" for name, change in changes)]))

    def clean_up(self) -> None:
        self._restore_tables()

    def _prepare(self, script: Script) -> tuple[Any, list[Any], dict[str, Any]]:
        receiver = self.names.build(script.receiver)
        if script.receiver is not None and not self.names.is_own(type(receiver)):
            raise Unbound
        for step in script.steps:
            _settle(invoke(_member(receiver, step.path), *self.names.arguments(step)))
        return (receiver, *self.names.arguments(script.call))

    def _call(self, script: Script, receiver: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        name = script.call.path
        if script.access == GET:
            return _member(receiver, name)
        if script.access != CALL:
            return setattr(receiver, name, args[0])
        function = self.names.resolve(name) if script.receiver is None else _member(receiver, name)
        return invoke(function, args, kwargs)

    def _changed_arguments(
        self, script: Script, receiver: Any, args: list[Any], kwargs: dict[str, Any]
    ) -> list[tuple[str, str]]:
        """Compared with twins, since reading an object before the call could itself change it."""
        call, render = script.call, self.renderer.render
        labels = [*(f"argument {n}" for n in range(1, len(args) + 1)), *kwargs, "self"]
        values = [*call.args, *call.kwargs.values(), script.receiver]
        now = [*args, *kwargs.values(), receiver]
        changeable = [
            index
            for index, (value, thing) in enumerate(zip(values, now))
            if type(value) not in (*ATOMS, Ref)
            and (not hasattr(thing, "__next__") or hasattr(thing, "getvalue"))
        ]
        if not changeable:
            return []
        try:
            twin, twin_args, twin_kwargs = self._prepare(script)
        except Exception:
            return []
        finally:
            self._restore_tables()
        before = [*twin_args, *twin_kwargs.values(), twin]
        texts = ((labels[n], render(now[n]), render(before[n])) for n in changeable)
        return [(label, f"is now {after}") for label, after, earlier in texts if after != earlier]

    def _restore_tables(self) -> list[tuple[str, str]]:
        """Undo what a call added to the module's public tables, and say what that was."""
        changes = []
        for name, (table, saved) in self._tables.items():
            if len(table) == len(saved):
                continue
            if self._watched is None or name in self._watched:
                grew = len(table) > len(saved)
                more, fewer = (table, saved) if grew else (saved, table)
                extra: Any = [each for each in more if each not in fewer]
                if not isinstance(table, list):
                    extra = (
                        {key: more[key] for key in extra} if isinstance(table, dict) else set(extra)
                    )
                changes.append(
                    (name, f"{'gained' if grew else 'lost'} {self.renderer.render(extra)}")
                )
            table.clear()
            table.extend(saved) if isinstance(table, list) else table.update(saved)
        return sorted(changes)


def _member(receiver: Any, name: str) -> Any:
    for owner in type(receiver).__mro__:
        if mangled(owner, name) in vars(owner):
            return getattr(receiver, mangled(owner, name))
    if name in getattr(receiver, "__dict__", ()) or hasattr(type(receiver), "__getattr__"):
        return getattr(receiver, name)
    raise Unbound(name)


def _manner(result: Any) -> str:
    if inspect.iscoroutine(result):
        return "await"
    return "enter" * (type(result).__name__ == "_GeneratorContextManager")


def _settle(result: Any) -> Any:
    """Await a coroutine, and pass through a context manager that a generator was made into."""
    if (manner := _manner(result)) == "await":
        import asyncio

        return asyncio.run(result)
    if manner == "enter":
        with result as entered:
            return entered
    return result


def _drain(items: Any) -> Any:
    if not hasattr(items, "__anext__"):
        return items
    taken: list[Any] = []

    async def take() -> None:
        async for item in items:
            taken.append(item)
            if len(taken) == FIRST_ITEMS:
                break

    _settle(take())
    return iter(taken)
