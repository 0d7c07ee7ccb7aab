"""Finds out whether a module can be imported."""

from __future__ import annotations

import time
from typing import BinaryIO

from ...model.protocol.run import ImportRequest, Run
from ..execution.frameworks import registry as frameworks
from ..processes import endless_imports
from ..processes.child import load_module, send
from ..processes.rung_loop import wait_until_loaded
from ..processes.supervisor import Supervisor, preload


def try_import(request: ImportRequest, supervisor: Supervisor) -> Run:
    preload()
    child = supervisor.start(request)
    loaded = wait_until_loaded(child, time.monotonic() + request.seconds)
    endless_imports.note(request.tree, loaded)
    if not loaded.failure:
        child.dismiss()
    return loaded


def work(request: ImportRequest, _: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    if load_module(request.tree, request.path, out, use_landlock):
        send(out, Run(libraries=tuple(each.module for each in frameworks.in_use())))
