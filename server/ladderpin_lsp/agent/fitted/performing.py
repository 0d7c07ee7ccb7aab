"""Runs one fitted call, and spells its answer: the result, and what else the call changed."""

from __future__ import annotations

import contextlib
import dis
import hashlib
import inspect
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import Any, NamedTuple

from .calls import ATOMS, CALL, GET, Ref, Script
from .names import Names, Unbound, invoke, mangled
from .rendering import FIRST_ITEMS, Renderer, error_name

LONGEST = 160
MODULE = "<module>"
"""The key in `fields` for the tables of the module that a procedure changes."""

_RAISE = dis.opmap["RAISE_VARARGS"]


class Performed(NamedTuple):
    text: str
    result: Any = None
    error: BaseException | None = None
    reached: bool = True
    """False if building its arguments raised."""
    late_error: BaseException | None = None
    """What the iterator that it returned went on to raise."""


class Interrupted(BaseException):
    """A limit of ours ended the call."""


def abridge(text: str) -> str:
    if len(text) <= LONGEST:
        return text
    digest = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]
    return f"{text[: LONGEST - 40]}... #{digest}"


def where_raised(error: BaseException) -> TracebackType | None:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return trace


def was_deliberate(error: BaseException, names: Names) -> bool:
    """Whether a `raise` or an `assert` of the project's own raised it."""
    if (trace := where_raised(error)) is None:
        return False
    code = trace.tb_frame.f_code
    return names.is_own_file(code.co_filename) and code.co_code[trace.tb_lasti] == _RAISE


class Performer:
    def __init__(self, names: Names, fields: Mapping[str, Sequence[str]], learning: bool) -> None:
        """Only when `learning` is a change to the module's tables noticed for the first time."""
        self.names = names
        self.renderer = Renderer(names, fields)
        self.manner = ""
        """What the last call needed besides being called."""
        self._watched = None if learning and MODULE not in fields else fields.get(MODULE, ())
        self._tables = {
            name: (table, table.copy())
            for name, table in vars(names.module).items()
            if type(table) in (list, dict, set) and name[0] != "_"
        }

    def perform(self, script: Script, around: Any = contextlib.nullcontext()) -> Performed:  # noqa: B008
        """`around` is entered while the call itself runs. Raises Unbound or Interrupted."""
        result, error, reached, late_error = None, None, False, None
        self.manner, self.renderer.late_error = "", None
        try:
            receiver, args, kwargs = self._prepare(script)
            reached = True
            with around:
                result = self._call(script, receiver, args, kwargs)
                lazy = hasattr(result, "__next__") or hasattr(result, "__anext__")
                if lazy and not self.manner:
                    self.manner = "iterate" + " async" * hasattr(result, "__anext__")
                text = self.renderer.render(_drain(result)) if lazy else ""
                late_error = self.renderer.late_error
            text = text or self.renderer.render(result)
        except (Unbound, Interrupted):
            self._restore_tables()
            raise
        except BaseException as raised:
            error = raised
            text = f"raises {error_name(raised)}" + " before the call" * (not reached)
        changes = self._restore_tables()
        if error is None:
            changes = changes if result is None else []
            self.renderer.seen.setdefault(MODULE, set()).update(
                name for name, _ in changes
            ) if changes else None
            notes = [*self._changed_arguments(script, receiver, args, kwargs, result)]
            text = "; ".join([text, *notes, *(f"{name} {change}" for name, change in changes)])
        return Performed(text, result, error, reached, late_error)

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
        result = invoke(function, args, kwargs)
        self.manner = _manner(result)
        return _settle(result)

    def _changed_arguments(
        self, script: Script, receiver: Any, args: list[Any], kwargs: dict[str, Any], result: Any
    ) -> list[str]:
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
        return [f"{label} is now {after}" for label, after, earlier in texts if after != earlier]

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
