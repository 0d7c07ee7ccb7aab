"""Runs a command and turns its result into output and an exit code."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import sys
import traceback
from pathlib import Path

from ..engine.accept import accept
from ..engine.changes import Changes, require_reason
from ..engine.check import check, require_prober
from ..engine.pin import pin
from ..engine.update import update
from ..model.errors import LadderpinError
from ..model.outcomes import Report, Verdict
from ..model.text import printable
from ..pinfile import store
from ..verdicts import phrases
from . import as_ci, as_json, as_text
from .arguments import UsageError, parse
from .session import observing, settle_pin

CLEAN, FAILED, UNSETTLED, INTERRUPTED = 0, 1, 2, 130


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    pin_name = None
    try:
        arguments = parse(argv)
        settle_pin(arguments)
        pin_name = arguments.pin
        return _COMMANDS[arguments.command](arguments)
    except KeyboardInterrupt:
        _warn("interrupted")
        return INTERRUPTED
    except LadderpinError as error:
        if isinstance(error, UsageError):
            sys.stderr.write(error.usage)
        message = str(error)
    except OSError as error:
        message = str(error)
    except Exception as error:
        # Exit 1 would read as a change of behaviour.
        where = traceback.extract_tb(error.__traceback__)[-1]
        message = f"internal error at {Path(where.filename).name}:{where.lineno}: {error!r}"
    _warn(message)
    if "--json" in argv:
        _emit(as_json.error(pin_name, message, UNSETTLED))
    return UNSETTLED


def _warn(message: str) -> None:
    print(f"ladderpin: {printable(message)}", file=sys.stderr)


def _emit(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # `ladderpin check | head` keeps its exit code, and Python does not try again at exit.
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _runs(arguments: argparse.Namespace) -> int:
    return 0 if arguments.no_determinism_check else int(arguments.runs)


def _pin(arguments: argparse.Namespace) -> int:
    with observing(arguments) as observer:
        pinned = pin(observer, _runs(arguments))
    _emit((as_json if arguments.json else as_text).pinned(arguments.pin, pinned))
    return CLEAN


def exit_code(report: Report, strict: bool) -> int:
    unsettled = any(outcome.verdict.is_look for outcome in report.outcomes)
    return FAILED if report.having(Verdict.CHANGED) or (strict and unsettled) else CLEAN


def _check(arguments: argparse.Namespace) -> int:
    if arguments.json and arguments.format != "text":
        raise LadderpinError("give --json or --format, not both")
    with observing(arguments) as observer:
        report = check(observer)
        require_prober(report)
    project, code = observer.inventory.project, exit_code(report, arguments.strict)
    if arguments.json:
        _emit(as_json.report(arguments.pin, report, code))
    elif arguments.format == "text":
        _emit(as_text.report(report, project, arguments.quiet))
    else:
        _emit((as_ci.github if arguments.format == "github" else as_ci.sarif)(report, project))
    if not report.compared_anything:
        _warn(phrases.NOTHING_COMPARED)
    return code


def _accept(arguments: argparse.Namespace) -> int:
    require_reason(arguments.reason)
    wanted = None if arguments.all else dict.fromkeys(arguments.ref)
    with observing(arguments) as observer:
        changes = accept(observer, wanted, arguments.reason, _runs(arguments), arguments.caused_by)
    return _tell(arguments, changes)


def _update(arguments: argparse.Namespace) -> int:
    with observing(arguments) as observer:
        changes = update(
            observer,
            arguments.ref,
            arguments.reason,
            arguments.prune,
            _runs(arguments),
            arguments.call,
        )
    return _tell(arguments, changes)


def _tell(arguments: argparse.Namespace, changes: Changes) -> int:
    code = FAILED if changes.refused else CLEAN
    if arguments.json:
        _emit(as_json.changes(arguments.pin, changes, code))
    else:
        _emit(as_text.changes(arguments.pin, changes, arguments.command))
    return code


def _show(arguments: argparse.Namespace) -> int:
    found = store.read(Path(arguments.pin))
    _emit((as_json if arguments.json else as_text).contents(arguments.pin, found))
    return CLEAN


_COMMANDS = {"pin": _pin, "check": _check, "accept": _accept, "update": _update, "show": _show}
