"""A changed signature is bridged, and the pin stays meaningful afterwards."""

import sys

import pytest

from support import default_pin
from support.suites import POINTS_PROJECT, TESTS, edit, kept, verdicts

TOTAL = "def total(price: int, count: int) -> int:\n    return price * count\n"
WITH_A_COUPON = (
    "def total(price: int, count: int, coupon: int) -> int:\n    return price * count - coupon\n"
)
PAD = "def pad(text: str, width: int) -> str:\n    return text.ljust(width, '.')\n"
PAD_REORDERED = PAD.replace("text: str, width: int", "width: int, text: str")
CART = """\
class Cart:
    def __init__(self, prices: list[int]):
        self.prices = prices

    def count(self) -> int:
        return len(self.prices)

    def total(self) -> int:
        return sum(self.prices) + 495
"""
CART_WITH_SHIPPING = (
    CART.replace("self, prices", "self, shipping: int, prices")
    .replace("= prices\n", "= prices\n        self.shipping = shipping\n")
    .replace("495", "self.shipping")
)
KIND = "from enum import Enum\nclass Kind(Enum):\n    FLAT = 'flat'\n    STEEP = 'steep'\n"


def read_rung(rung):
    """A rung with a note is a list."""
    return (rung if isinstance(rung, str) else rung[0]).split(" ->")


def calls(project, name):
    rungs = project.rungs[f"app.py::{name}"]
    return [read_rung(rung)[0] for rung in rungs]


def states(project):
    return {name: state for name, (state, _) in verdicts(project).items()}


def test_a_new_parameter_is_bridged_and_update_writes_the_calls(project):
    default_pin.pin(project, TOTAL).commit()
    before = calls(project, "total")
    project.write(WITH_A_COUPON)
    assert verdicts(project)["total"] == (
        "held",
        "its signature changed (`coupon` is new); the pinned calls were bridged with coupon=0; "
        "57 shared rungs no longer fit, and were not compared",
    )
    assert "To write the bridged calls into the pin" in project.run("check", "--strict").stdout
    assert "its calls now fit the new signature" in project.run("update").stdout
    assert calls(project, "total")[: len(before)] == [f"{call[:-1]}, 0)" for call in before]
    assert project.entries["app.py::total"].arity == 3
    assert verdicts(project, "--strict") == {"total": ("held", "")}
    edit(project, "app.py", "- coupon", "+ coupon")
    assert states(project) == {"total": "changed"}


def test_a_bug_beside_a_new_parameter_is_shown_on_the_closest_bridge(project):
    default_pin.pin(project, TOTAL).commit().write(WITH_A_COUPON.replace("*", "+"))
    state, detail = verdicts(project)["total"]
    assert state == "changed" and ", 0) was " in detail
    assert (
        "(`coupon` is new); no bridge keeps every answer, and the closest is with coupon=0"
        in detail
    )
    project.run("accept", "--all", "--reason", "meant")
    assert verdicts(project, "--strict") == {"total": ("held", "")}
    assert ", 0)" in project.run("summary", "HEAD").stdout


def test_the_shared_ladder_alone_is_not_bridged(project):
    assert project.pin(TOTAL, shared_only=True).write(WITH_A_COUPON).states() == {
        "app.py::total": "arity"
    }


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("(n: int):\n    return n * 1.19", "(n: int, rate):\n    return n * rate", "rate=1.19"),
        ("(n: int):\n    return n / 250", "(n: int, *, by: int):\n    return n / by", "by=250"),
        ("(s: str):\n    return 'Dear ' + s", "(to, s: str):\n    return to + s", "to='Dear '"),
        ("(n: int):\n    return n < 37", "(n: int, limit: int):\n    return n < limit", "limit=37"),
        ("(n: int, k=41):\n    return n + k", "(n: int, k):\n    return n + k", "k=41"),
        ("(n: int, unused: str):\n    return -n", "(n: int):\n    return -n", "`unused` is gone"),
        (
            "(n: int, k: int):\n    return n - k",
            "(n: int, *, k: int):\n    return n - k",
            "`k` is now keyword-only",
        ),
        ("(n: int):\n    return n * 2", "(n: str):\n    return int(n) * 2", "`n` now takes `str`"),
        (
            "(a: list[int], n: int):\n    a.append(n)",
            "(n: int, a: list[int]):\n    a.append(n)",
            "in another order",
        ),
    ],
)
def test_a_bridge_is_found_with_no_caller_and_without_git(project, before, after, words):
    default_pin.pin(project, f"def f{before}\n").write(f"def f{after}\n")
    state, detail = verdicts(project)["f"]
    assert state == "held" and words in detail, detail


