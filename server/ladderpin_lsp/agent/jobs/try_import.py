"""Finds out whether a module can be imported, and its application made."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import BinaryIO

from ...model.protocol.run import ImportRequest, Ready
from ...model.refusals import Refusal, RefusalKind
from ..importing.breakages import breakage_of
from ..integrations import frameworks
from ..objects.names import Names
from ..processes import endless_imports
from ..processes.child import CPU_FOR_LOADING, load_module, send
from ..processes.rung_loop import wait_until_loaded
from ..processes.supervisor import Supervisor, preload
from ..sandbox.timers import limit_cpu


def try_import(request: ImportRequest, supervisor: Supervisor) -> Ready:
    preload()
    if supervisor.forks and (served := supervisor.hosts.start_set_up(request, work)):
        return served[1]
    child = supervisor.start(request)
    loaded = wait_until_loaded(child, time.monotonic() + request.seconds)
    endless_imports.note(request.tree, loaded)
    if not loaded.failure:
        child.dismiss()
    return loaded


def work(request: ImportRequest, _: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    root = request.tree.root
    if (loaded := load_module(request.tree, request.path, out, use_landlock)) is None:
        return
    in_use = tuple(each.module for each in frameworks.in_use())
    ready = Ready(read=loaded.guard.reads.so_far(), libraries=in_use)
    limit_cpu(CPU_FOR_LOADING)
    frameworks.open_routes(Names(loaded.module, root))
    if refusal := frameworks.unsupported_in_the_application():
        ready = replace(ready, no_application=refusal)
    elif (error := frameworks.setup_error()) is not None:
        breakage = breakage_of(error, root, loaded.guard.world)
        why = f"making its application raised {breakage.error}"
        why += f" ({breakage.place})" if breakage.path else ""
        ready = replace(ready, no_application=Refusal(why, RefusalKind.IMPORT_FAILED, breakage))
    send(out, ready)
