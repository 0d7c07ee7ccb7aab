"""Finds who reads an edited field of a class without naming the class in its body."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ....model.refs import ref_of
from ....syntax import fingerprint
from ....syntax.bindings import Module, dotted
from ..dependencies import Part
from ..mentions import members_of, mentions_in
from ..resolution import Bound, meanings_of
from ..sources import Sources
from . import subjects
from .subjects import Edit, Version


def edited_fields(mine: Version, theirs: Version) -> Iterator[Edit]:
    """Ties each to the functions that take such an object, and to the methods that it inherits."""
    others = _classes_in(theirs.module)
    for name, node in _classes_in(mine.module).items():
        if name not in others:
            continue
        known = set(map(fingerprint.of_whole_statement, members_of(others[name])[1]))
        for field in members_of(node)[1]:
            digest = fingerprint.of_whole_statement(field)
            if digest and digest not in known:
                readers = _readers_of(mine, Bound(mine.module, name, node), field)
                yield Edit(ref_of(mine.module.path, name), digest, list(readers))


def with_its_bases(sources: Sources, bound: Bound) -> list[Part]:
    """Gives the statement, and if it is a class, those of the project that it inherits from."""
    found = [(bound.module, bound.node)]
    for module, node in found:
        for base in filter(None, map(dotted, getattr(node, "bases", ()))):
            for meaning in meanings_of(sources, module, tuple(base)):
                if isinstance(meaning, Bound) and (meaning.module, meaning.node) not in found:
                    found.append((meaning.module, meaning.node))
    return found


def _classes_in(module: Module) -> dict[str, ast.ClassDef]:
    return {node.name: node for node, _ in module.statements if isinstance(node, ast.ClassDef)}


def _readers_of(version: Version, owner: Bound, field: ast.stmt) -> Iterator[str]:
    names = Module("", "", ast.Module([field], [])).bindings.keys()
    members = {*names, *dotted(getattr(field, "target", field))}
    for holder in _holders_of(version.module, owner.name):
        yield from (subjects.hint(holder, member) for member in ("", *members))
    for module, base in with_its_bases(version.sources, owner)[1:]:
        for method in members_of(base)[0]:
            if members & mentions_in(method)[1].attributes:
                yield subjects.statement((module, method))


def _holders_of(module: Module, name: str) -> list[str]:
    """Gives the class, and those of its file that extend it or have it as the type of a field."""
    found = [name]
    for held in found:
        for other, node in _classes_in(module).items():
            hints = (getattr(field, "annotation", None) for field in members_of(node)[1])
            named = (subjects.words_in(part) for part in filter(None, [*node.bases, *hints]))
            if other not in found and any(held in words for words in named):
                found.append(other)
    return found
