"""Gathers all that can move the answers of one version of a function, into its fingerprint."""

from __future__ import annotations

import fnmatch
import posixpath
from collections import defaultdict
from collections.abc import Sequence

from ...model.functions import Fingerprint, Site
from ...model.protocol.analysis import Touch
from ...model.refs import path_of
from ...model.source import digest_of_text
from ...syntax.bindings import DEFS, Module
from ...syntax.fingerprint import of_statement
from .dependencies import Dependencies
from .outside import subjects
from .sources import Sources


class Ingredients:
    def __init__(self, sources: Sources, module: Module, site: Site, data: Sequence[str]) -> None:
        """`data` has the files that differ, and are no source."""
        self.site = site
        self._module = module
        self._dependencies = dependencies = Dependencies(sources, module, site.name)
        self._parts = sorted(dependencies.all_parts(), key=lambda p: (p[0].path, p[1].lineno))
        self._digests = {of_statement(node) for _, node in self._parts} | dependencies.libraries
        # The order of fields, of members and of assignments matters, unlike that of functions.
        self._ordered: dict[str, list[str]] = defaultdict(list)
        self._by_owner: dict[str, list[str]] = defaultdict(list)
        for its_module, node in self._parts:
            owner = dependencies.owners.get(node, its_module.path)
            self._by_owner[owner].append(of_statement(node))
            if not isinstance(node, DEFS):
                self._ordered[its_module.path].append(of_statement(node))
        self._digests.add("".join(map("".join, self._ordered.values())))
        for path in self._data_that_it_names(data):
            sources.exists(path)
            self._digests.add(sources.read[path])
            self._by_owner[path].append(sources.read[path])

    @property
    def deep(self) -> str:
        return digest_of_text("".join(sorted(self._digests)))

    def _data_that_it_names(self, data: Sequence[str]) -> list[str]:
        texts = (text for _, node in self._parts for text in subjects.texts_in(node))
        words = set(map(posixpath.basename, texts)) if data else set()
        globs = [word for word in words if "*." in word]
        return [
            path
            for path in data
            for name in [posixpath.basename(path)]
            if words & {*path.split("/")[-2:], name.partition(".")[0]}
            or any(fnmatch.fnmatch(name, glob) for glob in globs)
        ]

    def touched_by(self, touches: Sequence[Touch]) -> list[Touch]:
        if not touches:
            return []
        relied_on = set(map(subjects.statement, self._parts))
        relied_on.update(*(subjects.relied_on_by(node) for _, node in self._parts))
        return [touch for touch in touches if not relied_on.isdisjoint(touch.subjects)]

    def add_an_edit(self, cause: str, digest: str, before: Ingredients | None) -> None:
        """Makes this version differ from the earlier one, under a key that both then have."""
        self._digests.add(f"{cause} {digest}")
        self._by_owner[cause].append(digest)
        if before:
            before._by_owner.setdefault(cause, [])

    def add_edits_between_statements(self, before: Ingredients) -> None:
        """Blames a file where its statements are the same, but not their order or its imports."""
        same = [
            owner
            for owner, digests in self._by_owner.items()
            if before._by_owner.get(owner) == digests
        ]
        for owner in same:
            if imported := self._imported_by(owner) ^ before._imported_by(owner):
                self.add_an_edit(path_of(owner), " ".join(sorted(imported)), before)
        unedited = {digest for owner in same for digest in self._by_owner[owner]}
        for path in sorted(self._ordered.keys() & before._ordered.keys()):
            now, then = ([d for d in it._ordered[path] if d in unedited] for it in (self, before))
            if now != then and sorted(now) == sorted(then):
                self.add_an_edit(path, "".join(now), before)

    def _imported_by(self, owner: str) -> set[str]:
        """A helper that was deleted looks like a builtin, and has a key of its own already."""
        names = self._dependencies.libraries_of.get(owner, ())
        return {name for name in names if not name.startswith("builtins.")}

    def fingerprint(self) -> Fingerprint:
        dependencies = self._dependencies
        own = [
            of_statement(node)
            for module, node in self._parts
            if module is self._module and node.end_lineno == self.site.last_line
        ]
        return Fingerprint(
            self.site,
            digest_of_text("".join(sorted(own))),
            self.deep,
            tuple(sorted(dependencies.uses)),
            dependencies.effect_kinds,
            dependencies.ambient_at_import,
            dependencies.sets,
            {key: digest_of_text("".join(e))[:16] for key, e in self._by_owner.items()},
        )
