"""Chooses how a project's tests are run: with pytest, Django's runner or unittest."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable

from ...model.paths import PYTEST_CONFIGURATIONS
from ...model.protocol.suite import Status
from ...model.pytest_settings import pytest_section
from ...model.refusals import A_SUPPORTED_VERSION
from ..execution import importing
from ..execution.frameworks.django import settings as django_settings
from ..execution.frameworks.versions import UnsupportedVersion
from ..sandbox.world.world import World
from . import with_unittest
from .failures import Ending
from .progress import Progress

Runner = Callable[[Progress], None]


def load_pytest(world: World) -> Runner | None:
    """Before the project is on the import path, and while our own modules can still be imported."""
    if importlib.util.find_spec("pytest") is None:
        return None
    try:
        runner: Runner = importlib.import_module(".with_pytest", __package__).run
    except UnsupportedVersion as error:
        # Tests that do not need pytest can still run.
        world.journal.unsupported = ""
        return functools.partial(_run_nothing, str(error))
    return runner


def _run_nothing(why: str, progress: Progress) -> None:
    progress.import_failed("", Ending(Status.NOT_RUN, why, A_SUPPORTED_VERSION))
    progress.collected(())


def run_tests(progress: Progress, with_pytest: Runner | None) -> None:
    request = progress.request
    root = request.tree.root
    # As `python -m pytest` has it. The project's own files come before a copy that is installed.
    sys.path.insert(0, root)
    for path in {os.path.dirname(each): each for each in request.sources}.values():
        importing.extend_path(root, path)
    with progress.world.guard.unnoted():
        configured = "".join(pytest_section(os.path.join(root, e)) for e in PYTEST_CONFIGURATIONS)
        in_django = _set_up_django(progress, is_named=django_settings.VARIABLE in configured)
    is_for_pytest = bool(configured) or any(map(_is_for_pytest, request.files))
    if in_django and not any(each.endswith("conftest.py") for each in request.files):
        is_for_pytest = bool(configured and importlib.util.find_spec("pytest_django"))
    if with_pytest and is_for_pytest:
        with_pytest(progress)
    else:
        with_unittest.run(progress, in_django)


def _is_for_pytest(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(("test_", "conftest")) or name.endswith("_test.py")


def _set_up_django(progress: Progress, is_named: bool) -> bool:
    """Whether the project has Django settings, which are then to be found."""
    request = progress.request
    root = request.tree.root
    if importlib.util.find_spec("django") is None:
        return False
    plan = django_settings.find(progress.world, next(iter(request.files), ""))
    if plan:
        django_settings.put_on_the_path(root, plan.folder)
    if plan and not (is_named and importlib.util.find_spec("pytest_django")):
        os.environ.setdefault(django_settings.VARIABLE, plan.module)
    return bool(plan) or django_settings.VARIABLE in os.environ
