"""The main job, through a real server over stdio."""

import asyncio

import pytest
from lsprotocol import types

from support import tools
from support.editor import until
from support.javascript import MAKE_SLUG, js_prober
from support.project import (
    INVOICE,
    SLUG,
    SLUG_EDITED,
    SLUG_MESSAGE,
    TRIPLE,
    TRIPLE_EDITED,
    WAITS_FOR_EVER,
)

NAME = types.Position(0, 5)
ACCEPT = "Accept this change…"
Severity = types.DiagnosticSeverity


@pytest.fixture
async def warned(project, start_editor):
    """An editor that shows one warning, on `slug`."""
    editor = await start_editor(project.pin(SLUG + TRIPLE))
    await editor.open()
    editor.save(SLUG_EDITED + TRIPLE)
    await editor.shows("changed")
    return editor


async def test_a_new_exception_keeps_its_line_through_saves(project, start_editor):
    editor = await start_editor(project.pin(SLUG + TRIPLE))
    await editor.open()
    words = "now raises NameError: name 'm' is not defined (src/app.py:%d)"
    for comments in range(3):
        editor.save(
            SLUG + TRIPLE.replace("    return n", "    # Soon.\n" * comments + "    return m")
        )
        expected = words % (4 + comments)
        await until(lambda text=expected: any(text in d.message for d in editor.diagnostics()))


async def test_edit_save_warning_hover_view_accept_on_a_real_library(project, start_editor):
    tools.library("boltons==26.2.0", "boltons", project)
    editor, name = (
        await start_editor(project.pin(None, "--no-determinism-check", shared_only=True)),
        "boltons/strutils.py",
    )
    await editor.open(name)
    assert editor.diagnostics(name) == []
    source = (project.root / "src" / name).read_text()
    editor.save(source.replace("w.capitalize() or '_'", "w.upper() or '_'"), name)

    (warning,) = await editor.shows("changed", name=name)
    assert (warning.source, warning.severity) == ("ladderpin", Severity.Warning)
    assert warning.message.startswith("under2camel('abc') was 'Abc', now 'ABC' (")
    start, end = warning.range.start, warning.range.end
    assert source.split("\n")[start.line][start.character : end.character] == "under2camel"

    hover = await editor.hover(start, name)
    assert "|:--|\n| ≠ | `under2camel('abc')` | `'Abc'` | `'ABC'` |" in hover
    assert "unchecked, which is not a pass" in hover

    actions = await editor.actions(start, name)
    await editor.execute(actions["View differing rungs"])
    listing = (await editor.shown_file()).read_text()
    assert "-under2camel('abc') -> 'Abc'\n+under2camel('abc') -> 'ABC'\n" in listing

    await editor.execute(actions[ACCEPT], reason="shouting is the *new* style")
    await editor.shows(name=name)
    assert "shouting" in project.accepted[f"src/{name}::under2camel"].text
    hover = await editor.hover(start, name)
    assert "held" in hover and r"shouting is the \*new\* style" in hover
    assert set(project.states().values()) == {"held"}


async def test_undoing_the_edit_clears_the_warning(warned):
    assert warned.diagnostics()[0].message == SLUG_MESSAGE
    warned.save(SLUG + TRIPLE)
    await warned.shows()


async def test_every_lens_is_also_an_action(warned):
    assert await warned.lens_titles() == [
        "changed: 5 of 38 rungs differ",
        "Accept…",
        "held: 37 rungs",
    ]
    for lens in await warned.lenses():
        offered = (await warned.actions(lens.range.start)).values()
        assert (lens.command.command, lens.command.arguments) in [
            (each.command, each.arguments) for each in offered
        ]
    assert await warned.actions(types.Position(2, 5), automatic=True) == {}
    assert warned.lens_refreshes


@pytest.mark.parametrize("quits", [False, True])
async def test_a_reason_saved_in_the_scratch_file_completes_the_accept(project, warned, quits):
    await warned.execute((await warned.actions())[ACCEPT])
    scratch = await warned.shown_file()
    assert SLUG_MESSAGE in scratch.read_text()
    scratch.write_text("#12 asked for it\n" + scratch.read_text())
    await (warned.stop() if quits else warned.shows())
    assert project.accepted["src/app.py::slug"].text == "#12 asked for it"


async def test_a_blank_reason_changes_nothing(project, warned):
    before, accept = project.pin_files, (await warned.actions())[ACCEPT]
    assert "blank" in (await warned.execute(accept, reason=" "))["error"]
    await warned.execute(accept, reason=None)
    scratch = await warned.shown_file()
    await warned.stop()
    assert project.pin_files == before
    assert not scratch.parent.exists()


