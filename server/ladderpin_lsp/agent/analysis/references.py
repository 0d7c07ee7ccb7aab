"""What one statement refers to, with its names resolved.

Hundreds of functions can reach one statement, so this is worked out once for each request.
"""

from __future__ import annotations

import ast
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ...model.refs import ref_of
from ...syntax.bindings import Definition, Imported, Module
from ..sandbox import known_calls
from .mentions import Mentions, members_of, mentions_in
from .resolution import meanings_of
from .sources import Sources

EFFECT, AMBIENT, EFFECT_METHOD, OPENS_TO_WRITE = "effect", "ambient", "method", "open"


class Place(NamedTuple):
    module: Module
    owner: str
    in_call: bool
    """False for code that only runs on import, where containment deals with any effect."""

    def inside(self, name: str) -> Place:
        return self._replace(owner=f"{self.owner}.{name}")


class Concern(NamedTuple):
    """A use of something outside the process, or of something that varies."""

    sort: str
    place: Place
    name: str = ""
    about: str = ""
    """The kind of an effect, or words for what is read."""


class References:
    def __init__(self, place: Place) -> None:
        self.owner = ref_of(place.module.path, place.owner)
        self.statements: list[tuple[Place, ast.stmt]] = []
        self.methods: list[tuple[Place, Definition]] = []
        """Those of a class, which count only if some code names them."""
        self.libraries: set[str] = set()
        self.attributes: set[str] = set()
        self.prefixes: set[str] = set()
        self.concerns: list[Concern] = []
        self.makes_sets = False
        self.stateless = True

    def add_statement(self, sources: Sources, place: Place, statement: ast.stmt) -> None:
        methods, others = members_of(statement)
        self.methods += [(place.inside(method.name), method) for method in methods]
        for member in others:
            there = place.inside(member.name) if isinstance(member, ast.ClassDef) else place
            self.statements.append((there, member))
        at_import, later = mentions_in(statement)
        self._add_mentions(sources, place._replace(in_call=False), at_import)
        self._add_mentions(sources, place, later)

    def _add_mentions(self, sources: Sources, place: Place, mentions: Mentions) -> None:
        self.makes_sets |= mentions.makes_sets
        self.attributes |= mentions.attributes
        self.prefixes.update(mentions.prefixes)
        for attribute in sorted(mentions.attributes & known_calls.STACK_ATTRIBUTES):
            self.concerns.append(Concern(AMBIENT, place, attribute, known_calls.STACK))
        if place.in_call:
            self.concerns += [Concern(EFFECT_METHOD, place, e) for e in mentions.effect_methods]
            self.concerns += [Concern(OPENS_TO_WRITE, place)] if mentions.opens_to_write else []
        for parts, imported, is_logged in mentions.names:
            self.add_name(sources, place, parts, imported, is_logged)

    def add_name(
        self,
        sources: Sources,
        place: Place,
        parts: tuple[str, ...],
        imported: Imported | None = None,
        is_logged: bool = False,
    ) -> None:
        for meaning in meanings_of(sources, place.module, parts, imported):
            if isinstance(meaning, str):
                self._add_library(place, meaning, is_logged)
            else:
                there = Place(meaning.module, meaning.name, place.in_call)
                self.statements.append((there, meaning.node))

    def _add_library(self, place: Place, name: str, is_logged: bool) -> None:
        self.libraries.add(name)
        self.stateless &= not place.in_call or known_calls.is_stateless(name)
        shown = name.removeprefix("builtins.")
        if place.in_call and known_calls.look_up(known_calls.EFFECTS, name):
            kind = known_calls.look_up(known_calls.EFFECT_KINDS, name)
            self.concerns.append(Concern(EFFECT, place, shown, kind))
        if not is_logged and (what := known_calls.look_up(known_calls.AMBIENT, name)):
            self.concerns.append(Concern(AMBIENT, place, shown, what))


_known: WeakKeyDictionary[Sources, dict[tuple[Place, ast.stmt], References]] = WeakKeyDictionary()


def references_of(sources: Sources, place: Place, statement: ast.stmt) -> References:
    known = _known.setdefault(sources, {})
    if (found := known.get((place, statement))) is None:
        found = References(place)
        found.add_statement(sources, place, statement)
        known[place, statement] = found
    return found
