"""Whatever the server remembers or skips for speed, it ends up saying what a cold check says."""

import asyncio
import contextlib
import random
import shutil

import psutil
import pytest

from support import tools
from support.editor import until
from support.processes import all_gone, descendants, kill_all
from support.project import GLOBBED, PIN, SLUG, SLUG_EDITED, TRIPLE, TRIPLE_EDITED

FILES = {
    "base.py": "K = 1\ndef scale(n: int):\n    return n * K + 1\n",
    "app.py": (
        "import html.parser\nfrom base import scale\n"
        "def price(n: int):\n    return scale(n) + 1\n"
        "def tag(text):\n    return text + '1'\n"
        "class Box:\n    def __init__(self, n: int):\n        self.n = n + 1\n"
    ),
    "data.py": (
        "import pathlib\nRATE = pathlib.Path(__file__).with_name('rate.txt').read_text()\n"
        "def rate(n: int):\n    return n * int(RATE) + 1\n"
    ),
    "rate.txt": "1",
}
FAST = "--no-determinism-check"


def shown(editor):
    """A cold check has one row for each function, and a broken file only one diagnostic."""
    return sorted(
        (uri.rpartition("/")[2], each.code, each.range.start.line + 1, each.message)
        if each.code == "changed"
        else (uri.rpartition("/")[2], each.code)
        for uri, marks in dict(editor.published).items()
        for each in marks
        if not uri.endswith((PIN, ".pin"))
    )


def cold(project):
    rows = [
        (each["file"].rpartition("/")[2], each["state"], each["line"], each["detail"])
        for each in project.check("--no-cache").values()
        if each["state"] not in ("held", "unpinned") and (project.root / each["file"]).exists()
    ]
    broken = {row[:2] for row in rows if row[1] == "unprobeable"}
    return sorted(
        [*broken, *(r if r[1] == "changed" else r[:2] for r in rows if r[:2] not in broken)]
    )


class Work:
    """Each step is one thing that a person does."""

    def __init__(self, project, editor, rng):
        self.project, self.editor, self.rng = project, editor, rng
        self.files, self.pins = dict(FILES), [project.pin_files]

    def put(self, name, text):
        self.files[name] = text
        if name == "app.py":
            self.editor.save(text)
        else:
            self.project.write({name: text})
            self.editor.files_changed(name)

    def choose(self):
        return self.rng.choice(sorted(self.files))

    def edit(self):
        name = self.choose()
        text = self.files[name]
        at = self.rng.choice([n for n, each in enumerate(text) if each.isdigit()])
        self.put(name, text[:at] + self.rng.choice("123") + text[at + 1 :])

    def restore(self):
        name = self.rng.choice(sorted(FILES))
        self.put(name, FILES[name])

    def shift_or_break(self):
        if (name := self.choose()).endswith(".py"):
            self.put(name, self.rng.choice(["\n", "\n", "def (\n"]) + self.files[name])

    def rename_a_function(self):
        if text := self.files.get("app.py"):
            self.put("app.py", text.replace("tag", "label") if "tag" in text else FILES["app.py"])

    def move_or_delete_a_file(self):
        if (name := self.choose()) in ("app.py", "rate.txt"):
            return
        text = self.files.pop(name)
        self.project.write({name: None})
        self.editor.files_changed(name)
        if self.rng.random() < 0.6:
            self.put("moved.py", text)

    async def accept(self):
        if self.rng.random() < 0.5:
            await self.editor.execute("ladderpin.acceptAll", {"reason": "in the editor"})
        else:
            self.project.run(
                "accept", "--all", FAST, "--reason", "on the command line", expect=None
            )
            self.editor.files_changed(self.project.pin_path)
        self.pins.append(self.project.pin_files)

    def swap_the_pin(self):
        self.project.restore_pin(self.rng.choice(self.pins))
        self.editor.files_changed(self.project.pin_path)

    async def step(self):
        rare = [self.shift_or_break, self.rename_a_function, self.move_or_delete_a_file]
        steps = [*[self.edit] * 6, *[self.restore] * 3, *rare, self.accept, self.swap_the_pin]
        if pending := self.rng.choice(steps)():
            await pending
        await asyncio.sleep(self.rng.choice([0, 0, 0.01, 0.03, 0.2]))


