"""Objects that change as they are read, or raise at being looked at, are searched like others."""

import pytest

from ladderpin_lsp.agent.objects.names import Names
from ladderpin_lsp.agent.reading.exceptions import describe
from ladderpin_lsp.model.effects import ALL_COPIES, COPIES
from support.live import ROOT, Live

PROXY = """
class Proxy:
    def __getattribute__(self, name): raise RuntimeError("no request is under way")
current = Proxy()
"""
LAZY = """
class Lazy:
    @property
    def __class__(self):
        globals()[f"_loaded_{len(globals())}"] = True
        return str
first, second = Lazy(), Lazy()
"""
OPTIONS = """
class Options(dict):
    __getattr__ = dict.__getitem__
"""
COLUMN = """
class Column:
    def __init__(self, name: str): self.name = name
    def __eq__(self, other): return Column(f"{self.name} = {other.name}")
    def __bool__(self): raise TypeError("an expression has no truth")
"""
TALLY = """
class Tally(metaclass=Meta):
    def __init__(self, start: int): self.total = start
    def add(self, step: int):
        self.total += 2 * step
        return self.total
    @staticmethod
    def unit(size: int): return 2 * size
def f(tally: Tally): return 2 * tally.total
"""
DOUBLE = "def f(n: int): return 2 * n"
METACLASSES = {
    "looks attributes up in a table": "def __getattr__(cls, name): return {}[name]",
    "counts no members": "def __len__(cls): return 0",
    "cannot list its members": "def __dir__(cls): raise NotImplementedError",
    "asks objects for a mark": "def __instancecheck__(cls, thing): return thing.mark",
}
INCOMPARABLE = {
    "cannot be hashed": "def __eq__(cls, other): return cls is other",
    "is only compared with its like": (
        "key = 1\n def __eq__(cls, other): return cls.key == other.key\n"
        " def __hash__(cls): return cls.key"
    ),
}

# In each of these, the rungs found for `f` have to show that `2 *` has become `3 *`.
SOURCES = {
    "a proxy in the module": PROXY + DOUBLE,
    "a proxy in a table": PROXY + "T = {'a': current}\ndef f(n: int): return 2 * n + len(T)",
    "a proxy as a default": PROXY + "def f(n: int, request=current): return 2 * n",
    "a proxy as a hint": PROXY + "def f(n: int, request: current = None): return 2 * n",
    "a proxy in the result": PROXY + "def f(n: int): return [2 * n, current]",
    "a proxy on a class": (
        PROXY + "class Page:\n request = current\n def __init__(self, n: int): self.n = n\n"
        "def f(page: Page): return Page(2 * page.n)"
    ),
    "objects that add to the module as they load": LAZY + DOUBLE,
    "a dict with attributes as a table": (
        OPTIONS + "USUAL = Options(width=4)\ndef f(n: int): return 2 * n + USUAL.width"
    ),
    "a dict with attributes as the result": OPTIONS + "def f(n: int): return Options(n=2 * n)",
    "a decorator's object that looks attributes up": (
        "class Task:\n def __init__(self, run): self._parts = {'run': run}\n"
        " def __getattr__(self, name): return self._parts[name]\n"
        " def __call__(self, n: int): return self.run(n)\n@Task\n" + DOUBLE
    ),
    "a table that cannot be listed": (
        "class Remote(dict):\n def __iter__(self): raise NotImplementedError\n"
        "RATES = Remote(a=1)\ndef f(n: int): return 2 * n * RATES['a']"
    ),
    "a table of expressions that grows": (
        COLUMN + "ALL = [Column('id')]\ndef f(name: str): ALL.append(Column(2 * name))"
    ),
    "a default that cannot be added to": (
        "class Cents(int):\n def __add__(self, other): return self.real + other.cents\n"
        "def f(n: int, fee=Cents(5)): return 2 * n"
    ),
    "an error that has no truth": (
        "class Invalid(Exception):\n def __init__(self, n): self.n = n\n"
        " def __bool__(self): raise TypeError\n"
        "def f(n: int):\n if n > 3: raise Invalid(2 * n)\n return 0"
    ),
    "a property that is cancelled": (
        "import asyncio\nclass Job:\n def __init__(self, n): self.n = n\n"
        " @property\n def result(self): raise asyncio.CancelledError\n"
        "def f(n: int): return Job(2 * n)"
    ),
    "a generator that is cancelled": (
        "import asyncio\ndef steps(n):\n yield n\n raise asyncio.CancelledError\n"
        "def f(n: int): return [steps(2 * n)]"
    ),
    "a member that an enumeration makes up": (
        "import enum\nclass Code(enum.IntEnum):\n OK = 0\n @classmethod\n"
        " def _missing_(cls, value): return int.__new__(cls, value)\n"
        "def f(n: int): return Code(n), 2 * n"
    ),
    "a number too long to spell": "BIG = 10 ** 5000\ndef f(n: int): return 2 * (n < BIG)",
    "a module that makes attributes up": (
        "def __getattr__(name): raise ImportError(name)\n"
        "def f(n: int): return type('Row', (), {'__module__': __name__, 'n': 2 * n})()"
    ),
}


