"""What an answer holds of live values, and how it is spelled."""

import argparse
import array
import collections
import datetime
import decimal
import email.message
import fractions
import hashlib
import io
import ipaddress
import pathlib
import queue
import re
import string
import struct
import threading
import types
import urllib.request
import uuid
import xml.dom.minidom
import xml.etree.ElementTree as ET

import pytest

from ladderpin_lsp.agent.objects import adapters
from ladderpin_lsp.evidence.assertions import Assertions
from ladderpin_lsp.model import calls
from support.live import Live, returning

UTC = datetime.timezone.utc
CET = datetime.timezone(datetime.timedelta(hours=1), "CET")
STANDARD = {
    "bytearray(b'a')": bytearray(b"a"),
    "frozenset({1, 2})": frozenset({2, 1}),
    "slice(start=1, stop=3, step=None)": slice(1, 3),
    "range(start=0, stop=3, step=1)": range(3),
    "complex(real=1.0, imag=2.0)": 1 + 2j,
    "class('KeyError')": KeyError,
    "module('re')": re,
    "OrderedDict({'b': 1, 'a': 2})": collections.OrderedDict(b=1, a=2),
    "Counter({'a': 1, 'b': 1})": collections.Counter("ba"),
    "deque([1], maxlen=2)": collections.deque([1], 2),
    "defaultdict({})": collections.defaultdict(int),
    "mappingproxy({'a': 1})": types.MappingProxyType({"a": 1}),
    "datetime('2020-01-02T03:00:00+00:00')": datetime.datetime(2020, 1, 2, 3, tzinfo=UTC),
    "datetime('2020-01-02T00:00:00+01:00 CET')": datetime.datetime(2020, 1, 2, tzinfo=CET),
    "date('2020-01-02')": datetime.date(2020, 1, 2),
    "time('03:04:00')": datetime.time(3, 4),
    "timedelta(days=1, seconds=2, microseconds=0)": datetime.timedelta(1, 2),
    "timezone((timedelta(days=0, seconds=0, microseconds=0), 'UTC'))": UTC,
    "Decimal('1.50')": decimal.Decimal("1.50"),
    "Fraction('1/3')": fractions.Fraction(1, 3),
    "UUID('00000000-0000-0000-0000-000000000001')": uuid.UUID(int=1),
    "IPv4Network('10.0.0.0/8')": ipaddress.ip_network("10.0.0.0/8"),
    "StringIO('a', tell()=0)": io.StringIO("a"),
    "Path('a/b')": pathlib.PureWindowsPath("a\\b"),
    "re.compile('a', flags=34)": re.compile("a", re.IGNORECASE),
    "Match(group()='a', span()=(0, 1), groups()=(), groupdict()={})": re.match("a", "ab"),
    "SimpleNamespace({'a': 1})": types.SimpleNamespace(a=1),
    "Namespace({'a': 1})": argparse.Namespace(a=1),
    "Element([], tag='a', attrib={'b': 'c'}, text='d', tail=None)": ET.XML("<a b='c'>d</a>"),
    "Element('<a/>')": xml.dom.minidom.parseString("<a/>").documentElement,
    "Message(items()=[], get_payload()=None)": email.message.Message(),
    "HASH(name='md5', hexdigest()='d41d8cd98f00b204e9800998ecf8427e')": hashlib.md5(),
    "Template(template='$a')": string.Template("$a"),
    "Struct(format='<i')": struct.Struct("<i"),
    "Queue([], maxsize=2)": queue.Queue(2),
    "Request(get_method()='GET', full_url='file:a', headers={}, data=None)": (
        urllib.request.Request("file:a")
    ),
    "array([1], typecode='i')": array.array("i", [1]),
}


@pytest.mark.parametrize("text", STANDARD)
def test_an_adapter_reads_its_type_and_a_test_can_assert_it(text):
    done = returning(STANDARD[text]).run()
    assert done.answer.code == f"F:{text}"
    write = Assertions(adapters.expressions_for_tests(), strict=True)
    statements = "\n".join(write.about("result", done.observed.ending))
    exec(statements, {"result": STANDARD[text]})
    with pytest.raises((AssertionError, AttributeError, TypeError)):
        exec(statements, {"result": threading.Event()})


@pytest.mark.parametrize(
    "name", [each.name for each in adapters.ADAPTERS if each.examples and not each.needs_import]
)
def test_the_examples_of_an_adapter_can_be_built(name):
    for example in adapters.EXAMPLES[name]:
        answer = Live("def f(x): return x").answer(f"f({calls.spell(example)})")
        assert answer.startswith("iter(" if name == "iter" else f"{name}(")


