"""Code that waits costs its own verdict, and work follows the size of the job."""

import sys

import pytest

from ladderpin_lsp.agent.analysis.changed_functions import changed_functions
from ladderpin_lsp.model.protocol.analysis import ChangedFunctionsRequest
from ladderpin_lsp.model.protocol.common import Tree
from support.project import LADDERPIN, TRIPLE

WAITING = """
    import asyncio, queue, threading, time
    def on_a_queue(n: int):
        return queue.Queue().get()
    async def on_an_event(n: int):
        await asyncio.Event().wait()
    def on_a_lock(n: int):
        (lock := threading.Lock()).acquire()
        lock.acquire()
    def sleeps(n: int):
        time.sleep(600)
        return n + 1
    def gives_up(n: int):
        started = time.time()
        try:
            queue.Queue().get(timeout=600)
        except queue.Empty:
            return n + round(time.time() - started)
    def is_answered(n: int):
        threading.Thread(target=(replies := queue.Queue()).put, args=(n + 2,)).start()
        return replies.get()
"""


def test_a_function_that_waits_is_refused_by_name_and_its_neighbours_are_pinned(project):
    project.pin(
        {"app.py": WAITING, "../pyproject.toml": "[tool.ladderpin]\nbudget = 10"},
    )
    refused = project.not_pinned
    assert [*refused] == [f"src/app.py::on_{each}" for each in ("a_lock", "a_queue", "an_event")]
    assert all(each.startswith("its calls wait") for each in refused.values())
    assert project.rungs["app.py::gives_up"][0] == "gives_up(3) -> 603"
    assert list(project.states().values()) == ["held"] * 3


def test_every_importer_of_a_busy_loop_is_told_of_the_one_line(project):
    modules = {f"kit/m{n}.py": TRIPLE for n in range(12)}
    quick = {"kit/__init__.py": "", "../pyproject.toml": "[tool.ladderpin]\nbudget = 1"}
    project.pin({**modules, **quick}).write({"kit/__init__.py": "\nwhile True: pass"})
    errors = [each["error"] for each in project.check().values()]
    assert [(each["file"], each["line"]) for each in errors] == [("src/kit/__init__.py", 2)] * 12


@pytest.mark.parametrize("top", ["", "@route('/{n}')\n", "if FLAG:\n  "])
def test_the_work_of_a_diff_grows_with_the_file_and_no_faster(tmp_path, top):
    def steps(size):
        text = "".join(f"{top.format(n=n)}def f{n}(x): return x + {n}\n" for n in range(size))
        old, new = (
            Tree(str(tmp_path), {"a.py": e}) for e in (text, text.replace("+ 7\n", "- 7\n"))
        )
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            assert list(changed_functions(ChangedFunctionsRequest(old, new, "a.py", ())).new) == [
                "f7"
            ]
        finally:
            sys.setprofile(None)
        return len(events)

    assert steps(400) < 4.5 * steps(100)


def test_input_past_a_limit_is_refused_within_a_cap_on_memory(project):
    capped = {"tool": ("sh", "-c", 'ulimit -d 400000 && exec "$@"', "sh", *LADDERPIN)}
    project.pin({"app.py": TRIPLE, "ok.py": TRIPLE})
    with (project.root / "src" / "app.py").open("r+b") as source:
        source.truncate(1 << 30)
    assert "larger than 8 MiB" in project.check(**capped)["app.py::triple"]["detail"]
    with project.pin_path.open("r+b") as pin:
        pin.truncate(1 << 30)
    assert "256 MiB" in project.run("check", expect=2, **capped).stderr
