"""How strong each entry of a pin is. It reads the project's code, and runs none."""

from __future__ import annotations

import ast
import contextlib
import functools
from collections import defaultdict
from pathlib import Path

from ...model.errors import LadderpinError
from ...model.pin import Entry, Pin
from ...model.refs import name_of, path_of
from ...model.source import read_for_display
from ...model.strength import Strength
from ...syntax import fingerprint, statements
from ...syntax.bindings import Definition, functions_in
from ...verdicts import strength
from ..project.locate import locate


def weakest_first(path: Path, pin: Pin) -> dict[str, Strength]:
    """Lines are named only where the function still reads as it was pinned."""
    root = None
    with contextlib.suppress(LadderpinError):
        root = locate(path, pin, Path.cwd()).root

    @functools.cache
    def definitions(file: str) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            text = read_for_display(str(root / file)) if root else ""
            for name, node, _ in functions_in(ast.parse(text).body):
                found[name].append(node)
        return found

    def its_statements(entry: Entry) -> str:
        nodes = definitions(path_of(entry.ref))[name_of(entry.ref)] if entry.unreached else []
        codes = {each.code for each in (entry.fitted, entry.tested) if each}
        return statements.spelled(nodes) if codes == {fingerprint.of_function(nodes)} else ""

    found = {ref: strength.of_entry(e, its_statements(e)) for ref, e in pin.entries.items()}
    return dict(sorted(found.items(), key=lambda each: (each[1].rank, each[0])))
