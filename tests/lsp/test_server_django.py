"""The server keeps Django set up between saves, and still says what a cold check says."""

import shutil

import psutil
from lsprotocol import types

from support.applications import FOOTER, PAGES, frameworks_python
from support.editor import until
from support.processes import all_gone, descendants, kill_all, still_running
from support.project import REPOSITORY

VIEW = "tickets/views.py::my_tickets"


async def test_a_broken_view_is_shown_at_once_and_then_in_full(project, start_editor):
    shutil.copytree(REPOSITORY / "examples" / "helpdesk", project.root, dirs_exist_ok=True)
    python, views = str(frameworks_python()), project.root / "tickets" / "views.py"
    text = views.read_text()
    editor = await start_editor(project, options={"trusted": True, "interpreter": python})
    await editor.open(views)

    def messages():
        return [each.message for each in editor.diagnostics(views)]

    async def break_the_view(status):
        editor.save(text.replace("in tickets]})", f"in tickets]}}, status={status})"), views)
        cold = project.check("--python", python)[VIEW]["detail"]
        await until(lambda: messages() == [cold])
        await editor.execute("ladderpin.check")

    # New agents then set Django up for the very file that is being edited.
    await editor.execute("ladderpin.check")
    kill_all(agents := descendants(editor.process.pid))
    await until(lambda: all_gone(agents))
    await break_the_view(201)
    agents = psutil.Process(editor.process.pid).children()
    hosts = still_running(host for each in still_running(agents) for host in each.children())
    await break_the_view(202)
    assert hosts and still_running(hosts) == hosts
    said = [each.message for _, marks in editor.published for each in marks]
    assert any("202" in each and "rungs to go" in each for each in said)

    editor.save(
        text.replace("[ticket.title for ticket in tickets]", "[e.title for e in tickets]"), views
    )
    await editor.shows(name=views)


async def test_an_edited_template_gets_one_warning_and_one_accept(project, start_editor):
    project.commit(PAGES)
    python = str(frameworks_python())
    project.pin(None, "--python", python).commit()
    editor = await start_editor(project, options={"trusted": True, "interpreter": python})
    await editor.open("depot/views.py")
    await editor.open(FOOTER)
    editor.save(PAGES[FOOTER].replace("daily", "never"), FOOTER)

    def warnings():
        return [(each.range.start.line, each.message) for each in editor.diagnostics(FOOTER)]

    routes = "this changes GET /about/ and GET /home/: "
    await until(lambda: [(line, text[: len(routes)]) for line, text in warnings()] == [(1, routes)])
    await editor.execute("ladderpin.check")
    assert editor.diagnostics("depot/views.py") == []
    actions = await editor.actions(types.Position(1, 0), FOOTER)
    await editor.execute(actions["Accept this change…"], reason="we have closed")
    await editor.shows(name=FOOTER)
    assert [each.text for each in project.accepted.values()] == ["we have closed"] * 2