async def test_a_client_that_cannot_open_the_scratch_file_is_told_its_path(project, start_editor):
    editor = await start_editor(project.pin(SLUG).write(SLUG_EDITED), shows_documents=False)
    await editor.shows("changed")
    result = await editor.execute((await editor.actions())[ACCEPT])
    assert result["pending"].endswith((await editor.told("write the reason")).split()[-1])


async def test_an_accept_is_refused_if_the_file_now_answers_otherwise(project, warned):
    before, accept = project.pin_files, (await warned.actions())[ACCEPT]
    project.write(SLUG.replace("'-'", "'+'") + TRIPLE)
    assert (await warned.execute(accept, reason="underscores"))["refused"]
    await warned.told("no longer gives the answers that were shown")
    assert project.pin_files == before


async def test_accept_all_covers_what_was_shown_and_no_more(project, start_editor):
    project.pin({"app.py": SLUG + TRIPLE, "other.py": TRIPLE})
    editor = await start_editor(project.write(SLUG_EDITED + TRIPLE_EDITED))
    await editor.shows("changed", "changed")
    accept_all = (await editor.actions())["Accept all 2 changes in this file…"]
    project.write({"other.py": TRIPLE_EDITED})
    await editor.execute(accept_all, reason="both")
    await editor.shows()
    await editor.shows("changed", name="other.py")
    await editor.execute("ladderpin.acceptAll", {"reason": "the rest"})
    await editor.shows(name="other.py")


@pytest.mark.parametrize(
    ("source", "code", "severity", "fix"),
    [
        ("def slug(a, b):\n    return a + b\n", "arity", Severity.Information, "Pin slug again…"),
        (
            "def slug(a):\n    import os\n    os.kill(os.getpid(), 0)\n",
            "unprobeable",
            Severity.Warning,
            "Stop pinning slug…",
        ),
        (
            SLUG.replace("    return", "    open('slugs.log', 'a').close()\n    return"),
            "unprobeable",
            Severity.Warning,
            "Accept this side effect…",
        ),
        ("", "missing", Severity.Information, "Stop pinning slug…"),
        (
            "def key(text):\n    return '-'.join(str.lower(text).split(' '))\n",
            "missing",
            Severity.Information,
            "Carry the pin over to key",
        ),
    ],
)
async def test_a_look_is_shown_and_can_be_settled(
    project, start_editor, source, code, severity, fix
):
    warned = await start_editor(project.pin(SLUG + TRIPLE, shared_only=code == "arity"))
    await warned.open()
    warned.save(source + TRIPLE)
    (look,) = await warned.shows(code)
    assert look.severity == severity
    await warned.execute((await warned.actions())[fix], reason="on purpose")
    await warned.shows()
    assert set(project.states().values()) == {"held"}


async def test_a_missing_function_is_also_marked_on_its_line_in_the_pin(project, warned):
    warned.save(TRIPLE)
    (look,) = await warned.shows("missing", name=project.pin_file())
    assert project.pin_file().read_text().splitlines()[look.range.start.line] == "def slug"


async def test_an_ambiguous_move_is_marked_on_each_candidate(project, warned):
    project.write({"a.py": SLUG, "b.py": SLUG})
    warned.save(TRIPLE)
    for name in ("a.py", "b.py"):
        await warned.shows("ambiguous", name=name)


async def test_a_broken_file_gets_one_note_in_all(warned):
    warned.save(SLUG + TRIPLE + "def (")
    (note,) = await warned.shows("unprobeable")
    assert (note.severity, note.range.start.line) == (Severity.Information, 4)
    assert note.message.startswith("2 pinned functions not compared")


async def test_a_new_function_gets_a_lens_and_no_diagnostic(project, start_editor):
    editor = await start_editor(project.pin(TRIPLE).write(SLUG + TRIPLE))
    await editor.open()
    assert editor.diagnostics() == []
    await editor.execute((await editor.lenses())[0].command, ref="src/app.py::slug")
    assert [each[:5] for each in await editor.lens_titles()] == ["held:", "held:"]


async def test_hover_says_why_a_function_is_not_pinned(project, start_editor):
    editor = await start_editor(
        project.pin("def load(path):\n    open(path)\n" + TRIPLE, shared_only=True)
    )
    await editor.open()
    assert "not pinned" in await editor.hover(NAME)
    assert await editor.hover(types.Position(1, 5)) is None


