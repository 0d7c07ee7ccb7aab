"""Watches what a call's values are compared with, and puts that into the call.

If `text[-1] != check_digit(text)` compares '3' with '7', the same text with a 7 gets past.
"""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import itertools
import re
from collections.abc import Iterator, Sequence, Set
from types import FunctionType
from typing import Any, NamedTuple

from ....model.calls import Value
from ....syntax.bindings import Definition
from ..generate.boundaries import is_a_number, resized
from ..mutation import mutants
from ..trial_runner import TrialRunner
from ..trials import Inputs

_LEFT, _RIGHT = "__ladderpin_left__", "__ladderpin_right__"
_MOST_NOTED, _MOST_MEMBERS = 60, 6
_LONGEST_TEXT = 60
_MOST_FOR_A_COMPARISON = 8
_AFFIXES = ("startswith", "endswith")
_LAST_NUMBER = re.compile(r"(.*\W)([0-9]{1,9})")
_AS_TEXT = "latin-1"
_BYTES, _FIRST_LETTER, _SURROGATES = 256, ord("A"), 0xD800
_MOST_PLACES = 4


class Compared(NamedTuple):
    line: int
    column: int
    seen: Value
    wanted: Value
    is_reversed: bool = False
    """Whether it is the right side that was seen, where a limit more often stands."""

    @property
    def is_a_limit(self) -> bool:
        return type(self.seen) is not str and self.seen != self.wanted and not self.is_reversed

    def is_like(self, other: Compared) -> bool:
        return (self.line, self.wanted, self.is_reversed) == (other.line, other.wanted, False)


class Watched(NamedTuple):
    function: FunctionType
    node: Definition
    owner: type | None


class _Noting(ast.NodeTransformer):
    """Passes both sides of each comparison through a function that gives them back."""

    def _pair(self, place: ast.expr, left: ast.expr, right: ast.expr) -> list[ast.expr]:
        where = ast.Constant(place.lineno), ast.Constant(place.col_offset)
        return [
            ast.copy_location(ast.Call(ast.Name(name, ast.Load()), [*where, side], []), side)
            for name, side in ((_LEFT, left), (_RIGHT, right))
        ]

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            node.left, node.comparators[0] = self._pair(node, node.left, node.comparators[0])
            for index, each in enumerate(node.comparators[1:], 1):
                node.comparators[index] = self._pair(node, node.left, each)[1]
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        called = node.func
        if isinstance(called, ast.Attribute) and called.attr in _AFFIXES and node.args:
            if not isinstance(node.args[0], ast.Starred):
                called.value, node.args[0] = self._pair(node, called.value, node.args[0])
        return node


class Comparisons:
    def __init__(self, runner: TrialRunner, watched: Sequence[Watched]) -> None:
        self._runner = runner
        self._watched = watched
        self._lefts: dict[tuple[int, int], Any] = {}
        self._noted: dict[Compared, None] = {}

    @functools.cached_property
    def _copies(self) -> list[tuple[FunctionType, mutants.Mutant]]:
        found = []
        for function, node, owner in self._watched:
            if any(isinstance(e, ast.Compare) or _is_an_affix(e) for e in ast.walk(node)):
                noting = ast.fix_missing_locations(_Noting().visit(copy.deepcopy(node)))
                if code := mutants.compiled(noting, owner, function.__code__):
                    found.append((function, mutants.Mutant(range(0), "__code__", code)))
        return found

    @functools.cached_property
    def lines_of_chains(self) -> set[int]:
        """Where conditions are joined, so that to get past one more may take no new branch."""
        nodes = (each for _, node, _ in self._watched for each in ast.walk(node))
        chains = (each for each in nodes if isinstance(each, ast.BoolOp))
        return {n for e in chains for n in range(e.lineno, (e.end_lineno or e.lineno) + 1)}

    def of(self, inputs: Inputs) -> list[Compared]:
        """The last comes first, since that is where the call was turned away."""
        self._lefts, self._noted = {}, {}
        with contextlib.ExitStack() as stack:
            for function, noting in self._copies:
                function.__globals__.update({_LEFT: self._left, _RIGHT: self._right})
                stack.callback(_forget_us, function)
                stack.enter_context(mutants.applied(function, noting))
            if self._copies:
                self._runner.run_unread(self._runner.script_of(inputs))
        return list(reversed(self._noted))

    def _left(self, line: int, column: int, value: Any) -> Any:
        self._lefts[line, column] = value
        return value

    def _right(self, line: int, column: int, value: Any) -> Any:
        if len(self._noted) < _MOST_NOTED:
            pairs = _plain_pairs(self._lefts.get((line, column)), value)
            self._noted.update((Compared(line, column, *each), None) for each in pairs)
        # In a chain, it is the left side of the next comparison.
        return self._left(line, column, value)


