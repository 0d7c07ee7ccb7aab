"""Hears from instrumented code which functions run, and reads the calls that are wanted."""

from __future__ import annotations

import builtins
import contextlib
import functools
import inspect
import os
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from ...model.calls import Call, Unsupported, spell
from ...model.paths import is_project_file, is_support_file
from ...model.protocol.suite import INNER, SeenCall
from ...model.refs import name_of
from ...model.signatures import EARLIER_SIGNATURE
from ..analysis import bytecode
from ..objects.literals import literal
from ..objects.names import Names
from ..reading.error_details import with_details
from ..reading.read_spec import ReadSpec
from ..sandbox.guard import Guard
from ..tracing import instrument
from .notes import Notes
from .passed import Passed, as_it_was, passed
from .reading_calls import ReadCall, question_of


class _Idle:
    """Does nothing, in C: `"".format` takes any arguments, and gives a false value."""

    __enter__ = __exit__ = staticmethod("".format)


_UNWATCHED = _Idle()
_signature_in = functools.cache(instrument.signature_in)
_TEST, _PROJECT, _LIBRARY = "test", "project", "library"


class Watcher:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self.names = Names(ModuleType("tests"), guard.root)
        self.fields: Mapping[str, dict[str, tuple[str, ...]]] = {}
        self.questions: dict[str, ReadSpec] = {}
        self.notes = Notes()
        self._marks = guard.ran.marks
        self._running: dict[FrameType, _Running] = {}
        self._readers: set[int] = set()
        """The threads in which we are reading, whose calls are ours and not the test's."""
        self._quiet: set[str] = set()
        """The refs of which nothing more is wanted in this stretch."""
        self._owners: dict[str, str] = {}
        vars(builtins).update(
            {
                instrument.ENTER: self._enter,
                instrument.QUIET: self._quiet,
                instrument.IDLE: _UNWATCHED,
                instrument.GIVES: self._gives,
                instrument.YIELDS: self._yields,
                instrument.YIELDS_FROM: self._yields_from,
                instrument.NESTED: _Nested(self._running),
            }
        )

    def compile(self, file: str, text: str) -> CodeType:
        if path := bytecode.path_to_mark(self._guard.root, file):
            return instrument.compiled(file, path, text)
        return bytecode.of(self._guard.root, file, text)

    def _path_of(self, file: str) -> str:
        return file[len(self.names.root) :].replace(os.sep, "/")

    def turn_to(self, notes: Notes) -> Notes:
        """Gives those that were being taken until now."""
        ended, self.notes = self.notes, notes
        ended.marks |= self._marks
        self._marks.clear()
        self._quiet.clear()
        return ended

    def _enter(self, ref: str, constant: tuple[Any, ...], *values: Any) -> Any:
        notes = self.notes
        is_read = notes.reads(ref)
        if not (is_read or (notes.writer and notes.writer.has_room())):
            self._quiet.add(ref)
            return _UNWATCHED
        if threading.get_ident() in self._readers:
            return _UNWATCHED
        signature, frame = _signature_in(constant), sys._getframe(1)
        if not (is_read or (notes.writer and notes.writer.is_interested(ref, signature, values))):
            return _UNWATCHED
        with self.reading():
            added: dict[str, Any] = {}
            if (members := self.fields.get(ref, {}).get(EARLIER_SIGNATURE)) is not None:
                signature, earlier_values, added = as_it_was(signature, values, members)
                values = tuple(earlier_values)
            given = passed(signature, values, frame.f_globals, by_position=is_read)
            # What callers get is what the project's decorators make of its result.
            outermost = _outermost_wrapper(frame) if is_read else frame
            if outermost in self._running:
                return _UNWATCHED
            if outermost is not frame:
                is_async = outermost.f_code.co_flags & inspect.CO_COROUTINE
                manner = instrument.COROUTINE if is_async else instrument.PLAIN
                signature = signature._replace(manner=manner)
            running = _Running(self, notes, ref, outermost, given, _spelled(added))
            if notes.writer:
                running.written = notes.writer.start(ref, name_of(ref), signature, given)
            if is_read and not self._start_reading(running, signature):
                return _UNWATCHED
            self._running[outermost] = running
            return running if outermost is frame else _UNWATCHED
        return _UNWATCHED

    def _start_reading(self, running: _Running, signature: instrument.Signature) -> bool:
        """False if it is none of the calls that are sought."""
        notes, ref = running.notes, running.ref
        notes.started[ref] += 1
        tools = self.names, self._question(ref), self._guard
        running.read = read = ReadCall(ref, signature, running.passed, *tools)
        if self._is_called_by_the_test(running.frame):
            notes.turns[ref, read.text] += 1
            running.turn = notes.turns[ref, read.text]
        return notes.asks_for(ref, read.text, running.turn)

    def _question(self, ref: str) -> ReadSpec:
        if ref not in self.questions:
            self.questions[ref] = question_of(self.fields.get(ref, {}))
        return self.questions[ref]

    def _gives(self, result: Any) -> Any:
        if self._running and (running := self._running.get(sys._getframe(1))):
            running.result = result
        return result

    def _yields(self, item: Any) -> Any:
        if self._running and (running := self._running.get(sys._getframe(1))) and running.read:
            running.note_item(item)
        return item

    def _yields_from(self, items: Any) -> Any:
        if self._running and (running := self._running.get(sys._getframe(1))) and running.read:
            return _Delegation(iter(items), running)
        return items

    def reading(self) -> _Reading:
        return _Reading(self._readers)

    def forget(self, frame: FrameType) -> None:
        del self._running[frame]

    def _is_called_by_the_test(self, frame: FrameType) -> bool:
        """Then an unedited test has done the same before it, whatever was edited in the project."""
        caller = frame.f_back
        if caller is None or self._owner_of(caller) != _TEST:
            return False
        while caller is not None and self._owner_of(caller) != _PROJECT:
            caller = caller.f_back
        return caller is None

    def _owner_of(self, frame: FrameType) -> str:
        file = frame.f_code.co_filename
        if file not in self._owners:
            is_ours = str(frame.f_globals.get("__name__")).startswith("ladderpin_lsp.")
            if file.startswith("<doctest"):
                self._owners[file] = _TEST
            elif is_ours or not is_project_file(file, self.names.root):
                self._owners[file] = _LIBRARY
            else:
                self._owners[file] = _TEST if is_support_file(self._path_of(file)) else _PROJECT
        return self._owners[file]


