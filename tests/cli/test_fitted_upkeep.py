"""Fitted rungs as the code moves on: causes, new lines, added calls, and the other tool."""

import pytest
from lsprotocol import types

from support.project import TRIPLE, TRIPLE_EDITED

FAST = "--no-determinism-check"
RATE = "def _rate(n: int):\n    return n * 3\n"
CALLERS = """
    from rates import _rate
    def price(n: int):
        return _rate(n) + 1
    def sign(n: int):
        return _rate(n) > 0
    def cost(n: int):
        return _rate(n) - 1
    """
FEE = "def fee(amount: int, *, vip=False):\n    return 0 if vip else amount // 10\n"
FEE_GROWN = FEE.replace("    return", "    if amount == 987_654:\n        return 1\n    return")


def test_callers_name_the_edit_that_they_share_and_one_accept_covers_them(project):
    project.pin({"rates.py": RATE, "app.py": CALLERS, "other.py": TRIPLE})
    outcomes = project.write(
        {"rates.py": RATE.replace("3", "4"), "other.py": TRIPLE_EDITED}
    ).check()
    assert "2 callers changed with it" in outcomes["rates.py::_rate"]["detail"]
    assert outcomes["app.py::price"]["cause"] == "src/rates.py::_rate"
    project.run("accept", "--caused-by", "src/rates.py::_rate", "--reason", "four", FAST)
    assert [ref for ref, state in project.states().items() if state != "held"] == [
        "other.py::triple"
    ]


def test_a_private_helper_says_that_its_callers_hold(project):
    caller = "def sign(n: int):\n    return _rate(n) > 0\n"
    project.pin(RATE + caller).write(RATE.replace("3", "4") + caller)
    assert "no pinned caller changed (1 held)" in project.check()["app.py::_rate"]["detail"]


def test_held_admits_new_lines_and_update_reaches_them(project):
    kept = project.pin(FEE).rungs["app.py::fee"]
    shown = project.run("show").stdout
    assert "small edit" in shown
    assert "never reached" not in shown
    outcome = project.write(FEE_GROWN).check("--no-search")["app.py::fee"]
    assert (outcome["state"], outcome["detail"]) == (
        "held",
        "the edit touches line 3, which no rung reaches",
    )
    project.run("update", FAST)
    assert {*kept, "fee(987654) -> 1"} <= set(project.rungs["app.py::fee"])
    assert project.check()["app.py::fee"]["detail"] == ""


def test_accept_extends_the_rungs_over_new_code(project):
    project.pin(FEE).write(FEE_GROWN.replace("// 10", "// 20"))
    project.run("accept", "--all", "--reason", "half")
    assert "fee(987654) -> 1" in project.rungs["app.py::fee"]


def test_a_call_can_be_added_but_is_never_evaluated(project, outside):
    project.pin(FEE)
    add = ("update", FAST, "--ref", "src/app.py::fee", "--call")
    project.run(*add, "fee(4242)")
    assert "fee(4242) -> 424  # given" in project.rungs["app.py::fee"]
    before = project.pin_files
    for call in (f"fee(open('{outside}/ledger', 'w'))", "fee(1 + 1)", "other(1)"):
        assert "cannot be pinned" in project.run(*add, call, expect=2).stderr
    assert project.pin_files == before


@pytest.mark.parametrize("kernel", ["on", "off"])
def test_the_search_is_contained(project, outside, kernel):
    source = f"""
        import os, sqlite3
        class Store:
            def save(self, text: str):
                open('{outside}/ledger', 'w').write(text)
            def wipe(self):
                os.remove('{outside}/ledger')
            def table(self):
                sqlite3.connect('{outside}/db').execute('create table t (a)')
            def attach(self):
                try:
                    sqlite3.connect(':memory:').executescript(
                        "attach '{outside}/db' as d; create table d.t (a)"
                    )
                except sqlite3.Error:
                    return 'failed'
            def count(self):
                return sqlite3.connect(':memory:').execute('select 1 + 1').fetchone()
        """
    project.pin(source, LADDERPIN_LANDLOCK=kernel)
    assert list(project.fitted) == [f"app.py::Store.{each}" for each in ("count", "save", "table")]
    assert "side effect" in project.not_pinned["src/app.py::Store.attach"]
    assert str(outside) not in project.pin_text


async def test_the_editor_follows_a_helper_and_a_data_file_across_files(project, start_editor):
    rate = (
        "import pathlib\nK = int((pathlib.Path(__file__).parent / 'rate.txt').read_text())\n"
        + RATE.replace("3", "K")
    )
    project.pin({"rates.py": rate, "rate.txt": "3", "app.py": CALLERS})
    editor = await start_editor(project)
    await editor.open("rates.py")
    assert "rungs agree" in await editor.hover(types.Position(2, 5), "rates.py")
    project.write({"rate.txt": "4"})
    await editor.shows("changed", "changed")
    project.write({"rate.txt": "3"})
    await editor.shows()
    editor.save(rate.replace("n * K", "n * K * 2"), "rates.py")
    await editor.shows("changed", "changed")
    await editor.lens_titles()
    actions = await editor.actions(types.Position(2, 5), "rates.py")
    await editor.execute(actions["Accept all 3 changes that come from _rate…"], reason="twice")
    await editor.shows()
    actions = await editor.actions(types.Position(2, 5), "rates.py")
    await editor.execute(actions["Add a call to the pin…"], call="_rate(111)")
    assert "_rate(111) -> 666  # given" in project.rungs["rates.py::_rate"]


def test_methods_may_be_named_like_kinds_of_value(project):
    names = ("union", "list", "set", "record", "object")
    methods = "".join(f"    def {name}(self):\n        self.n += 1\n" for name in names)
    check = "    def odd(self):\n        return 'never' if self.n == 99 else self.n % 2\n"
    project.pin("class Bag:\n    n = 0\n" + methods + check)
    assert project.not_pinned == {}


def test_a_method_whose_rungs_end_in_another_names_that_as_the_cause(project):
    source = """
        class Seen:
            def __init__(self):
                self._keys = set()
            def note(self, key: str) -> None:
                self._keys.add(key)
            def has(self, key: str) -> bool:
                return key in self._keys
        """
    project.pin(source).run("strengthen", "--ref", "src/app.py::Seen.note")
    project.write(source.replace("key in", "key not in"))
    outcome = project.check()["app.py::Seen.note"]
    assert (outcome["state"], outcome["cause"]) == ("changed", "src/app.py::Seen.has")
    assert "its rungs also reach `Seen.has`, which was edited" in outcome["detail"]
