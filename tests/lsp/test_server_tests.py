"""Rungs under the project's own tests, through the server."""

from lsprotocol import types

from support.editor import until
from support.processes import depth_of, descendants, still_running
from support.suites import (
    POINTS,
    POINTS_CHANGE,
    POINTS_PROJECT,
    POINTS_TESTS,
    TESTS,
    pin_with_tests,
)

ON_POINTS = types.Position(2, 5)
OTHER = "\ndef other(n):\n    return n + 1\n"
OTHER_TEST = (
    "\ndef test_other():\n    import app\n    assert app.other(type('N', (int,), {})(41)) > 0\n"
)


async def test_a_warning_names_its_test_and_hover_links_to_it(project, start_editor):
    pin_with_tests(project, POINTS_PROJECT)
    editor = await start_editor(project)
    await editor.open()
    editor.save(POINTS.replace("* 3", "* 4"))
    await editor.shows("changed")
    (warning,) = editor.diagnostics()
    assert warning.message.startswith(POINTS_CHANGE)
    test = (project.root / "tests" / "test_app.py").as_uri()
    (related,) = warning.related_information
    assert (related.location.uri, related.location.range.start.line) == (test, 13)
    assert f"| `21` | `28` | inside [`test_a_regular`]({test}#L14) |" in await editor.hover(
        ON_POINTS
    )

    accept = (await editor.actions(ON_POINTS))["Accept this change…"]
    await editor.execute(accept, reason="more points")
    await editor.shows()

    await editor.open(test)
    editor.save(POINTS_TESTS.replace("= 7", "= 8"), test)
    await editor.execute("ladderpin.check")
    await editor.execute((await editor.actions(ON_POINTS))["Renew its rungs under tests"])
    assert "Card(visits=8)) -> 32" in project.pin_text


async def test_a_save_runs_only_the_tests_that_reach_it(project, start_editor):
    """The test of `points` passes only until a flag is raised, where no cache can see it."""
    flag = project.root / ".venv-flag" / "site-packages" / "flag.py"
    flag.parent.mkdir(parents=True)
    flag.write_text("VISITS = 7\n")
    tests = POINTS_TESTS.replace(
        "visits = 7",
        "visits = __import__('runpy').run_path('.venv-flag/site-packages/flag.py')['VISITS']",
    )
    pin_with_tests(project, {"app.py": POINTS + OTHER, TESTS: tests + OTHER_TEST})
    editor = await start_editor(project)
    await editor.open()
    await editor.execute("ladderpin.check")
    flag.write_text("VISITS = 0\n")

    editor.save(POINTS + OTHER.replace("+ 1", "+ 2"))
    await editor.execute("ladderpin.check")
    (warning,) = editor.diagnostics()
    assert warning.message.startswith("other(") and "test_other" in warning.message

    editor.save(POINTS.replace("card.visits * 3", "3 * card.visits") + OTHER)
    await until(
        lambda: ["test_a_regular" in each.message for each in editor.diagnostics()] == [True]
    )


async def test_a_newer_save_ends_the_tests_and_keeps_their_host(project, start_editor):
    pin_with_tests(project, POINTS_PROJECT)
    editor = await start_editor(project, options={"trusted": True, "diff": False})
    await editor.open()
    await editor.execute("ladderpin.check")
    warm = descendants(editor.process.pid)

    # A lock, since other waits take no time in the world.
    waits = (
        "    lock = __import__('_thread').allocate_lock()\n"
        "    lock.acquire()\n"
        "    lock.acquire(timeout=700 * (card.visits == 7))\n"
    )
    editor.save(POINTS.replace("    return", waits + "    return"))

    def waiting():
        return [e for e in descendants(editor.process.pid) if e not in warm and depth_of(e) > depth]

    depth = max(map(depth_of, warm)) + 1
    stuck = await until(waiting)
    warm = still_running(warm)
    editor.save(POINTS.replace("* 3", "* 4"))
    await editor.shows("changed")
    assert editor.diagnostics()[0].message.startswith(POINTS_CHANGE)
    assert still_running(stuck) == []
    assert still_running(warm) == warm
