"""Runs tests with `unittest`, or as Django's runner would, for a project without pytest."""

from __future__ import annotations

import contextlib
import os
import sys
import unittest
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from ...model.protocol.suite import Status
from ...model.refs import is_within
from ..importing import by_path
from .endings import PASSED, SKIPPED, TestEnding, failure
from .session import TestSession

_WITHOUT_PYTEST = TestEnding(
    Status.NOT_RUN, "its tests need pytest, which is not installed", "pytest"
)


def run(session: TestSession, in_django: bool) -> None:
    root = session.request.tree.root
    try:
        django = _Django() if in_django else None
    except Exception as error:
        session.import_failed("", failure(error, root))
        session.collected(())
        return
    if session.takes_files_apart:
        if django:
            django.get_ready()
        session.fork_for_each_file()
    named = dict(_collect(session))
    todo = session.collected(named)
    result = _Result(root)
    for name in (each for each in named if each in todo):
        session.before(name)
        if django:
            django.get_ready()
            django = None
        # A class whose set-up has failed is not tried again, so its other tests end the same way.
        if not getattr(type(named[name]), "_classSetupFailed", False):
            result.ending = PASSED
        starting: Any = _Starting(named[name], session)
        unittest.TestSuite([starting]).run(result)
        session.after(result.ending)
    session.end()


class _Django:
    """Does what `manage.py test` does around the tests."""

    def __init__(self) -> None:
        import django
        from django.conf import settings
        from django.test.utils import get_runner

        django.setup()
        self._runner = get_runner(settings)(verbosity=0, interactive=False)
        self._runner.setup_test_environment()
        self._models: list[type] | None = None

    def get_ready(self) -> None:
        """Makes the tables that are not there yet, and imports what the system checks would."""
        from django.apps import apps
        from django.template import engines
        from django.urls import get_resolver

        if self._models != (models := apps.get_models()):
            self._models = models
            self._runner.setup_databases()
        # The test that needs these meets the same error.
        with contextlib.suppress(Exception):
            engines.all()
            _ = get_resolver().reverse_dict


def _collect(session: TestSession) -> Iterator[tuple[str, Any]]:
    request, wanted = session.request, session.files or ["."]
    files = [each for each in request.files if any(is_within(each, path) for path in wanted)]
    for file in (each for each in files if each.endswith(".py")):
        session.importing(file)
        try:
            if not os.path.isfile(os.path.join(os.path.dirname(file), "__init__.py")):
                sys.path.insert(0, os.path.abspath(os.path.dirname(file)))
            module = by_path.import_file(request.tree.root, file, request.tree.unsaved)
            tests = list(_cases(unittest.defaultTestLoader.loadTestsFromModule(module)))
        except unittest.SkipTest:
            continue
        except (Exception, SystemExit) as error:
            session.import_failed(file, failure(error, request.tree.root))
            continue
        if not tests and _needs_pytest(module):
            session.import_failed(file, _WITHOUT_PYTEST)
        for test in tests:
            kind, is_doctest = type(test), hasattr(test, "_dt_test")
            name = test.id() if is_doctest else f"{kind.__name__}::{test._testMethodName}"
            yield f"{file}::{name}", test


def _needs_pytest(module: ModuleType) -> bool:
    own = (
        name
        for name, each in vars(module).items()
        if type(each) in (FunctionType, type) and each.__module__ == module.__name__
    )
    return "pytest" not in sys.modules and any(each.lower().startswith("test") for each in own)


def _cases(suite: Any) -> Iterator[Any]:
    for each in suite:
        yield from _cases(each) if isinstance(each, unittest.BaseTestSuite) else [each]


class _Result(unittest.TestResult):
    def __init__(self, root: str) -> None:
        super().__init__()
        self._root = root
        self.ending = PASSED
        self._testRunEntered = True
        """So that no suite takes itself for the outermost, and tears its class down."""

    def addError(self, test: Any, err: Any) -> None:
        if self.ending.status is not Status.FAILED:
            self.ending = failure(err[1], self._root)

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err is not None:
            self.addError(test, err)

    def addSkip(self, test: Any, reason: Any) -> None:
        self.ending = SKIPPED

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.ending = SKIPPED

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.ending = TestEnding(Status.FAILED, "it was expected to fail")


class _Starting:
    """Stands in a suite for a test. The suite sets up the class that `__class__` gives it."""

    def __init__(self, test: Any, session: TestSession) -> None:
        self._test = test
        self._session = session

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._test)

    def countTestCases(self) -> int:
        return 1

    def __call__(self, result: _Result) -> None:
        if self._session.start():
            self._test(result)
