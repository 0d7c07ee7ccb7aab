"""Ordinary code gets rungs of its own, which catch real edits and pass harmless ones."""

import re
import textwrap
import zlib

import pytest

from support import tools
from support.project import Project

# For each module: its source, the function to watch, and an edit that must be caught.
KINDS = {
    "method": (
        """
        class Cart:
            def __init__(self):
                self._items = []
            def add(self, price, quantity=1):
                self._items.append(price * quantity)
            def total(self):
                return sum(self._items)
        """,
        "Cart.total",
        ("sum(self._items)", "sum(self._items[1:])"),
    ),
    "members": (
        """
        class Angle:
            def __init__(self, degrees: int):
                self.degrees = degrees
            @property
            def is_acute(self):
                return self.degrees < 90
            @classmethod
            def right(cls):
                return cls(90)
            @staticmethod
            def wrap(degrees):
                return degrees % 360
        """,
        "Angle.is_acute",
        ("< 90", "<= 90"),
    ),
    "decorated": (
        """
        import functools
        @functools.lru_cache(maxsize=None)
        def fee(amount, *, express=False):
            return amount // 10 + (5 if express else 0)
        """,
        "fee",
        ("5 if", "6 if"),
    ),
    "awaited": ("async def half(n: int):\n    return n // 2\n", "half", ("//", "/")),
    "generator": (
        "def countdown(n: int):\n    while n > 0:\n        yield n\n        n -= 1\n",
        "countdown",
        ("> 0", ">= 0"),
    ),
    "starred": (
        "def join(*parts: str, sep='/'):\n    return sep.join(parts)\n",
        "join",
        ("/", ":"),
    ),
    "hinted": (
        """
        import dataclasses, datetime, decimal, enum
        class Tier(enum.Enum):
            BASIC = 1
            GOLD = 2
        @dataclasses.dataclass
        class Order:
            tier: Tier
            price: decimal.Decimal
            day: datetime.date
        def due(order: Order):
            days = 60 if order.tier is Tier.GOLD else 30
            return order.price, order.day + datetime.timedelta(days)
        """,
        "due",
        ("60", "61"),
    ),
    "pattern": (
        """
        import re
        CODE = re.compile(r'([A-Z]{3})-(\\d{4})$')
        def number(text):
            found = CODE.match(text)
            return int(found[2]) if found else None
        """,
        "number",
        ("int(found[2])", "found[2]"),
    ),
    "keys": (
        "def gross(row):\n    return row['net'] + row['tax']\n",
        "gross",
        ("+ row", "- row"),
    ),
    "length": (
        "def short(text: str):\n    return text if len(text) < 23 else 'long'\n",
        "short",
        ("< 23", "<= 23"),
    ),
    "argument": (
        "def ranked(scores: list[int]):\n    return sorted(scores)\n",
        "ranked",
        ("return sorted(scores)", "scores.sort(); return scores"),
    ),
    "error": (
        "def age(n: int):\n    if n < 0:\n        raise ValueError('no')\n    return n + 1\n",
        "age",
        ("ValueError", "KeyError"),
    ),
    "space/inner": (
        "from ..keys import gross\ndef twice(n: int):\n    return gross({'net': n, 'tax': n})\n",
        "twice",
        ("'tax': n", "'tax': 7"),
    ),
}


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_every_kind_of_function_is_pinned_and_its_edit_caught(project, version):
    python = ("--python", tools.python(version))
    files = {f"kit/{name}.py": textwrap.dedent(kind[0]) for name, kind in KINDS.items()}
    project.pin({**files, "kit/__init__.py": ""}, *python)
    assert project.not_pinned == {}
    assert set(project.states(*python).values()) == {"held"}
    project.write({f"kit/{n}.py": files[f"kit/{n}.py"].replace(*k[2]) for n, k in KINDS.items()})
    changed = {ref for ref, state in project.states(*python).items() if state == "changed"}
    assert changed >= {f"kit/{name}.py::{kind[1]}" for name, kind in KINDS.items()}


BEFORE = """
    class Box:
        def __init__(self, size: int):
            self.size = size
            self._seen = 0
        def grown(self, by: int):
            if by < 0:
                raise ValueError('negative')
            return Box(self.size + by)
    def evens(numbers: list[int]):
        for each in numbers:
            if each % 2 == 0:
                yield each
    """
AFTER = """
    class Box:
        def __init__(self, size: int):
            self.size, self._count = size, 1
        @property
        def area(self):
            return self.size ** 2
        def grown(self, amount: int, checked=True):
            print('growing')
            if amount < 0:
                raise ValueError(f'{amount} is below zero')
            return Box(amount + self.size)
    def evens(numbers: list[int]):
        return filter(lambda n: not n % 2, numbers)
    """


def test_what_a_caller_cannot_observe_is_no_change(project):
    states = project.pin(BEFORE).write(AFTER).states()
    assert states.pop("app.py::Box.area") == "unpinned"
    assert len(states) == 3 and set(states.values()) == {"held"}


def test_a_difference_outside_the_hints_is_off_type_and_can_be_accepted(project):
    project.pin("def greet(name: str):\n    return 'Hi ' + name\n")
    project.write("def greet(name: str):\n    return f'Hi {name}'\n")
    assert project.states() == {"app.py::greet": "off-type"}
    project.run("accept", "--all", "--reason", "f-string", "--no-determinism-check")
    assert project.states() == {"app.py::greet": "held"}


