"""The search finds the inputs that matter, and gives up with a reason where it must."""

import gc
import time

import pytest

from ladderpin_lsp.agent.search.select.shrink import shrink
from ladderpin_lsp.model.refusals import RefusalKind
from support.live import ROOT, Live, compared, returning

# For each function, an edit that one of the rungs found for it has to show.
EDITS = {
    "a boundary": ("def f(n: int): return n >= 731", ">=", ">"),
    "a length": ("def f(text: str): return len(text) < 23", "<", "<="),
    "a key": ("def f(row): return row['net'] + row['tax']", "+", "-"),
    "a pattern": (
        "import re\nSKU = re.compile(r'[A-Z]{3}-(\\d{4})$')\n"
        "def f(code): return int(m[1]) + 1 if (m := SKU.match(code)) else None",
        *("+ 1", "+ 2"),
    ),
    "a table": ("ODD = {'ox': 'oxen'}\ndef f(w: str): return ODD.get(w, w + 's')", "oxen", "oxes"),
    "an option": ("def f(n: int, *, fast=False): return n + (5 if fast else 0)", "5", "6"),
    "a hint that allows None": (
        "from collections.abc import Callable\n"
        "def f(a: 'Callable | None' = None): return 2 * callable(a)",
        *("2 *", "3 *"),
    ),
    "an alias in another module": (
        "import types\nhints = types.ModuleType('hints')\nhints.Blob = bytes\n"
        "def f(a: 'hints.Blob'): return type(a).__name__ == 'by' + 'tes'",
        *("'tes'", "'te'"),
    ),
    "a class named as one of Python's": (
        "class Counter:\n def __init__(self, n: int): self.n = n\n"
        "def f(counter: Counter): return 2 * counter.n",
        *("2 *", "3 *"),
    ),
    "a subclass named as one of Python's": (
        "import abc\nclass Node(abc.ABC):\n @abc.abstractmethod\n def size(self): ...\n"
        "class Text(Node):\n def size(self): return 5\n"
        "def f(node: Node): return 2 * node.size()",
        *("2 *", "3 *"),
    ),
    "an exit": ("import sys\ndef f(n: int): return sys.exit(2) if n < 0 else n", "(2)", "(0)"),
    "a closure": ("def f(n: int): return lambda x: max(x, n)", "max", "min"),
    "a decorator": ("def f(function): return lambda *a: 2 * function(*a)", "2 *", "3 *"),
    "a decorator that checks its option late": (
        "class Wrapper:\n def __init__(self, store):\n  self.size = len(store) - 2\n"
        "def f(option): return lambda function: Wrapper(option)",
        *("- 2", "- 3"),
    ),
    "the end of a long iterator": ("def f():\n yield from range(500)\n yield 'end'", "end", "END"),
    "the end of a long list": ("def f(): return [0] * 31_000 + [11]", "11", "12"),
    "both ends stripped": ("def f(path: str): return path.strip('/')", "h.strip", "h.lstrip"),
    "a value that is empty, and not None": (
        "def f(**values): return [k for k, v in values.items() if v is not None]",
        *("v is not None", "v"),
    ),
    "a boundary behind a switch": (
        "def f(kg: float, *, fast: bool = False): return 12 if fast and kg >= 31.5 else 5",
        *(">=", ">"),
    ),
    "a keyword": ("def f(xs: list[int]): return sorted(xs, key=abs)", ", key=abs", ""),
    "a count of words": ("def f(title: str): return len(title.split()) > 12", "12", "13"),
    "a chain of bytes": (
        "def f(buf: bytes):\n"
        " return len(buf) > 3 and buf[0] == 137 and buf[1] == 80 and buf[2] == 78 and buf[3] & 71",
        *("& 71", "| 71"),
    ),
    "the number of a character": (
        "def f(text: str): return [5 if ord(each) == 0x2044 else 1 for each in text]",
        *("5 if", "6 if"),
    ),
    "a text that is only handed on": (
        "def plain(x): return x.strip() if type(x) is type('') else x\n"
        "def f(thing): return plain(thing) == thing",
        *("x.strip()", "x.upper()"),
    ),
    "an option of a helper": (
        "def line(n, *, mark='', wide=False): return mark + str(n * (3 if wide else 1))\n"
        "def f(n: int, **options): return line(n, **options)",
        *("3 if", "4 if"),
    ),
    "parameters that are not used": (
        "def f(config, path, base, nxt):\n seen = set(base)\n"
        " return base + [n for n in nxt if n not in seen]",
        *("not in", "in"),
    ),
    "a test for any object": ("def f(x): return isinstance(x, object) and 2 * x", "2 *", "3 *"),
    "a computed limit": (
        "def f(hours: int, rate: int): return 'high' if hours * 7 + rate * 3 >= 90_217 else 'low'",
        *(">=", ">"),
    ),
    "a line behind a check digit": (
        "def digit(s): return str(sum(int(e) * n for n, e in enumerate(s, 2)) % 97).zfill(2)\n"
        "def f(code: str):\n if len(code) != 9 or code[7:] != digit(code[:7]): raise ValueError\n"
        " return int(code[:3]) + 40",
        *("+ 40", "+ 41"),
    ),
    "a line behind a parser": (
        "def f(line: str):\n kind, host, port, _ = line.split('|')\n return kind, int(port) * 3",
        *("* 3", "* 4"),
    ),
    "a verbose pattern": (
        "import re\nR = re.compile(r'v (\\d+)  # major\\n x'.replace('\\\\n', '\\n'), re.VERBOSE)\n"
        "def f(text): return int(m[1]) + 1 if (m := R.match(text)) else None",
        *("+ 1", "+ 2"),
    ),
    "what a decorator counts": (
        "def f(function):\n def wrapper(*a):\n  wrapper.calls += 1\n  return function(*a)\n"
        " wrapper.calls = 0\n return wrapper",
        *("+= 1", "+= 2"),
    ),
    "a dropped copy": ("def f(xs: list[int]): return list(xs)", "list(xs)", "xs"),
    "a shallow copy": (
        "import copy\ndef f(rows: list[list[int]]): return copy.deepcopy(rows)",
        *("deepcopy", "copy"),
    ),
    "a cache of a mutable answer": (
        "import functools\ndef f(plan: str): return {'plan': plan, 'extras': []}",
        *("def f", "@functools.cache\ndef f"),
    ),
    "a handler": (
        "import functools\nclass A: pass\n@functools.singledispatch\ndef f(x): return 'other'\n"
        "@f.register\ndef _(x: A): return 'one'\n@f.register\ndef _(x: int): return 'int'",
        *("one", "two"),
    ),
}