@pytest.mark.parametrize("source", ["a caller", "git"])
def test_a_value_that_no_answer_shows_comes_from(project, source):
    code = "import zlib\ndef f(text: str):\n    return zlib.crc32((text + 'pepper').encode())\n"
    default_pin.pin(project, code)
    if source == "git":
        project.commit()
    else:
        project.write({"use.py": "from app import f\nSALT = 'pepper'\nFIRST = f('a', salt=SALT)\n"})
    edit(project, "app.py", "text: str", "text: str, salt: str", "'pepper'", "salt")
    state, detail = verdicts(project)["f"]
    assert state == "held" and "bridged with salt='pepper'" in detail


def test_a_parameter_that_mattered_is_gone(project):
    default_pin.pin(project, TOTAL).write("def total(price: int) -> int:\n    return price\n")
    state, detail = verdicts(project)["total"]
    assert state == "changed" and "(`count` is gone); that call was pinned as total(" in detail


def test_no_call_can_be_made_for_want_of_an_object(project):
    default_pin.pin(project, TOTAL)
    edit(project, "app.py", "count: int", "count: int, shop", "* count", "* count - shop.rebate()")
    state, detail = verdicts(project)["total"]
    assert state == "arity" and detail.endswith("(`shop` is new); no value was found for `shop`")


def test_reordered_parameters_are_written_with_no_reason_and_no_alarm(project):
    default_pin.pin(project, PAD).commit()
    project.run("update", "--ref", "src/app.py::pad", "--call", "pad('mine', 9)")
    project.commit().write(PAD_REORDERED)
    assert states(project) == {"pad": "held"}
    assert "dropped" not in project.run("pin", "src").stdout
    assert "pad(9, 'mine')" in calls(project, "pad") and not project.accepted
    assert verdicts(project, "--strict") == {"pad": ("held", "")}
    assert "pad(" not in project.run("summary", "HEAD").stdout
    edit(project, "app.py", "ljust", "rjust")
    assert states(project) == {"pad": "changed"}


def test_a_new_rung_is_put_to_the_pinned_version_over_the_bridge(project):
    default_pin.pin(project, PAD).commit().write(PAD_REORDERED)
    edit(project, "app.py", "    return", "    if width == 4817:\n        return ''\n    return")
    project.run("update", "--ref", "src/app.py::pad", "--call", "pad(4817, 'a')", expect=None)
    state, detail = verdicts(project)["pad"]
    assert state == "changed" and detail.startswith("pad(4817, ")


def test_a_constructor_is_bridged_until_the_last_of_its_rungs_is_written(project):
    default_pin.pin(project, CART).commit().write(CART_WITH_SHIPPING)
    edit(project, "app.py", "len(self.prices)", "len(self.prices) + 1")
    found = verdicts(project)
    assert found["Cart.total"][0] == "held"
    assert "the signature of `Cart` changed (`shipping` is new)" in found["Cart.total"][1]
    assert "shipping=495" in found["Cart.total"][1]
    project.run("update")
    assert calls(project, "Cart.total")[0].startswith("Cart(495, [")
    assert states(project) == {
        "Cart.count": "changed",
        "Cart.__init__": "held",
        "Cart.total": "held",
    }
    project.write(CART_WITH_SHIPPING).run("update")
    assert set(verdicts(project, "--strict").values()) == {("held", "")}
    outline = project.stored.outline
    assert outline["src/app.py::Cart.__init__"].members == ("self", "shipping", "prices")


