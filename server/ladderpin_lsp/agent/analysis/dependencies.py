"""Reads all the project code that a function can reach, on every path, for what it touches."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from ...model.effects import FILES, NETWORK
from ...model.functions import Sets
from ...model.refs import ref_of
from ...syntax.bindings import DEFS, Definition, Module, own_nodes
from ..sandbox import known_calls
from . import set_order
from .import_time import acting_on, blocks_around, globals_of, names_bound
from .references import AMBIENT, EFFECT, EFFECT_METHOD, Place, References, references_of
from .sources import Sources

Part = tuple[Module, ast.stmt]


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
        self._prefixes = {"__"}
        self._methods: list[tuple[Place, Definition]] = []
        self._suspect_methods: dict[str, Place] = {}
        self._pending: list[tuple[Place, ast.stmt]] = []
        here = Place(module, name, True)
        if start is None:
            outermost = References(here)
            outermost.add_name(sources, here, (name.partition(".")[0],))
            self._take(outermost)
        else:
            self._queue([(here, start)])
        while self._pending:
            while self._pending:
                self._read(*self._pending.pop())
            named, prefixes = self._attributes, tuple(self._prefixes)
            self._queue(
                (place, method)
                for place, method in self._methods
                if method.name in named or method.name.startswith(prefixes)
            )
        own_methods = {method.name for _, method in self._methods}
        for method_name, place in self._suspect_methods.items():
            if method_name not in own_methods:
                kind = {"open": "", "sendall": NETWORK}.get(method_name, FILES)
                self._note_effect(place, f".{method_name}", kind)

    @property
    def sets(self) -> Sets:
        statements = (statement for _, statement in self.parts if self._makes_sets)
        makers = set_order.whose_sets_may_show(statements, self._start[1])
        return Sets(tuple(sorted({self.owners[e] if isinstance(e, DEFS) else "" for e in makers})))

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

    def _queue(self, statements: Iterable[tuple[Place, ast.stmt]]) -> None:
        for place, node in statements:
            if (node, place.in_call) not in self._seen:
                self._seen.add((node, place.in_call))
                self._pending.append((place, node))

    def _read(self, place: Place, statement: ast.stmt) -> None:
        found = references_of(self._sources, place, statement)
        self.owners[statement] = found.owner
        self.uses.add(found.owner)
        self.parts.append((place.module, statement))
        self._take(found)

    def _take(self, found: References) -> None:
        self._makes_sets |= found.makes_sets
        self.stateless &= found.stateless
        self._attributes |= found.attributes
        self._prefixes |= found.prefixes
        self._methods += found.methods
        self._queue(found.statements)
        if found.libraries:
            self.libraries |= found.libraries
            self.libraries_of.setdefault(found.owner, set()).update(found.libraries)
        for sort, place, name, about in found.concerns:
            if sort == EFFECT:
                self._note_effect(place, name, about)
            elif sort == AMBIENT:
                self._note_ambient(place, about, name)
            elif sort == EFFECT_METHOD:
                self._suspect_methods.setdefault(name, place)
            else:
                self.effect_kinds.setdefault(FILES, f"{self._who(place)} calls `open` to write")

    def _note_effect(self, place: Place, call: str, kind: str) -> None:
        words = self.effects.setdefault(call, f"{self._who(place)} calls `{call}`")
        if kind:
            self.effect_kinds.setdefault(kind, words)

    def _note_ambient(self, place: Place, what: str, name: str) -> None:
        reads = f"{self._who(place)} reads {what} (`{name}`)"
        self.ambient = self.ambient or reads
        not_held = what != known_calls.STACK and name.startswith(known_calls.NOT_HELD_AT_IMPORT)
        if not place.in_call and not_held:
            self.ambient_at_import = self.ambient_at_import or reads

    def _who(self, place: Place) -> str:
        if (place.module, place.owner) == self._start:
            return "it"
        where = "" if place.module is self._start[0] else f" in {place.module.path}"
        return f"`{place.owner}`{where}, which it uses,"