def _is_an_affix(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in _AFFIXES


def _forget_us(function: FunctionType) -> None:
    for name in (_LEFT, _RIGHT):
        function.__globals__.pop(name, None)


def _is_plain(value: Any) -> bool:
    return is_a_number(value) or (type(value) is str and len(value) <= _LONGEST_TEXT)


def _plain_pairs(left: Any, right: Any) -> list[tuple[Value, Value, bool]]:
    if _is_plain(left) and _is_plain(right):
        if (type(left) is str) == (type(right) is str):
            return [(right, left, True), (left, right, False)]
        # The number may have been read from a text, where that word could stand.
        return [(str(left), right, False)] if type(right) is str else []
    if type(left) is type(right) is bytes and len(left + right) <= _LONGEST_TEXT * 2:
        return _plain_pairs(left.decode(_AS_TEXT), right.decode(_AS_TEXT))
    if _is_plain(left) and issubclass(type(right), (tuple, list, dict, Set)):
        members = sorted(e for e in itertools.islice(right, 500) if type(e) is type(left))
        spread = members[:: len(members) // _MOST_MEMBERS + 1]
        return [(left, each, False) for each in spread if _is_plain(each)]
    if type(left) is type(right) is tuple:
        return [e for pair in zip(left, right) if _is_plain(pair[1]) for e in _plain_pairs(*pair)]
    return []


def matching(inputs: Inputs, compared: Compared) -> Iterator[Inputs]:
    """Variants of the call in which what was seen may be what was wanted, or just beside it."""
    others = functools.partial(_others, compared.seen, compared.wanted)
    return itertools.islice(inputs.substitutions(others), _MOST_FOR_A_COMPARISON)


def _others(seen: Value, wanted: Value, value: Value) -> list[Value]:
    kind = type(value)
    if type(seen) is str:
        if kind is bytes:
            texts = _replaced(value.decode(_AS_TEXT), seen, wanted)
            return [each.encode(_AS_TEXT, "ignore") for each in texts]
        return _replaced(value, seen, wanted) if kind is str else []
    beside = [wanted, wanted + 1, wanted - 1]
    if kind in (int, float):
        if value == seen:
            return [kind(each) for each in beside]
        # It may be one term of a sum.
        return [kind(value + wanted - seen)] if seen != wanted else []
    if type(seen) is not int or type(wanted) is not int:
        return []
    found = _with_another_code(value, seen, wanted)
    if kind is str and seen >= 0:
        digits = str(seen).zfill(2) if str(seen).zfill(2) in value else str(seen)
        texts = [str(each).zfill(len(digits)) for each in beside if each >= 0]
        found += [each for text in texts for each in _replaced(value, digits, text)[:1]]
    found += [other for size in beside[:2] for other in resized(value, seen, size)]
    return found + (_with_its_last_number_moved(value, wanted - seen) if kind is str else [])


def _with_its_last_number_moved(text: str, step: int) -> list[str]:
    """That number may be one term of a sum or of a difference."""
    if not (step and (found := _LAST_NUMBER.fullmatch(text))):
        return []
    numbers = (int(found[2]) + step, int(found[2]) - step)
    return [found[1] + str(each) for each in numbers if each >= 0]


def _with_another_code(value: Value, seen: int, wanted: int) -> list[Value]:
    """What was seen may be one of its bytes, or the number of one of its characters."""
    new: Value
    if type(value) is bytes and 0 <= wanted < _BYTES:
        codes, new = list(value), bytes([wanted])
    elif type(value) is str and seen >= _FIRST_LETTER and 0 <= wanted < _SURROGATES:
        codes, new = list(map(ord, value)), chr(wanted)
    else:
        return []
    places = [at for at, code in enumerate(codes) if code == seen != wanted]
    return [value[:at] + new + value[at + 1 :] for at in places[:_MOST_PLACES]]


def _replaced(text: str, seen: str, wanted: str) -> list[str]:
    """The code may have changed the case of a text, or taken marks out of it, before it looked."""
    if seen == wanted:
        return []
    first, last = text.lower().find(seen.lower()), text.lower().rfind(seen.lower())
    if first < 0:
        return []
    found = [text[:at] + wanted + text[at + len(seen) :] for at in (last, first)]
    if len(seen) == len(text):
        found += [text + wanted, wanted + text]
    if len(seen) == len(text) > len(wanted):
        found += [wanted + text[len(wanted) :], text[: len(text) - len(wanted)] + wanted]
    return list(dict.fromkeys(found))