def test_a_new_field_of_a_dataclass_is_bridged(project):
    code = "from dataclasses import dataclass\n@dataclass\nclass Box:\n"
    code += "    width: int\n    height: int\n"
    default_pin.pin(
        project, code + "    def slack(self):\n        return self.width - self.height\n"
    )
    edit(project, "app.py", "    width: int", "    label: str\n    width: int")
    state, detail = verdicts(project)["Box.slack"]
    assert state == "held" and "bridged with label=''" in detail


def test_a_function_is_renamed_and_reordered_and_another_is_accepted_first(project):
    code = PAD + TOTAL + "def banner(text: str):\n    return pad(text=text, width=12)\n"
    default_pin.pin(project, code).commit()
    edit(
        project, "app.py", "text: str, width: int", "width: int, text: str", "pad", "fill", "*", "+"
    )
    project.run("accept", "--ref", "src/app.py::total", "--reason", "meant")
    assert states(project) == {"fill": "held", "total": "held", "banner": "held"}


def test_text_that_became_an_enumeration(project):
    body = "def fee(kind: str, n: int):\n    return {'flat': 5, 'steep': n * 3}[kind]\n"
    default_pin.pin(project, body).commit()
    project.write(KIND + body.replace("kind: str", "kind: Kind").replace("[kind]", "[kind.value]"))
    state, detail = verdicts(project)["fee"]
    assert state == "held" and "`kind` now takes `Kind`" in detail
    edit(project, "app.py", "* 3", "* 4")
    assert verdicts(project)["fee"][1].startswith("fee(Kind.STEEP, ")


def test_accept_replaces_calls_that_only_raise_and_keeps_the_users(project):
    default_pin.pin(project, "def label(kind: str) -> str:\n    return f'//{kind}/'\n")
    project.run("update", "--ref", "src/app.py::label", "--call", "label('mine')")
    project.write(KIND + "def label(kind: Kind) -> str:\n    return f'//{kind.value}/'\n")
    project.run("accept", "--all", "--reason", "an enum")
    assert sorted(calls(project, "label")) == [
        "label('mine')",
        "label(Kind.FLAT)",
        "label(Kind.STEEP)",
    ]
    assert states(project) == {"label": "held"}


def test_a_function_that_now_always_raises_keeps_its_calls(project):
    default_pin.pin(project, PAD)
    before = calls(project, "pad")
    edit(project, "app.py", "text.ljust(width, '.')", "text.pad(width)")
    project.run("accept", "--all", "--reason", "meant")
    assert calls(project, "pad") == before


LABEL = """\
class Label:
    def __init__(self, plain=False):
        self.text = "abc" if plain else None

    def loud(self):
        return self.text.upper()
"""


def test_a_method_whose_object_can_no_longer_be_built_for_it_is_accepted(project):
    default_pin.pin(project, LABEL)
    edit(project, "app.py", "plain=False):", "**options):\n        super().__init__(**options)")
    edit(project, "app.py", '"abc" if plain else None', "None")
    done = project.run("accept", "--all", "--reason", "no plain labels")
    assert "no longer pinned: no call was found that it returns from" in done.stdout
    assert states(project) == {"Label.__init__": "held"}


def test_a_method_of_a_broken_class_keeps_its_rungs(project):
    default_pin.pin(project, LABEL)
    before = calls(project, "Label.loud")
    edit(project, "app.py", "if plain", "if plane")
    project.run("accept", "--ref", "src/app.py::Label.loud", "--reason", "meant", expect=1)
    assert calls(project, "Label.loud") == before


