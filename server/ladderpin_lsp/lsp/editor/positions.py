"""Where a function's name is in a buffer, in the client's own units."""

from __future__ import annotations

from collections.abc import Iterable

from lsprotocol import types

from ...engine.session import find_definitions
from ...model.frozen import frozen
from ...model.functions import Function
from ...model.refs import path_of
from .documents import Document

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@frozen
class Ruler:
    document: Document
    encoding: str
    functions: Iterable[Function]

    def span(self, line: int, start: int = 0, end: int | None = None) -> types.Range:
        """Lines count from 1 and columns in code points. By default, the whole line."""
        lines = self.document.lines
        index = min(max(line, 1), len(lines)) - 1
        codec, unit = _CODECS.get(self.encoding, _CODECS["utf-16"])

        def at(column: int | None) -> types.Position:
            size = len(lines[index][:column].encode(codec, "surrogatepass"))
            return types.Position(line=index, character=size // unit)

        return types.Range(start=at(start), end=at(end))

    def name(self, function: Function) -> types.Range | None:
        """None if unsaved edits have removed the definition."""
        site, lines = function.site, self.document.lines
        word = site.name.rpartition(".")[2]
        # A client may leave the byte order mark in its buffer.
        column = site.column + (site.line == 1 and lines[0].startswith("\ufeff"))
        in_place = site.line <= len(lines) and lines[site.line - 1].startswith(word, column)
        if in_place and not self.document.unsaved:
            return self.span(site.line, column, column + len(word))
        found = find_definitions(lines, site.name, function.language)
        if not found:
            return None if self.document.unsaved else self.span(site.line)
        namesakes = sorted(
            each.site.line
            for each in (self.functions if len(found) > 1 else ())
            if path_of(each.ref) == path_of(function.ref)
            and each.site.name.rpartition(".")[2] == word
        )
        if len(namesakes) == len(found) and site.line in namesakes:
            line, column = found[namesakes.index(site.line)]
        else:
            line, column = min(found, key=lambda each: abs(each[0] - site.line))
        return self.span(line, column, column + len(word))
