"""What a function's own code suggests about its inputs."""

from __future__ import annotations

import ast
import builtins
import contextlib
import datetime
import enum
import itertools
import random
import re
from collections.abc import Iterator, Mapping
from types import BuiltinMethodType, MethodType
from typing import Any

from ....model.calls import ATOMS, Unsupported, Value
from ....syntax.bindings import DEFS, Definition, dotted, types_tested_by
from ...objects import adapters
from ...objects.inspecting import held, is_a, names_in, type_of
from ...objects.literals import is_huge, literal
from ...objects.names import Names
from ...objects.type_hints import KINDS_WITH_PARTS, kind_named, kind_of
from . import handing_on, regex_samples

_BY_NAME = {
    "str": "str text string s name word line path url key prefix suffix sep separator delimiter "
    "title label msg message pattern fmt format template char encoding code token tag host version",
    "int": "int n i j k count size length index idx width limit num start stop end step offset "
    "depth amount total year month day age pos precision base digits level port quantity",
    "list": "list items values iterable seq sequence data lst xs args rows keys lines words src "
    "strings",
    "dict": "dict mapping d dct config options params kwargs headers record row order",
    "callable": "func fn f function callback predicate factory",
    "float": "price rate ratio weight x y seconds",
    "bytes": "bytes buf bytestring",
    "StringIO": "file fp stream fileobj",
    "datetime": "dt timestamp when now",
    "date": "date",
    "timedelta": "delta td duration",
}
_KIND_BY_NAME = {name: kind for kind, names in _BY_NAME.items() for name in names.split()}
_ARRAYS = ("Series", "ndarray", "DataFrame")
_ARRAY_WORDS = ("np", "pd", "numpy", "pandas")
_BY_ATTRIBUTE = {
    "str": dir(str),
    "dict": dir(dict),
    "list": dir(list),
    "set": dir(set),
    "bytes": ["decode"],
    "StringIO": ["read", "readline", "write", "seek", "tell"],
    "datetime": ["year", "month", "day", "hour", "tzinfo", "isoformat", "strftime", "weekday"],
    "timedelta": ["days", "seconds", "total_seconds"],
}
_TEXTS_BY_WORD = (
    (
        r"ur[li](?![a-z])|link|endpoint",
        ("https://example.com/a/b?c=1", "http://ada:pw@example.org:8080/"),
    ),
    (r"e_?mail", ("ada@example.com", "Bob.Ross+x@Example.org")),
    (r"uuid|guid", ("12345678-1234-4678-9234-567812345678",)),
    (r"json", ('{"a": 1, "b": [2]}', "[1, 2]")),
    (r"(^|[_ .])(ip|ipv4|ipv6|address|host)", ("192.0.2.1", "2001:db8::1", "example.com")),
    (
        r"(?<![a-z])(date|time(?!out|s\b))",
        ("2024-03-20", "2021-03-14T15:09:26", "10:30", "10:30:15", ":30"),
    ),
    (r"(?<![a-z])file|path", ("notes.txt", "docs/notes.tar.gz")),
    (r"(?<![a-z])(dir|directory|folder)s?(?![a-z])", ("~/notes", "docs")),
    (r"version", ("1.2.3", "2.0")),
)
_MOMENTS = (datetime.datetime(2024, 3, 20, 23, 30, 15), datetime.datetime(2021, 3, 14, 9, 5))
"""After the world's today, and before it."""
_TAKE_A_KEY = ("get", "pop", "setdefault", "groupby", "sort_values", "set_index")
_MOST_FROM_A_TABLE, _MOST_PATTERNS, _MOST_MEMBERS = 120, 40, 12
_BEYOND_ASCII, _MOST_CHARACTERS = range(0x80, 0xD800), 8
_SPLITS = {"split": " ", "rsplit": " ", "splitlines": "\n", "partition": None, "rpartition": None}
"""Each with the mark that it takes if it is given none."""


