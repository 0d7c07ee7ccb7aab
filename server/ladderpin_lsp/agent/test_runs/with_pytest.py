"""Runs tests with the project's own pytest, under its own configuration."""

from __future__ import annotations

import contextlib
import io
import os
import re
import unittest
from collections.abc import Generator
from typing import Any

import pytest

from ...model.protocol.suite import Status
from ...model.text import shorten
from ..world.disk import FOR_PYTEST
from .endings import PASSED, SKIPPED, TestEnding, failure
from .session import TestSession

_ARGUMENTS = (
    # Rewritten assertions would be compiled anew for every run, and are only for reading.
    "--assert=plain",
    f"--override-ini=cache_dir={FOR_PYTEST}-cache",
    "--maxfail=0",
    "--continue-on-collection-errors",
)
_FOR_PLUGINS = (
    "--capture=sys",
    f"--basetemp={FOR_PYTEST}",
    "--tb=no",
    "--numprocesses=0",
    "--dist=no",
    "--no-cov",
    "--randomly-dont-reorganize",
    "--randomly-seed=1",
)
"""Each is passed only if a plugin takes it. A project can turn off even pytest's own plugins."""
_LACKS_A_PLUGIN = re.compile(
    "unrecognized arguments|Missing required plugins|Unknown config option"
)
_WIDTH = 160
_OWN_FIXTURE = "_ladderpin_starts_the_test"
_Wrapper = Generator[None, Any, None]


def run(session: TestSession) -> None:
    plugin = _Plugin(session)
    try:
        with contextlib.redirect_stderr(io.StringIO()) as complaints:
            status = pytest.main([*_ARGUMENTS, *session.files], plugins=[plugin])
        ending = plugin.early_failure or _refusal(status, complaints.getvalue())
    except Exception as error:
        ending = failure(error, session.request.tree.root)
    if not plugin.has_collected:
        session.import_failed("", ending)
        session.collected(())


def _refusal(status: int, complaints: str) -> TestEnding:
    said = [line for line in complaints.splitlines() if "error" in line.lower()]
    why = said[-1].rpartition("error: ")[2] if said else f"status {int(status)}"
    wanted = "a plugin that pytest's settings need" if _LACKS_A_PLUGIN.search(complaints) else ""
    return TestEnding(Status.NOT_RUN, f"pytest stopped: {shorten(why.strip(), _WIDTH)}", wanted)


def _quieten_plugins(config: Any, parser: Any, args: list[str]) -> None:
    """Tells plugins to stand aside, and keeps their ini keys known for `--strict-config`."""
    _, unknown = parser.parse_known_and_unknown_args(list(_FOR_PLUGINS))
    args += [argument for argument in _FOR_PLUGINS if argument not in unknown]
    # These two act before the arguments are parsed again.
    vars(config.known_args_namespace).update(capture="sys", no_cov=True)
    # It has declared its ini keys by now, and would go on to take our descriptors.
    config.pluginmanager.set_blocked("faulthandler")
    if not config.pluginmanager.hasplugin("cacheprovider"):
        parser.addini("cache_dir", "ladderpin sets this, whether there is a cache or not")


class _Plugin:
    def __init__(self, session: TestSession) -> None:
        self._session = session
        self._root = session.request.tree.root
        self._ending = PASSED
        self.early_failure: TestEnding | None = None
        self.has_collected = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: Any, parser: Any, args: list[str]
    ) -> _Wrapper:
        _quieten_plugins(early_config, parser, args)
        outcome = yield
        if outcome.excinfo:
            self.early_failure = self._failure_to_import(outcome.excinfo[1])

    @pytest.hookimpl(tryfirst=True)
    def pytest_internalerror(self, excinfo: Any) -> None:
        self.early_failure = failure(excinfo.value, self._root)._replace(status=Status.NOT_RUN)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """We keep the time, and its signal would be refused."""
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        if self._session.takes_files_apart:
            self._session.fork_for_each_file()
            session.config.args[:] = self._session.files

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[Any] | None:
        return None if self._session.may_hold_a_wanted_test(name) else []

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.File):
            self._session.importing(self._file_of(collector))

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            file = self._file_of(node)
            ending = self._failure_to_import(call.excinfo.value)
            self._session.import_failed("" if os.path.isdir(file) else file, ending)

    def _failure_to_import(self, error: BaseException) -> TestEnding:
        if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
            error = error.__cause__ or error
        return failure(error, self._root)

    def _file_of(self, node: Any) -> str:
        path = node.path if hasattr(node, "path") else node.fspath
        return os.path.relpath(path, self._root).replace(os.sep, "/")

    def _name_of(self, item: Any) -> str:
        return f"{self._file_of(item)}::{item.nodeid.partition('::')[2]}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self.has_collected = True
        named = {self._name_of(each): each for each in session.items}
        todo = self._session.collected(named)
        items = session.items = [item for name, item in named.items() if name in todo]
        for item, following in zip(items, [*items[1:], None]):
            if item.get_closest_marker("django_db") and "django_db_setup" not in item.fixturenames:
                # Or the tables would be made again in the fork of each test.
                item.fixturenames.insert(0, "django_db_setup")
            self._ending = PASSED
            self._session.before(self._name_of(item))
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            self._session.after(self._ending)
        self._session.end()
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> _Wrapper:
        """A fixture draws the same, whichever tests and fixtures have come before it."""
        name = f"{request.node.nodeid} {fixturedef.baseid} {fixturedef.argname}"
        held = self._session.world.chance.holding_the_inputs(f"{name} {request.param_index}")
        with contextlib.nullcontext() if fixturedef.argname == _OWN_FIXTURE else held:
            yield

    @pytest.fixture(autouse=True, name=_OWN_FIXTURE)
    def _start(self) -> None:
        """The first of a test's own fixtures, which come after those that it shares."""
        if not self._session.start():
            pytest.skip()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        """For an item that takes no fixtures."""
        if not self._session.start():
            pytest.skip()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> _Wrapper:
        report = (yield).get_result()
        if self._ending != PASSED or report.passed:
            return
        error = call.excinfo.value if call.excinfo else AssertionError(str(report.longrepr))
        was_skipped = report.skipped or isinstance(error, unittest.SkipTest)
        self._ending = SKIPPED if was_skipped else failure(error, self._root)
