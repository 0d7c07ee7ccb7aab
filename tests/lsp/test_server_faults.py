"""Faults that other language servers and snapshot tools have shipped."""

import asyncio
import subprocess
import sys

import psutil
import pytest
from lsprotocol import types

from ladderpin_lsp.pool.pool import WORKERS
from support import tools
from support.editor import until
from support.processes import all_gone, descendants, still_running, workers
from support.project import SLUG, SLUG_EDITED, TRIPLE, TRIPLE_EDITED, WAITS_FOR_EVER, Project

NEVER_LOADS = WAITS_FOR_EVER + "slug = print\n"


async def test_two_spellings_are_one_file_and_the_clients_is_echoed(tmp_path, start_editor):
    project = Project(tmp_path / "C:" / "é #1").pin(SLUG).write(SLUG_EDITED)
    editor = await start_editor(project)
    await editor.shows("changed")
    other = editor.uri("app.py").replace("C%3A", "C:").replace("%C3%A9", "%c3%a9")
    await editor.open(other)
    await editor.shows("changed", name=other)
    await editor.shows()
    editor.save(SLUG, other)
    await editor.shows(name=other)


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 12), ("utf-16", 10), ("utf-32", 9)])
async def test_the_range_is_the_name_in_each_encoding(project, start_editor, encoding, column):
    editor = await start_editor(project.pin(SLUG), encoding=encoding)
    await editor.open()
    editor.save("\f\n# \u2028 \f\n_ = '😀'; slug = str\n")
    (warning,) = await editor.shows("changed")
    assert warning.range == types.Range(types.Position(2, column), types.Position(2, column + 4))
    assert await editor.hover(warning.range.start)


async def test_pinned_by_the_real_path_and_opened_through_a_link(project, start_editor, tmp_path):
    project.pin(SLUG, shared_only=True)
    (tmp_path / "link").symlink_to(project.root)
    editor = await start_editor(Project(tmp_path / "link"))
    await editor.open()
    assert await editor.lens_titles() == ["held: 29 rungs"]
    editor.save(SLUG_EDITED)
    await editor.shows("changed")
    assert all("/link/" in uri for uri, _ in editor.published)


