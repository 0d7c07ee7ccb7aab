"""The commands that find and close findings: `diff`, `scan` and `verify`."""

from __future__ import annotations

import argparse
import contextlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ..engine.commands import verify as saved
from ..engine.project.git import commit_of
from ..engine.project.locate import Project, locate, path_of_module, real, root_without_a_pin
from ..engine.project.revision import Revision
from ..evidence.manifest import find_root
from ..model.errors import LadderpinError, PinError
from ..model.findings import SUPPORTED
from ..model.pin import DEFAULT_NAME, Pin
from ..pinfile import store
from ..verdicts import phrases
from .output import findings
from .output import json as as_json
from .output import text as as_text
from .output.streams import CLEAN, FAILED, emit, exit_code, warn
from .sessions import open_session


def _root(arguments: argparse.Namespace) -> Path:
    return real(arguments.root) if arguments.root else root_without_a_pin(real(Path.cwd()))


def _project(root: Path, paths: Sequence[str]) -> Project:
    return locate(root / DEFAULT_NAME, None, Path.cwd(), paths or [str(root)], str(root))


def _pin_if_it_opens(project: Project) -> Pin | None:
    """`diff` needs none, but it takes the user's word on renames from there."""
    with contextlib.suppress(PinError):
        return store.read_if_any(project.pin_path)
    return None


def run_diff(arguments: argparse.Namespace) -> int:
    root, words = _root(arguments), arguments.words
    name, paths = (words[0], words[1:]) if words else ("HEAD", [])
    if words and os.path.exists(name):
        try:
            commit_of(root, name)
        except LadderpinError:
            name, paths = "HEAD", words
    commit_of(root, name)
    project = _project(root, paths)
    with (
        open_session(arguments, project, _pin_if_it_opens(project)) as session,
        contextlib.closing(Revision(project, name)) as revision,
    ):
        compared = session.diff(revision, arguments.seconds)
    cards = saved.cards_for(root, compared.findings, arguments.save_artifacts)
    report = compared.report
    code = exit_code(report, arguments.fail_on, arguments.strict)
    if arguments.json:
        emit(as_json.compared(revision.commit, report, cards, code))
    else:
        evidence = cards if arguments.evidence else []
        emit(findings.compared(report, project, revision.label, evidence, arguments.quiet))
    if report.outcomes and not report.compared_anything:
        warn(phrases.NOTHING_COMPARED)
    return code


def run_scan(arguments: argparse.Namespace) -> int:
    root = _root(arguments)
    paths = [
        each if os.path.exists(each) else str(path_of_module(each, [Path.cwd(), root]))
        for each in arguments.paths
    ]
    project = _project(root, paths)
    with open_session(arguments, project) as session:
        scanned = session.scan(arguments.seconds)
    if not scanned.searched:
        why = next((f"{ref}: {why}" for ref, why in scanned.not_searched.items()), "there is none")
        raise LadderpinError(f"no function could be searched; {why}")
    cards = saved.cards_for(root, scanned.findings, arguments.save_artifacts)
    counts = Counter(each.status for each in scanned.findings)
    code = FAILED if counts[SUPPORTED] else CLEAN
    if arguments.json:
        about = {"searched": scanned.searched, "not_searched": scanned.not_searched}
        emit(as_json.dump(exit=code, summary=counts, cards=cards, faults=scanned.faults, **about))
    else:
        evidence = cards if arguments.evidence else []
        emit(findings.scanned(scanned, project, evidence, arguments.quiet))
    return code


def run_verify(arguments: argparse.Namespace) -> int:
    cwd, ids = real(Path.cwd()), arguments.ids
    root = real(arguments.root) if arguments.root else find_root(cwd) or cwd
    if arguments.rebind or arguments.drop:
        (saved.rebind if arguments.rebind else saved.drop)(root, ids)
        done = "rebound" if arguments.rebind else "dropped"
        text = as_text.join(f"{done:12} {each}" for each in ids)
        emit(as_json.dump(exit=CLEAN, **{done: ids}) if arguments.json else text)
        return CLEAN
    with open_session(arguments, Project(root / DEFAULT_NAME, root, (".",))) as session:
        results = session.verify(ids or None, close=not arguments.ci)
    code = CLEAN if all(each.passed for each in results) else FAILED
    if arguments.json:
        emit(as_json.dump(exit=code, results=[asdict(each) for each in results]))
    else:
        emit(findings.verified(results))
    return code


COMMANDS = {"diff": run_diff, "scan": run_scan, "verify": run_verify}
