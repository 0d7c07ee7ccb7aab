"""From the arguments of a command to a project that is ready to be probed."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ..engine.bundle import split_command
from ..engine.inventory import Inventory
from ..engine.observer import Observer
from ..engine.prober import Options, Prober
from ..engine.project import Project, find_pin, locate
from ..model.pin import DEFAULT_NAME, Pin
from ..pinfile import store
from ..probing import interpreter
from ..probing.pool import Pool
from ..probing.process import Launch
from ..probing.task import Task
from .progress import Progress

_SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".jsx", ".tsx")
_TITLES = {
    "pin": "pinning",
    "check": "checking",
    "accept": "accepting",
    "update": "updating",
    "diff": "comparing",
    "scan": "scanning",
    "verify": "verifying",
}


def settle_pin(arguments: argparse.Namespace) -> None:
    """PIN may be left out before PATHS, so whatever cannot be a pin is taken for a path."""
    given = arguments.pin
    if arguments.command not in ("pin", "show") and given is not None:
        absent = not os.path.exists(given) and not given.endswith(".json")
        if absent or os.path.isdir(given) or given.endswith(_SOURCE_SUFFIXES):
            arguments.paths.insert(0, given)
            given = None
    if given is None:
        start = Path(os.path.abspath(getattr(arguments, "root", None) or "."))
        given = os.path.relpath(find_pin(start) or start / DEFAULT_NAME)
    arguments.pin = given


@contextlib.contextmanager
def observing(arguments: argparse.Namespace) -> Iterator[Observer]:
    cwd, pin_path, command = Path.cwd(), Path(arguments.pin), arguments.command
    pin = store.read_if_any(pin_path) if command == "pin" else store.read(pin_path)
    project = locate(pin_path, pin, cwd, arguments.paths, arguments.root)
    with probing(arguments, project) as (prober, task):
        plan_all = command in ("pin", "update")
        yield Observer(Inventory(project, pin or Pin({}, {}, {}), prober, task, plan_all=plan_all))


@contextlib.contextmanager
def probing(arguments: argparse.Namespace, project: Project) -> Iterator[tuple[Prober, Task]]:
    cwd, command = Path.cwd(), arguments.command
    python = interpreter.choose(arguments.python, [project.root], cwd)
    assay = () if arguments.assay is None else split_command(arguments.assay, str(cwd))
    pool = Pool(Launch(python, str(project.root)))
    task = Progress(_TITLES[command], sys.stderr, at_once=command == "pin")
    succeeded = False
    try:
        yield Prober(pool, Options(assay, arguments.timeout, arguments.shared_only)), task
        succeeded = True
    finally:
        pool.close()
        task.finish(succeeded)
