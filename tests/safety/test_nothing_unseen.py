"""One reason covers only the changes that its edit explains, and no command loses an entry."""

import pytest

from support.default_pin import pin
from support.project import FEE, FEE_EDITED, TRIPLE
from support.suites import TESTS, edit

SHOP = """\
from dataclasses import dataclass
RATE = 2
class Cart:
    FEE = 50
    def weight(self): return 3
@dataclass
class Order:
    size: int = 1
class Plan:
    rate = RATE
def money(cents: int):
    return f'${cents / 100:.2f}'
def label(cents: int):
    return 'Only ' + money(cents)
def fee_line(cart: Cart):
    return money(cart.FEE)
def weight_line(cart: Cart):
    return money(cart.weight())
def size_line(order: Order):
    return money(order.size)
def rate_line(plan: Plan):
    return money(plan.rate)
"""
SLIPS = {
    "a class constant": ("FEE = 50", "FEE = 500", "fee_line", "Cart"),
    "a method": ("return 3", "return 30", "weight_line", "Cart.weight"),
    "a default": ("int = 1", "int = 10", "size_line", "Order"),
    "a constant behind a class": ("RATE = 2", "RATE = 20", "rate_line", "RATE"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_behind_a_parameter_is_a_cause_and_no_other_reason_covers_it(project, slip):
    old, new, victim, cause = SLIPS[slip]
    edit(pin(project, SHOP), "app.py", old, new)
    for flags in ((), ("--no-cache",)):
        assert project.check(*flags)[f"app.py::{victim}"]["cause"] == f"src/app.py::{cause}"
    edit(project, "app.py", "'${", "'$ {")
    project.run("accept", "--caused-by", "src/app.py::money", "--reason", "a space")
    outcomes = project.check()
    assert outcomes["app.py::label"]["state"] == "held"
    assert outcomes[f"app.py::{victim}"]["state"] == "changed"


UNNAMED = """\
FEES = {}
FEES['post'] = 50
def money(cents: int):
    return f'${cents}'
def label(cents: int):
    return 'Only ' + money(cents)
def fee_line():
    return money(FEES['post'])
def tax_line():
    return money(int(open('src/tax.txt').read()))
"""


def test_nor_does_it_cover_a_slip_in_a_data_file_or_a_bare_statement(project):
    before = pin(project, {"app.py": UNNAMED, "tax.txt": "7"}).commit().pin_files
    edit(project.write({"tax.txt": "70"}), "app.py", "'${", "'$ {", "= 50", "= 500")
    done = project.json("accept", "--ref", "src/app.py::money", "--reason", "a space")
    assert list(done["callers"]) == ["src/app.py::label"]
    project.restore_pin(before)
    done = project.json("accept", "--caused-by", "src/app.py::money", "--reason", "a space")
    assert done["left"]["src/app.py::fee_line"] == (
        "even without the edit to `money`, fee_line() was '$50', now '$500'"
    )
    changed = {ref for ref, state in project.states().items() if state != "held"}
    assert changed == {"app.py::fee_line", "app.py::tax_line"}


def test_an_edit_that_did_not_run_is_no_suspect(project):
    source = """\
        def money(cents: int):
            return f'${cents}'
        def _never():
            return 'a'
        def label(cents: int):
            return _never() if cents is label else money(cents)
        """
    edit(pin(project, source), "app.py", "'${", "'$ {", "'a'", "'b'")
    assert project.check()["app.py::label"]["cause"] == "src/app.py::money"


async def test_a_difference_is_accepted_for_a_function_that_has_a_test(project, start_editor):
    test = "import app\nclass N(int):\n    pass\ndef test_fee():\n    assert app.fee(N(50)) == 5\n"
    pin(project, {"app.py": FEE, TESTS: test}).commit()
    editor = await start_editor(project)
    await editor.open()
    editor.save(FEE_EDITED)
    await editor.shows("changed")
    await editor.execute((await editor.actions())["Accept this change…"], reason="a gift")
    assert "fee(73519) -> 0  # given" in project.rungs["app.py::fee"]
    assert "test_fee" in project.pin_text


SPARSE = {
    "near/keep.py": TRIPLE,
    "near/imports.py": "from far import rates\ndef fee(n: int):\n    return rates.rate(n) + 1\n",
    "near/reads.py": """
        import os
        def flag(n: int):
            return os.path.exists("src/far/flag") + n
        """,
    "far/rates.py": "def rate(n: int):\n    return n * 2\n",
    "far/flag": "",
    TESTS: """
        from near import keep
        def test_it():
            assert keep.triple(type("N", (int,), {})(1))
        """,
}


@pytest.mark.parametrize("paths", [("src",), ("src/near", "src/far")])
def test_a_sparse_checkout_loses_nothing_and_raises_no_alarm(project, paths):
    pin(project.commit(), SPARSE).restore_pin({})
    project.run("pin", *paths)
    before = project.commit().pin_files
    for part in ((), ("behaviour.pin/src/far",)):
        project.git("sparse-checkout", "set", "src/near", *part)
        assert "sparse" in project.run("update", expect=2).stderr
    project.git("sparse-checkout", "set", "src/near", "behaviour.pin")
    report = project.report()
    assert report["exit"] == 0 and report["not_checked"] == ["src/far/rates.py::rate"]
    outcomes = project.check()
    for ref in ("near/imports.py::fee", "near/reads.py::flag"):
        assert "which this checkout leaves out" in outcomes[ref]["detail"]
    for command in ("pin", "update"):
        project.run(command)
    project.git("sparse-checkout", "disable")
    assert project.pin_files == before
    assert set(project.states("--strict").values()) == {"held"}
