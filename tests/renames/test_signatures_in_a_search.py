"""The search of an edit compares two versions across a change of signature."""

import pytest

from support import default_pin
from support.suites import CONFIGURATION, TESTS, edit, verdicts

FEE = "def fee(price: int, count: int) -> int:\n    return price * count\n"
RARE = "    if price == 73519:\n        return 0\n    return"
PUSH = "def push(items: list[int], n: int):\n    items.append(n)\n"
CART = """\
class Cart:
    def __init__(self, owner: str, prices: list[int]):
        self.owner, self.prices = owner, prices

    def total(self) -> int:
        return sum(self.prices) + 495
"""


def diff(project, expect):
    report = project.json("diff", "HEAD", expect=expect)
    return {e["ref"].partition("::")[2]: (e["state"], e["detail"]) for e in report["outcomes"]}


@pytest.mark.parametrize(
    ("code", "edits", "words"),
    [
        (FEE, ("count: int", "count: int, off: int", "* count", "* count - off"), "with off=0"),
        (
            FEE.replace("*", "-"),
            ("price: int, count: int", "count: int, price: int"),
            "by name",
        ),
        (PUSH, ("items: list[int], n: int", "n: int, items: list[int]"), "by name"),
        (FEE, ("count: int", "count: str", "* count", "* int(count)"), "`count` now takes `str`"),
        (
            CART,
            (
                "self, owner",
                "self, post: int, owner",
                "owner, prices\n",
                "owner, prices\n        self.post = post\n",
                "495",
                "self.post",
            ),
            "with post=495",
        ),
    ],
)
def test_diff_finds_no_difference_over_a_bridge(project, code, edits, words):
    project.commit(code)
    edit(project, "app.py", *edits)
    found = diff(project, expect=0)
    assert {state for state, _ in found.values()} == {"held"}
    assert any("no difference in" in detail and words in detail for _, detail in found.values())


def test_diff_finds_a_bug_beside_a_new_parameter(project):
    project.commit(FEE)
    edit(project, "app.py", "count: int", "count: int, off: int", "* count", "* count - off")
    edit(project, "app.py", "    return", RARE)
    state, detail = diff(project, expect=1)["fee"]
    assert state == "changed" and detail.startswith("fee(73519, ") and "`off` is new" in detail


def test_a_difference_on_one_bridge_leads_to_another(project):
    code = "def fee(price: int) -> int:\n    return price + 1 if price % 1000 != 731 else 0\n"
    project.commit(code)
    edit(project, "app.py", "price: int", "price: int, free: bool", "!= 731", "!= 731 or not free")
    state, detail = diff(project, expect=0)["fee"]
    assert state == "held" and "with free=True" in detail


def test_check_searches_a_function_that_held_on_a_bridge(project):
    default_pin.pin(project, FEE).commit()
    edit(project, "app.py", "price: int, count: int", "count: int, price: int", "    return", RARE)
    state, detail = verdicts(project)["fee"]
    assert state == "changed" and ", 73519) was " in detail


def test_a_base_is_bridged_after_the_pin_and_the_tests_have_moved_on(project):
    test = "from app import less\ndef test_less():\n    assert less(9, 4) == 5\n"
    code = "def less(total: int, part: int) -> int:\n    return total - part\n"
    default_pin.pin(project, {"app.py": code, TESTS: test}).commit()
    edit(project, "app.py", "total: int, part: int", "part: int, total: int")
    edit(project, TESTS, "9, 4", "4, 9")
    assert verdicts(project)["less"][0] == "held"
    project.run("update")
    assert verdicts(project.commit(), "--strict", "--base", "HEAD~1") == {"less": ("held", "")}


def test_old_tests_that_pass_the_former_type_accuse_nobody(project):
    test = "from app import *\ndef test_name():\n    assert name('a/b.txt') == 'b.txt'\n"
    code = "from pathlib import Path\ndef name(path: str) -> str:\n    return Path(path).name\n"
    project.commit({"app.py": code, TESTS: test, "../pyproject.toml": CONFIGURATION})
    edit(project, "app.py", "path: str", "path: Path", "Path(path)", "path")
    edit(project, TESTS, "'a/b.txt'", "Path('a/b.txt')")
    assert diff(project, expect=0)["name"][0] == "held"
