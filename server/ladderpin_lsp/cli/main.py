"""Runs a command and turns its result into output and an exit code."""

from __future__ import annotations

import argparse
import importlib
import io
import subprocess
import sys
import traceback
from pathlib import Path
from types import ModuleType

from ..engine.accept import accept
from ..engine.changes import Changes, require_reason
from ..engine.check import check, require_prober
from ..engine.pin import pin
from ..engine.update import update
from ..model.errors import LadderpinError, PinError
from ..pinfile import merging, store
from ..verdicts import phrases
from . import as_ci, as_json, as_text
from .arguments import UsageError, parse
from .output import CLEAN, FAILED, INTERRUPTED, UNSETTLED, emit, exit_code, warn
from .session import observing, settle_pin


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    pin_name = None
    try:
        arguments = parse(argv)
        if arguments.command == "merge":
            return _merge(arguments)
        if arguments.command not in _COMMANDS:
            return int(getattr(_hunting(), f"run_{arguments.command}")(arguments))
        settle_pin(arguments)
        pin_name = arguments.pin
        return _COMMANDS[arguments.command](arguments)
    except KeyboardInterrupt:
        warn("interrupted")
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
    warn(message)
    if "--json" in argv:
        emit(as_json.error(pin_name, message, UNSETTLED))
    return UNSETTLED


def _hunting() -> ModuleType:
    """Loaded only when needed, so that a plain check starts sooner."""
    return importlib.import_module(".hunting", __package__)


def _runs(arguments: argparse.Namespace) -> int:
    return 0 if arguments.no_determinism_check else int(arguments.runs)


def _pin(arguments: argparse.Namespace) -> int:
    with observing(arguments) as observer:
        pinned = pin(observer, _runs(arguments))
    emit((as_json if arguments.json else as_text).pinned(arguments.pin, pinned))
    return CLEAN


def _check(arguments: argparse.Namespace) -> int:
    if arguments.json and arguments.format != "text":
        raise LadderpinError("give --json or --format, not both")
    if arguments.evidence and arguments.shared_only:
        raise LadderpinError("evidence comes from the imported module, which --shared-only forbids")
    with observing(arguments) as observer:
        report = check(observer)
        require_prober(report)
        cards = _hunting().evidence_for(arguments, observer, report) if arguments.evidence else None
    project, code = observer.inventory.project, exit_code(report, arguments.strict)
    if arguments.json:
        emit(as_json.report(arguments.pin, report, code, cards))
    elif arguments.format == "text":
        evidence = _hunting().cards_as_text(cards) + "\n" if cards else ""
        emit(evidence + as_text.report(report, project, arguments.quiet))
    else:
        emit((as_ci.github if arguments.format == "github" else as_ci.sarif)(report, project))
    if not report.compared_anything:
        warn(phrases.NOTHING_COMPARED)
    return code


def _accept(arguments: argparse.Namespace) -> int:
    require_reason(arguments.reason)
    wanted = None if arguments.all else dict.fromkeys(arguments.ref)
    with observing(arguments) as observer:
        changes = accept(observer, wanted, arguments.reason, _runs(arguments), arguments.caused_by)
        if changes.done and (observer.inventory.project.root / "tests").is_dir():
            changes = _hunting().retire_tests(arguments, observer, changes)
    code = _tell(arguments, changes)
    if (ids := " ".join(changes.outdated_tests)) and not arguments.json:
        offer = (
            f"A saved test still wants the old answer. To retire it: ladderpin verify --drop {ids}"
        )
        emit(f"Retired the tests of {ids}" if arguments.retire_tests else offer)
    return code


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
        emit(as_json.changes(arguments.pin, changes, code))
    else:
        emit(as_text.changes(arguments.pin, changes, arguments.command))
    return code


def _show(arguments: argparse.Namespace) -> int:
    found = store.read(Path(arguments.pin))
    emit((as_json if arguments.json else as_text).contents(arguments.pin, found))
    return CLEAN


def _merge(arguments: argparse.Namespace) -> int:
    files = arguments.base, arguments.ours, arguments.theirs
    try:
        merging.merge(*files)
    except (merging.Conflict, PinError) as error:
        cause = error.cause if isinstance(error, PinError) else f"both sides changed {error}"
        warn(f"{cause}, so the pin is merged by its lines")
        labels = ("-L", "ours", "-L", "base", "-L", "theirs")
        subprocess.run(["git", "merge-file", *labels, files[1], files[0], files[2]], check=False)
        return FAILED
    return CLEAN


_COMMANDS = {"pin": _pin, "check": _check, "accept": _accept, "update": _update, "show": _show}
