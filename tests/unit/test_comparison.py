"""Which differences count, and how each is put into words."""

import math

import pytest

from ladderpin_lsp.model.answers import judging
from ladderpin_lsp.model.answers.codes import Answer
from ladderpin_lsp.model.answers.rows import rows_of
from ladderpin_lsp.model.answers.shared import float_digest
from ladderpin_lsp.model.pin import Fitted
from ladderpin_lsp.pinfile.folder import layout
from ladderpin_lsp.pinfile.legacy.format1 import Format1Ladder, upgraded
from support.live import after_edit, compared, returning

TABLE = {f"key {n}": n for n in range(40)}
MANY = list(range(5000))
LINES = "\n".join(f"line number {n}" for n in range(1, 2001))
WORDS = [
    (1, 1.0, "was 1, now 1.0"),
    (1, True, "was 1, now True"),
    ([1], (1,), "was [1], now (1,)"),
    ([1, 2], [1, 2, 3], "was [1, 2], now [1, 2, 3]"),
    (MANY[:40], [*MANY[:9], "new", *MANY[9:40]], "[9] was absent, now 'new'"),
    ({"t": {"vat": 190}}, {"t": {"vat": 210}}, "['t']['vat'] was 190, now 210"),
    (TABLE, {**TABLE, "more": 1}, "['more'] was absent, now 1"),
    ({"a": 1}, {"b": 1}, "['a'] was 1, now absent"),
    ("\u00e9", "e\u0301", "was '\\xe9', now 'e\\u0301'"),
    ({1, 2}, {1, 3}, "item 2 was present, now absent"),
    ("a\nb\nDue in 30", "a\nb\nDue in 14", "line 3 was 'Due in 30', now 'Due in 14'"),
    ("a\nb", "a\nb\n", "line 2 was 'b', now 'b\\n'"),
    ("x" * 300 + "30", "x" * 300 + "14", f"was …{'x' * 24}30', now …{'x' * 24}14'"),
    ([*MANY, 11], [*MANY, 12], "[5000] was 11, now 12"),
    (MANY, MANY[:-1], "length was 5000, now 4999"),
    ({"rows": MANY, "vat": 190}, {"rows": MANY, "vat": 210}, "['vat'] was 190, now 210"),
    (LINES, LINES + "!", "line 2000 was 'line number 2000', now 'line number 2000!'"),
]


def difference(was, now, **options):
    return compared(returning(was).run().answer, returning(now).run().answer, **options)


@pytest.mark.parametrize(("was", "now", "words"), WORDS, ids=[each[2][:40] for each in WORDS])
def test_a_difference_has_a_path(was, now, words):
    assert str(difference(was, now).differences[0]) == words


def test_a_change_inside_a_digest_names_its_range():
    (found,) = difference(MANY, [*MANY[:2500], -1, *MANY[2501:]]).differences
    first, last = map(int, found.path.strip("[]").split(":"))
    assert first <= 2500 < last and found.hidden


