"""Runs one call, and reports all that a card and a generated test need to know about it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import BinaryIO

from ...model.calls import (
    COMMAND,
    REQUEST,
    WORLD,
    Call,
    Ref,
    Script,
    Unsupported,
    parse_script,
    parts_of,
    spell_script,
    walk,
)
from ...model.effects import PRINTS
from ...model.protocol.run import CallReport, DescribeCall, Ready, Subject
from ...model.refusals import UNBOUND, Refusal
from ...model.text import shorten, without_addresses
from ..calling.execute import CallResult, execute
from ..calling.fitted_call import Performer
from ..objects import adapters
from ..objects.names import STANDARD, Names, Unbound
from ..processes.child import Loaded, load_module, send
from ..processes.rung_loop import CPU_WHEN_CHECKING
from ..processes.supervisor import Supervisor
from ..reading.error_details import with_details
from ..reading.exceptions import describe
from ..reading.read_spec import ReadSpec


def describe_call(request: DescribeCall, supervisor: Supervisor) -> CallReport:
    report = supervisor.ask_once(request, request.seconds, CallReport)
    return CallReport(failure=report.text) if isinstance(report, Refusal) else report


def work(job: DescribeCall, _: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    if loaded := load_module(job.subject.tree, job.subject.path, out, use_landlock):
        send(out, Ready())
        send(out, _report(loaded, job.subject))


def _report(loaded: Loaded, subject: Subject) -> CallReport:
    names = Names(loaded.module, subject.tree.root, subject.name)
    performer = Performer(names, ReadSpec(subject.fields), loaded.guard)
    try:
        script = parse_script(subject.calls[0])
    except Unsupported:
        return CallReport(failure=UNBOUND.text)
    done = execute(performer.call(script), loaded.guard, CPU_WHEN_CHECKING, watch_ambient=True)
    if refusal := done.answer.refusal:
        return CallReport(failure=f"tried to {done.blocked}" if done.blocked else refusal.text)
    error, frame, deliberate = describe(done.raised, names, "")
    message = ""
    if done.raised is not None:
        # Its `__str__` may itself fail.
        with contextlib.suppress(Exception):
            message = without_addresses(str(done.raised).replace(names.root, ""))
    return CallReport(
        answer=with_details(done.answer, done.raised, subject.tree.root),
        error=error,
        message=shorten(message, 300),
        frame=frame,
        deliberate=deliberate,
        ambient=done.ambient,
        fields=performer.question.seen,
        imports=tuple(sorted(set(_imports(names, script)))),
        folders=_folders(names),
        manner=done.manner,
        iterated=done.iterated,
        expressions=adapters.expressions_for_tests(),
        used_the_world=done.journal.used or _names_the_world(script, done),
    )


def _names_the_world(script: Script, done: CallResult) -> bool:
    prints = done.observed is not None and any(e.verb == PRINTS for e in done.observed.effects)
    return prints or script.access in (REQUEST, COMMAND) or f"{WORLD}." in spell_script(script)


def _imports(names: Names, script: Script) -> Iterator[str]:
    values = [script.receiver or script.call]
    for call in (*script.steps, script.call):
        values += parts_of(call)
    for path in (e.path for value in values for e in walk(value) if isinstance(e, (Call, Ref))):
        first = path.partition(".")[0]
        if path in names.helpers or script.access in (REQUEST, COMMAND):
            continue
        if path == "re.compile":
            yield "import re"
            continue
        try:
            found = names.resolve(first)
        except Unbound:
            module = (m.__name__ for m in names.own_modules() if path.startswith(m.__name__ + "."))
            yield f"import {max(module, key=len, default=first)}"
            continue
        if first in STANDARD and not names.is_own(found):
            if STANDARD[first] != "builtins":
                yield f"from {STANDARD[first]} import {first}"
        elif vars(names.module).get(first) is found:
            yield f"from {names.module.__name__} import {first}"
        else:
            yield f"from {found.__module__} import {first}"


def _folders(names: Names) -> tuple[str, ...]:
    """Those that the project's modules were imported from, relative to the root."""
    found = set()
    for module in names.own_modules():
        file = module.__file__ or ""
        depth = module.__name__.count(".") + 1 + file.endswith("__init__.py")
        found.add(os.path.relpath(os.path.join(file, *[".."] * depth), names.root))
    return tuple(sorted(each.replace(os.sep, "/") for each in found))
