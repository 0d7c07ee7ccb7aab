"""What the matcher takes for a rename, what it leaves in doubt, and how calls are respelled."""

import ast
import textwrap

import pytest

from ladderpin_lsp.agent.analysis.outline import outline_of
from ladderpin_lsp.model.renamed_calls import renamed_call
from ladderpin_lsp.syntax.bindings import Module
from ladderpin_lsp.verdicts.renames.following import Following
from support.renames import SHOP, with_names

FEE = """
def fee(cents, *, vat=20):
    if cents < 0:
        raise ValueError(cents)
    return cents + cents * vat // 100
"""
SIZE = "class Size:\n    width: int\n    height: int\n"
GETATTR = "    def __getattr__(self, name): return vars(self)[name]\n"
TWO_ERRORS = "class Low(ValueError): pass\nclass High(ValueError): pass\n"
BASE = "class A:\n    def area(self): return self.side\n"
HEIR = "class B(A):\n    def area(self): return self.side ** 2\n"
RAISING = "def f(n):\n    raise Low(n) if n < 0 else High(n)\n"


def outline(files):
    files = files if isinstance(files, dict) else {"m.py": files}
    modules = (Module(path, text, ast.parse(textwrap.dedent(text))) for path, text in files.items())
    return {
        f"{m.path}::{name}": each for m in modules for name, each in outline_of(m, True).items()
    }


def following(old, new, told=None):
    return Following.between(outline(old), outline(new), told or {})


def matched(old, new, told=None):
    renames = following(old, new, told).renames

    def short(name):
        return name.removeprefix("m.py::")

    doubts = {short(name): [*map(short, each)] for name, each in renames.doubts.items()}
    return {short(name): short(now) for name, now in renames.names.items()} | doubts


def renamed(text, **names):
    return with_names({"m.py": text}, names)["m.py"]


CASES = {
    "a function": (FEE, renamed(FEE, fee="gross"), {"fee": "gross"}),
    "with a slip": (FEE, renamed(FEE, fee="gross").replace("100", "10"), {"fee": "gross"}),
    "with its keyword": (
        FEE,
        renamed(FEE, fee="gross", vat="tax"),
        {"fee": "gross", "fee(vat)": "gross(tax)"},
    ),
    "rewritten, where its caller is not": (
        "def a(n):\n    return n * 2\ndef f(n):\n    return a(n) + 1",
        "def b(k):\n    for _ in [0]:\n        k += k\n    return k\n"
        "def f(n):\n    return b(n) + 1",
        {"a": "b", "a(n)": "b(k)"},
    ),
    "one deleted and another written": (
        FEE,
        "def initials(name):\n    return ''.join(each[0] for each in name.split())",
        {},
    ),
    "too small to tell": ("def a(n): return n * 3", "def b(n): return n * 4", {"a": ["b"]}),
    "grown, or absorbed": (
        "def a(n):\n    return n // 10",
        "def b(n):\n    if n == 7 or not n:\n        raise KeyError(n)\n    return n // 10",
        {"a": ["b"]},
    ),
    "two copies": (FEE, renamed(FEE, fee="a") + renamed(FEE, fee="b"), {"fee": ["a", "b"]}),
    "split in two that take other arguments": (
        FEE,
        "def check(cents):\n    if cents < 0:\n        raise ValueError(cents)\n"
        "def gross(cents, vat, floor):\n    return max(floor, cents + cents * vat // 100)",
        {"fee": ["gross"]},
    ),
    "two that swap names": (
        FEE + "def b(): pass",
        renamed(FEE + "def b(): pass", fee="b", b="fee"),
        {},
    ),
    "fields that swap": (SIZE, renamed(SIZE, width="height", height="width"), {}),
    "two fields at once": (
        SIZE,
        renamed(SIZE, width="w", height="h"),
        {"Size.width": "Size.w", "Size.height": "Size.h"},
    ),
    "fields whose places and uses disagree": (
        SIZE + "    def ratio(self): return self.width / self.height",
        "class Size:\n    h: int\n    w: int\n    def ratio(self): return self.w / self.h",
        {"Size.width": ["Size.h", "Size.w"], "Size.height": ["Size.h", "Size.w"]},
    ),
    "a field that is now a property": (
        SIZE,
        "class Size:\n    _width: int\n    height: int\n"
        "    @property\n    def width(s): return s._width",
        {},
    ),
    "a field that a new __getattr__ may serve": (SIZE, renamed(SIZE, width="kept") + GETATTR, {}),
    "a field that an old __getattr__ may serve": (
        SIZE + GETATTR,
        renamed(SIZE, width="_kept") + GETATTR,
        {},
    ),
    "a field beside an old __getattr__": (
        SIZE + GETATTR,
        renamed(SIZE, width="w") + GETATTR,
        {"Size.width": "Size.w"},
    ),
    "twins told apart by their uses": (
        TWO_ERRORS + RAISING,
        renamed(TWO_ERRORS + RAISING, Low="Z", High="A"),
        {"Low": "Z", "High": "A"},
    ),
    "twins whose new names are crossed": (
        TWO_ERRORS + RAISING,
        renamed(TWO_ERRORS + RAISING, Low="TooHigh", High="TooLow"),
        {"Low": ["TooLow", "TooHigh"], "High": ["TooHigh", "TooLow"]},
    ),
    "fields whose new names are crossed": (
        SIZE,
        renamed(SIZE, width="height_mm", height="width_mm"),
        {
            "Size.width": ["Size.width_mm", "Size.height_mm"],
            "Size.height": ["Size.height_mm", "Size.width_mm"],
        },
    ),
    "a method with its override": (
        BASE + HEIR,
        renamed(BASE + HEIR, area="size"),
        {"A.area": "A.size", "B.area": "B.size"},
    ),
    "a method without its override": (
        BASE + HEIR,
        renamed(BASE, area="size") + HEIR,
        {"A.area": ["A.size"]},
    ),
    "a method whose override is misspelt": (
        BASE + HEIR,
        renamed(BASE, area="size") + renamed(HEIR, area="sise"),
        {"A.area": ["A.size"], "B.area": "B.sise"},
    ),
    "twins that nothing uses": (
        TWO_ERRORS,
        renamed(TWO_ERRORS, Low="Z", High="A"),
        {"Low": ["A", "Z"], "High": ["A", "Z"]},
    ),
    "a class that leaves its old name behind": (
        SIZE,
        renamed(SIZE, Size="Box") + "Size = Box",
        {"Size": "Box"},
    ),
    "a folder of namesakes": (
        {"src/a/util.py": FEE, "src/b/util.py": FEE},
        {"lib/a/util.py": FEE, "lib/b/util.py": FEE},
        {"src/a/util.py": "lib/a/util.py", "src/b/util.py": "lib/b/util.py"},
    ),
    "a method pulled up and renamed": (
        "class A: pass\nclass B(A):\n    def area(self): return self.side ** 2",
        "class A:\n    def size(self): return self.side ** 2\nclass B(A): pass",
        {"B.area": "A.size"},
    ),
}