def _spelled(values: Mapping[str, Any]) -> dict[str, str]:
    """Spell each value as a call would. One that is no literal is left empty."""
    found = dict.fromkeys(values, "")
    for name, value in values.items():
        with contextlib.suppress(Unsupported):
            found[name] = spell(literal(value))
    return found


def _outermost_wrapper(frame: FrameType) -> FrameType:
    """A wrapper is a nested function that calls a function which it has closed over."""
    while (caller := frame.f_back) and instrument.NESTED in caller.f_code.co_names:
        held = (caller.f_locals.get(name) for name in caller.f_code.co_freevars)
        if not any(type(each) is FunctionType and each.__code__ is frame.f_code for each in held):
            break
        frame = caller
    return frame


class _Nested:
    """What every nested function enters. It ends the call that a wrapper stands for."""

    def __init__(self, running: Mapping[FrameType, _Running]) -> None:
        self._running = running

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._running and (running := self._running.get(sys._getframe(1))):
            running.__exit__(kind, error, trace)


class _Delegation:
    """Stands between `yield from` and its iterator."""

    def __init__(self, items: Any, running: _Running) -> None:
        self._items = items
        self._running = running

    def __iter__(self) -> _Delegation:
        return self

    def __next__(self) -> Any:
        self._running.note_item(item := next(self._items))
        return item

    def __getattr__(self, name: str) -> Any:
        """`send`, `throw` and `close`."""
        return getattr(self._items, name)


class _Reading:
    """A value that cannot be read, perhaps because the test has mocked our tools, is left out."""

    def __init__(self, readers: set[int]) -> None:
        self._readers = readers

    def __enter__(self) -> None:
        self._readers.add(threading.get_ident())

    def __exit__(self, kind: Any, *_: object) -> bool:
        self._readers.discard(threading.get_ident())
        return kind is not None and issubclass(kind, Exception)


@dataclass(eq=False)
class _Running:
    watcher: Watcher
    notes: Notes
    ref: str
    frame: FrameType
    passed: Passed
    added: dict[str, str]
    read: ReadCall | None = None
    written: Call | None = None
    turn: int = INNER
    result: Any = None

    def note_item(self, item: Any) -> None:
        with self.watcher.reading():
            if self.read:
                self.read.note_item(item)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.watcher.forget(self.frame)
        with self.watcher.reading():
            if self.notes.writer:
                self.notes.writer.finish(self.passed, self.written, self.result)
            if self.read and (answer := self.read.answer(self.result, error)).code:
                if error is not None and self.notes.is_new(self.ref, answer.code):
                    answer = with_details(answer, error, self.watcher.names.root)
                seen = SeenCall(
                    self.ref,
                    self.read.text,
                    answer,
                    self.turn,
                    self.read.is_whole,
                    added=self.added,
                )
                # It makes no rung, but it may be what a pinned call answers now.
                if self.notes.sought is not None or not self.read.is_opaque:
                    self.notes.add(seen)