async def test_an_answer_stays_text_in_the_hover(warned):
    warned.save("def slug(title):\n    return '`|[x](command:y)\\n'\n" + TRIPLE)
    await until(lambda: "command" in warned.diagnostics()[0].message)
    assert r"`` '`\|[x](command:y)\n' ``" in await warned.hover(NAME)


async def test_unsaved_text_is_not_probed_and_not_vouched_for(warned):
    warned.type("# one\n# two\n" + SLUG + TRIPLE)
    lens, *_ = await warned.lenses()
    assert lens.command.title == "changed: 5 of 38 rungs differ (as last saved)"
    assert lens.range.start == types.Position(2, 4)


async def test_a_save_probes_what_depends_on_it_open_or_not(project, start_editor):
    project.pin(TRIPLE).write({"k.py": "K = 3\n"})
    editor = await start_editor(project.write("from k import K\n" + TRIPLE.replace("3", "K")))
    await editor.open("k.py")
    editor.save("K = 4\n", "k.py")
    await editor.shows("changed")


async def test_pin_from_the_editor_and_pinning_again_means_update(project, start_editor):
    editor = await start_editor(project.write(SLUG))
    await editor.open(wait=False)
    await editor.execute((await editor.actions())["Pin this project with ladderpin"])
    rungs = 29 + len(project.rungs["app.py::slug"])
    assert await editor.lens_titles() == [f"held: {rungs} rungs"]
    editor.save(SLUG_EDITED + TRIPLE)
    await editor.execute("ladderpin.pin")
    assert project.states() == {"app.py::slug": "changed", "app.py::triple": "held"}
    await until(lambda: editor.progress[-1][1]["kind"] == "end")
    assert "ladderpin: pinning" in [value.get("title") for _, value in editor.progress]


@pytest.mark.parametrize("arguments", [[], [None], ["text"], [{"ref": 3}], [{"ref": "a.py::no"}]])
async def test_a_bad_argument_gets_a_message(warned, arguments):
    result = await warned.execute("ladderpin.accept", *arguments)
    assert await warned.told(result["error"])


async def test_diagnostics_reach_javascript_with_the_assay_setting(project, start_editor, tmp_path):
    prober = js_prober(tmp_path)
    project.pin(SLUG.replace("slug", "make_slug")).write({"app.py": None, "app.mjs": MAKE_SLUG})
    editor = await start_editor(project, configuration={"assay": prober})
    await editor.open("app.mjs")
    editor.save("// makeSlug\n" + MAKE_SLUG.replace("'-'", "'_'"), "app.mjs")
    (warning,) = await editor.shows("changed", name="app.mjs")
    assert warning.range == types.Range(types.Position(1, 16), types.Position(1, 24))
    await editor.execute(
        (await editor.actions(warning.range.start, "app.mjs"))[ACCEPT], reason="port"
    )
    await editor.shows(name="app.mjs")
    assert project.entries["app.mjs::makeSlug"].determinism == "unchecked"


async def test_the_message_the_hover_and_the_diff_view_name_the_field(project, start_editor):
    editor = await start_editor(project.pin(INVOICE))
    await editor.open()
    editor.save(INVOICE.replace("190", "210").replace("Thanks", "Cheers"))
    (warning,) = await editor.shows("changed")
    assert ": ['text'] line 2 was 'Thanks', now 'Cheers' (" in warning.message
    assert "| `['text'] line 2` | `'Thanks'` | `'Cheers'` |" in await editor.hover(
        warning.range.start
    )
    sides = await editor.execute(
        "ladderpin.showRung", {"ref": "src/app.py::invoice", "open": False}
    )
    assert {
        (a.strip(), b.strip()) for a, b in zip(sides["pinned"], sides["current"]) if a != b
    } == {
        ("['text'] line = 'Thanks'", "['text'] line = 'Cheers'"),
        ("['totals']['vat'] = 190", "['totals']['vat'] = 210"),
    }


async def test_warnings_work_on_what_is_pinned_so_far(project, start_editor):
    others = {
        f"m{n}.py": "".join(TRIPLE.replace("triple", f"f{k}") for k in range(8)) for n in range(4)
    }
    project.write({"app.py": SLUG, "z.py": WAITS_FOR_EVER + "def last(*, k): pass\n", **others})
    editor = await start_editor(project)
    pinning = asyncio.ensure_future(editor.execute("ladderpin.pin"))
    await until(project.pin_path.exists)
    await editor.open(wait=False)
    editor.save(SLUG_EDITED)
    await editor.shows("changed")
    reports = [value for _, value in editor.progress if "percentage" in value]
    assert not pinning.done() and " of 34 functions, about " in reports[-1]["message"]
    pinning.cancel()