async def agrees(editor, project):
    expected = cold(project)
    for _ in range(2):
        await editor.lens_titles()
        with contextlib.suppress(AssertionError):
            await until(lambda: shown(editor) == expected, 20)
        assert shown(editor) == expected


@pytest.mark.parametrize("seed", range(3))
async def test_after_any_sequence_the_diagnostics_equal_a_cold_check(project, start_editor, seed):
    editor = await start_editor(project.pin(FILES))
    await editor.open()
    work = Work(project, editor, random.Random(seed))
    for _ in range(10):
        for _ in range(4):
            await work.step()
        await agrees(editor, project)


async def test_data_files_are_followed_as_they_come_break_and_go(project, start_editor):
    flag = "import os\ndef flag():\n    return os.path.exists(HERE / 'on.flag')\n"
    editor = await start_editor(project.pin({"app.py": GLOBBED + flag, "rates/eu.txt": "2"}))
    await editor.open()
    for files, codes in [
        ({"rates/us.txt": "5"}, ["changed"]),
        ({"rates/us.txt": "oops"}, ["unprobeable"]),
        ({"rates/us.txt": "0"}, []),
        ({"on.flag": ""}, ["changed"]),
        ({"on.flag": None}, []),
    ]:
        await editor.lens_titles()
        project.write(files)
        await editor.shows(*codes)


async def test_a_lazy_module_is_followed(project, start_editor):
    source = """
        import importlib.util as u, sys
        spec = u.find_spec("rates")
        spec.loader = u.LazyLoader(spec.loader)
        sys.modules["rates"] = rates = u.module_from_spec(spec)
        spec.loader.exec_module(rates)
        def a(): return rates.K
        def b(): return rates.K + 1
    """
    editor = await start_editor(project.pin({"app.py": source, "rates.py": "K = 1"}))
    await editor.open()
    project.write({"rates.py": "K = 2"})
    editor.files_changed("rates.py")
    await editor.shows("changed", "changed")


async def test_fifty_saves_in_a_second(project, start_editor):
    editor = await start_editor(project.pin(TRIPLE))
    await editor.open()
    for factor in range(4, 54):
        editor.save(TRIPLE.replace("3", str(factor)))
        await asyncio.sleep(0.02)
    await agrees(editor, project)
    assert "53" in editor.diagnostics()[0].message


async def test_a_save_of_the_same_text_in_mid_check_leaves_no_stale_verdict(project, start_editor):
    editor, rng = await start_editor(project.pin(FILES)), random.Random(0)
    await editor.open("base.py")
    for number in range(2, 32):
        text = FILES["base.py"].replace("1", str(number))
        editor.save(text, "base.py")
        await asyncio.sleep(rng.uniform(0, 0.1))
        # An editor empties the file before it writes.
        project.write({"base.py": ""})
        await asyncio.sleep(0.02)
        editor.save(text, "base.py")
        await editor.execute("ladderpin.check")
        assert [row[:2] for row in shown(editor)] == [("app.py", "changed"), ("base.py", "changed")]
        assert "no answer" not in str(shown(editor))


async def test_kills_at_any_moment_leave_no_orphan_and_no_stale_verdict(project, start_editor):
    editor, rng, seen = await start_editor(project.pin(FILES)), random.Random(0), []
    await editor.open("base.py")
    for number in range(2, 14):
        editor.save(FILES["base.py"].replace("1", str(number)), "base.py")
        await asyncio.sleep(rng.uniform(0, 0.08))
        seen += (running := descendants(editor.process.pid))
        kill_all(running[-1:] if number % 2 else running[:1])
        editor.save(FILES["base.py"].replace("1", str(number)), "base.py")
        await agrees(editor, project)
    seen += descendants(editor.process.pid)
    editor.process.kill()
    await editor.process.wait()
    await until(lambda: all_gone(seen), 20)


