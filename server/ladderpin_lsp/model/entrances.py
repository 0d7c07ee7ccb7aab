"""The text of a call that comes in from outside: a request to a route, or a command line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
REQUEST_LINE = re.compile(rf"({'|'.join(METHODS)}) (/\S*) ?(.*)", re.DOTALL)
_REQUEST_IN_A_RUNG = re.compile(rf"(?:^|; )(?:{'|'.join(METHODS)}) /")
REQUEST_OPTIONS = ("json", "form", "headers", "user")
COMMAND_LINE = re.compile(r"(manage\.py|\w[\w-]*)( (?!=).*)?")
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|.""", re.DOTALL)


def has_requests(calls: Iterable[str]) -> bool:
    return any(map(_REQUEST_IN_A_RUNG.search, calls))


def outside_brackets(text: str, mark: str) -> Iterator[int]:
    """The places where a character stands outside all brackets and strings."""
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if token[0] == mark and not depth:
            yield token.start()


def as_arguments(options: str) -> str:
    """`{'a': 1} user='owner'` as the arguments of a call in Python."""
    cuts = [-1, *outside_brackets(options, " "), len(options)]
    return ", ".join(filter(None, (options[a + 1 : b] for a, b in zip(cuts, cuts[1:]))))
