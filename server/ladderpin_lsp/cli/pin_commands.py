"""The commands that work on a pin."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..engine.project.locate import find_pin, locate
from ..engine.session import Changes, Session, require_prober, require_reason
from ..model.errors import LadderpinError, PinError
from ..model.outcomes import Report
from ..model.pin import DEFAULT_NAME
from ..model.text import count
from ..pinfile import store
from ..verdicts import phrases
from .output import ci as as_ci
from .output import json as as_json
from .output import text as as_text
from .output.streams import CLEAN, FAILED, UNSETTLED, emit, exit_code, warn
from .sessions import open_session


def session_on_the_pin(arguments: argparse.Namespace) -> AbstractContextManager[Session]:
    path = Path(arguments.pin)
    pin = store.read_if_any(path) if arguments.command in ("pin", "doctor") else store.read(path)
    project = locate(path, pin, Path.cwd(), arguments.paths, arguments.root)
    return open_session(arguments, project, pin)


def _cards(arguments: argparse.Namespace, session: Session, report: Report) -> list[Any]:
    from ..engine.commands.verify import cards_for

    return cards_for(
        session.project.root, session.explain(report.outcomes), arguments.save_artifacts
    )


def runs_of(arguments: argparse.Namespace) -> int:
    return 0 if arguments.no_determinism_check else int(arguments.runs)


def run_pin(arguments: argparse.Namespace) -> int:
    with session_on_the_pin(arguments) as session:
        try:
            pinned = session.pin(runs_of(arguments))
        finally:
            if arguments.phases:
                session.task.make_room()
                print(as_text.phases(session.task.costs), file=sys.stderr)
    emit((as_json if arguments.json else as_text).pinned(arguments.pin, pinned))
    return CLEAN


def run_check(arguments: argparse.Namespace) -> int:
    if arguments.json and arguments.format != "text":
        raise LadderpinError("give --json or --format, not both")
    if arguments.evidence and arguments.shared_only:
        raise LadderpinError("evidence comes from the imported module, which --shared-only forbids")
    with session_on_the_pin(arguments) as session:
        report = session.check(arguments.all_rungs or arguments.json or arguments.evidence)
        require_prober(report)
        cards = _cards(arguments, session, report) if arguments.evidence else None
    project, code = session.project, exit_code(report, arguments.fail_on, arguments.strict)
    lacking = phrases.lacking(report, session.python.path)
    if arguments.json:
        error = lacking if code == UNSETTLED else ""
        emit(as_json.report(arguments.pin, report, code, cards, error))
    elif arguments.format == "text":
        if cards:
            from .output import findings

            emit(findings.cards(cards))
        emit(as_text.report(report, project, arguments.quiet))
    else:
        emit((as_ci.github if arguments.format == "github" else as_ci.sarif)(report, project))
    if lacking:
        warn(lacking)
    elif not report.compared_anything:
        warn(phrases.NOTHING_COMPARED)
    return code


def run_accept(arguments: argparse.Namespace) -> int:
    require_reason(arguments.reason)
    wanted = None if arguments.all else dict.fromkeys(arguments.ref)
    with session_on_the_pin(arguments) as session:
        changes = session.accept(wanted, arguments.reason, runs_of(arguments), arguments.caused_by)
    if changes.outdated_tests and arguments.retire_tests:
        from ..engine.commands.verify import drop

        drop(session.project.root, changes.outdated_tests)
    code = _tell(arguments, changes)
    if (ids := " ".join(changes.outdated_tests)) and not arguments.json:
        offer = (
            f"A saved test still wants the old answer. To retire it: ladderpin verify --drop {ids}"
        )
        emit(f"Retired the tests of {ids}" if arguments.retire_tests else offer)
    return code


def run_update(arguments: argparse.Namespace) -> int:
    with session_on_the_pin(arguments) as session:
        changes = session.update(
            arguments.ref,
            arguments.reason,
            arguments.prune,
            runs_of(arguments),
            arguments.call,
            arguments.caused_by,
        )
    return _tell(arguments, changes)


def run_strengthen(arguments: argparse.Namespace) -> int:
    with session_on_the_pin(arguments) as session:
        changes = session.strengthen(arguments.ref, runs_of(arguments))
    return _tell(arguments, changes)


def run_rename(arguments: argparse.Namespace) -> int:
    with session_on_the_pin(arguments) as session:
        changes = session.rename(arguments.old, arguments.new)
    return _tell(arguments, changes)


def _tell(arguments: argparse.Namespace, changes: Changes) -> int:
    code = FAILED if changes.refused else CLEAN
    if arguments.json:
        emit(as_json.changes(arguments.pin, changes, code))
    else:
        emit(as_text.changes(arguments.pin, changes, arguments.command))
    return code


def run_show(arguments: argparse.Namespace) -> int:
    from ..engine.commands.show import weakest_first

    found = store.read(path := Path(arguments.pin))
    output = as_json if arguments.json else as_text
    emit(output.contents(arguments.pin, found, weakest_first(path, found)))
    return CLEAN


def run_doctor(arguments: argparse.Namespace) -> int:
    topics = []
    with session_on_the_pin(arguments) as session:
        for topic in session.doctor():
            topics.append(topic)
            if not arguments.json:
                session.task.make_room()
                emit(as_text.topic(topic))
    code = FAILED if any(each.problems for each in topics) else CLEAN
    if arguments.json:
        emit(as_json.dump(pin=arguments.pin, exit=code, topics=[asdict(each) for each in topics]))
    else:
        emit(as_text.diagnosis(topics))
    return code


def run_summary(arguments: argparse.Namespace) -> int:
    from ..engine.commands.summary import summary_since
    from .output import summary

    found, commit = summary_since(Path(arguments.pin), arguments.revision)
    if arguments.json:
        emit(as_json.dump(pin=arguments.pin, exit=CLEAN, revision=commit, **summary.as_json(found)))
    else:
        emit(summary.as_markdown(found, commit[:7]))
    return CLEAN


def _merge_in_conflict(arguments: argparse.Namespace) -> int:
    from ..engine.commands.merge import merge_in_conflict

    both = merge_in_conflict(Path(arguments.pin))
    if arguments.json:
        emit(as_json.dump(pin=arguments.pin, exit=CLEAN, changed_by_both=both))
    else:
        emit(as_text.join([phrases.merged(arguments.pin, both)]))
    return CLEAN


def run_merge(arguments: argparse.Namespace) -> int:
    if arguments.base is None:
        return _merge_in_conflict(arguments)
    from ..engine.commands.merge import Conflict, merge_as_a_driver

    files = arguments.base, arguments.ours, arguments.theirs
    try:
        merge_as_a_driver(*files)
    except (Conflict, PinError, OSError) as error:
        cause = error.cause if isinstance(error, PinError) else error
        warn(f"{cause}, so the pin is merged by its lines")
        labels = ("-L", "ours", "-L", "base", "-L", "theirs")
        subprocess.run(["git", "merge-file", *labels, files[1], files[0], files[2]], check=False)
        return FAILED
    return CLEAN


def run_export(arguments: argparse.Namespace) -> int:
    from ..engine.commands.export import export

    written = export(Path(arguments.pin), Path(arguments.out))
    if arguments.json:
        emit(as_json.dump(pin=arguments.out, exit=CLEAN, pinned=len(written.entries)))
    else:
        emit(
            as_text.join([f"Exported {count(len(written.entries), 'function')} to {arguments.out}"])
        )
    return CLEAN


_SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".jsx", ".tsx")


def settle_pin(arguments: argparse.Namespace) -> None:
    """PIN may be left out before PATHS, so whatever cannot be a pin is taken for a path."""
    given = arguments.pin
    if (
        arguments.command in ("check", "review", "accept", "update", "strengthen")
        and given is not None
    ):
        absent = not os.path.exists(given) and not given.endswith(".json")
        if absent or os.path.isdir(given) or given.endswith(_SOURCE_SUFFIXES):
            arguments.paths.insert(0, given)
            given = None
    if given is None:
        start = Path(os.path.abspath(getattr(arguments, "root", None) or "."))
        given = os.path.relpath(find_pin(start) or start / DEFAULT_NAME)
    arguments.pin = given


COMMANDS = {
    "pin": run_pin,
    "check": run_check,
    "accept": run_accept,
    "update": run_update,
    "strengthen": run_strengthen,
    "rename": run_rename,
    "show": run_show,
    "summary": run_summary,
    "merge": run_merge,
    "export": run_export,
    "doctor": run_doctor,
}
