"""Where a rung came from, and where its test is."""

from __future__ import annotations

from lsprotocol import types

from ...engine.project.locate import real
from ...engine.session import find_definitions
from ...model import markdown
from ...model.functions import Function
from ...model.outcomes import Rung
from ...model.pin import CARRIED, EXAMPLE, FOUND, FROM, GIVEN, SEARCH
from ...model.refs import PYTHON, path_of
from ...model.source import read_for_display, split_lines
from ...model.tested import file_of, short_name, without_case
from ...model.text import shorten
from .view import View

_WORDS = {
    "": "shared ladder",
    SEARCH: "search",
    EXAMPLE: "example",
    GIVEN: "you",
    FOUND: "search of the edit",
    CARRIED: "earlier pin",
}
_NAME_WIDTH = 40


def in_markdown(view: View, rung: Rung) -> str:
    if rung.test:
        return f"inside {link(view, rung.test)}"
    if rung.origin.startswith(FROM):
        return link(view, rung.origin.removeprefix(FROM))
    return _WORDS[rung.origin]


def link(view: View, test: str) -> str:
    name = markdown.cell(shorten(short_name(test), _NAME_WIDTH))
    place = location(view, test)
    return f"[{name}]({place.uri}#L{place.range.start.line + 1})" if place else name


def of_a_function(view: View, function: Function) -> types.Location:
    file = real(view.checker.results()[-1].project.root / path_of(function.ref))
    start = types.Position(function.site.line - 1, 0)
    return types.Location(view.checker.folder.uri_of(file), types.Range(start, start))


def location(view: View, test: str) -> types.Location | None:
    """None if its file is gone."""
    file = real(view.checker.results()[-1].project.root / file_of(test))
    if not file.is_file():
        return None
    lines, line = split_lines(read_for_display(str(file))), 1
    *classes, name = without_case(test).split("::")[1:] or [""]
    for owner in classes:
        heading = (f"class {owner}(", f"class {owner}:")
        line = next((n for n, e in enumerate(lines, 1) if e.lstrip().startswith(heading)), line)
    found = [number for number, _ in find_definitions(lines, name, PYTHON)] if name else []
    line = next((each for each in found if each >= line), found[0] if found else line)
    start = types.Position(line - 1, 0)
    return types.Location(view.checker.folder.uri_of(file), types.Range(start, start))
