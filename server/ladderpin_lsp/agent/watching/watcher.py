"""Hears from instrumented code which functions run, and reads the calls that are wanted."""

from __future__ import annotations

import builtins
import contextlib
import functools
import os
import sys
import threading
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from types import CodeType, FrameType, ModuleType
from typing import Any

from ...model.calls import Call
from ...model.paths import is_project_file, is_support_file
from ...model.protocol.suite import INNER, CallInTest, SeenCall
from ...model.refs import name_of
from ..analysis import bytecode
from ..execution.names import Names
from ..execution.question import Question
from ..sandbox.guard import Guard
from . import instrument
from .passed import Passed, passed
from .reading_calls import ReadCall, question_of
from .writing_calls import CallWriter

_MOST_CALLS_WHEN_PINNING, _MOST_CALLS_AT_A_CHECK = 8, 24
"""Of one function in one test. A pin takes from the first few, and an edit may push those back."""
_UNWATCHED = contextlib.nullcontext()
_signature_in = functools.cache(instrument.signature_in)
_TEST, _PROJECT, _LIBRARY = "test", "project", "library"


@dataclass
class Notes:
    """What was seen in one stretch: the import of a file, a shared fixture or a test."""

    wanted: Collection[str] = ()
    sought: dict[str, list[CallInTest]] | None = None
    """The pinned calls that have yet to give their answers. None reads any call."""
    writer: CallWriter | None = None
    marks: set[tuple[str, int]] = field(default_factory=set)
    calls: list[SeenCall] = field(default_factory=list)
    started: Counter[str] = field(default_factory=Counter)
    turns: Counter[tuple[str, str]] = field(default_factory=Counter)

    def reads(self, ref: str) -> bool:
        if self.sought is None:
            return ref in self.wanted and self.started[ref] < _MOST_CALLS_WHEN_PINNING
        return bool(self.sought.get(ref)) and self.started[ref] < _MOST_CALLS_AT_A_CHECK

    def asks_for(self, ref: str, call: str, turn: int) -> bool:
        return self.sought is None or any(e.is_asked_by(call, turn) for e in self.sought[ref])

    def add(self, seen: SeenCall) -> None:
        self.calls.append(seen)
        if self.sought is not None:
            self.sought[seen.ref] = [
                each
                for each in self.sought[seen.ref]
                if each.answer != seen.answer.code or not each.is_asked_by(seen.call, seen.turn)
            ]


class Watcher:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self.names = Names(ModuleType("tests"), guard.root)
        self.fields: Mapping[str, dict[str, tuple[str, ...]]] = {}
        self.questions: dict[str, Question] = {}
        self.notes = Notes()
        self._marks: set[tuple[str, int]] = set()
        self._running: dict[FrameType, _Running] = {}
        self._readers: set[int] = set()
        """The threads in which we are reading, whose calls are ours and not the test's."""
        self._owners: dict[str, str] = {}
        vars(builtins).update(
            {
                instrument.MARK: self._marks.add,
                instrument.ENTER: self._enter,
                instrument.GIVES: self._gives,
                instrument.YIELDS: self._yields,
            }
        )

    def compile(self, file: str, text: str) -> CodeType:
        path = self._path_of(file)
        if is_support_file(path):
            return bytecode.of(file, text)
        return instrument.compiled(file, path, text)

    def _path_of(self, file: str) -> str:
        return file[len(self.names.root) :].replace(os.sep, "/")

    def turn_to(self, notes: Notes) -> Notes:
        """Gives those that were being taken until now."""
        ended, self.notes = self.notes, notes
        ended.marks |= self._marks
        self._marks.clear()
        return ended

    def _enter(self, ref: str, constant: tuple[Any, ...], *values: Any) -> Any:
        notes = self.notes
        is_read = notes.reads(ref)
        if not (is_read or notes.writer) or threading.get_ident() in self._readers:
            return _UNWATCHED
        signature, frame = _signature_in(constant), sys._getframe(1)
        if not (is_read or (notes.writer and notes.writer.is_interested(ref, signature, values))):
            return _UNWATCHED
        with self.reading():
            running = _Running(self, notes, ref, frame, passed(signature, values, frame.f_globals))
            if notes.writer:
                running.written = notes.writer.start(ref, name_of(ref), signature, running.passed)
            if is_read:
                notes.started[ref] += 1
                tools = self.names, self._question(ref), self._guard
                running.read = ReadCall(name_of(ref), signature, running.passed, *tools)
                if self._is_called_by_the_test(frame):
                    notes.turns[ref, running.read.text] += 1
                    running.turn = notes.turns[ref, running.read.text]
                if not notes.asks_for(ref, running.read.text, running.turn):
                    return _UNWATCHED
            self._running[frame] = running
            return running
        return _UNWATCHED

    def _question(self, ref: str) -> Question:
        if ref not in self.questions:
            self.questions[ref] = question_of(self.fields.get(ref, {}))
        return self.questions[ref]

    def _gives(self, result: Any) -> Any:
        if self._running and (running := self._running.get(sys._getframe(1))):
            running.result = result
        return result

    def _yields(self, item: Any) -> Any:
        if self._running and (running := self._running.get(sys._getframe(1))) and running.read:
            with self.reading():
                running.read.note_item(item)
        return item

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
    read: ReadCall | None = None
    written: Call | None = None
    turn: int = INNER
    result: Any = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.watcher.forget(self.frame)
        with self.watcher.reading():
            if self.notes.writer:
                self.notes.writer.finish(self.passed, self.written, self.result)
            if self.read and (answer := self.read.answer(self.result, error)).code:
                seen = SeenCall(self.ref, self.read.text, answer, self.turn, self.read.is_whole)
                self.notes.add(seen)