ANSWERS = {
    "a value that holds itself": ("def f():\n x = [1]\n x.append(x)\n return x", "[1, <cycle 1>]"),
    "an enum": (
        "import enum\nS = enum.Enum('S', {'OK': 200})\ndef f(): return S.OK",
        "S.OK(value=200)",
    ),
    "flags": (
        "import enum\nP = enum.Flag('P', {'R': 1, 'W': 2, 'RW': 3})\ndef f(): return P.R | P.W",
        "P(value=3)",
    ),
    "an exception": (
        "class Bad(KeyError):\n status = 404\n hint = 'try again'\n"
        "def f():\n e = Bad('no such thing')\n e.detail = 'no such thing'\n e.key = 7\n raise e",
        "raises Bad(key=7, status=404) extends KeyError",
    ),
    "an exception named like a builtin": (
        "class TimeoutError(Exception): pass\ndef f(): raise TimeoutError",
        "raises project.TimeoutError",
    ),
    "an exit": ("def f(): raise SystemExit(2)", "raises SystemExit(code=2)"),
    "an exit with a message": ("def f(): raise SystemExit('no')", "raises SystemExit(code=1)"),
    "data in its arguments": (
        "class Bad(Exception): pass\ndef f(): raise Bad('in words', {'age': 1}, 400)",
        "raises Bad(args=('…', {'age': 1}, 400))",
    ),
    "private state behind a repr": (
        "class M:\n _c = 5\n def __repr__(self): return f'{self._c} cents'\ndef f(): return M()",
        "M(repr()='5 cents')",
    ),
    "a mapping that does not say so": (
        "class C:\n def __len__(s): return 1\n def __iter__(s): return iter('a')\n"
        " def __getitem__(s, key): return 7\ndef f(): return C()",
        "C({'a': 7})",
    ),
    "an iterable without a length": (
        "class B:\n def __iter__(self): yield 1\ndef f(): return B()",
        "B(iter([1]))",
    ),
    "an object to call": (
        "class A:\n def __call__(self, on: bool): return not on\ndef f(): return A()",
        "A(__call__=function((False) -> True, (True) -> False))",
    ),
    "a coroutine": ("async def f(): return 1", "awaits 1"),
    "a coroutine that raises": ("async def f(): raise KeyError", "awaits raises KeyError"),
    "a context": ("import contextlib\n@contextlib.contextmanager\ndef f(): yield 1", "enters 1"),
    "an iterator that fails": ("def f():\n yield 1\n raise KeyError", "iter([1, raises KeyError])"),
    "an async one": ("async def f():\n yield 1\n raise KeyError", "aiter([1, raises KeyError])"),
    "a closure": (
        "def f(): return lambda text: text.upper()",
        "function(('') -> '', ('Hello, World!') -> 'HELLO, WORLD!', ('abc') -> 'ABC')",
    ),
    "one with state": (
        "import itertools\ndef f():\n n = itertools.count()\n return lambda: next(n)",
        "function(() -> 0, () -> 1, () -> 2)",
    ),
    "one that reads the clock": ("import time\ndef f(): return lambda: time.time()", "<function>"),
    "one that sleeps": ("import time\ndef f(): return lambda: time.sleep(60)", "<function>"),
    "one that waits": ("import queue\ndef f(): return lambda: queue.Queue().get()", "<function>"),
    "one from a library that acts": ("import os\ndef f(): return os._exit", "<function>"),
    "a property that makes objects without end": (
        "class V:\n @property\n def neg(self): return V()\ndef f(): return V()",
        "V(neg=V(neg=<V>))",
    ),
    "a chain behind properties": (
        "class N:\n def __init__(self, n): self._n = n\n @property\n def n(self): return self._n\n"
        "def f(): return N(N(N(N(1))))",
        "N(n=N(n=N(n=N(n=1))))",
    ),
    "a counter on its class": (
        "class A:\n made = 0\n kind = 'a'\n def __init__(self): A.made += 1\ndef f(): return A()",
        "A(kind='a')",
    ),
    "a subclass of a standard type": (
        "import decimal\nclass Eur(decimal.Decimal): pass\ndef f(): return Eur('1.5')",
        "Eur('1.5')",
    ),
    "one that is read by its fields": (
        "import datetime\nclass Wait(datetime.timedelta): pass\ndef f(): return Wait(2)",
        "Wait(days=2, microseconds=0, seconds=0)",
    ),
    "a table": ("T = {}\ndef f(): T['a'] = 1", "None; T gained {'a': 1}"),
}


@pytest.mark.parametrize("case", ANSWERS)
def test_the_answer(case):
    source, expected = ANSWERS[case]
    (learning := Live(source)).run()
    assert Live(source).answer(fields=learning.fields) == expected


def test_what_happened_to_self_and_the_arguments_counts_also_after_a_raise():
    live = Live("""
        class A:
            def __init__(self): self.n, self.other = 1, 0
            def f(self, items, *, into):
                self.n += items.pop()
                into['k'] = 1
                raise KeyError
        """)
    assert live.answer("A().f([5, 2], into={})") == (
        "raises KeyError; argument 1 is now [5]; argument into is now {'k': 1}; self.n is now 3"
    )


def test_what_was_not_read_is_marked_and_told():
    endless = Live("def f():\n while True: yield 0").run().answer
    assert endless.code.endswith("0, ...])") and "first 16 items" in endless.unseen
    huge = returning([0] * 40_000).run().answer
    assert huge.code.endswith("0, ...]") and "only in part" in huge.unseen
    locked = returning([1, threading.Event()]).run()
    assert "`Event`" in locked.answer.unseen and not locked.observed.opaque_type
    assert returning(threading.Event()).run().observed.opaque_type == "Event"


@pytest.mark.parametrize("lines", range(12, 26))
def test_a_text_whose_every_line_is_too_long_for_its_share_is_abridged(lines):
    answer = returning(("x" * 399 + "\n") * lines).answer()
    assert answer.startswith("text([") and len(answer) < 5000


def test_an_object_that_is_met_twice_is_read_as_it_is_each_time():
    live = Live("""
        class Cursor:
            def __init__(self): self.at = 0
        class Text:
            def __init__(self): self._cursor = Cursor()
            def _seek(self, at):
                self._cursor.at = at
                return self._cursor
            first = property(lambda self: self._seek(1))
            last = property(lambda self: self._seek(9))
        def moved():
            cursor = Cursor()
            def run():
                yield cursor
                cursor.at = 5
            return run(), cursor
        """)
    assert live.answer("Text()") == "Text(first=Cursor(at=1), last=Cursor(at=9))"
    assert live.answer("moved()") == "(iter([Cursor(at=0)]), Cursor(at=5))"