class Clues:
    def __init__(self, names: Names, rng: random.Random) -> None:
        self._names = names
        self._rng = rng
        self.constants: list[Value] = []
        """In the function itself."""
        self.distant: list[Value] = []
        """In its helpers."""
        self.of_its_class: list[int] = []
        """The whole numbers in all the methods of its class, which may be limits of a size."""
        self.table: list[Value] = []
        """Keys and entries of the tables that it reads, and matches of its patterns."""
        self.matches: list[str] = []
        """Those of them that match a pattern."""
        self.separators: list[str] = []
        """The marks at which it splits a text."""
        self.reads_tokens = False
        """Whether it has a table of patterns, or goes through the words of a text."""
        self.sought: list[str] = []
        """The texts that it looks for in others, as in `"not found" in output`."""
        self.keys: list[str] = []
        self.keys_of: dict[str, list[str]] = {}
        self.kinds: dict[str, list[str]] = {}
        self._kinds_in_helpers: dict[str, list[str]] = {}
        self.checked: dict[str, list[str]] = {}
        """The types that it tests each parameter for."""
        self.attributes: dict[str, list[str]] = {}
        self.names: set[str] = set()
        """Those that it or a helper mentions."""
        self.keywords: set[str] = set()
        """The words in the names of its keyword arguments, which may be fields of a model."""
        self.mentioned_classes: list[type] = []
        self.caught: list[type] = []
        """The errors, of Python's or of the project's, that it has a handler for."""
        self._dicts: list[dict[Any, Any]] = []

    def read(
        self,
        node: Definition,
        owner: type | None,
        helpers: Mapping[str, Definition],
        depth: int = 0,
    ) -> None:
        skipped = set(_without_meaning(node))
        for each in ast.walk(node):
            if each in skipped:
                continue
            if isinstance(each, ast.Constant) and type(each.value) in ATOMS:
                (self.distant if depth else self.constants).append(each.value)
            elif isinstance(each, (ast.Name, ast.Attribute)):
                name = each.id if isinstance(each, ast.Name) else each.attr
                if name not in self.names:
                    self.names.add(name)
                    if name in helpers and depth < 2:
                        self.read(helpers[name], owner, helpers, depth + 1)
                    self._read_global(each, owner)
            elif isinstance(each, ast.keyword) and each.arg:
                self.keywords.update(each.arg.split("__"))
            self._read_keys(each)
            self._read_separator(each)
            if not depth:
                self._read_use(each)
                if isinstance(each, ast.Call):
                    helper = helpers.get(handing_on.name_of_the_helper(each))
                    if helper and helper is not node:
                        self._read_a_call_of(helper, each)

    def _read_a_call_of(self, helper: Definition, call: ast.Call) -> None:
        """A value that is only handed on is of the kind that the helper takes it for."""
        if passed := handing_on.passed_names(call, helper):
            theirs = Clues(self._names, self._rng)
            for each in meaningful_nodes(helper):
                theirs._read_use(each)
            for own, name in passed:
                self._kinds_in_helpers.setdefault(own, []).extend(theirs.kinds.get(name, ()))
        for each in call.keywords:
            if each.arg is None and isinstance(each.value, ast.Name):
                options = list(handing_on.open_options(call, helper).items())
                for name, default in options[:_MOST_MEMBERS]:
                    self.keys_of.setdefault(each.value.id, []).append(name)
                    self.kinds.setdefault(name, []).append(kind_of(default))

    def _read_separator(self, node: ast.AST) -> None:
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
            return
        mark = getattr(node.args[0], "value", None) if node.args else _SPLITS.get(node.func.attr)
        if node.func.attr in _SPLITS and type(mark) is str and mark not in self.separators:
            self.separators.append(mark)
            self.reads_tokens |= not node.args and node.func.attr == "split"

    def _samples(self, pattern: str, number: int, flags: int = 0) -> list[str]:
        found = regex_samples.samples(pattern, self._rng, number, flags)
        self.matches += found
        return found

    def _read_global(self, node: ast.expr, owner: type | None) -> None:
        first, *rest = dotted(node) or [""]
        found: Any = owner if first in ("self", "cls") else vars(self._names.module).get(first)
        for name in rest:
            found = held(found, "__dict__", {}).get(name) if self._names.is_own(found) else None
        if issubclass(type(found), type) and self._names.is_own(found):
            self.mentioned_classes.append(found)
        found = found.__self__ if type_of(found) in (MethodType, BuiltinMethodType) else found
        if type_of(found) in ATOMS:
            if found is not None and not is_huge(found) and len(str(found)) < 120:
                self.constants.append(found)
        else:
            if type_of(found) is dict:
                self._dicts.append(found)
            # The table may be of a class that cannot be gone through here, or hold what cannot.
            with contextlib.suppress(Exception):
                self.table += itertools.islice(self._entries(found, 0), _MOST_FROM_A_TABLE)

    def _entries(self, thing: Any, depth: int) -> Iterator[Value]:
        if is_a(thing, enum.EnumMeta) and not depth:
            for name in list(thing.__members__)[:_MOST_MEMBERS]:
                yield name.lower()
        elif is_a(thing, re.Pattern) and isinstance(thing.pattern, str):
            yield from self._samples(thing.pattern, 2 if depth else 6, thing.flags)
        elif is_a(thing, str) and depth and re.search(r"[$^]|\(\?|\\[dws]", thing):
            yield from self._samples(thing, 2)
        elif type_of(thing) in ATOMS:
            with contextlib.suppress(Unsupported):
                yield literal(thing)
        elif is_a(thing, (dict, list, tuple, set, frozenset)) and depth < 3:
            items = sorted(thing, key=repr) if is_a(thing, (set, frozenset)) else list(thing)
            step = len(items) // _MOST_FROM_A_TABLE + 1
            for item in items[::step]:
                # The first of a row is what gets matched, and the rest is what it turns into.
                row = depth == 0 and is_a(item, tuple) and len(items) > 12
                yield from self._entries(item[0] if row and item else item, depth + 1)
            if is_a(thing, dict):
                patterns = [each for each in thing.values() if is_a(each, re.Pattern)]
                is_a_lexer = len(thing) <= _MOST_PATTERNS and len(patterns) > 2
                self.reads_tokens |= is_a_lexer
                for item in list(thing.values())[: _MOST_PATTERNS if is_a_lexer else 8]:
                    yield from self._entries(item, depth + 2)

    def _read_keys(self, node: ast.AST) -> None:
        key = None
        if isinstance(node, ast.Subscript):
            key = node.slice
        elif isinstance(node, ast.Call) and node.args:
            parts = dotted(node.func)
            if getattr(node.func, "attr", "") in _TAKE_A_KEY:
                key = node.args[0]
            elif parts[:1] == ["re"] and isinstance(text := getattr(node.args[0], "value", 0), str):
                self.table += self._samples(text, 4)
        for each in key.elts if isinstance(key, ast.List) else [key]:
            if isinstance(each, ast.Constant) and isinstance(each.value, str):
                if each.value not in self.keys:
                    self.keys.append(each.value)
                holder = getattr(node, "value", None) or getattr(
                    getattr(node, "func", 0), "value", 0
                )
                if isinstance(holder, ast.Name):
                    self.keys_of.setdefault(holder.id, []).append(each.value)

    def _read_use(self, node: ast.AST) -> None:
        def note(subject: ast.AST, *kinds: str) -> None:
            if isinstance(subject, ast.Name):
                self.kinds.setdefault(subject.id, []).extend(kinds)

        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            self.attributes.setdefault(node.value.id, []).append(node.attr)
            note(node.value, *[k for k, found in _BY_ATTRIBUTE.items() if node.attr in found][:1])
        elif isinstance(node, ast.Subscript):
            by_name = isinstance(getattr(node.slice, "value", None), str)
            note(node.value, *(["dict"] if by_name else []))
        elif isinstance(node, (ast.BinOp, ast.Compare)):
            sides = [node.left, node.right if isinstance(node, ast.BinOp) else node.comparators[0]]
            formats = isinstance(getattr(node, "op", None), (ast.Mod, ast.Mult))
            for side, other in (sides, sides[::-1]):
                kind = type(getattr(other, "value", None))
                if kind in (int, float) or (kind is str and not formats):
                    note(side, kind.__name__)
            is_a_search = isinstance(node, ast.Compare) and type(node.ops[0]) in (ast.In, ast.NotIn)
            if is_a_search and type(text := getattr(node.left, "value", None)) is str:
                self.sought.append(text)
        elif isinstance(node, ast.ExceptHandler):
            self._read_handler(node)
        elif isinstance(node, ast.Call):
            note(node.func, "callable")
            for name in types_tested_by(node):
                if name not in KINDS_WITH_PARTS:
                    checked = self.checked.setdefault(ast.unparse(node.args[0]), [])
                    checked.append(kind_named(name) or name)

    def _read_handler(self, node: ast.ExceptHandler) -> None:
        for each in getattr(node.type, "elts", [node.type or ast.Name("Exception")]):
            first, *rest = dotted(each) or [""]
            found: Any = vars(self._names.module).get(first, vars(builtins).get(first))
            for name in rest:
                found = held(found, "__dict__", {}).get(name)
            if is_a(found, type) and issubclass(found, Exception):
                if found.__module__ == "builtins" or self._names.is_own(found):
                    self.caught.append(found)

    def texts(self, words: str) -> Iterator[Value]:
        """Of the kinds that these words name, and in the formats that it holds."""
        yield from texts_named(words)
        for each in dict.fromkeys((*self.constants, *self.distant)):
            if type(each) is str and re.fullmatch(r"(%[YmdHMSybBI][ T:/.,-]*){2,}", each):
                yield from (moment.strftime(each) for moment in _MOMENTS)

    def characters(self) -> list[str]:
        """In code that calls `ord`, a number may stand for one."""
        if "ord" not in self.names:
            return []
        keys = [key for table in self._dicts for key in _a_key_for_each_value(table)]
        found: list[int] = []
        # Its own constants are last, after any that a search was told to favour.
        for numbers in (self.constants[::-1], self.distant, keys):
            codes = (each for each in numbers if type(each) is int and each in _BEYOND_ASCII)
            found += list(dict.fromkeys(codes))[:_MOST_CHARACTERS]
        return list(map(chr, dict.fromkeys(found)))

    def foreign_attributes(self, parameter: str) -> set[str]:
        """What is read from a parameter that no usual type has."""
        return set(self.attributes.get(parameter, ())).difference(*_BY_ATTRIBUTE.values())

    def classes(self, parameter: str) -> list[type]:
        """The module's classes that a parameter is tested for, named after, or used like."""
        used = self.foreign_attributes(parameter)
        found = []
        for name, kind in list(vars(self._names.module).items()):
            if is_a(kind, type) and self._names.is_own(kind):
                stored = getattr(getattr(kind.__init__, "__code__", None), "co_names", ())  # type: ignore[misc]
                named = name.lower() == parameter.replace("_", "")
                tested_for = name in self.checked.get(parameter, ())
                if named or tested_for or (used and used <= {*names_in(kind), *stored}):
                    found.append(kind)
        return found[:2]

    def likely_kinds(self, parameter: str) -> list[str]:
        words = [parameter, *reversed(parameter.lower().strip("_").split("_"))]
        by_name = [_KIND_BY_NAME[each] for each in words if each in _KIND_BY_NAME]
        plural = ["list"] if parameter.endswith("s") and len(parameter) > 3 else []
        if self.foreign_attributes(parameter):
            plural.append("SimpleNamespace")
        of_libraries = adapters.kinds_for(parameter, self.attributes.get(parameter, ()))
        if not self.names.isdisjoint(_ARRAY_WORDS):
            plural[:0] = [each for each in _ARRAYS if adapters.kind_for_hint(each)]
        return [
            *of_libraries,
            *self.kinds.get(parameter, ()),
            *by_name,
            *self._kinds_in_helpers.get(parameter, ()),
            *self.checked.get(parameter, ()),
            *plural,
        ]


def _a_key_for_each_value(table: dict[Any, Any]) -> list[Any]:
    keys = {value: key for key, value in reversed(table.items()) if type_of(value) in ATOMS}
    return list(keys.values())[:_MOST_MEMBERS]


def texts_named(words: str) -> Iterator[str]:
    for pattern, examples in _TEXTS_BY_WORD:
        if re.search(pattern, words, re.IGNORECASE):
            yield from examples


def _without_meaning(node: Definition) -> Iterator[ast.AST]:
    """Docstrings, hints and the wording of errors, which no input should be modelled on."""
    for each in ast.walk(node):
        if isinstance(each, DEFS) and ast.get_docstring(each) is not None:
            yield from ast.walk(each.body[0])
        for part in (getattr(each, name, None) for name in ("exc", "msg", "annotation", "returns")):
            if isinstance(part, ast.AST):
                yield from ast.walk(part)


def meaningful_nodes(node: Definition) -> list[ast.AST]:
    skipped = set(_without_meaning(node))
    return [each for statement in node.body for each in ast.walk(statement) if each not in skipped]


def whole_numbers_in(node: ast.AST) -> list[int]:
    constants = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return sorted({each for each in constants if type(each) is int})
