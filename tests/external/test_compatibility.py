"""Our vectors are assay's, and pins pass both ways between us and ladderpin 0.1.3."""

import json
import os
import sys
from pathlib import Path

import assay
import pytest

from support import tools
from support.project import PIN, SLUG, SLUG_EDITED, TRIPLE, TRIPLE_EDITED

AWKWARD = """
    import math
    from collections import Counter
    WORDS = {'a': 'one', 'abc': 'three'}
    def frames_left(n):
        try:
            return frames_left(n + 1)
        except RecursionError:
            return n
    def countdown(n):
        return [] if n == 0 else [n, *countdown(n - 1)]
    def extend(a, b):
        a += b
        b.clear()
        return a
    def clamp(low, value, high=9):
        return max(low, min(value, high))
    def ratio(n):
        return [n / 2, math.inf * n, (n, None)]
    def tally(text):
        return dict(Counter(WORDS.get(text, text)))
    async def later(n):
        return n * 2
    """


def vectors(records, root):
    return {
        each["ref"].removeprefix(f"{root}/"): (each["ladder"], each["vector"]) for each in records
    }


def assays_vectors(project, python=sys.executable):
    site = project.root.parent / "site"
    if not site.exists():
        site.mkdir()
        (site / "assay").symlink_to(Path(assay.__file__).parent)
    environment = {**os.environ, "PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    printed = tools.sh(python, "-m", "assay", "bundle", "src", cwd=project.root, env=environment)
    return vectors(json.loads(printed)["records"], project.root)


def theirs_says(project):
    return project.report(PIN, "src", **tools.reference())["summary"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("version", [None, "3.9", "3.13"])
def test_our_vectors_are_assays(project, version, method):
    python = tools.python(version) if version else sys.executable
    project.pin(AWKWARD, "--python", python, LADDERPIN_START_METHOD=method, shared_only=True)
    assert len(project.entries) == 7
    assert vectors(project.document["entries"], project.root) == assays_vectors(project, python)


@pytest.mark.parametrize("author", ["ours", "theirs"])
def test_each_tool_checks_and_accepts_into_the_others_pin(project, author):
    theirs, methods = tools.reference(), "class Cart:\n    def total(self): pass\n"
    project.write({"app.py": SLUG + TRIPLE + methods, "awkward.py": AWKWARD})
    # The gate refuses a function that measures its own stack.
    project.write({"awkward.py": AWKWARD.replace("frames_left(n + 1)", "n + 1")})
    project.pin(shared_only=author == "ours", **(theirs if author == "theirs" else {"expect": 0}))
    assert theirs_says(project) == project.report()["summary"] == {"held": 9}

    project.write(SLUG_EDITED + TRIPLE_EDITED + methods)
    both = [project.check(PIN, "src", **tool)["app.py::slug"] for tool in (theirs, {})]
    assert both[0].keys() <= both[1].keys()
    assert all(both[0][key] == both[1][key] for key in both[0].keys() - {"detail"})

    project.run("accept", PIN, "src", "--ref", "src/app.py::slug", "--reason", "by us")
    project.run("accept", PIN, "src", "--all", "--reason", "by them", **theirs)
    assert theirs_says(project) == {"held": 9}
    for tool in (theirs, {}):
        shown = project.run("show", PIN, **tool).stdout
        assert "by us" in shown and "by them" in shown
    assert project.report(cwd=project.root / "src")["summary"] == {"held": 9}

    project.write({"new.py": TRIPLE}).commit().run("review", "--all", "--reason", "new")
    project.run("update")
    assert theirs_says(project) == {"held": 10} and list(project.pin_files) == [PIN]
    refusal = project.run("update", "--ref", "src/new.py::triple", "--call", "triple(1)", expect=2)
    assert "`ladderpin pin` makes a full pin" in refusal.stderr


def test_ladderpin_013_refuses_a_full_pin_and_checks_its_export(project):
    theirs = tools.reference()
    project.pin(SLUG + TRIPLE + "class Cart:\n    def total(self):\n        return 5\n")
    project.write(SLUG + TRIPLE_EDITED).run("accept", "--all", "--reason", "four")
    before = project.pin_files
    for command in (("check", PIN, "src"), ("accept", PIN, "src", "--all", "--reason", "x")):
        project.run(*command, expect=2, **theirs)
    assert "would overwrite" in project.run("export", "-o", PIN, expect=2).stderr
    for _ in range(2):
        assert "Exported 2 functions" in project.run("export", "-o", "shared.json").stdout
    assert project.pin_files == before
    assert "four" in project.run("show", "shared.json", **theirs).stdout
    project.write(SLUG_EDITED + TRIPLE_EDITED)
    assert project.report("shared.json", "src", **theirs)["summary"] == {"held": 1, "changed": 1}
    project.run("accept", "shared.json", "src", "--all", "--reason", "by them", **theirs)
    assert "has reasons that" in project.run("export", "-o", "shared.json", expect=2).stderr


@pytest.mark.parametrize(
    ("requirement", "package", "size"),
    [("boltons==26.2.0", "boltons", 26), ("python-stdnum==2.2", "stdnum", 119)],
)
def test_on_a_real_library(project, requirement, package, size):
    tools.library(requirement, package, project)
    ours = vectors(
        project.pin(None, "--no-determinism-check", shared_only=True).document["entries"],
        project.root,
    )
    assert theirs_says(project) == {"held": size}
    project.restore_pin({})
    # The reference copies the vectors of `assay bundle` as they are.
    project.pin(None, "--no-determinism-check", **tools.reference())
    assert vectors(project.document["entries"], project.root) == ours
    assert project.report()["summary"] == {"held": size}
