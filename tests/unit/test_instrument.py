"""Instrumented code does what the plain code does."""

import ast
import builtins
import contextlib
import pathlib
import sysconfig

import pytest

from ladderpin_lsp.agent.analysis.marks import compiled as with_marks
from ladderpin_lsp.agent.sandbox import mark_log
from ladderpin_lsp.agent.tracing import instrument

SOURCE = '''\
def choose(n, /, *rest, scale=2):
    """Its docstring."""
    global LAST
    LAST = n
    def inner():
        nonlocal n
        n += 1
    inner()
    kept = [each for each in rest if each and each > 1]
    return (n if n > 1 else -n) * scale or None, kept, sorted(locals())

class Base:
    def __hidden(self, __n=1): return __n
    def name(self): return self.__hidden()

class Derived(Base):
    def name(self):
        try:
            return super().name() + 1
        finally:
            pass

def echo():
    received = yield 1
    return (yield from [received])
'''


@pytest.fixture
def marks(monkeypatch):
    found = set()
    for name, value in {
        mark_log.MARK: found.add,
        instrument.ENTER: lambda *_: contextlib.nullcontext(),
        instrument.QUIET: {"app.py::echo"},
        instrument.IDLE: contextlib.nullcontext(),
        instrument.NESTED: contextlib.nullcontext(),
        **dict.fromkeys((instrument.GIVES, instrument.YIELDS, instrument.YIELDS_FROM), lambda e: e),
    }.items():
        monkeypatch.setattr(builtins, name, value, raising=False)
    return found


def results_of(code):
    exec(code, names := {})
    echo = names["echo"]()
    return (
        [names["choose"](n, 0, 1, 5) for n in (-1, 0, 4)],
        (names["choose"].__doc__, names["choose"].__code__.co_firstlineno, names["LAST"]),
        names["Derived"]().name(),
        [next(echo), echo.send("a")],
    )


def test_it_gives_the_same_results_and_tells_of_its_branches(marks):
    watched = instrument.compiled("/p/app.py", "app.py", SOURCE)
    assert results_of(watched) == results_of(compile(SOURCE, "/p/app.py", "exec"))
    names = {"choose", "Base.__hidden", "Base.name", "Derived.name", "echo"}
    assert {ref for ref, _ in marks} == {f"app.py::{each}" for each in names}

    exec(watched, module := {})
    ways = set()
    for arguments in ((0,), (4,), (4, 5), (4, 0)):
        marks.clear()
        module["choose"](*arguments)
        ways.add(frozenset(marks))
    assert len(ways) == 4


def test_each_function_that_runs_leaves_a_mark_and_the_tree_is_spared(marks):
    tree = ast.parse(SOURCE)
    code = with_marks("/p/app.py", "app.py", SOURCE, tree)
    assert ast.dump(tree) == ast.dump(ast.parse(SOURCE))
    exec(code, module := {})
    assert not marks
    module["Base"]().name()
    assert marks == {("app.py::Base.name", 0), ("app.py::Base.__hidden", 0)}
    assert results_of(code) == results_of(compile(SOURCE, "/p/app.py", "exec"))


def test_a_module_that_numba_may_compile_says_that_it_has_no_marks(marks):
    exec(with_marks("/p/app.py", "app.py", "def f():\n    return 1\nnjit = f()"), {})
    assert marks == {mark_log.UNMARKED}


def test_an_expression_too_deep_for_a_tree_still_compiles(marks):
    exec(with_marks("/p/app.py", "app.py", "N = " + "+".join(["len('a')"] * 1500)), module := {})
    assert module["N"] == 1500


@pytest.mark.parametrize(
    "name", ["dataclasses", "traceback", "asyncio/tasks", "contextlib", "enum"]
)
def test_real_modules_can_be_instrumented(name):
    file = pathlib.Path(sysconfig.get_path("stdlib"), f"{name}.py")
    text = file.read_text("utf-8")
    code = instrument.compiled(str(file), f"{name}.py", text)
    first = next(each for each in ast.parse(text).body if isinstance(each, ast.FunctionDef))
    compiled = next(each for each in code.co_consts if getattr(each, "co_name", "") == first.name)
    assert instrument.ENTER in compiled.co_names
