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
from ..importing import by_path
from ..integrations.libraries.django import settings as django_settings
from ..integrations.versions import UnsupportedVersion
from ..world.world import World
from . import with_unittest
from .endings import TestEnding
from .session import TestSession

Runner = Callable[[TestSession], None]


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


def _run_nothing(why: str, session: TestSession) -> None:
    session.import_failed("", TestEnding(Status.NOT_RUN, why, A_SUPPORTED_VERSION))
    session.collected(())


def run_tests(session: TestSession, with_pytest: Runner | None) -> None:
    request = session.request
    root = request.tree.root
    # As `python -m pytest` has it. The project's own files come before a copy that is installed.
    sys.path.insert(0, root)
    for path in {os.path.dirname(each): each for each in request.sources}.values():
        by_path.extend_path(root, path)
    with session.world.guard.unnoted():
        configured = "".join(pytest_section(os.path.join(root, e)) for e in PYTEST_CONFIGURATIONS)
        in_django = _set_up_django(session, is_named=django_settings.VARIABLE in configured)
    is_for_pytest = bool(configured) or any(map(_is_for_pytest, request.files))
    if in_django and not any(each.endswith("conftest.py") for each in request.files):
        is_for_pytest = bool(configured and importlib.util.find_spec("pytest_django"))
    if with_pytest and is_for_pytest:
        with_pytest(session)
    else:
        with_unittest.run(session, in_django)


def _is_for_pytest(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(("test_", "conftest")) or name.endswith("_test.py")


def _set_up_django(session: TestSession, is_named: bool) -> bool:
    """Whether the project has Django settings, which are then to be found."""
    request = session.request
    root = request.tree.root
    if importlib.util.find_spec("django") is None:
        return False
    plan = django_settings.find(session.world, next(iter(request.files), ""))
    if plan:
        django_settings.put_on_the_path(root, plan.folder)
    if plan and not (is_named and importlib.util.find_spec("pytest_django")):
        os.environ.setdefault(django_settings.VARIABLE, plan.module)
    return bool(plan) or django_settings.VARIABLE in os.environ