async def test_the_editor_and_the_command_line_accept_at_once(project, start_editor):
    project.pin({"app.py": SLUG, "b.py": TRIPLE})
    editor = await start_editor(project.write({"app.py": SLUG_EDITED, "b.py": TRIPLE_EDITED}))
    await editor.shows("changed")
    await asyncio.gather(
        editor.execute((await editor.actions())["Accept this change…"], reason="here"),
        asyncio.to_thread(project.run, "accept", "--ref", "src/b.py::triple", "--reason", "there"),
    )
    assert [each.text for each in project.accepted.values()] == ["here", "there"]
    await editor.shows(name="b.py")
    assert set(project.states().values()) == {"held"}


async def test_a_read_only_pin_keeps_the_warning(project, start_editor):
    project.pin(SLUG).write(SLUG_EDITED).pin_file().chmod(0o444)
    editor = await start_editor(project)
    await editor.shows("changed")
    reply = await editor.execute((await editor.actions())["Accept this change…"], reason="why")
    assert "read-only" in reply["error"] and editor.diagnostics()


async def test_a_deleted_environment_is_told_and_a_new_one_is_used(project, start_editor):
    folder = project.pin(SLUG).root / ".venv"
    tools.make_environment(folder)
    editor = await start_editor(project, options={"trusted": True, "interpreter": ".venv"})
    await editor.open()
    shutil.rmtree(folder)
    editor.save(SLUG_EDITED)
    await editor.shows("not-run", name=project.pin_path)
    assert await editor.lens_titles() == []
    tools.make_environment(folder)
    editor.save(SLUG_EDITED)
    await editor.shows("changed")


HEAVY = """
import os, select
select.select([], [], [], 0.05)
IMPORTED_BY = os.getpid()
MODE = os.environ.get("MODE", "plain")
"""


@pytest.fixture
async def with_a_library(project, start_editor):
    tools.make_environment(project.root / ".venv")
    (site,) = project.root.glob(".venv/lib/*/site-packages")
    project.write({site / "heavy/__init__.py": HEAVY, site / "heavy/part.py": "K = 3"})
    project.write({site / "heavy/late.py": "import time\ntime.sleep(60)"})
    project.write({site / "heavy/draws.py": "import os\nos.urandom(8)"})
    project.pin("import heavy.part\ndef f():\n    return heavy.part.K\n")
    editor = await start_editor(project)
    await editor.open()

    async def answer(source):
        editor.save(source)
        await editor.execute("ladderpin.check")
        return editor.diagnostics()[0].message.partition(", now ")[2].rpartition(" (")[0]

    return answer


async def test_a_library_is_not_imported_again_on_each_save(with_a_library):
    source = "import heavy.part\ndef f():\n    return heavy.IMPORTED_BY\n"
    first = await with_a_library(source)
    assert psutil.pid_exists(int(first))
    assert await with_a_library(source.replace("BY", "BY + 0")) == first
    assert await with_a_library(source) == first


async def test_a_library_that_is_kept_imported_never_changes_an_answer(with_a_library):
    body = "def f():\n    return heavy.part.K + 1, heavy.MODE\n"
    assert await with_a_library("import heavy.part\n" + body) == "(4, 'plain')"
    prepared = "import os\nos.environ['MODE'] = 'odd'\nimport heavy.part\n"
    assert await with_a_library(prepared + body) == "(4, 'odd')"
    for _ in range(2):
        assert await with_a_library("import heavy.part\n" + body) == "(4, 'plain')"
        body += "\n"
    error = "raises AttributeError: module 'heavy' has no attribute 'part' (src/app.py:3)"
    assert await with_a_library("import heavy\n" + body) == error


@pytest.mark.parametrize(
    "source, answer",
    [
        ("import time\nX = int(time.time())\nimport heavy.late\n", "1710428966"),
        ("import random\nrandom.seed(1)\nimport heavy.draws\nX = random.randint(0, 99)\n", "17"),
    ],
)
async def test_a_kept_library_moves_neither_clock_nor_seed(with_a_library, source, answer):
    source += "def f():\n    return X\n"
    for _ in range(3):
        source += "\n"
        assert await with_a_library(source) == answer