@pytest.mark.parametrize("size", [1, 5000])
def test_floats_agree_within_the_tolerance_however_many_there_are(size):
    floats = [n / 7 + 1 for n in range(size)]
    rounded = [math.nextafter(each, 0) for each in floats]
    assert difference(floats, rounded).rounded and not difference(floats, rounded).differences
    assert difference(floats, rounded, tolerance=0).differences
    moved = [*floats]
    moved[size // 2] *= 1 + 1e-11
    assert difference(floats, moved).differences
    assert not difference(floats, moved, tolerance=1e-9).differences


def test_floats_that_swap_inside_a_digest_differ():
    floats = [n / 7 for n in range(5000)]
    assert difference(
        floats, [*floats[:2000], floats[2001], floats[2000], *floats[2002:]]
    ).differences


SHAPES = """
    import collections, contextlib
    class Base(ValueError): pass
    class Bad(Base):
        def __init__(self, status): self.status = status
    class Worse(Bad): pass
    class Box:
        def __init__(self): self.size = 1
        def grow(self): self.size += 1
    class Open:
        def __enter__(self): return 5
        def __exit__(self, *_): pass
    def box(): return Box()
    def fail(): raise Bad(404)
    def plain(): raise LookupError('a few words')
    def add(): return lambda x: x + 1
    def order(): return collections.OrderedDict(a=1, b=2)
    def opened(): return contextlib.contextmanager(lambda: (yield 5))()
    """
EDITS = [
    ("box()", "self.size = 1", "self.size, self.colour = 1, 'red'", None),
    ("box()", "def __init__(self): self.size = 1", "size = property(lambda _: 1)", None),
    ("box()", "self.size = 1", "self.width = 1", "Box.size was 1, now absent"),
    ("Box().grow()", "+= 1", "+= 2", "self.size was 2, now 3"),
    ("Box().grow()", "+= 1", "+= 0", "self.size was set to 2, now left unchanged"),
    ("fail()", "raise Bad", "raise Worse", None),
    ("fail()", "404", "500", "Bad.status was 404, now 500"),
    (
        "fail()",
        "raise Bad(404)",
        "return 1",
        "raised Bad(status=404) extends Base & ValueError, now 1",
    ),
    ("fail()", "Base(ValueError)", "Base(UnicodeError)", None),
    (
        *("fail()", "Base(ValueError)", "Base(Exception)"),
        "raised Bad(status=404) extends Base & ValueError, now raises Bad(status=404) extends Base",
    ),
    ("plain()", "LookupError('a few words')", "KeyError('other words')", None),
    ("plain()", "LookupError", "Exception", "raised LookupError, now raises Exception"),
    ("box()", "def box", "async def box", "was a plain call, now to be awaited"),
    ("add()", "x: x + 1", "y, step=1: step + y", None),
    ("add()", "lambda x: x + 1", "type('Add', (), {'__call__': lambda _, x: x + 1})()", None),
    ("add()", "x + 1", "x - 1", "result(-7) was -6, now -8"),
    ("order()", "a=1, b=2", "b=2, a=1", "order was ['a', 'b'], now ['b', 'a']"),
    ("opened()", "contextlib.contextmanager(lambda: (yield 5))()", "Open()", None),
]


@pytest.mark.parametrize(("call", "old", "new", "words"), EDITS)
def test_the_pinned_answer_is_the_question(call, old, new, words):
    found = after_edit(SHAPES, old, new, call).differences
    assert (str(found[0]) if found else None) == words


def test_a_value_that_can_no_longer_be_read_is_not_compared():
    found = compared(Answer("F:Select(limit=1)"), Answer("F:<Select>"))
    assert found.unseen == "Select" and not found.differences
    assert compared(Answer("F:<Select>"), Answer("F:Select(limit=1)")) == judging.Comparison()


@pytest.mark.parametrize(
    ("was", "now", "differs"),
    [
        ("0.3", "0.30000000000000004", False),
        ("2", "2.0000000000000004", False),
        (str(int(1e22)), str(int(math.nextafter(1e22, 0))), False),
        ("10000000000000", "10000000000001", True),
        (str(2**255), str(2**255 + 1), True),
        ('{"a":[0.3]}', '{"a":[0.31]}', True),
    ],
)
def test_rounding_on_the_shared_ladder(was, now, differs):
    assert bool(compared(Answer(f"V:{was}"), Answer(f"V:{now}")).differences) == differs


def test_rounding_in_a_shared_answer_that_is_pinned_as_a_hash():
    def found(now):
        terms = judging.Terms(tolerance=1e-12)
        return judging.compared("V#1", Answer("V#2", whole=now), terms, float_digest("[0.3,1]"))

    assert found("[0.30000000000000004,1]").rounded
    assert found("[0.31,1]").differences


def test_format_1_is_compared_as_text_and_still_shown_by_its_path():
    def words(was, now):
        fitted = upgraded(Fitted(("f()",), (f"F:{was}",)))
        answer = Format1Ladder.of(fitted).upgraded(Answer(f"F:{now}"), fitted.answers[0])
        found = judging.compared(fitted.answers[0], answer, judging.Terms(is_rough=True))
        return "".join(map(str, found.differences[:1]))

    assert words("A(x=0.3)", "A(x=0.3)") == ""
    assert words("0.3", "0.30000000000000004") == "was 0.3, now 0.30000000000000004"
    assert words("A(x=1)", "A(x=1, y=2)").startswith("was A(x=1), now A(x=1, y=2)")
    assert words("None; self is now A(n=1)", "None; self is now A(n=2)") == "self.n was 1, now 2"


def test_rows_and_the_lines_of_a_pin_hold_one_field_each():
    done = returning({"text": LINES[:135], "totals": {"net": 1, "vat": 190}}).run()
    rows = rows_of(done.observed)
    assert {"['text'] line = 'line number 2'", "['totals']['vat'] = 190"} <= set(rows)
    lines = [each.strip() for each in layout.split(done.answer.code[2:])]
    assert {"'line number 2\\n'", "'totals': {'net': 1, 'vat': 190}"} <= set(lines)


def test_parts_that_only_shifted_are_not_blamed():
    assert [e.hidden for e in difference(MANY, MANY[:900] + MANY[901:]).differences] == [
        False,
        True,
    ]
    (found,) = difference(LINES, LINES.replace("number 900\n", "number 9\n")).differences
    first, last = map(int, found.path.removeprefix("line ").split(" to "))
    assert first <= 900 <= last
