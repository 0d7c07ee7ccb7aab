"""The built .vsix in real VS Code."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import jsonschema
import psutil
import pytest
from playwright.sync_api import expect

from ladderpin_lsp import __version__
from ladderpin_lsp.lsp.editor.settings import RULES
from support import tools, vscode
from support.applications import FOOTER, PAGES, frameworks_python
from support.processes import all_gone, descendants, workers
from support.project import (
    FEE,
    FEE_EDITED,
    MEAN,
    SLUG,
    SLUG_CHANGE,
    SLUG_EDITED,
    TRIPLE,
    TRIPLE_EDITED,
    WAITS_FOR_EVER,
    Project,
    wait_until,
)
from support.suites import POINTS_CHANGE, POINTS_PROJECT, POINTS_TESTS, TESTS, pin_with_tests

# The first of these to run may have to install the editor and the browser.
pytestmark = pytest.mark.timeout(900)
ONCE = "def once(text):\n    return sorted([*set(text)])\n"
"""A set has the gate ask nondet."""


def servers(window):
    found = []
    for each in descendants(window.pid):
        try:
            found += [each] * any(word.endswith("start.py") for word in each.cmdline())
        except psutil.Error:
            continue
    return found


def test_pin_edit_squiggle_hover_diff_escape_accept(project, tmp_path):
    project.write(SLUG + TRIPLE)
    with vscode.running(tmp_path / "home") as window:
        page = window.page
        window.open(project.root, project.root / "src" / "app.py")
        window.says("no pin")
        expect(window.toasts).to_have_count(0)
        window.show_view()
        page.get_by_role("button", name="Pin This Workspace").dblclick()
        window.says("2 held")
        expect(window.toasts).to_have_text([re.compile("pinned 2 functions")])
        expect(page.locator(".codelens-decoration a")).to_have_count(0)
        pinned = project.pin_files

        window.replace("'-'", "'_'")
        expect(window.squiggles).to_have_count(1)
        window.says("1 held, 1 changed")
        expect(window.lens("Accept")).to_be_visible()
        expect(window.hover("slug").locator("tbody tr").first).to_contain_text("'hello,_world!'")
        page.keyboard.press("Escape")

        window.quick_fix("slug", "View differing rungs")
        expect(page.locator(".monaco-diff-editor .modified .line-insert").first).to_be_visible()
        expect(page.locator(".monaco-diff-editor .editor.original")).to_contain_text(
            "hello,-world!"
        )
        window.tree.filter(has_text="slug").click()

        window.quick_fix("slug", "Accept this change…")
        expect(window.picker).to_contain_text(SLUG_CHANGE)
        window.answer("  ")
        expect(window.picker).to_contain_text("A reason is needed")
        page.keyboard.press("Escape")
        expect(window.picker).to_have_count(0)
        window.command("ladderpin: Check Now")
        expect(window.toasts.filter(has_text="1 changed")).to_be_visible()
        assert project.pin_files == pinned

        window.lens("changed").click()
        inserted = page.locator(".monaco-diff-editor .modified .line-insert")
        expect(inserted.first).to_be_visible()
        page.screenshot(path=tmp_path / "diff.png")
        page.locator(".editor-actions").get_by_label("Accept This Change").click()
        window.answer("underscores, as agreed")
        window.says("2 held")
        expect(inserted).to_have_count(0)
        expect(page.locator(".monaco-diff-editor .editor.original")).to_contain_text("_world!")
    assert project.accepted["src/app.py::slug"].text == "underscores, as agreed"


def test_renames_are_quiet_and_the_renamed_field_is_still_watched(project, tmp_path):
    source = """\
        from dataclasses import dataclass

        @dataclass
        class Line:
            qty: int = 1

        def merged(a: Line, b: Line, *, extra: int = 0) -> Line:
            return Line(qty=a.qty + b.qty + extra)
        """
    project.pin(source).commit()
    with vscode.running(tmp_path / "home", {"ladderpin.run": "onType"}) as window:
        page = window.page
        window.open(project.root, project.root / "src" / "app.py")
        window.says("1 held")
        for old, new in (("Line", "Item"), ("qty", "quantity"), ("extra", "bonus")):
            window.replace_all(old, new)
        window.show_view()
        expect(window.tree.filter(has_text="3 renames")).to_be_visible()
        expect(window.lens("renamed: carry the pin over")).to_be_visible()
        window.says("1 held")
        expect(page.locator(".squiggly-warning, .squiggly-info")).to_have_count(0)
        page.screenshot(path=tmp_path / "renamed.png")

        window.replace_all("+ b.", "- b.", save=False)
        expect(window.squiggles).to_have_count(1)
        hover = window.hover("merged")
        expect(hover).to_contain_text("Item.quantity was")
        expect(hover.locator("table")).to_contain_text("Item(")
        page.screenshot(path=tmp_path / "broken.png")
        window.quick_fix("merged", "Accept this change…")
        window.answer("unsaved, and meant")
        window.says("1 held")

        # As "Accept Both Changes" leaves it.
        project.pin_file().write_text(
            project.pin_file().read_text().replace("end\n", "") * 2 + "end"
        )
        window.says("nothing compared")
        window.open(project.root, project.pin_file())
        expect(page.locator(".squiggly-error")).to_have_count(1)
        page.wait_for_timeout(3000)
        expect(page.locator('[id="status.problems"] a').first).to_have_attribute(
            "aria-label", "Errors: 1"
        )
        page.screenshot(path=tmp_path / "pin.png")
    assert "- b.quantity" in (project.root / "src" / "app.py").read_text()


def test_a_broken_route_shows_the_request_and_both_responses(project, tmp_path):
    project.write(
        """\
        from fastapi import FastAPI

        app = FastAPI()

        @app.post("/orders", status_code=201)
        def place(quantity: int):
            return {"total": quantity * 5}
        """
    )
    python = frameworks_python()
    project.pin(None, "--python", python)
    with vscode.running(tmp_path / "home", {"ladderpin.interpreter": str(python)}) as window:
        window.open(project.root, project.root / "src" / "app.py")
        window.says("1 held")
        window.replace("201", "202")
        expect(window.squiggles).to_have_count(1)
        message = "POST /orders?quantity=3 was 201 {'total': 15}, now 202 {'total': 15}"
        expect(window.hover("place")).to_contain_text(message)
        window.page.screenshot(path=tmp_path / "route.png")


def test_code_that_only_a_fixture_reaches_names_its_test_and_links_to_it(project, tmp_path):
    pin_with_tests(project, POINTS_PROJECT)
    with vscode.running(tmp_path / "home", {"ladderpin.interpreter": sys.executable}) as window:
        window.open(project.root, project.root / "src" / "app.py")
        window.says("1 held")
        window.replace("* 3", "* 4")
        expect(window.squiggles).to_have_count(1)
        hover = window.hover("points")
        expect(hover).to_contain_text(POINTS_CHANGE)
        window.page.screenshot(path=tmp_path / "fixture.png")
        hover.locator("tbody a", has_text="test_a_regular").first.click()
        expect(window.page.locator(".tab.active")).to_contain_text("test_app.py")
        expect(window.page.locator(".statusbar")).to_contain_text("Ln 14")


def test_a_found_input_evidence_a_saved_test_and_a_crash(project, tmp_path):
    project.pin(FEE + FEE.replace("fee", "toll") + MEAN).commit()
    project.write(FEE_EDITED + FEE_EDITED.replace("fee", "toll") + MEAN)
    with vscode.running(tmp_path / "home", {"ladderpin.scan": True}) as window:
        page = window.page
        window.open(project.root, project.root / "src" / "app.py")
        notes, source = page.locator(".squiggly-info"), page.locator(".tab", has_text="app.py")
        expect(notes).to_have_count(1)
        expect(window.squiggles).to_have_count(2)
        expect(window.hover("mean")).to_contain_text("mean([]) raises ZeroDivisionError")

        window.quick_fix("fee", "Show the evidence")
        rendered = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        expect(rendered.locator("li").first).to_have_text("claim: fee(73519) was 7351, now 0")
        page.screenshot(path=tmp_path / "evidence.png")
        source.click()
        window.quick_fix("fee", "Save as a regression test")
        expect(page.locator(".tab.active")).to_contain_text("test_ladderpin_regressions.py")
        window.command("ladderpin: Run the Saved Regression Tests")
        expect(window.toasts.filter(has_text="1 of 1 saved test failed")).to_be_visible()
        source.click()
        window.wait_until_steady(window.squiggles, 2)
        window.says("1 held, 2 changed, 1 crash")

        window.quick_fix("toll", "Pin this input with its old answer")
        expect(window.toasts.filter(has_text="with its old answer")).to_be_visible()
        window.wait_until_steady(window.squiggles, 2)
        window.quick_fix("fee", "Accept this change…")
        expect(window.picker).to_contain_text("fee(73519) was 7351, now 0")
        window.answer("a gift")
        window.toasts.get_by_role("button", name="Retire").click()
        expect(window.toasts.filter(has_text="retired 1")).to_be_visible()
        expect(window.squiggles).to_have_count(1)
    assert "fee(73519) -> 0  # given" in project.rungs["app.py::fee"]
    assert "toll(73519) -> 7351  # given" in project.rungs["app.py::toll"]


def test_code_and_its_test_change_together_and_one_reason_settles_it(project, tmp_path):
    tests = POINTS_TESTS.replace("> 0", "== 21")
    pin_with_tests(project, {**POINTS_PROJECT, TESTS: tests})
    project.commit().write({TESTS: tests.replace("21", "28")})
    with vscode.running(tmp_path / "home", {"ladderpin.interpreter": sys.executable}) as window:
        window.open(project.root, project.root / "src" / "app.py")
        window.replace("* 3", "* 4")
        window.says("1 changed")
        window.wait_until_steady(window.squiggles, 1)
        expect(window.hover("points")).to_contain_text(POINTS_CHANGE)
        window.page.screenshot(path=tmp_path / "both.png")
        window.quick_fix("points", "Accept this change…")
        window.answer("four points a visit")
        window.says("1 held")
        expect(window.squiggles).to_have_count(0)
    project.run("check", "--strict")
    assert project.accepted["src/app.py::points"].text == "four points a visit"


def test_review_in_the_tree_and_accept_all(project, tmp_path):
    project.pin({"app.py": SLUG + TRIPLE, "b.py": TRIPLE, "c.py": TRIPLE, "gone.py": SLUG})
    project.write({"app.py": SLUG_EDITED + TRIPLE_EDITED, "gone.py": None})
    project.write({"b.py": TRIPLE.replace("3", "5"), "c.py": TRIPLE.replace("3", "6")})
    with vscode.running(tmp_path / "home") as window:
        window.open(project.root, project.root / "src" / "app.py")
        window.says("4 changed, 1 not settled")
        window.command("ladderpin: Accept All Changes in This File")
        expect(window.picker.locator(".monaco-list-row")).to_have_count(2)
        expect(window.picker).to_contain_text("hello,_world!")
        window.page.keyboard.press("Enter")
        window.answer("this file")
        window.says("2 held, 2 changed, 1 not settled")

        window.show_view()
        rows = ["Changed", "now 5", "now 6", "Not settled", "missing", "Held"]
        expect(window.tree).to_contain_text(rows)
        row = window.tree.filter(has_text="now 5")
        row.click()
        expect(window.page.locator(".tab.active")).to_contain_text("b.py")
        row.get_by_label("Accept This Change").click()
        window.answer("from the tree")
        window.says("3 held, 1 changed, 1 not settled")

        window.command("ladderpin: Accept All Changes in the Workspace")
        expect(window.picker).to_contain_text("now 6")
        window.page.keyboard.press("Enter")
        window.answer("the rest")
        window.says("4 held")
        expect(window.tree.filter(has_text="missing")).to_have_count(0)
    reasons = [each.text for each in project.accepted.values()]
    assert reasons == ["this file", "this file", "from the tree", "the rest", "the rest"]


def test_nothing_runs_until_the_folder_is_trusted(project, tmp_path):
    mark = tmp_path / "interpreter-ran"
    script = f"#!/bin/sh\n: > '{mark}'\nexec '{sys.executable}' \"$@\"\n"
    project.pin(SLUG).write({"app.py": SLUG_EDITED, "../.venv/pyvenv.cfg": ""})
    (project.write({"../.venv/bin/python": script}).root / ".venv/bin/python").chmod(0o755)
    with vscode.running(tmp_path / "home", trust=False) as window:
        window.open(project.root, project.root / "src" / "app.py")
        window.says("folder not trusted")
        window.command("ladderpin: Check Now")
        expect(window.page.locator(".sidebar")).to_contain_text("does nothing in Restricted Mode")
        assert not mark.exists() and not servers(window)
        window.status.click()
        window.page.get_by_role("button", name=re.compile(r"^Trust\b")).first.click()
        window.says("1 changed")
        assert mark.exists()


def test_a_crash_a_pause_and_closing_leave_nothing_stale(project, tmp_path):
    project.pin(SLUG).write(SLUG_EDITED)
    with vscode.running(tmp_path / "home") as window:
        window.open(project.root, project.root / "src" / "app.py")
        expect(window.squiggles).to_have_count(1)
        window.command("ladderpin: Pause")
        window.says("paused")
        expect(window.squiggles).to_have_count(0)
        wait_until(lambda: not servers(window))
        window.status.click()
        expect(window.squiggles).to_have_count(1)

        # Frozen first, so that the dying server cannot clear its own warning.
        (server,) = servers(window)
        agents = descendants(server.pid)
        server.suspend()
        project.pin_path.rename(tmp_path / "pin")
        server.kill()
        window.says("no pin")
        expect(window.squiggles).to_have_count(0)
        wait_until(lambda: all_gone(agents))
        shutil.copy(tmp_path / "pin", project.pin_path)
        expect(window.squiggles).to_have_count(1)

        project.write(WAITS_FOR_EVER + "slug = print\n")
        (server,) = servers(window)
        wait_until(lambda: workers(server.pid))
        expect(window.status.locator(".codicon-modifier-spin")).to_be_visible()
        started = [server, *descendants(server.pid)]
        window.page.goto("about:blank")
        wait_until(lambda: all_gone(started), 30)


def test_pinning_can_be_cancelled(project, tmp_path):
    # Each import is given a minute, so the whole takes several.
    endless = {f"endless{number}.py": WAITS_FOR_EVER + TRIPLE for number in range(20)}
    project.write({"app.py": SLUG, **endless})
    with vscode.running(tmp_path / "home") as window:
        window.open(project.root, project.root / "src" / "app.py")
        window.command("ladderpin: Pin This Workspace")
        (server,) = wait_until(lambda: servers(window))
        expect(window.toasts).to_contain_text("ladderpin: pinning")
        wait_until(lambda: workers(server.pid))
        window.toasts.get_by_role("button", name="Cancel").click()
        wait_until(lambda: not workers(server.pid), 30)
        expect(window.toasts).to_have_count(0)
    assert not project.pin_path.exists()


def environment_where(folder, factor):
    python = tools.make_environment(folder)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "factor.py").write_text(f"K = {factor}")
    return str(python)


def stand_in_for_an_extension(folder, name, choices, command="python.next"):
    """The real ones are on no registry that the tests use. This offers the calls that we make."""
    title = "Next Interpreter" if command == "python.next" else command
    manifest = {
        "publisher": "ms-python",
        "name": name,
        "version": "0.0.1",
        "main": "main.js",
        "engines": {"vscode": "^1.93.0"},
        "activationEvents": [],
        "contributes": {"commands": [{"command": command, "title": title}]},
    }
    main = f"""
        const vscode = require("vscode"), choices = {json.dumps(choices)};
        exports.activate = () => {{
          const changed = new vscode.EventEmitter();
          vscode.commands.registerCommand("{command}", () => changed.fire(choices.shift()));
          return {{
            environments: {{
              getActiveEnvironmentPath: () => ({{ path: choices[0] }}),
              onDidChangeActiveEnvironmentPath: changed.event,
            }},
            getEnvironment: async () => ({{ execInfo: {{ run: {{ executable: choices[0] }} }} }}),
            onDidChangeEnvironment: changed.event,
          }};
        }};"""
    with zipfile.ZipFile(folder / f"{name}.vsix", "w") as archive:
        archive.writestr("extension/package.json", json.dumps(manifest))
        archive.writestr("extension/main.js", main)
    return folder / f"{name}.vsix"


def test_each_folder_gets_its_own_interpreter_in_the_documented_order(tmp_path):
    first, second = (Project(tmp_path / name).pin(TRIPLE) for name in ("first", "second"))
    for each, factor in ((first, 3), (second, 4)):
        environment_where(each.root / ".venv", factor)
        each.write("from factor import K\n" + TRIPLE.replace("3", "K"))
    three, four = (environment_where(tmp_path / f"env{factor}", factor) for factor in (3, 4))
    workspace = tmp_path / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": "first"}, {"path": "second"}]}))
    others = [stand_in_for_an_extension(tmp_path, "python", ["python", four])]
    with vscode.running(tmp_path / "home", extensions=others) as window:
        window.open(workspace, first.root / "src" / "app.py", kind="workspace")
        window.says("1 held, 1 changed")
        window.command("Next Interpreter")
        window.says("2 changed")
        second.write({"../.vscode/settings.json": json.dumps({"ladderpin.interpreter": three})})
        window.says("1 held, 1 changed")
        expect(window.squiggles).to_have_count(1)


def test_the_tree_names_the_root_of_each_row_and_marks_what_is_weak(tmp_path):
    locked = "def f(n):\n    if hash(str(n)) == 12345:\n        return 'in'\n    return n * 3\n"
    first = Project(tmp_path / "first").pin(TRIPLE)
    Project(tmp_path / "second").pin(locked)
    workspace = tmp_path / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": "first"}, {"path": "second"}]}))
    with vscode.running(tmp_path / "home") as window:
        window.open(workspace, first.root / "src" / "app.py", kind="workspace")
        window.says("2 held")
        window.show_view()
        window.tree.filter(has_text="Held").click()
        strong, weak = (window.tree.filter(has_text=f"{name} ·") for name in ("first", "second"))
        expect(strong.locator(".codicon-pass")).to_be_visible()
        expect(weak.locator(".codicon-circle-large-outline")).to_be_visible()
        window.page.screenshot(path=tmp_path / "tree.png")


def test_python_environments_comes_before_the_python_extension(project, tmp_path):
    project.pin(TRIPLE).write("from factor import K\n" + TRIPLE.replace("3", "K"))
    three, four = (environment_where(tmp_path / f"env{factor}", factor) for factor in (3, 4))
    others = [
        stand_in_for_an_extension(tmp_path, "python", [four, four], "python.stale"),
        stand_in_for_an_extension(tmp_path, "vscode-python-envs", [three, four]),
    ]
    with vscode.running(tmp_path / "home", extensions=others) as window:
        window.open(project.root, project.root / "src" / "app.py")
        window.says("1 held")
        window.command("Next Interpreter")
        window.says("1 changed")
        window.replace("factor", "factors")
        window.says("1 broken")
        window.command("ladderpin: Run the Doctor")
        report = window.page.frame_locator("iframe.webview").frame_locator("#active-frame")
        expect(report.locator("body")).to_contain_text("No module named 'factors'")
        window.page.screenshot(path=tmp_path / "doctor.png")


def test_without_a_usable_python_the_setting_is_offered(project, tmp_path):
    setting = {"../.vscode/settings.json": json.dumps({"ladderpin.interpreter": "/no/python"})}
    project.pin(SLUG).write(setting)
    with vscode.running(tmp_path / "home") as window:
        window.open(project.root, project.root / "src" / "app.py")
        window.says("no Python")
        expect(window.toasts).to_contain_text("/no/python")
        window.toasts.get_by_role("button", name="Set the Interpreter").click()
        expect(window.page.locator(".settings-editor")).to_contain_text("that runs your code")
        project.write({"../.vscode/settings.json": "{}", "app.py": ""})
        window.says("nothing compared")


@pytest.mark.parametrize("version", ["3.9", "3.13"])
async def test_the_bundled_server_needs_nothing_installed(project, start_editor, tmp_path, version):
    assert vscode.vsix().stat().st_size < 3_000_000
    with zipfile.ZipFile(vscode.vsix()) as archive:
        assert not [name for name in archive.namelist() if name.endswith((".so", ".pyd"))]
        archive.extractall(tmp_path)
    python = tools.make_environment(tmp_path / "bare", tools.python(version))
    start = tmp_path / "extension" / "server" / "start.py"
    editor = await start_editor(
        project.write(SLUG + ONCE), server=(str(python), "-I", "-S", str(start))
    )
    await editor.execute("ladderpin.pin")
    assert project.stored.python == version
    assert "nondet found no witness" in project.entries["app.py::once"].determinism_detail
    await editor.open()
    editor.save(SLUG_EDITED + ONCE)
    await editor.shows("changed")


def test_the_manifest_and_the_schema_agree_with_the_server(project):
    manifest = json.loads((vscode.EXTENSION / "package.json").read_text("utf-8"))
    offered = manifest["contributes"]["configuration"]["properties"]
    assert set(offered) == {f"ladderpin.{name}" for name in RULES.keys() - {"defaultInterpreter"}}
    assert manifest["version"] == __version__
    project.pin(SLUG, shared_only=True)
    for source in (SLUG_EDITED, SLUG):
        project.write(source).run("accept", "--all", "--reason", "x", "--no-determinism-check")
    schema = json.loads((vscode.EXTENSION / "pin.schema.json").read_text("utf-8"))
    jsonschema.validate(project.document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**project.document, "entries": [{}]}, schema)
    project.run("pin")
    jsonschema.validate(project.document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**project.document, "paths": "src"}, schema)


def test_a_conflict_in_a_rebase_is_merged_from_the_status_item(project, tmp_path):
    project.pin(TRIPLE).commit()
    for branch, factor in (("one", "4"), ("two", "5")):
        project.git("switch", "--quiet", "--create", branch, "main")
        project.write(TRIPLE.replace("3", factor)).run("accept", "--all", "--reason", branch)
        project.commit()
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    assert subprocess.run(["git", *identity, "rebase", "one"], cwd=project.root).returncode
    project.write(TRIPLE.replace("3", "5"))
    with vscode.running(tmp_path / "home") as window:
        window.open(project.root, project.pin_file())
        window.says("merge the pin")
        window.show_view()
        expect(window.tree.filter(has_text="app.py.pin")).to_have_count(1)
        window.status.click()
        window.says("1 held")
        keyword, name = window.token("def"), window.token("triple")
        expect(keyword).to_have_text("def")
        assert keyword.get_attribute("class") != name.get_attribute("class")
    reasons = project.stored.reasons["src/app.py::triple"]
    assert sorted(reason.text for reason in reasons) == ["one", "two"]


def test_a_template_is_edited_and_accepted_from_there(project, tmp_path):
    project.commit(PAGES)
    python = str(frameworks_python())
    project.pin(None, "--python", python).commit()
    with vscode.running(tmp_path / "home", {"ladderpin.interpreter": python}) as window:
        window.open(project.root, project.root / "src" / FOOTER)
        window.says("2 held")
        window.replace("daily", "never")
        window.says("2 changed")
        expect(window.squiggles).to_have_count(1)
        expect(window.hover("Open")).to_contain_text("this changes GET /about/ and GET /home/")
        window.page.screenshot(path=tmp_path / "template.png")
        window.page.keyboard.press("Escape")
        window.lens("Accept").click()
        window.answer("we have closed")
        window.says("2 held")
        expect(window.squiggles).to_have_count(0)
    assert [each.text for each in project.accepted.values()] == ["we have closed"] * 2
