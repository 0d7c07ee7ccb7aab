"""The text of a call that comes in from outside: a request to a route, or a command line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
REQUEST_LINE = re.compile(rf"({'|'.join(METHODS)}) (/\S*) ?(.*)", re.DOTALL)
_REQUEST_IN_A_RUNG = re.compile(rf"(?:^|; )((?:{'|'.join(METHODS)}) /[^\s?]*)")
REQUEST_OPTIONS = ("json", "form", "headers", "user")
COMMAND_LINE = re.compile(r"(manage\.py|\w[\w-]*)( (?!=).*)?")
BUT = " but "
"""Parts a test's own request from what was changed in it."""
_SUCCESS = re.compile(r"F:([23]\d\d |exit 0\b)")
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|.""", re.DOTALL)


def has_requests(calls: Iterable[str]) -> bool:
    return any(map(_REQUEST_IN_A_RUNG.search, calls))


def request_in(call: str) -> str:
    """Gives the method and the path of a rung's request. Empty if it has none."""
    found = _REQUEST_IN_A_RUNG.search(call)
    return found[1] if found else ""


def is_a_program(name: str) -> bool:
    """Whether a command line that starts with this name can be told from a call."""
    return bool(COMMAND_LINE.fullmatch(name)) and " " not in name


def is_sent_by_a_client(call: str) -> bool:
    """Whether a call under a test is a request or a command line, and not a function's own."""
    return bool(REQUEST_LINE.fullmatch(call) or COMMAND_LINE.fullmatch(call))


def is_sent_on(call: str) -> bool:
    """Whether it is a test's request with a change, which the test itself does not send."""
    return BUT in call and is_sent_by_a_client(call)


def is_a_success(code: str) -> bool:
    """Whether the code of an answer is a response below 400, or an exit with 0."""
    return bool(_SUCCESS.match(code))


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
