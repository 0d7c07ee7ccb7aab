"""A bad JSON file gets a clear error, and a good pin survives every write."""

import difflib
import json
import subprocess
import sys

import pytest

from support.project import LADDERPIN, PIN, SLUG, SLUG_EDITED, TRIPLE, TRIPLE_EDITED

ACCEPT = ("accept", "--no-determinism-check", "--reason", "on purpose")


def edited(change):
    def apply(text):
        document = json.loads(text)
        change(document)
        return json.dumps(document)

    return apply


DAMAGE = {
    "is empty": lambda text: "",
    "cut short": lambda text: text[: len(text) // 2],
    "not valid JSON": lambda text: text.replace('"arity": 1,', '"arity": 1'),
    "merge-conflict markers": lambda text: f"<<<<<<< ours\n{text}=======\n>>>>>>> theirs\n",
    "not a pin": lambda text: "[]",
    "stands twice": lambda text: text.replace('"arity": 1,', '"arity": 1, "arity": 2,'),
    "too deeply nested": lambda text: "[" * 200_000,
    "version 2": edited(lambda pin: pin.update(ladderpin=2)),
    "version 4": edited(lambda pin: pin.update(ladderpin=4)),
    "`assay_bundle` version 2": edited(lambda pin: pin.update(assay_bundle=2)),
    "format 99": edited(lambda pin: pin["ladderpin_lsp"].update(format=99)),
    "no entries": edited(lambda pin: pin.update(entries=[])),
    "`entries` is not a list": edited(lambda pin: pin.update(entries={})),
    "an entry is not an object": edited(lambda pin: pin.update(entries=[3])),
    "`vector` of src/app.py::triple is missing": edited(lambda p: p["entries"][0].pop("vector")),
    "not a list of answers": edited(lambda pin: pin["entries"][0].update(vector=[1])),
    "has two entries": edited(lambda pin: pin["entries"].append(pin["entries"][0])),
    "`accepted` is not an object": edited(lambda pin: pin.update(accepted=[])),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_pin_exits_2_with_the_file_and_the_cause(project, cause):
    project.pin(TRIPLE, shared_only=True).write(TRIPLE_EDITED)
    damaged = DAMAGE[cause](project.pin_path.read_text())
    project.pin_path.write_text(damaged)
    for command in (["check"], ["show"], ["update"], [*ACCEPT, "--all"]):
        message = project.run(*command, expect=2).stderr
        assert PIN in message and cause in message
    assert cause in project.report()["error"]
    assert project.pin_path.read_text() == damaged


def test_pinning_does_not_overwrite_what_it_cannot_read(project):
    project.write(TRIPLE).pin_path.write_text("<<<<<<< ours\nreasons worth keeping\n")
    project.run("pin", expect=2)
    assert "worth keeping" in project.pin_path.read_text()


def test_the_layout_is_sorted_indented_and_free_of_this_machine(project):
    text = project.pin(TRIPLE + SLUG, shared_only=True).pin_path.read_text()
    assert text == json.dumps(project.document, indent=2, sort_keys=True) + "\n"
    assert str(project.root.parent) not in text


STYLES = {
    "plain": lambda pin: (json.dumps(pin, indent=2) + "\n").encode(),
    "CRLF": lambda pin: (json.dumps(pin, indent=2) + "\n").replace("\n", "\r\n").encode(),
    "BOM and tabs": lambda pin: (json.dumps(pin, indent="\t") + "\n").encode("utf-8-sig"),
    "UTF-16": lambda pin: (json.dumps(pin, indent=4, ensure_ascii=False) + "\n").encode("utf-16"),
}


@pytest.mark.parametrize("style", STYLES)
def test_an_accept_changes_only_that_function_and_its_reason(project, style):
    before = project.pin(SLUG + TRIPLE, "--no-determinism-check", shared_only=True).document
    before["our_team"] = {"z": 1, "a": [2]}
    before["entries"][0]["owner"] = "storefront"
    project.pin_path.write_bytes(STYLES[style](before))
    project.write(SLUG_EDITED + TRIPLE_EDITED).run(*ACCEPT, "--ref", "src/app.py::slug")
    after = project.document
    assert project.pin_path.read_bytes() == STYLES[style](after)
    lines = difflib.ndiff(*(json.dumps(each, indent=0).splitlines() for each in (before, after)))
    removed = [line for line in lines if line[0] == "-" and "accepted" not in line]
    assert [line[3:7] for line in removed] == [*['V:\\"'] * 3, "code", "shap", "sket"]
    assert list(after["accepted"]) == ["src/app.py::slug"]


@pytest.mark.parametrize(("signal_action", "code"), [("SIG_IGN", 2), ("SIG_DFL", -25)])
def test_the_pin_survives_a_full_disk_or_a_kill_in_mid_write(project, signal_action, code):
    before = project.pin(TRIPLE).pin_files
    project.write(TRIPLE_EDITED)
    # Past this limit a write fails as on a full disk, or the kernel kills the writer.
    limited = f"""if True:
        import resource, signal, sys
        from ladderpin_lsp.cli.main import main
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
        signal.signal(signal.SIGXFSZ, signal.{signal_action})
        sys.exit(main())"""
    done = project.run(*ACCEPT, "--all", tool=(sys.executable, "-c", limited), expect=code)
    assert code != 2 or "cannot be written, and is unchanged" in done.stderr
    assert project.pin_files.items() >= before.items() and project.accepted == {}
    project.run(*ACCEPT, "--all")
    assert project.files() == [PIN, "behaviour.pin/src/app.py.pin", "src/app.py"]


def test_accepts_at_once_all_land(project):
    names = [f"m{index}.py" for index in range(6)]
    project.pin(dict.fromkeys(names, TRIPLE)).write(dict.fromkeys(names, TRIPLE_EDITED))
    commands = [[*LADDERPIN, *ACCEPT, "--ref", f"src/{name}::triple"] for name in names]
    running = [subprocess.Popen(each, cwd=project.root) for each in commands]
    assert [each.wait() for each in running] == [0] * 6
    assert set(project.states().values()) == {"held"}
    assert len(project.accepted) == 6


def test_a_read_only_pin_is_refused(project):
    project.pin(TRIPLE).write(TRIPLE_EDITED).pin_file().chmod(0o444)
    assert "read-only" in project.run(*ACCEPT, "--all", expect=2).stderr


def test_a_linked_pin_stays_a_link_and_keeps_its_mode(project):
    kept = project.pin(TRIPLE, shared_only=True).pin_path.rename(project.root / "kept.json")
    kept.chmod(0o640)
    project.pin_path.symlink_to("kept.json")
    project.write(TRIPLE_EDITED).run(*ACCEPT, "--all")
    assert project.pin_path.is_symlink() and "on purpose" in kept.read_text()
    assert kept.stat().st_mode & 0o777 == 0o640
