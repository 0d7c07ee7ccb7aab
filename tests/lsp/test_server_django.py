"""The server keeps Django set up between saves, and still says what a cold check says."""

import shutil

from support.applications import frameworks_python
from support.editor import until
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

    for status in (201, 202):
        await editor.execute("ladderpin.check")
        editor.save(text.replace("in tickets]})", f"in tickets]}}, status={status})"), views)
        cold = project.check("--python", python)[VIEW]["detail"]
        await until(lambda cold=cold: messages() == [cold])
    said = [each.message for _, marks in editor.published for each in marks]
    assert any("202" in each and "rungs still to run" in each for each in said)

    editor.save(
        text.replace("[ticket.title for ticket in tickets]", "[e.title for e in tickets]"), views
    )
    await editor.shows(name=views)
