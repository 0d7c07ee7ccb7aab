"""The tutorial's commands do what it says."""

import os
import re
import subprocess

from support.project import LADDERPIN, REPOSITORY


def test_each_command_prints_the_lines_that_follow_it(tmp_path):
    page = (REPOSITORY / "docs" / "tutorial.md").read_text("utf-8")
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert len(blocks) > 10
    path = os.path.dirname(LADDERPIN[0]) + os.pathsep + os.environ["PATH"]
    (tmp_path / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    environment = {**os.environ, "PATH": path, "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}
    (folder := tmp_path / "shop").mkdir()
    printed = ""
    for kind, text in blocks:
        if kind == "text":
            assert [line for line in text.splitlines() if line not in printed] == [], printed
            continue
        done = subprocess.run(
            ["sh", "-ec", text],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == text.endswith("# exits 1\n"), done.stdout + done.stderr
        printed = done.stdout
