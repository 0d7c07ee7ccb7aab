"""An answer with one field or line on each row, for a view that compares row by row."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Callable

from .alignment import length_of
from .atoms import atom, lines_of, text_in
from .differences import path_to_field
from .printer import place_of, spell
from .tree import PIECES, SET, Function, Items, Node, Object, Observed, Pair, Raised


def rows_of(observed: Observed, show: Callable[[Node], str] = spell) -> list[str]:
    rows = [(observed.manner, "")] if observed.manner else []
    rows += _rows("", observed.ending, show)
    rows += [] if observed.reached else [("before the call", "")]
    for change in observed.changes:
        rows += _rows(place_of(change), change.value, show)
    for effect in observed.effects:
        rows += _rows(f"{effect.target} {effect.verb} ", effect.value, show)
    return [f"{path.strip()} = {text}" if path and text else path or text for path, text in rows]


def _rows(path: str, node: Node, show: Callable[[Node], str]) -> Iterator[tuple[str, str]]:
    text = text_in(node)
    if isinstance(text, str) and len(lines := lines_of(text)) > 1:
        # With numbers, one inserted line would make all those below it differ.
        for line in (*(line.removesuffix("\n") for line in lines[:-1]), lines[-1]):
            yield f"{path} line", show(atom(line))
    elif isinstance(node, Items) and node.parts:
        yield path, node.kind
        index = 0
        for part in node.parts:
            if isinstance(part, Pair):
                yield from _rows(f"{path}[{show(part.key)}]", part.value, show)
            else:
                place = path if node.kind in (PIECES, SET) else f"{path}[{index}]"
                yield from _rows(place, part, show)
            index += length_of([part])
    elif isinstance(node, (Object, Raised)) and (node.fields or _holds_items(node)):
        yield path, node.type if isinstance(node, Object) else show(replace(node, fields=()))
        if isinstance(node, Object) and node.content is not None:
            yield from _rows(path, node.content, show)
        for field in node.fields:
            yield from _rows(path_to_field(path, node.type, field.name), field.value, show)
    elif isinstance(node, Function):
        for call in node.calls:
            yield from _rows((path or "result") + call.name, call.value, show)
    else:
        yield path, show(node)


def _holds_items(node: Node) -> bool:
    return isinstance(node, Object) and isinstance(node.content, Items)
