"""The search of an edit, `crash` and evidence, through the real server."""

import pytest

from support.editor import until
from support.project import FEE, FEE_EDITED, MEAN, SLUG, SLUG_EDITED, TRIPLE

OTHER = FEE.replace("fee", "toll")
OTHER_EDITED = FEE_EDITED.replace("fee", "toll")


@pytest.fixture
async def editor(project, start_editor):
    project.pin(FEE).commit()
    editor = await start_editor(project, shows_status=True)
    await editor.open()
    editor.save(FEE_EDITED)
    (mark,) = await editor.shows("changed")
    assert mark.severity == 2 and mark.message.startswith("fee(73519) was 7351, now 0")
    return editor


async def test_pinning_the_old_answer_makes_it_a_change(project, editor):
    await editor.execute((await editor.actions())["Pin this input with its old answer"])
    assert "fee(73519) -> 7351  # given" in project.rungs["app.py::fee"]
    editor.save(FEE)
    await editor.shows()
    assert project.states() == {"app.py::fee": "held"}


async def test_accepting_pins_the_new_answer(project, editor):
    accept = (await editor.actions())["Accept this change…"]
    assert "error" in await editor.execute(accept, reason=" ")
    await editor.execute(accept, reason="a gift")
    await editor.shows()
    assert "fee(73519) -> 0  # given" in project.rungs["app.py::fee"]
    assert project.accepted["src/app.py::fee"].text == "a gift"


async def test_an_answer_that_moved_on_is_not_accepted(project, editor):
    accept, pinned = (
        (await editor.actions())["Accept this change…"],
        project.pin_files,
    )
    project.write(FEE_EDITED.replace("return 0", "return 1"))
    refused = (await editor.execute(accept, reason="a gift"))["refused"]
    assert "look again" in refused["src/app.py::fee"]
    assert project.pin_files == pinned


async def test_it_follows_saves_and_never_blinks(project, editor):
    editor.published.clear()
    editor.save("\n\n" + FEE_EDITED)
    await until(lambda: [each.range.start.line for each in editor.diagnostics()] == [2])
    await editor.counts(changed=1, searching=False)
    assert all(marks for uri, marks in editor.published if uri.endswith("app.py"))
    editor.save(FEE)
    await editor.shows()


async def test_a_committed_edit_is_found_after_a_restart_in_a_closed_file(project, start_editor):
    project.pin(FEE).commit().commit(FEE_EDITED)
    editor = await start_editor(project)
    (mark,) = await editor.shows("changed")
    assert mark.message == project.check()["app.py::fee"]["detail"]


async def test_an_undone_accept_is_taken_back(project, editor):
    committed = project.pin_files
    await editor.execute((await editor.actions())["Accept this change…"], reason="a gift")
    await editor.shows()
    editor.save(FEE)
    await editor.counts(changed=1, searching=False)
    await editor.execute((await editor.actions())["Take the accept back"])
    await editor.shows()
    assert project.pin_files == committed


async def test_accept_all_settles_what_a_review_does(project, start_editor):
    project.pin(FEE + SLUG + TRIPLE).commit().write(FEE_EDITED + MEAN + TRIPLE)
    editor = await start_editor(project, shows_status=True)
    await editor.counts(changed=1, notSettled=1, notPinned=1)
    await editor.execute("ladderpin.acceptAll", {"reason": "the new tariff"})
    project.run("check", "--strict")
    assert sorted(project.accepted) == ["src/app.py::fee", "src/app.py::slug"]


async def test_the_copy_of_head_goes_with_the_server(editor):
    assert list((editor.home / "tmp").iterdir())
    editor.process.terminate()
    await editor.process.wait()
    assert not list((editor.home / "tmp").iterdir())


async def test_a_crash_follows_a_constant(project, start_editor):
    source = "STEP = 5\ndef share(n: int):\n    return 9 // (abs(n) + STEP)\n"
    project.pin(source + MEAN)
    editor = await start_editor(project, options={"trusted": True, "scan": True})
    await editor.open()
    await editor.shows("crash")
    editor.save(source.replace("5", "0") + MEAN)
    await editor.shows("changed", "crash", "crash")


async def test_evidence_and_a_saved_test(project, editor):
    actions = await editor.actions()
    await editor.execute(actions["Show the evidence"])
    text = (await editor.shown_file()).read_text()
    assert "- **claim:** `fee(73519) was 7351, now 0`" in text and "```python" in text
    card = (await editor.execute(actions["Save as a regression test"]))["card"]
    assert (await editor.shown_file()).name == "test_ladderpin_regressions.py"
    project.run("verify", card["id"], expect=1)


async def test_a_function_accepted_since_head_is_left_alone(project, start_editor):
    project.pin(FEE + OTHER).commit().write(FEE.replace("10", "20") + OTHER)
    project.run("accept", "--all", "--reason", "cheaper", "--no-determinism-check")
    editor = await start_editor(project.write(FEE.replace("10", "20") + OTHER_EDITED))
    await editor.open()
    (mark,) = await editor.shows("changed")
    assert mark.message.startswith("toll(")


async def test_the_settings(project, start_editor):
    project.pin(FEE + MEAN).commit().write(FEE_EDITED + MEAN)
    editor = await start_editor(project, options={"trusted": True, "diff": False, "scan": True})
    await editor.open()
    (mark,) = await editor.shows("crash")
    assert mark.message.startswith("mean([]) raises ZeroDivisionError")
    assert "Save as a regression test" in await editor.actions(mark.range.start)
    assert not any(each.code == "changed" for _, marks in editor.published for each in marks)


async def test_an_accept_offers_to_retire_the_test(project, start_editor):
    project.pin(SLUG + TRIPLE).write(SLUG_EDITED + TRIPLE)
    editor = await start_editor(project, answer="Retire")
    await editor.open()
    await editor.shows("changed")
    actions = await editor.actions()
    await editor.execute(actions["Save as a regression test"])
    project.run("verify", "--ci", expect=1)
    await editor.execute(actions["Accept this change…"], reason="underscores")
    await editor.told("retired 1 saved regression test")
    assert "empty" in project.run("verify", "--ci", expect=2).stderr


async def test_odd_strings_stay_data_in_a_card(project, start_editor):
    odd = "def odd(text: str):\n    return text + '```\\n# [a](b) ``` \"'\n"
    editor = await start_editor(project.pin(odd).write(odd.replace("(b)", "(c)")))
    await editor.open()
    await editor.shows("changed")
    await editor.execute((await editor.actions())["Show the evidence"])
    lines = (await editor.shown_file()).read_text().splitlines()
    assert [each for each in lines if each.startswith("`")] == ["````python", "````"]
    assert sum(each.startswith("#") for each in lines) == 1
    assert any(each.startswith("- **claim:** ```` odd(") for each in lines)
