"""Reads all the project code that a function can reach, on every path, for what it touches."""

from __future__ import annotations

import ast
from typing import NamedTuple

from ...model.effects import FILES, NETWORK
from ...model.refs import ref_of
from ...syntax.bindings import Definition, Module, own_nodes
from ..sandbox import known_calls
from . import set_order
from .import_time import acting_on, blocks_around, globals_of, names_bound
from .mentions import Mentions, members_of, mentions_in
from .resolution import Meaning, meanings_of
from .sources import Sources

Part = tuple[Module, ast.stmt]


class _Place(NamedTuple):
    module: Module
    owner: str
    in_call: bool
    """False for code that only runs on import, where containment deals with any effect."""


class Dependencies:
    def __init__(
        self, sources: Sources, module: Module, name: str, start: ast.stmt | None = None
    ) -> None:
        """With `start`, it is about that statement, and `name` is only for the words."""
        self.effects: dict[str, str] = {}
        """Each call that is a side effect, with a sentence that says who makes it."""
        self.effect_kinds: dict[str, str] = {}
        self.ambient = ""
        self.ambient_at_import = ""
        self._makes_sets = False
        self.stateless = True
        self.uses: set[str] = set()
        self.parts: list[Part] = []
        self.owners: dict[ast.stmt, str] = {}
        """For each of `parts`, the ref of what it declares or belongs to."""
        self.libraries: set[str] = set()
        self.libraries_of: dict[str, set[str]] = {}
        """For each owner, those of `libraries` that it names itself."""
        self._sources = sources
        self._start = (module, name)
        self._seen: set[tuple[ast.stmt, bool]] = set()
        self._attributes = set(name.split(".")[1:])
        self._prefixes: tuple[str, ...] = ("__",)
        self._methods: list[tuple[_Place, Definition]] = []
        self._suspect_methods: dict[str, _Place] = {}
        self._pending: list[tuple[_Place, ast.stmt]] = []
        if start is None:
            outermost = meanings_of(sources, module, (name.partition(".")[0],))
            self._follow(_Place(module, name, True), outermost)
        else:
            self._queue(_Place(module, name, True), start)
        while self._pending:
            while self._pending:
                self._read(*self._pending.pop())
            for place, method in self._methods:
                if method.name in self._attributes or method.name.startswith(self._prefixes):
                    self._queue(place, method)
        own_methods = {method.name for _, method in self._methods}
        for method_name, place in self._suspect_methods.items():
            if method_name not in own_methods:
                kind = {"open": "", "sendall": NETWORK}.get(method_name, FILES)
                self._note_effect(place, f".{method_name}", kind)

    @property
    def uses_sets(self) -> bool:
        """Whether the order of a set may show in its answers."""
        statements = (statement for _, statement in self.parts)
        return self._makes_sets and set_order.may_show(statements, self._start[1])

    @property
    def reads_code(self) -> bool:
        by_a_library = any(each.startswith(known_calls.READS_CODE) for each in self.libraries)
        return by_a_library or not self._attributes.isdisjoint(known_calls.CODE_ATTRIBUTES)

    def all_parts(self) -> list[Part]:
        """`parts`, and what decides on import which of them exist or what they hold."""
        parts = list(self.parts)
        reached = {node for _, node in self.parts}
        for module in dict.fromkeys(module for module, _ in self.parts):
            bound, around, acting = names_bound(module), blocks_around(module), acting_on(module)
            tables = {self._start[1].partition(".")[0]}
            tables.update(name for node in reached for name in bound.get(node, ()))
            tables |= {each for each in globals_of(module) if f"builtins.{each}" in self.libraries}
            blocks = {block for node in reached for block in around.get(node, ())}
            for block in sorted(blocks, key=lambda each: each.lineno):
                parts.append((module, block))
                for name in (each.id for each in own_nodes(block) if isinstance(each, ast.Name)):
                    deciding = Dependencies(self._sources, module, name)
                    parts += deciding.parts
                    self.owners = {**deciding.owners, **self.owners}
            nodes = {node for name in tables for node in acting.get(name, ())}
            for name in sorted(tables):
                # What fills a table belongs to it, since its own answers may not show an edit.
                for node in acting.get(name, ()):
                    self.owners.setdefault(node, ref_of(module.path, name))
            parts += [(module, node) for node in sorted(nodes, key=lambda each: each.lineno)]
        return list(dict.fromkeys(parts))

    def _queue(self, place: _Place, node: ast.stmt) -> None:
        if (node, place.in_call) not in self._seen:
            self._seen.add((node, place.in_call))
            self._pending.append((place, node))

    def _read(self, place: _Place, statement: ast.stmt) -> None:
        self.owners[statement] = ref_of(place.module.path, place.owner)
        self.uses.add(self.owners[statement])
        self.parts.append((place.module, statement))
        methods, others = members_of(statement)
        self._methods += [(place._replace(owner=f"{place.owner}.{m.name}"), m) for m in methods]
        for member in others:
            self._queue(place, member)
        at_import, later = mentions_in(statement)
        self._take(place._replace(in_call=False), at_import)
        self._take(place, later)

    def _take(self, place: _Place, mentions: Mentions) -> None:
        self._makes_sets |= mentions.makes_sets
        self._attributes |= mentions.attributes
        self._prefixes += mentions.prefixes
        for attribute in sorted(mentions.attributes & known_calls.STACK_ATTRIBUTES):
            self._note_ambient(place, known_calls.STACK, attribute)
        for method in mentions.effect_methods if place.in_call else ():
            self._suspect_methods.setdefault(method, place)
        if mentions.opens_to_write and place.in_call:
            self.effect_kinds.setdefault(FILES, f"{self._who(place)} calls `open` to write")
        for parts, imported, logged in mentions.names:
            before = self.ambient, self.ambient_at_import
            self._follow(place, meanings_of(self._sources, place.module, parts, imported))
            if logged:
                self.ambient, self.ambient_at_import = before

    def _follow(self, place: _Place, meanings: tuple[Meaning, ...]) -> None:
        for each in meanings:
            if isinstance(each, str):
                self._note_library(place, each)
            else:
                self._queue(_Place(each.module, each.name, place.in_call), each.node)

    def _note_library(self, place: _Place, name: str) -> None:
        self.libraries.add(name)
        self.libraries_of.setdefault(ref_of(place.module.path, place.owner), set()).add(name)
        self.stateless &= not place.in_call or name.partition(".")[0] in known_calls.STATELESS
        shown = name.removeprefix("builtins.")
        if place.in_call and known_calls.look_up(known_calls.EFFECTS, name):
            self._note_effect(place, shown, known_calls.look_up(known_calls.EFFECT_KINDS, name))
        if what := known_calls.look_up(known_calls.AMBIENT, name):
            self._note_ambient(place, what, shown)

    def _note_effect(self, place: _Place, call: str, kind: str) -> None:
        words = self.effects.setdefault(call, f"{self._who(place)} calls `{call}`")
        if kind:
            self.effect_kinds.setdefault(kind, words)

    def _note_ambient(self, place: _Place, what: str, name: str) -> None:
        reads = f"{self._who(place)} reads {what} (`{name}`)"
        self.ambient = self.ambient or reads
        not_held = what != known_calls.STACK and name.startswith(known_calls.NOT_HELD_AT_IMPORT)
        if not place.in_call and not_held:
            self.ambient_at_import = self.ambient_at_import or reads

    def _who(self, place: _Place) -> str:
        if (place.module, place.owner) == self._start:
            return "it"
        where = "" if place.module is self._start[0] else f" in {place.module.path}"
        return f"`{place.owner}`{where}, which it uses,"