async def test_a_crlf_checkout_holds(project, start_editor):
    project.pin("def slug(n):\n    return '''a\nb''' + n\n", shared_only=True)
    for path in (project.pin_path, project.root / "src" / "app.py"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    editor = await start_editor(project)
    await editor.open()
    assert await editor.lens_titles() == ["held: 29 rungs"]


@pytest.mark.parametrize("notified", [True, False])
async def test_a_renamed_or_deleted_file_loses_its_diagnostics(project, start_editor, notified):
    editor = await start_editor(project.pin(SLUG).write(SLUG_EDITED))
    await editor.shows("changed")
    for files, codes in (
        ({"app.py": None, "new.py": SLUG_EDITED}, ["changed"]),
        ({"new.py": None}, []),
    ):
        project.write(files)
        if notified:
            editor.files_changed(*files)
        await editor.shows(*codes, name="new.py")
        await editor.shows()


async def test_a_newer_save_cancels_older_work_whose_result_never_shows(project, start_editor):
    editor = await start_editor(project.pin(SLUG), configuration={"timeout": 600})
    await editor.open()
    await editor.lens_titles()
    editor.save(NEVER_LOADS)
    stuck = await until(lambda: workers(editor.process.pid))
    assert "being checked again" in (await editor.lenses())[0].command.title
    editor.save(SLUG_EDITED)
    await editor.shows("changed")
    await until(lambda: all_gone(stuck))
    assert {each.code for _, marks in editor.published for each in marks} == {"changed"}


async def test_the_saved_file_does_not_wait_for_the_others(project, start_editor):
    project.pin({"a.py": SLUG, "app.py": TRIPLE}).write({"a.py": NEVER_LOADS})
    editor = await start_editor(project, configuration={"timeout": 600})
    await editor.open(wait=False)
    await until(lambda: workers(editor.process.pid))
    editor.save(TRIPLE_EDITED)
    await editor.shows("changed")


async def test_a_fixed_file_stays_clean_while_slow_work_is_interrupted(project, start_editor):
    project.pin({"a.py": SLUG, "app.py": TRIPLE, "b.py": TRIPLE}).write(TRIPLE_EDITED)
    editor = await start_editor(project, configuration={"timeout": 600})
    await editor.open("b.py")
    await editor.shows("changed")
    project.write({"a.py": NEVER_LOADS})
    editor.save(TRIPLE)
    await editor.shows()
    editor.save(TRIPLE_EDITED, "b.py")
    await editor.shows("changed", name="b.py")
    assert editor.diagnostics() == []


async def test_a_package_installed_while_the_server_runs_is_found(project, start_editor):
    tools.make_environment(project.pin(TRIPLE).root / ".venv")
    editor = await start_editor(project.write({"../../sibling/factor.py": "K = 4"}))
    await editor.open()
    await editor.lens_titles()
    (site,) = project.root.glob(".venv/lib/*/site-packages")
    (site / "editable.pth").write_text(str(project.root.parent / "sibling"))
    editor.save("from factor import K\n" + TRIPLE.replace("3", "K"))
    await editor.shows("changed")


async def test_cancelling_the_progress_stops_the_work(project, start_editor):
    editor = await start_editor(
        project.pin(SLUG).write(NEVER_LOADS), configuration={"timeout": 600}
    )
    stuck = await until(lambda: editor.progress and workers(editor.process.pid))
    params = types.WorkDoneProgressCancelParams(editor.progress[-1][0])
    editor.client.window_work_done_progress_cancel(params)
    await until(lambda: all_gone(stuck) and editor.progress[-1][1]["kind"] == "end")


async def test_a_cancelled_command_stops_and_writes_nothing(project, start_editor):
    editor = await start_editor(
        project.write(WAITS_FOR_EVER + "K = 1\nK = 3\n" + TRIPLE.replace("3", "K"))
    )
    params = types.ExecuteCommandParams(command="ladderpin.pin")
    reply = editor.client.protocol.send_request("workspace/executeCommand", params, msg_id="pin")
    await until(lambda: workers(editor.process.pid))
    editor.client.cancel_request(types.CancelParams("pin"))
    await until(lambda: reply.done() and editor.progress[-1][1]["kind"] == "end", 20)
    await until(lambda: not workers(editor.process.pid), 20)
    assert not project.pin_path.exists()


@pytest.mark.parametrize("victim", ["server", "editor", "connection"])
async def test_no_worker_is_left_after_a_kill_in_mid_probe(project, start_editor, victim):
    project.pin(SLUG).write(NEVER_LOADS)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as owner:
        editor = await start_editor(project, process_id=owner.pid, configuration={"timeout": 600})
        await until(lambda: workers(editor.process.pid))
        started = [psutil.Process(editor.process.pid), *descendants(editor.process.pid)]
        if victim == "editor":
            owner.kill()
            owner.wait()
        else:
            editor.process.kill() if victim == "server" else editor.process.stdin.close()
        await until(lambda: all_gone(started), 20)
        await editor.process.wait()
        owner.kill()


async def test_the_next_save_works_after_the_agents_are_killed(project, start_editor):
    editor = await start_editor(project.pin(SLUG))
    await editor.open()
    await editor.lens_titles()
    for agent in descendants(editor.process.pid):
        agent.kill()
    editor.save(SLUG_EDITED)
    await editor.shows("changed")


async def test_each_folder_is_probed_by_its_own_interpreter(tmp_path, start_editor):
    projects = [Project(tmp_path / name).pin(TRIPLE) for name in ("three", "four")]
    for each, factor in zip(projects, (3, 4)):
        tools.make_environment(each.root / ".venv")
        (site,) = each.root.glob(".venv/lib/*/site-packages")
        (site / "factor.py").write_text(f"K = {factor}")
        each.write("from factor import K\n" + TRIPLE.replace("3", "K"))
    editor = await start_editor(*projects)
    await editor.shows("changed", name=projects[1].root / "src" / "app.py")
    await editor.open()
    assert (await editor.lens_titles())[0].startswith("held")


async def test_a_checkout_that_changes_500_files_and_the_pin(project, start_editor):
    def branch(extra):
        return {f"m{n}.py": f"def f(x):\n    return x * 2 + {n + extra}\n" for n in range(500)}

    other_pin = project.pin(branch(1), "--no-determinism-check", shared_only=True).pin_files
    editor = await start_editor(
        project.pin(branch(0), "--no-determinism-check", shared_only=True).write(
            {"m0.py": branch(1)["m0.py"]}
        )
    )
    await editor.shows("changed", name="m0.py")
    project.write({**branch(1), "m499.py": "def f(x):\n    return x\n"})
    editor.files_changed(*branch(1))
    project.restore_pin(other_pin)
    editor.files_changed(project.pin_path)
    while [uri for uri, marks in dict(editor.published).items() if marks] != [
        editor.uri("m499.py")
    ]:
        # Each agent, its child at work, and the one before, which is killed but may not have ended.
        assert len(still_running(descendants(editor.process.pid))) <= 3 * WORKERS
        await asyncio.sleep(0.02)


async def test_the_connection_survives_code_that_uses_the_standard_streams(project, start_editor):
    editor = await start_editor(project.pin(SLUG))
    await editor.open()
    editor.save(
        "import os, sys\nprint('Content-Length: 5')\nos.write(1, b'junk')\n"
        "def slug(title):\n    print(title, file=sys.__stdout__, flush=True)\n    return input()\n"
    )
    (warning,) = await editor.shows("changed")
    assert "raises EOFError" in warning.message
    assert await editor.hover(warning.range.start)
