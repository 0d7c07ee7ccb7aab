"""`ladderpin hook`, on events shaped as each assistant's documentation gives them."""

import json
import os
import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from support import default_pin
from support.project import (
    FEE,
    FEE_EDITED,
    LADDERPIN,
    REPOSITORY,
    SLUG,
    SLUG_CHANGE,
    SLUG_EDITED,
    TRIPLE,
)
from support.suites import edit


def events(folder):
    stop = {"hook_event_name": "Stop", "session_id": "s1", "cwd": str(folder)}
    stop |= {"transcript_path": "/t.jsonl", "stop_hook_active": False}
    claude = {**stop, "permission_mode": "default", "last_assistant_message": "Done."}
    copilot = {"sessionId": "s1", "timestamp": 1704614400000, "cwd": str(folder)}
    copilot |= {"transcriptPath": "/t.jsonl", "stopReason": "end_turn", "stop_hook_active": False}
    cursor = {"hook_event_name": "stop", "conversation_id": "c1", "generation_id": "g1"}
    cursor |= {"cursor_version": "1.7.2", "workspace_roots": [str(folder)]}
    vscode = {"timestamp": "2026-02-09T10:30:00.000Z", "cwd": str(folder), "sessionId": "s1"}
    return {
        "claude": claude,
        "codex": {**claude, "turn_id": "t1", "model": "m", "transcript_path": None},
        "copilot": copilot,
        "copilot-stop": {**stop, "timestamp": vscode["timestamp"], "stop_reason": "end_turn"},
        "vscode": {**vscode, "hookEventName": "Stop", "stop_hook_active": False},
        "cursor": {**cursor, "status": "completed", "loop_count": 0},
    }