SECRET = f"""
    import zlib
    def plan(code):
        return 'gold' if zlib.crc32(code.encode()) == {zlib.crc32(b"open sesame")} else 'none'
    """


@pytest.mark.parametrize(
    "example",
    [
        {"../tests/test_it.py": "import app\nraise SystemExit\nassert app.plan('open sesame')"},
        {"../README.md": "```python\nfrom app import plan\nplan('open sesame')\n```"},
        {"app.py": SECRET.replace("(code):", """(code):\n        ">>> plan('open sesame')\"""")},
        {
            "../pyproject.toml": "[tool.ladderpin.calls]\n"
            "'src/app.py::plan' = [\"plan('open sesame')\"]"
        },
    ],
    ids=["tests", "docs", "doctest", "settings"],
)
def test_a_value_that_a_person_wrote_becomes_a_rung(project, example):
    project.write(SECRET).pin(example)
    origin = "given" if "../pyproject.toml" in example else "example"
    assert f"plan('open sesame') -> 'gold'  # {origin}" in project.rungs["app.py::plan"]


def test_a_factory_builds_what_the_search_cannot(project):
    source = f"""
        import zlib
        class Vault:
            def __init__(self, key):
                if zlib.adler32(key.encode()) != {zlib.adler32(b"sesame")}:
                    raise ValueError
            def double(self, n: int):
                return n * 2
        def _vault():
            return Vault(''.join(reversed('emases')))
        """
    project.pin(source)
    assert "`factories`" in project.not_pinned["src/app.py::Vault.double"]
    project.write({"../pyproject.toml": "[tool.ladderpin.factories]\nVault = ['_vault()']"})
    project.run("update", "--no-determinism-check")
    assert project.rungs["app.py::Vault.double"][0].startswith("_vault().double(")


def test_settings_leave_functions_out(project):
    body = "(n):\n    return n + 1\n"
    files = {"app.py": f"def a{body}def _b{body}def c{body}", "gen/x.py": f"def d{body}"}
    settings = "[tool.ladderpin]\nprivate = false\nexclude = ['src/gen', '*::c']\nbudget = 20"
    project.pin({**files, "../pyproject.toml": settings})
    assert project.states("--strict") == {"app.py::a": "held"}
    assert not project.not_pinned


@pytest.mark.parametrize("line", ["budget = 'x'", "exclud = []", "calls = 1", "include = ["])
def test_a_bad_setting_is_named(project, line):
    project.write({"app.py": SECRET, "../pyproject.toml": f"[tool.ladderpin]\n{line}"})
    assert "pyproject.toml" in project.run("pin", expect=2).stderr


def test_what_is_not_steady_is_refused_with_its_reason(project):
    source = """
        import os, random, sys
        class Odd:
            def cores(self):
                return os.cpu_count()
            def dice(self):
                return random.randrange(10**9)
            def line(self):
                return sys._getframe().f_lineno
            def host(self):
                return os.getpid()
            def order(self):
                return list({'alpha', 'beta', 'gamma'})
            def steady(self):
                return 1
        """
    project.pin(source)
    assert list(project.fitted) == ["app.py::Odd.steady"]
    reasons = project.not_pinned.values()
    assert len(reasons) == 5 and all(each.startswith("not deterministic") for each in reasons)


def test_a_module_that_cannot_be_imported_costs_only_its_own_fitted_rungs(project, outside):
    plain = "def triple(n):\n    return n * 3\nclass A:\n    def one(self):\n        return 1\n"
    files = {
        "broken.py": "import not_installed\n" + plain,
        "acting.py": f"import io\nio.FileIO('{outside}/ledger', 'w')\n" + plain,
        "fine.py": plain,
    }
    project.pin(files)
    assert list(project.fitted) == ["fine.py::A.one", "fine.py::triple"]
    assert len(project.entries) == 3
    reasons = project.not_pinned
    assert "not_installed" in reasons["src/broken.py::A.one"]
    assert "tried to write a file" in reasons["src/acting.py::A.one"]


def test_one_tree_gives_one_pin_however_it_is_probed(project, tmp_path):
    before = project.pin(BEFORE + SECRET).pin_files
    assert project.pin().pin_files == before
    other = Project(tmp_path / "other folder")
    other.pin(BEFORE + SECRET, PYTHONHASHSEED="9", LADDERPIN_START_METHOD="spawn")
    assert other.fitted == project.fitted


def test_an_address_that_one_function_returns_is_not_given_to_the_next(project):
    source = """
        def identity(n: int):
            return id(identity)
        def is_huge(n: int):
            return n.bit_length() in range(44, 49)
        """
    rungs = project.pin(source).rungs["app.py::is_huge"]
    assert not [each for each in rungs if re.search(r"\(\d{14,15}\)", each)]


def test_a_call_that_spends_its_time_in_the_kernel_does_not_end_the_search(project):
    source = """
        import mmap
        def f(n: int, *, unit: str = "kB"):
            while n == 3:
                with mmap.mmap(-1, 1 << 24) as pages:
                    pages[::4096] = bytes(4096)
            return n
        """
    assert project.pin(source).states() == {"app.py::f": "held"}


def test_a_parameter_whose_kind_has_no_plain_value_is_still_searched(project):
    project.pin(
        "def name_of(thing):\n    return isinstance(thing, object) and type(thing).__name__\n"
    )
    assert project.rungs["app.py::name_of"]
