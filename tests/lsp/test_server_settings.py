"""Consent, settings, and pins that change on disk."""

import sys

import pytest
from lsprotocol import types

from support.editor import until
from support.processes import descendants
from support.project import SLUG, SLUG_EDITED


@pytest.fixture
def changed(project):
    return project.pin(SLUG).write(SLUG_EDITED)


@pytest.fixture
def interpreter_ran(changed):
    """The project gets an interpreter of its own, which leaves this file when it starts."""
    mark = changed.root.parent / "interpreter-ran"
    script = f"#!/bin/sh\n: > '{mark}'\nexec '{sys.executable}' \"$@\"\n"
    changed.write({"../.venv/pyvenv.cfg": "", "../.venv/bin/python": script})
    (changed.root / ".venv" / "bin" / "python").chmod(0o755)
    return mark


@pytest.mark.parametrize(
    "session",
    [
        {"options": {"trusted": False}, "answer": "Trust this folder"},
        {"options": {}, "answer": "Do not run"},
        {"options": {}, "configuration": {"trusted": True}},
    ],
)
async def test_nothing_runs_in_an_untrusted_folder(changed, interpreter_ran, start_editor, session):
    editor = await start_editor(changed, **session)
    await editor.open()
    for command in ("ladderpin.check", "ladderpin.update", "ladderpin.pin"):
        assert "not trusted" in (await editor.execute(command))["error"]
    assert not interpreter_ran.exists() and descendants(editor.process.pid) == []
    assert editor.diagnostics() == await editor.lenses() == []


@pytest.mark.parametrize(("answer", "runs"), [("Trust this folder", True), ("Do not run", False)])
async def test_the_question_is_asked_once(changed, interpreter_ran, start_editor, answer, runs):
    files = changed.files()
    for questions in (1, 0):
        editor = await start_editor(changed, options={}, answer=answer)
        await editor.open()
        await editor.shows(*["changed"] * runs)
        assert len(editor.questions) == questions
        await editor.stop()
    assert interpreter_ran.exists() == runs
    assert changed.files() == files


async def test_an_editor_that_cannot_ask_is_offered_an_action(changed, start_editor):
    editor = await start_editor(changed, options={})
    await editor.told("until you choose the code action")
    (trust,) = (await editor.actions()).values()
    await editor.execute(trust)
    await editor.shows("changed")
    refusing = await start_editor(changed, options={"trusted": False})
    assert "not trusted" in (await refusing.execute(trust))["error"]


async def test_on_type_probes_the_buffer_but_accepts_only_what_is_saved(project, start_editor):
    editor = await start_editor(project.pin(SLUG), options={"trusted": True, "run": "onType"})
    await editor.open()
    editor.type(SLUG_EDITED)
    await editor.shows("changed")
    accept = (await editor.actions())["Accept this change…"]
    assert "save app.py first" in (await editor.execute(accept, reason="x"))["error"]
    editor.close()
    await editor.shows()


async def test_off_probes_only_when_asked(changed, interpreter_ran, start_editor):
    editor = await start_editor(changed, configuration={"run": "off"})
    await editor.open()
    assert not interpreter_ran.exists()
    (result,) = (await editor.execute("ladderpin.check"))["pins"]
    assert result["summary"] == {"changed": 1}
    await editor.shows("changed")
    editor.save(SLUG.replace("'-'", "'+'"))
    await editor.shows()


async def test_a_bad_setting_gets_a_message_and_the_default(changed, start_editor):
    editor = await start_editor(changed, configuration={"run": "always", "timeout": "soon"})
    await editor.told("`run` must be onSave, onType or off")
    await editor.shows("changed")


async def test_settings_apply_when_they_change(changed, start_editor):
    editor = await start_editor(changed)
    await editor.shows("changed")
    params = types.DidChangeConfigurationParams({"ladderpin": {"interpreter": "/no/python"}})
    editor.client.workspace_did_change_configuration(params)
    (problem,) = await editor.shows("not-run", name=changed.pin_path)
    assert "/no/python" in problem.message
    await editor.shows()


async def test_pins_are_found_below_the_folder_or_by_the_setting(changed, start_editor):
    editor = await start_editor(changed, folder_uris=[changed.root.parent.as_uri()])
    await editor.shows("changed")
    changed.pin_path.rename(changed.root / "frozen.json")
    (changed.root / "behaviour.pin").rename(changed.root / "frozen.pin")
    editor = await start_editor(changed, configuration={"pin": "frozen.json"})
    await editor.shows("changed")


async def test_a_file_opened_without_a_folder_finds_its_pin(changed, start_editor):
    editor = await start_editor(changed, folder_uris=[])
    await editor.open()
    await editor.shows("changed")


async def test_the_pin_is_reloaded_even_if_the_editor_watches_no_files(changed, start_editor):
    editor = await start_editor(changed)
    await editor.shows("changed")
    original = changed.pin_files
    changed.run("accept", "--all", "--reason", "from the terminal")
    await editor.shows()
    for content, codes in ((original, ["changed"]), ({}, []), (original, ["changed"])):
        changed.restore_pin(content)
        await editor.shows(*codes)
    await editor.shows(name=changed.pin_path)


@pytest.mark.parametrize("name", ["behaviour.pin.json", "behaviour.pin/src/app.py.pin"])
async def test_a_bad_pin_is_a_diagnostic_on_its_file(changed, start_editor, name):
    editor = await start_editor(changed)
    await editor.shows("changed")
    original = (file := changed.root / name).read_text()
    file.write_text(original.replace("\n", "\n<<<<<<< HEAD\n", 1))
    (problem,) = await editor.shows("bad-pin", name=file)
    assert "merge-conflict" in problem.message and problem.range.start.line == 1
    await editor.shows()
    assert await editor.lenses() == []
    file.write_text(original)
    await editor.shows(name=file)
    await until(editor.diagnostics)