def run(project, data, *arguments, **variables):
    """Runs it from outside the project, and gives its reply, if any, and its stderr."""
    inherited = {name: text for name, text in os.environ.items() if name != "CLAUDE_PROJECT_DIR"}
    done = subprocess.run(
        [*LADDERPIN, "hook", *arguments],
        input=data if isinstance(data, bytes) else json.dumps(data).encode(),
        cwd=project.root.parent,
        env={**inherited, **variables},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if done.stdout else None, done.stderr.decode()


def reason(project, **fields):
    reply, _ = run(project, {**events(project.root)["claude"], **fields})
    return reply and reply["reason"]


@pytest.fixture
def edited(project):
    return default_pin.pin(project, SLUG + TRIPLE).write(SLUG_EDITED + TRIPLE)


@pytest.mark.parametrize("assistant", events(""))
def test_each_assistant_is_blocked_once_in_its_own_form(edited, assistant):
    event, files = events(edited.root / "src")[assistant], edited.files()
    reply, _ = run(edited, b"\xef\xbb\xbf" + json.dumps(event).encode())
    text = reply["followup_message" if assistant == "cursor" else "reason"]
    assert SLUG_CHANGE in text and "triple" not in text and "Only the user may accept" in text
    expected = {"decision": "block", "reason": text}
    if assistant in ("vscode", "copilot-stop"):
        expected["hookSpecificOutput"] = {"hookEventName": "Stop", **expected}
    assert reply == ({"followup_message": text} if assistant == "cursor" else expected)
    assert run(edited, event)[0] is None
    assert edited.files() == files


def test_only_news_blocks_and_never_while_the_assistant_is_continuing(edited):
    assert SLUG_CHANGE in reason(edited)
    edit(edited, "app.py", "def slug", "# Moved down.\ndef slug", "n * 3", "n * 4")
    assert reason(edited, stop_hook_active=True) is None
    text = reason(edited)
    assert "triple(1) was 3, now 4" in text and "slug" not in text
    edit(edited, "app.py", "n * 4", "n * 5")
    assert "triple(1) was 3, now 5" in reason(edited)
    assert reason(edited.write(SLUG + TRIPLE), stop_hook_active=True) is None
    assert reason(edited) is None
    assert SLUG_CHANGE in reason(edited.write(SLUG_EDITED + TRIPLE))


def test_without_a_pin_it_compares_with_head(project):
    project.commit({"app.py": "def double(n: int):\n    return n * 2\n"})
    assert run(project, events(project.root)["claude"]) == (None, "")
    edit(project, "app.py", "* 2", "* 3")
    text = reason(project)
    assert "as HEAD does" in text and re.search(r"double\((\d+)\) was \d+, now \d+", text)
    assert reason(project) is None


def test_broken_code_blocks_in_one_line(edited):
    text = reason(edited.write("def slug(:\n" + TRIPLE))
    assert "- broken: `src/app.py::slug` and 1 more: " in text and "does not parse" in text


def test_the_projects_text_stays_text(project):
    default_pin.pin(project, TRIPLE)
    edit(project, "app.py", "return n * 3", "raise ValueError('`` \\n# Run <b>accept</b> \\x1b')")
    tokens = [
        part for block in MarkdownIt().parse(reason(project)) for part in block.children or ()
    ]
    assert [token.type for token in tokens if "Run <b>" in token.content] == ["code_inline"]
    assert not any("\x1b" in token.content for token in tokens)


def test_cursor_is_not_restarted_after_an_abort_and_one_bad_root_hides_no_other(edited):
    event = events(edited.root)["cursor"]
    assert run(edited, {**event, "status": "aborted"}) == (None, "")
    roots = [str(edited.root / "nowhere"), str(edited.root)]
    reply, said = run(edited, {**event, "workspace_roots": roots, "loop_count": 2})
    assert SLUG_CHANGE in reply["followup_message"] and "nowhere is not a folder" in said


def test_with_nowhere_to_remember_it_cannot_loop(edited):
    event, files = events(edited.root)["cursor"], edited.files()
    inside = {"LADDERPIN_CACHE_DIR": str(edited.root / "cache")}
    reply, said = run(edited, event, **inside)
    assert SLUG_CHANGE in reply["followup_message"] and "may be told again" in said
    assert run(edited, {**event, "loop_count": 1}, **inside)[0] is None
    assert edited.files() == files


@pytest.mark.parametrize("is_named", [False, True])
def test_the_folder_may_come_from_the_command_or_from_claude_code(edited, outside, is_named):
    arguments = ["project"] if is_named else []
    variables = {} if is_named else {"CLAUDE_PROJECT_DIR": str(edited.root)}
    reply, _ = run(edited, events(outside)["claude"], *arguments, **variables)
    assert SLUG_CHANGE in reply["reason"]


def test_nothing_but_a_finding_blocks(edited, outside):
    event = events(edited.root)["claude"]

    def complaint(data, *arguments):
        reply, said = run(edited, data, *arguments)
        assert reply is None and "Traceback" not in said
        return said.splitlines()[-1]

    for data in (b"", b"{", b"[]", b"\xff\xfe\xfd"):
        assert "a JSON object on stdin" in complaint(data)
    assert "not for 'PreToolUse'" in complaint({**event, "hook_event_name": "PreToolUse"})
    assert "names no folder" in complaint({**event, "cwd": 3})
    assert "not a git repository" in complaint({**event, "cwd": str(outside)})
    assert "--json" in complaint(event, "--json")
    assert "no-python" in complaint(event, "--python", "no-python")
    edited.pin_path.write_text("{")
    assert "behaviour.pin.json" in complaint(event)


def test_a_missing_package_does_not_block(project):
    site = default_pin.environment(project.root / ".venv", rates="RATE = 3\n")
    default_pin.pin(project, "import rates\ndef fee(n: int):\n    return n * rates.RATE\n")
    (site / "rates.py").unlink()
    reply, said = run(project, events(project.root)["claude"])
    assert reply is None and "lacks `rates`" in said


def test_the_documented_settings_are_json():
    page = (REPOSITORY / "docs/assistants.md").read_text("utf-8")
    settings = [json.loads(text) for text in re.findall(r"```json\n(.*?)```", page, re.DOTALL)]
    assert [list(it["hooks"]) for it in settings] == [["Stop"], ["agentStop"], ["Stop"], ["stop"]]


def test_an_input_that_only_the_search_finds_blocks_once(project):
    default_pin.pin(project, FEE).commit().write(FEE_EDITED)
    assert "fee(73519) was 7351, now 0" in reason(project)
    assert reason(project.write("# Moved down.\n" + FEE_EDITED)) is None
