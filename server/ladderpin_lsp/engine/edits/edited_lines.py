"""Reads the edited lines for what a request could try: numbers, texts and names of fields."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ...model.protocol.suite import RequestSearch
from ...model.source import read_for_display, split_lines
from .versions import Versions

V = TypeVar("V")
_LINES_AROUND, _MOST_OF_A_KIND = 3, 6
_NUMBER = re.compile(r"(?<![\w.])\d[\d_]{0,11}(?![\w.])")
_PRODUCT = re.compile(r"(?<![\w.])\d{1,6}(?: *\* *\d{1,6})+")
_TEXT = re.compile(r"""(?<!\w)["']([^"'\\\n]{1,40})["']""")
_FIELD = re.compile(
    r"""^\s*([a-z]\w*)\s*(?::|=\s*\w[\w.]*\()|[(,] ?([a-z]\w*): |["']([a-z]\w*)["']"""
    r"""|\{[{%][^}]*\w\.([a-z]\w*)|\b(?:data|form|self)\.([a-z]\w*)\b(?![(.])"""
)
"""One that is declared, a parameter, a key, a variable of a template, or an attribute."""


def hints_for_requests(versions: Versions, paths: Iterable[str], variations: int) -> RequestSearch:
    edited: list[str] = []
    around: list[str] = []
    for path in paths:
        roots = versions.earlier.tree.root, versions.confirmer.tree.root
        old, new = (split_lines(read_for_display(f"{root}/{path}")) for root in roots)
        for line in list(difflib.unified_diff(old, new, n=_LINES_AROUND))[2:]:
            {"-": edited, "+": edited, " ": around}.get(line[0], []).append(line[1:])
    lines = [*edited, *around]
    names = ("".join(groups) for line in lines for groups in _FIELD.findall(line))
    return RequestSearch(
        variations,
        numbers=_a_few(_numbers_in(edited)) or _a_few(_numbers_in(around)),
        texts=_a_few(text for line in lines for text in _TEXT.findall(line)),
        names=tuple(dict.fromkeys(names)),
        words=tuple(dict.fromkeys(re.findall(r"\w+", " ".join(edited)))),
    )


def _numbers_in(lines: Iterable[str]) -> Iterator[int]:
    for line in lines:
        for product in _PRODUCT.findall(line):
            yield math.prod(map(int, product.split("*")))
        yield from (int(number.replace("_", "")) for number in _NUMBER.findall(line))


def _a_few(values: Iterable[V]) -> tuple[V, ...]:
    return tuple(dict.fromkeys(values))[:_MOST_OF_A_KIND]
