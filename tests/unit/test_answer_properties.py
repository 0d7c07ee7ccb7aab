"""Seeded properties of the answer tree: its text loses nothing, and no change gets past it."""

import contextlib
import copy
import datetime
import decimal
import math
import types

from hypothesis import given, settings
from hypothesis import strategies as st

from ladderpin_lsp.model.answers import tree
from ladderpin_lsp.model.answers.abridge import ROOM
from ladderpin_lsp.model.answers.atoms import atom
from ladderpin_lsp.model.answers.compare import compare
from ladderpin_lsp.model.answers.parser import NotAnAnswer, parse_answer
from ladderpin_lsp.model.answers.printer import spell_answer
from ladderpin_lsp.model.answers.rows import rows_of
from ladderpin_lsp.model.pin import Fitted
from ladderpin_lsp.pinfile.folder import layout
from ladderpin_lsp.pinfile.legacy import format1
from support.live import compared, returning

seeded = settings(max_examples=250, derandomize=True, deadline=None, database=None)
AWKWARD = ["a -> b", "'\\", "\"\n'", "; self is now", "first name", "raises", "iter", "None", "<a>"]
AWKWARD += ["self", "argument", "function", "extends", "before", "cycle", "é", "a.b", "x()", "b"]
texts = st.text(st.characters(), max_size=8) | st.sampled_from(AWKWARD)
long_texts = st.lists(texts, min_size=20, max_size=30).map("\n".join)
names = texts.filter(bool)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts | st.binary(max_size=5)
hashes = st.text("0123456789abcdef", min_size=1, max_size=16)


def several(strategy, least=0):
    return st.lists(strategy, min_size=least, max_size=3).map(tuple)


def branches(inner):
    fields = several(st.builds(tree.Field, names, inner))
    kinds = [tree.LIST, tree.TUPLE, tree.SET, tree.ITERATOR, tree.ASYNC_ITERATOR, tree.PIECES]
    calls = st.builds(tree.Field, st.sampled_from(["()", "(3, ')')", "([1], k=str)"]), inner)
    return (
        st.builds(tree.Items, st.sampled_from(kinds), several(inner))
        | st.builds(tree.Items, st.just(tree.DICT), several(st.builds(tree.Pair, inner, inner)))
        | st.builds(tree.Object, names, st.none() | inner, fields)
        | st.builds(tree.Raised, names, several(names), fields)
        | st.builds(tree.Function, several(calls))
    )


nodes = st.recursive(
    (scalars | long_texts).map(atom)
    | st.builds(tree.Opaque, names)
    | st.builds(tree.Cycle, st.integers(1, 9))
    | st.builds(tree.Digest, st.integers(1, 999), hashes, st.just("") | hashes)
    | st.just(tree.Unread()),
    branches,
    max_leaves=8,
)
owners = st.sampled_from([tree.SELF, tree.argument(1), tree.argument("self")])
answers = st.builds(
    tree.Observed,
    nodes,
    st.sampled_from(["", tree.AWAIT, tree.ENTER, tree.ASYNC_ENTER]),
    st.booleans(),
    several(st.builds(tree.Change, owners, texts, nodes)),
    several(st.builds(tree.Effect, names, st.sampled_from(["gained", "lost"]), nodes)),
)


@seeded
@given(answers)
def test_printing_and_parsing_round_trips(observed):
    text = spell_answer(observed)
    assert text.isprintable()
    assert parse_answer(text) == observed
    assert layout.join(layout.split(text)) == text


@settings(seeded, max_examples=100)
@given(answers, answers)
def test_any_two_answers_can_be_compared_and_shown(one, other):
    assert not compare(one, one, 0).differences
    assert all(len({*each.side_by_side()}) == 2 for each in compare(one, other, 0).differences)
    assert rows_of(one)


TOKENS = "[ ] ( ) { } , : ; . = < > -> ... & 1 -2.5 #ab ~1 'a' ' '\\x' A self raises iter is now"


@settings(seeded, max_examples=1000)
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=8).map(" ".join))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(NotAnAnswer):
        assert parse_answer(spell_answer(parse_answer(text))) == parse_answer(text)
    assert format1.upgraded(Fitted(("f()",), (f"F:{text}",))).answers


leaves = scalars | long_texts | st.dates() | st.decimals(0, 9, places=2)
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(texts, inner, max_size=3)
        | st.builds(types.SimpleNamespace, a=inner, b=inner)
    ),
    max_leaves=6,
)


def another(value):
    if type(value) is float:
        return value * (1 + 1e-9) if math.isfinite(value) and 1e-300 < abs(value) < 1e300 else 1.5
    if isinstance(value, datetime.date):
        return value.replace(day=1 if value.day > 1 else 2)
    if type(value) in (int, decimal.Decimal):
        return value + 1
    if type(value) in (str, bytes, list):
        return value + {str: "x", bytes: b"x", list: [0]}[type(value)]
    return 0 if type(value) is not dict else {**value, 0: 0}


def change_one(value, draw):
    holder = vars(value) if isinstance(value, types.SimpleNamespace) else value
    if type(holder) not in (list, dict) or not holder or not draw(st.integers(0, 5)):
        return another(value)
    key = draw(st.sampled_from(list(holder) if type(holder) is dict else range(len(holder))))
    holder[key] = change_one(holder[key], draw)
    return value


def buried(value, depth, before, after):
    """Far down, and among many neighbours, so that it may be pinned only as a digest."""
    for _ in range(depth):
        value = [value]
    return [*(n / 7 for n in range(before)), value, *map(str, range(after))]


@seeded
@given(values, st.sampled_from([0, 0, 9, 40]), st.sampled_from([(0, 0), (300, 700)]), st.data())
def test_any_one_change_to_a_value_is_a_difference(value, depth, neighbours, data):
    changed = change_one(copy.deepcopy(value), data.draw)
    pinned, same, current = (
        returning(buried(each, depth, *neighbours)).run().answer
        for each in (value, copy.deepcopy(value), changed)
    )
    assert len(pinned.code) < ROOM * 2
    assert same.code == pinned.code
    assert compared(pinned, current).differences