@pytest.mark.parametrize(("old", "new", "expected"), CASES.values(), ids=CASES)
def test_what_is_matched(old, new, expected):
    assert matched(old, new) == expected


def test_the_users_word_settles_a_doubt_and_those_that_hung_on_it():
    new = renamed(TWO_ERRORS, Low="Z", High="A")
    assert matched(TWO_ERRORS, new, {"m.py::Low": "m.py::A"}) == {"Low": "A", "High": "Z"}


def test_only_a_function_that_reads_as_it_did_counts_as_unedited():
    old = FEE + "def f(n):\n    return fee(n, vat=3)\ndef g(n):\n    return fee(n) - n"
    new = renamed(old, fee="gross", vat="tax").replace("gross(n) - n", "gross(n) - abs")
    found = following(old, new)
    assert [found.is_only_renamed(f"m.py::{each}") for each in ("fee", "f", "g")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("Line(3, qty=2).subtotal()", "Item(3, n=2).amount()"),
        (
            "x = Cart(Tier.GOLD); x.put(1, times=2); x.due()",
            "x = Cart(Tier.TOP); x.add(1, k=2); x.due()",
        ),
        ("doubled(shop.models.Line(1))", "doubled(store.models.Item(1))"),
        ("a_factory().put(1, times=2)", "a_factory().add(1, k=2)"),
        ("doubled(StandIn(qty=3))", "doubled(StandIn(n=3))"),
        ("doubled({'qty': 'Line'}, dict(qty=1))", "doubled({'qty': 'Line'}, dict(qty=1))"),
        ("POST /Line {'qty': 1}", "POST /Line {'qty': 1}"),
    ],
)
def test_names_in_a_call_move_and_data_stays(call, expected):
    names = {"Line": "Item", "qty": "n", "subtotal": "amount", "GOLD": "TOP"}
    names |= {"put": "add", "times": "k", "shop": "store"}
    renames = following(SHOP, with_names(SHOP, names)).for_calls("shop/orders.py::doubled")
    assert renamed_call(call, renames) == expected


def test_a_namesake_in_another_module_keeps_its_name():
    old = {"a.py": SIZE + FEE, "b.py": SIZE + "def f(): return Size()"}
    found = following(old, {**old, "a.py": renamed(old["a.py"], Size="Box", width="w")})
    calls = [renamed_call("Size(width=1)", found.for_calls(e)) for e in ("a.py::fee", "b.py::f")]
    assert calls == ["Box(w=1)", "Size(width=1)"]
