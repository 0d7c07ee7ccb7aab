"""Inside a child that runs user code. It says when it is `Ready`, and then sends each step."""

from __future__ import annotations

import warnings
from types import ModuleType
from typing import BinaryIO, Callable, NamedTuple, TypeVar

from ...model.protocol import wire
from ...model.protocol.common import Tree
from ...model.protocol.run import Job, Ready
from ...model.refusals import Refusal, RefusalKind
from ..importing import loading
from ..importing.breakages import breakage_of, stop_an_endless_import
from ..integrations import frameworks, versions
from ..sandbox import landlock
from ..sandbox.guard import Guard, contain
from ..sandbox.timers import WAITS, after_cpu, limit_cpu
from . import endless_imports
from .children import STARTED
from .ladder_steps import Steps, steps_on_module, with_reads

T = TypeVar("T")
CPU_FOR_LOADING = 20.0
_SECONDS_FOR_AN_ENDLESS_IMPORT = 10.0
_ON_IMPORT = "do that in a function, or put something in its place with `setup`"
_guards: list[Guard] = []


class Loaded(NamedTuple):
    guard: Guard
    module: ModuleType


def send(out: BinaryIO, message: object) -> None:
    out.write(message if isinstance(message, bytes) else wire.encode(message))
    out.flush()


def contained(
    tree: Tree,
    out: BinaryIO,
    use_landlock: bool,
    load: Callable[[Guard], T],
    imports: bool,
) -> tuple[Guard, T] | None:
    """Contains this process, unless it is a fork of one that is contained already."""
    send(out, b"\n" + STARTED)
    loading.ENDLESS.clear()
    loading.ENDLESS.update(endless_imports.still_endless(tree))
    if not _guards:
        _guards.append(contain(tree, landlock=use_landlock))
        frameworks.install(_guards[0].world)
    guard = _guards[0]
    guard.paused = False
    limit_cpu(CPU_FOR_LOADING)
    stop_an_endless_import(_SECONDS_FOR_AN_ENDLESS_IMPORT)
    failure, kind = None, RefusalKind.IMPORT_FAILED if imports else RefusalKind.OTHER
    try:
        try:
            thing = load(guard)
        finally:
            after_cpu(0)
            WAITS.end()
    except loading.BadSetting as error:
        failure = Refusal(str(error), RefusalKind.BAD_SETTING)
    except loading.LoadError as error:
        raised = error.raised if imports else None
        breakage = None if raised is None else breakage_of(raised, tree.root, guard.world)
        failure = Refusal(str(error), kind, breakage)
    limit_cpu(0)
    # An import may have turned them into errors.
    warnings.simplefilter("ignore")
    if blocked := guard.take_blocked():
        why = f"importing its module tried to {blocked}; {_ON_IMPORT}"
        failure = Refusal(why, failure.kind if failure else kind)
    if guard.world:
        failure = versions.refusal_in(guard.world.journal) or failure
    if failure:
        send(out, Ready(failure=failure, repeatable=not imports, read=guard.reads.take()))
        return None
    return guard, thing


def load_module(
    tree: Tree, path: str, out: BinaryIO, use_landlock: bool, with_routes: bool = False
) -> Loaded | None:
    """None once it has reported a failure."""
    found = contained(
        tree, out, use_landlock, lambda _: loading.load_module(tree, path, with_routes), True
    )
    return found and Loaded(*found)


def resume(guard: Guard) -> None:
    """In a fork of a process that has imported the module."""
    landlock.die_with_parent()
    guard.claim_descriptors()
    # An earlier fork may have been killed before it could clear up.
    guard.take_blocked()
    guard.paused = False


def serve_loaded(job: Job, out: BinaryIO, loaded: Loaded) -> None:
    resume(loaded.guard)
    send(out, STARTED)
    send_all(out, loaded.guard, steps_on_module(job, loaded.guard, loaded.module))


def send_all(out: BinaryIO, guard: Guard, steps: Steps) -> None:
    for step in with_reads(guard, steps):
        send(out, step)