def assert_it_is_guarded(source, name="f"):
    before, after = Live(source), Live(source.replace("2 *", "3 *"))
    found = before.search(name)
    assert not found.refusal
    assert any(
        before.answer(call, found.fields) != after.answer(call, found.fields)
        for call in found.calls
    )


@pytest.mark.parametrize("case", SOURCES)
def test_rungs_are_found_that_show_an_edit(case):
    assert_it_is_guarded(SOURCES[case])


@pytest.mark.parametrize("name", ["Tally.add", "Tally.unit", "f"])
@pytest.mark.parametrize("case", METACLASSES)
def test_a_class_is_searched_whatever_its_metaclass_does(case, name):
    assert_it_is_guarded(f"class Meta(type):\n {METACLASSES[case]}\n{TALLY}", name)


@pytest.mark.parametrize("case", INCOMPARABLE)
def test_a_class_that_cannot_be_looked_up_costs_only_its_own_methods(case):
    source = f"class Meta(type):\n {INCOMPARABLE[case]}\n{TALLY}ZERO = Tally(0)\n"
    source += "def g(n: int): return [2 * n, ZERO]"
    assert_it_is_guarded(source, "g")
    assert "the metaclass of `Tally`" in Live(source).search("Tally.add").refusal.text


@pytest.mark.parametrize("name", ["Store.key", "Store.version", "Store.default", "f"])
def test_a_protocol_with_a_constructor_is_searched(name):
    source = """
        from typing import Protocol
        class Store(Protocol):
            def __init__(self, prefix: str): self.prefix = prefix
            def key(self): return 2 * self.prefix
            @staticmethod
            def version(major: int): return 2 * major
            @classmethod
            def default(cls): return Memory(2 * "m")
        class Memory(Store):
            def __init__(self, prefix: str): self.prefix = prefix
        def f(store: Memory): return store.key()
        """
    assert_it_is_guarded(source, name)


@pytest.mark.parametrize(
    ("given", "reading"),
    [
        ("{'a': 1}", "self._given.clear()"),
        ("{1}", "self._given.clear()"),
        ("[1]", "self._given.clear()"),
        ("[]", "self._given and self._given.pop()"),
    ],
)
def test_an_argument_may_be_emptied_while_its_holder_is_read(given, reading):
    live = Live(f"""
        class Batch:
            def __init__(self, given): self._given = given
            def __iter__(self):
                {reading}
                yield 1
        """)
    done = live.run(f"Batch({given})", {COPIES: ALL_COPIES})
    assert done.answer.code.startswith("F:Batch(iter([1]))")


def test_a_view_is_not_blamed_for_what_reading_its_items_adds():
    done = Live("""
        class Entry:
            def __init__(self, cache): self._cache = cache
            @property
            def size(self): return self._cache.setdefault("size", 5)
        def f():
            cache = {}
            cache.update(entry=Entry(cache), other=1)
            return cache.values()
        """).run()
    assert done.answer.code == "F:iter([Entry(size=5), 1])" and done.late_error is None


def test_a_call_whose_generator_is_cancelled_ends_with_that():
    live = Live("import asyncio\ndef f():\n yield 1\n raise asyncio.CancelledError")
    assert live.answer().startswith("raises CancelledError")


def test_an_empty_collection_of_errors_is_still_an_error():
    live = Live("class Errors(Exception):\n def __len__(self): return 0\ndef f(): raise Errors")
    error, _, is_deliberate = describe(live.run().raised, Names(live.module, ROOT), "f()")
    assert (error, is_deliberate) == ("Errors", True)
