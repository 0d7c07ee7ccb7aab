"""Finds pytest's own part of a configuration file, whether that is TOML or INI."""

from __future__ import annotations

import re

from .source import read_for_display, split_lines

_HEADING = re.compile(r"\[+[\w.:\"' -]+\]+\s*(#.*)?")
_OF_PYTEST = re.compile(r"\[(tool[.:])?pytest\b")


def pytest_section(file: str) -> str:
    """Without its comments and its layout. Empty if there is none."""
    lines, is_inside = [], False
    for line in split_lines(read_for_display(file)):
        if _HEADING.fullmatch(line):
            is_inside = bool(_OF_PYTEST.match(line))
        if is_inside and not line.lstrip().startswith(("#", ";")):
            lines.append(line)
    return " ".join(" ".join(lines).split())
