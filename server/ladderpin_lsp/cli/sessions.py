"""From the arguments of a command to a session of the engine."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ..engine.project.locate import Project
from ..engine.session import Engine, EngineSettings, Session
from ..model.pin import Pin
from .progress import Progress

_TITLES = {
    "pin": "pinning",
    "check": "checking",
    "review": "reviewing",
    "accept": "accepting",
    "update": "updating",
    "strengthen": "searching",
    "rename": "renaming",
    "diff": "comparing",
    "scan": "scanning",
    "verify": "verifying",
    "doctor": "examining",
}


def _tests(arguments: argparse.Namespace) -> bool | tuple[str, ...]:
    if paths := getattr(arguments, "tests", None):
        return tuple(map(os.path.abspath, paths))
    return not getattr(arguments, "no_tests", False)


@contextlib.contextmanager
def open_session(
    arguments: argparse.Namespace, project: Project, pin: Pin | None = None
) -> Iterator[Session]:
    settings = EngineSettings(
        base=Path.cwd(),
        python=arguments.python,
        assay=arguments.assay,
        timeout=arguments.timeout,
        shared_only=arguments.shared_only,
        tests=_tests(arguments),
        search=not getattr(arguments, "no_search", False),
        base_revision=getattr(arguments, "base_revision", None),
    )
    engine = Engine(project.root, settings)
    task = Progress(_TITLES[arguments.command], sys.stderr, at_once=arguments.command == "pin")
    succeeded = False
    try:
        session = engine.session(project, pin, task)
        is_cached = not getattr(arguments, "no_cache", True)
        with session.cached_on_disk() if is_cached else contextlib.nullcontext():
            yield session
        succeeded = True
    finally:
        engine.close()
        task.finish(succeeded)
