import os

import pytest

from support.editor import Editor
from support.pins import PINS
from support.project import Project


@pytest.fixture(autouse=True)
def shared_pins(tmp_path_factory, worker_id):
    own = tmp_path_factory.getbasetemp()
    PINS.start_a_test((own if worker_id == "master" else own.parent) / "pins")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LADDERPIN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def outside(tmp_path):
    """A folder beside the project, which probing must leave as it is."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "ledger").write_text("untouched")
    yield folder
    assert {each.name: each.read_text() for each in folder.iterdir()} == {"ledger": "untouched"}


@pytest.fixture
async def start_editor(tmp_path):
    """Starts real servers over stdio, and stops them at the end."""
    editors = []

    async def start(*projects, **options):
        editors.append(editor := Editor(tmp_path / "home"))
        await editor.start(*projects, **options)
        return editor

    yield start
    for editor in editors:
        await editor.stop()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skipped test is a failure: {report.longrepr[-1]}"
    return report
