"""What a dotted name stands for, through any number of imports."""

from __future__ import annotations

import ast
from typing import NamedTuple, Union
from weakref import WeakKeyDictionary

from ...model.refs import ref_of
from ...syntax.bindings import Imported, Module
from .sources import Sources


class Bound(NamedTuple):
    """A statement of the project that binds a name."""

    module: Module
    name: str
    node: ast.stmt


Meaning = Union[Bound, str]
"""A text is the dotted name of something in a library."""

_Name = tuple[Module, tuple[str, ...], Union[Imported, None]]
_known: WeakKeyDictionary[Sources, dict[_Name, tuple[Meaning, ...]]] = WeakKeyDictionary()
"""Star imports can lead each name through every module of a package."""


def meanings_of(
    sources: Sources, module: Module, parts: tuple[str, ...], imported: Imported | None = None
) -> tuple[Meaning, ...]:
    """`imported` is what an import inside the function has bound to the first part."""
    known = _known.setdefault(sources, {})
    key = module, parts, imported
    if key not in known:
        walk = _Walk(sources)
        if imported:
            walk.follow_import(module, imported, list(parts[1:]))
        else:
            walk.follow(module, list(parts))
        known[key] = tuple(dict.fromkeys(walk.found))
    return known[key]


def origin_of(sources: Sources, module: Module, name: str) -> str:
    """Gives the ref that an imported name leads to, if there is only one way to go."""
    places = {
        meaning if isinstance(meaning, str) else ref_of(meaning.module.path, meaning.name)
        for meaning in meanings_of(sources, module, (name,))
        if not (isinstance(meaning, str) and meaning.startswith("builtins."))
    }
    return next(iter(places)) if len(places) == 1 and all("::" in e for e in places) else ""


def may_export(
    sources: Sources, importer: Module, star: Imported, name: str, seen: tuple[str, ...] = ()
) -> bool:
    """Whether `from ... import *` could bind `name`."""
    module = sources.imported(importer, star)
    if module is None or module.rewrites_itself:
        return True
    further = (each.target for each in module.stars if each.target and module.path not in seen)
    return name in module.bindings or any(
        may_export(sources, module, target, name, (*seen, module.path)) for target in further
    )


class _Walk:
    def __init__(self, sources: Sources) -> None:
        self.found: list[Meaning] = []
        self._sources = sources
        self._seen: set[tuple[object, ...]] = set()

    def follow(self, module: Module, parts: list[str]) -> None:
        name = parts[0]
        for node, _, target in module.bindings.get(name, ()):
            if target:
                self.follow_import(module, target, parts[1:])
            else:
                self.found.append(Bound(module, name, node))
        if name not in module.bindings:
            self.found.append(".".join(["builtins", *parts]))
            for star in module.stars:
                if star.target and name != "open":
                    self.follow_import(module, star.target._replace(attribute=""), parts)

    def follow_import(self, importer: Module, target: Imported, parts: list[str]) -> None:
        if (key := (importer, target, *parts)) in self._seen:
            return
        self._seen.add(key)
        parts = [*filter(None, target.module.split(".")), *filter(None, [target.attribute]), *parts]
        for cut in range(len(parts), -1 if target.level else 0, -1):
            module = self._sources.imported(importer, Imported(".".join(parts[:cut]), target.level))
            if module is not None:
                return self.follow(module, parts[cut:]) if parts[cut:] else None
        if not target.level:
            self.found.append(".".join(parts))