STEPS = "def steps(size: int) -> int:\n    return 60 // size if size > 0 else -1\n"
ENDLESS = (
    "def steps(size: int) -> int:\n    if {}:\n        return steps(size)\n"
    "    return 61 // size if size > 0 else -2\n"
)


def test_a_rung_that_no_longer_finishes_is_replaced_with_a_change(project):
    default_pin.pin(project, STEPS).write(ENDLESS.format("size == 0"))
    done = project.run("accept", "--all", "--reason", "meant")
    assert "replaced what has no answer now: steps(0)" in done.stdout
    assert "steps(0)" not in calls(project, "steps") and states(project) == {"steps": "held"}


def test_a_function_that_hangs_on_ordinary_inputs_cannot_be_accepted(project):
    default_pin.pin(project, STEPS).write(ENDLESS.format("size > 0"))
    done = project.run("accept", "--ref", "src/app.py::steps", "--reason", "meant", expect=1)
    assert "hit a limit (RecursionError)" in done.stdout


def test_a_rung_that_stalls_on_its_way_to_a_method_can_be_replaced(project):
    code = """\
        class Job:
            def __init__(self, every: int):
                self.every, self.due = every, None

            def start(self):
                self.due = self.every

            def state(self) -> str:
                if self.due is None:
                    return f"idle {self.every}"
                return "now" if self.due == 0 else f"in {self.due}"
        """
    default_pin.pin(project, code, settings="exclude = ['*::Job.start']")
    edit(
        project,
        "app.py",
        "        self.due = self.every",
        "        if self.every == 0:\n            self.start()\n        self.due = self.every",
    )
    assert "that is before it is called" in verdicts(project)["Job.state"][1]
    project.run("accept", "--all", "--reason", "zero is not allowed")
    assert set(states(project).values()) == {"held"}


def test_rungs_under_tests_follow_the_order_of_the_parameters(project):
    files = dict(POINTS_PROJECT)
    files["app.py"] = files["app.py"].replace("(card)", "(card, a, b)").replace("* 3", "* a - b")
    both = "points(card, a=2, b=5) < points(card, a=5, b=2)"
    files[TESTS] = files[TESTS].replace("points(card) > 0", both)
    default_pin.pin(project, files).commit()
    edit(project, "app.py", "a, b)", "b, a)")
    assert verdicts(project)["points"] == (
        "held",
        "its signature changed (the parameters are in another order)",
    )
    edit(project, "app.py", "- b", "+ b")
    assert "was 9, now 19" in verdicts(project)["points"][1]
    edit(project, "app.py", "+ b", "- b")
    project.run("update")
    assert "points(Card(visits=7), 5, 2) -> 9" in kept(project)["points"]["test_a_regular"]
    assert verdicts(project, "--strict") == {"points": ("held", "")}


def test_a_test_that_passes_another_value_for_a_new_parameter_is_no_alarm(project):
    test = "from app import total\ndef test_total():\n    assert total(70, 3) == 210\n"
    default_pin.pin(project, {"app.py": TOTAL, TESTS: test}).commit().write(WITH_A_COUPON)
    edit(project, TESTS, "3) == 210", "3, 10) == 200")
    assert states(project) == {"total": "held"}
    project.run("update")
    assert verdicts(project, "--strict") == {"total": ("held", "")}


def test_a_rung_that_finishes_only_at_times_blocks_no_accept(project):
    seed = {"PYTHONHASHSEED": "0"}
    usual = project.run("-c", "print(hash('a'))", tool=[sys.executable], **seed).stdout.strip()
    default_pin.pin(project, STEPS.replace("size: int", "*, size: int"))
    assert "steps(size=0)" in calls(project, "steps")
    lost = (
        f"    if size == 0 and hash('a') != {usual}:\n        __import__('ctypes').string_at(0)\n"
    )
    edit(project, "app.py", "    return 60", f"{lost}    return 61")
    project.run("accept", "--all", "--reason", "meant", **seed)
    assert "steps(size=0)" not in calls(project, "steps")
