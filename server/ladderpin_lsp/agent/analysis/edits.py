"""What differs between two versions of a function, its helpers and its tables."""

from __future__ import annotations

import ast
import difflib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...model.calls import ATOMS, spell
from ...model.refusals import WRONG_TYPE
from ...syntax import fingerprint
from ...syntax.bindings import DEFS, Module, own_nodes, types_named_by, types_tested_by
from ...syntax.fingerprint import BLOCKS, canonical, is_prose
from .dependencies import Dependencies, Part
from .outside.subjects import nodes_of
from .sources import Sources
from .telling_values import operations_in, telling_values

_NEVER_TRACED = (ast.Try, ast.Global, ast.Nonlocal, ast.Pass)
_MOST_TELLING_VALUES, _MOST_KEYS = 8, 3


class Edits(NamedTuple):
    lines: dict[str, tuple[tuple[int, ...], ...]]
    constants: tuple[str, ...]
    """Those of its edited statements, and values that show its own operators and formats."""
    tests_a_type: bool
    """Whether it asks about a value's type in a way that the other version does not."""
    telling: tuple[str, ...]
    """Those of `constants` that the code does not hold."""


def _statements(parts: list[Part]) -> Iterator[tuple[Module, ast.stmt, bool]]:
    """Each with whether it runs in a call."""
    for module, part in parts:
        for node in ast.walk(part) if isinstance(part, DEFS) else [part]:
            if isinstance(node, ast.stmt) and not is_prose(node):
                yield module, node, node is not part and not isinstance(node, _NEVER_TRACED)


def edits(versions: Sequence[tuple[Sources, str, str]]) -> list[Edits]:
    """For each of two versions, given as sources, a path and a name, what the other lacks."""
    both = [
        Dependencies(sources, sources.module(path), name).all_parts()
        for sources, path, name in versions
    ]
    own = [
        [part for part in mine if fingerprint.of_statement(part[1]) not in others]
        for mine, theirs in (both, both[::-1])
        for others in [{fingerprint.of_statement(node) for _, node in theirs}]
    ]
    found = []
    for mine, theirs in (own, own[::-1]):
        others = Counter(canonical(node, BLOCKS, False) for _, node, _ in _statements(theirs))
        known = Counter(each for _, part in theirs for each in _constants(nodes_of(part)))
        entries = {entry for _, part in theirs for entry, _ in _entries(nodes_of(part))}
        keys = [
            key for _, e in mine for entry, key in _entries(nodes_of(e)) if entry not in entries
        ]
        lines: dict[str, tuple[tuple[int, ...], ...]] = {}
        constants: list[str] = []
        for module, node, in_call in _statements(mine):
            key = canonical(node, BLOCKS, False)
            others[key] -= 1
            if others[key] >= 0:
                continue
            if not isinstance(node, ast.Raise):
                constants += _constants(own_nodes(node))
            if in_call:
                last = max(getattr(each, "lineno", 0) for each in own_nodes(node))
                lines[module.path] = (*lines.get(module.path, ()), (node.lineno, last))
        # In a long table, the entries that were edited are the ones that the other version lacks.
        ranked = sorted(dict.fromkeys(constants), key=lambda each: each in known)
        pieces = _inserted([each for each in ranked[:8] if each not in known], list(known))
        operations = sorted(_operations(mine) - _operations(theirs))
        telling = [spell(value) for name in operations for value in telling_values(name)]
        aims = [
            *_constants(keys)[:_MOST_KEYS],
            *pieces[:8],
            *ranked[:6],
            *telling[:_MOST_TELLING_VALUES],
            *ranked[6:40],
        ]
        tests_a_type = not _tests_of_types(mine) <= _tests_of_types(theirs)
        made_up = tuple(value for value in telling if value not in ranked)
        found.append(Edits(lines, tuple(dict.fromkeys(aims)), tests_a_type, made_up))
    return found


def _entries(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    """Spells each entry of a dict, and gives its key, which is the way to an edited value."""
    for table in (node for node in nodes if isinstance(node, ast.Dict)):
        for key, value in zip(table.keys, table.values):
            if key is not None:
                yield canonical([key, value]), key


def _operations(parts: list[Part]) -> Counter[str]:
    return Counter(name for _, part in parts for name in operations_in(nodes_of(part)))


def _tests_of_types(parts: list[Part]) -> set[str]:
    """The types that it names to `isinstance`, and the errors of a wrong type that it catches."""
    found = set()
    for node in (each for _, part in parts for each in nodes_of(part)):
        if isinstance(node, ast.Call):
            found.update(types_tested_by(node))
        elif isinstance(node, ast.ExceptHandler) and node.type:
            found.update(each for each in types_named_by(node.type) if each in WRONG_TYPE)
    return found


def _inserted(texts: list[str], earlier: list[str]) -> list[str]:
    """The characters that an edit put into a string, such as a pattern or a set of letters."""
    found: list[str] = []
    for text in (each for each in texts if 6 < len(each) < 600):
        for twin in difflib.get_close_matches(text, earlier[:300], 1):
            steps = difflib.SequenceMatcher(None, twin, text, autojunk=False).get_opcodes()
            found += [c for step, _, _, i, j in steps if step != "equal" for c in text[i:j][:3]]
    return [spell(each) for each in dict.fromkeys(found)]


def _constants(nodes: Iterable[ast.AST]) -> list[str]:
    values = (each.value for each in nodes if isinstance(each, ast.Constant))
    return [spell(each) for each in values if type(each) in ATOMS and type(each) is not bool]
