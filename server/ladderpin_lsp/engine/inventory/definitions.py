"""Finds a definition by its look, for other languages and for a buffer with unsaved edits."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...model.functions import BrokenFile
from ...model.refs import PYTHON, name_of
from ...model.source import read_for_display, split_lines

_PYTHON_FORMS = (r"^\s*(?:async\s+)?def\s+({name})\b", r"^({name})\s*(?::[^=]*)?=(?!=)")
_OTHER_FORMS = (
    r"^(?!\s*(?://|/?\*)).*?\bfunction\b\s*\*?\s*({name})\s*[(<]",
    r"^\s*(?:export\s+)?(?:const|let|var)\s+({name})\s*[:=]",
    r"^\s*(?:module\.)?exports\.({name})\s*=",
    r"^\s*(?:async\s+)?({name})\s*(?::|\([^)]*\)\s*\{{)",
)


def file_that_defines(root: Path, ref: str, files: Iterable[BrokenFile]) -> BrokenFile | None:
    """A function that seems gone may have moved into a file that does not parse."""
    for file in files:
        lines = split_lines(read_for_display(str(root / file.path)))
        if find_definitions(lines, name_of(ref), PYTHON):
            return file
    return None


def find_definitions(lines: Sequence[str], name: str, language: str) -> list[tuple[int, int]]:
    """The line (from 1) and column of the name in each likely definition."""
    word = name.rpartition(".")[2]
    for form in _PYTHON_FORMS if language == PYTHON else _OTHER_FORMS:
        pattern = re.compile(form.format(name=re.escape(word)))
        matches = ((n, pattern.search(line)) for n, line in enumerate(lines, 1) if word in line)
        if found := [(number, match.start(1)) for number, match in matches if match]:
            return found
    return []