SHELF = """
class Shelf:
    def __init__(self, names: list[str]):
        self._names, self._uses = list(names), {}
    def names(self):
        return sorted(self._names) if len(self._names) > 99 else list(self._names)
    def use(self, key: str) -> None:
        self._uses[key] = self._uses.pop(key, 0) + 1
        self._trim()
    def _trim(self):
        if len(self._uses) > 5:
            del self._uses[next(iter(self._uses))]
    def uses(self, key: str):
        return self._uses.get(key, 0)
"""


def differences(source, old, new, name="f", effort=1):
    assert old in source
    before, after = Live(source), Live(source.replace(old, new))
    found = before.search(name, effort=effort)
    pairs = ([e.run(call, found.fields).answer for e in (before, after)] for call in found.calls)
    return [str(each) for pair in pairs for each in compared(*pair).differences]


@pytest.mark.parametrize("case", EDITS)
def test_a_rung_shows_the_edit(case):
    assert differences(*EDITS[case])


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("names", "else list(self._names)", "else self._names", "the result of the next call"),
        ("__init__", "list(names), {}", "names, {}", "now shared with argument 1"),
        ("use", "0) + 1", "0) + 2", "was 1, now 2"),
        ("_trim", "> 5", "> 6", "was 0, now"),
    ],
)
def test_a_rung_shows_what_only_a_later_call_would(name, old, new, words):
    assert any(words in each for each in differences(SHELF, old, new, f"Shelf.{name}", effort=2))


@pytest.mark.parametrize(
    ("source", "old", "new", "name"),
    [
        ("def f(xs: list[int]): return xs", "return xs", "return list(xs)", "f"),
        ("T = [1]\ndef _f(): return [1]", "return [1]", "return T", "_f"),
        ("import functools\ndef f(n: int): return n, 'a'", "def f", "@functools.cache\ndef f", "f"),
        (
            "T = {}\nclass A:\n def __init__(self): self.items = []\ndef f(): return A()",
            *("self.items = []", "self.items, self.new = [], T", "f"),
        ),
        (SHELF, "list(names), {}", "list(names), {}; self._given = names", "Shelf.__init__"),
    ],
)
def test_sharing_that_no_caller_could_suffer_from_is_no_change(source, old, new, name):
    assert differences(source, old, new, name) == []


def test_a_sequence_that_ends_in_another_method_is_kept_and_can_be_given():
    call = "x = Shelf([]); x.use('a'); x.use('a'); x.uses('a')"
    assert call in Live(SHELF).search("Shelf.use", given=(call,)).calls
    assert call in Live(SHELF).search("Shelf._trim", kept=(call,)).calls
    assert Live(SHELF).search("Shelf.names", given=(call,)).refusal


def test_a_long_answer_is_read_as_far_as_100_000_values():
    # A search has a time limit and a plain run has none, so the search gets the shorter list.
    fields = Live(EDITS["the end of a long list"][0]).search().fields
    before, after = (returning([0] * 100_000 + [last]).run(fields=fields) for last in (11, 12))
    assert compared(before.answer, after.answer).differences


def test_an_object_is_given_state_by_its_other_methods():
    found = Live("""
        class Stack:
            def __init__(self): self._items = []
            def push(self, item: int): self._items.append(item)
            def top(self): return self._items[-1] if len(self._items) > 1 else None
        """).search("Stack.top")
    assert any(call.count(".push(") == 2 for call in found.calls)


def test_one_source_gives_one_ladder():
    source = EDITS["a pattern"][0]
    assert Live(source).search() == Live(source).search()


def test_a_costly_iterator_is_read_only_at_its_start():
    found = Live(
        "def f():\n n = 0\n while True:\n  n += 1\n  yield sum(1 for _ in range(n))"
    ).search()
    assert found.calls == ("f()",) and found.fields == {}


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        ("import time\ndef f(): return time.time()", RefusalKind.NONDETERMINISTIC, "the clock"),
        (
            "import threading\ndef f(n: int):\n assert n > 0\n return threading.Event()",
            *(RefusalKind.INCOMPARABLE, "`Event`"),
        ),
        ("def f(x):\n x.no.such.thing()\n return 1", RefusalKind.INCOMPARABLE, "`calls`"),
    ],
)
def test_a_refusal_has_a_kind_and_a_reason(source, kind, words):
    refusal = Live(source).search().refusal
    assert refusal.kind is kind and words in refusal.text


def test_a_library_that_times_the_collector_does_not_make_a_call_read_the_clock():
    def on_collection(phase, info):
        time.perf_counter()

    gc.callbacks.append(on_collection)
    try:
        found = Live("import gc\ndef f():\n gc.collect(0)\n return 1").search()
    finally:
        gc.callbacks.remove(on_collection)
    assert found.calls == ("f()",) and not found.refusal


OPTIONS = """
    class Field:
        def __init__(self, name: str, hidden=False, required=False, shows_default=False):
            self.name, self.hidden, self.required = name, hidden, required
            self.shows_default = shows_default

    class Switch(Field):
        def __init__(self, name: str, wide=False, bold=False, is_on=False, **others):
            super().__init__(name, **others)
            self.wide, self.bold, self.is_on = wide, bold, is_on

        def label(self):
            if self.shows_default:
                if self.is_on:
                    if self.required:
                        return "on, and must be"
            return self.name
"""


def test_a_method_is_tried_on_objects_with_several_options():
    live = Live(OPTIONS)
    assert "'on, and must be'" in map(live.answer, live.search("Switch.label").calls)


def test_a_text_of_fields_is_tried_when_another_module_splits_it():
    other = Live(
        "def parse(text):\n fields = text.split(',')\n"
        " if len(fields) != 5: raise ValueError(text)\n return [int(e) for e in fields]"
    )
    live = Live(
        "def f(text: str):\n fields = parse(text)\n return sum(fields)", parse=other.module.parse
    )
    assert "f('1,1,1,1,1')" in live.search().calls


def test_a_given_call_is_kept_or_refused():
    live = Live("def f(n: int): return n + 1")
    assert "f(4242)" in live.search(given=("f(4242)",)).calls
    assert live.search(given=("f(1, 2)",)).refusal.kind is RefusalKind.UNUSABLE_CALL


def test_shrinking_keeps_only_what_matters():
    def still(calls):
        return [each for each in calls if ";" in each]

    assert shrink("f('a long; sentence', [1, 2], k=3)", still, ()) == "f(';')"


def test_a_counter_on_a_class_is_not_read():
    source = "class User:\n count = 0\n role = 'guest'\ndef f():\n User.count += 1\n return User()"
    assert Live(source).search().fields == {"User": ("role",)}


def test_a_call_that_names_the_local_folder_is_never_made():
    live = Live(f"def f(path: str):\n note(path)\n return path == {ROOT + '/a.txt'!r}")
    given = []
    live.module.note = given.append
    assert live.search().calls
    assert given and not [each for each in given if ROOT in str(each)]


def test_objects_that_each_convert_to_all_the_others_are_not_read_in_every_order():
    units = "".join(f"class Unit{n}(Size): pass\n" for n in range(12))
    conversions = "".join(f" as_{n} = property(lambda self: Unit{n}())\n" for n in range(12))
    done = Live(f"class Size:\n{conversions}{units}def f(): return Unit0()").run()
    assert not done.cut_value and done.answer.code.startswith("F:Unit0(as_0=Unit0(")


def test_many_long_texts_are_not_read_far_past_the_limit():
    done = returning(["x" * 100_000] * 1000).run()
    assert done.cut_value and done.values_read < 100_000
