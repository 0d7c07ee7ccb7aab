"""The one recorder behind every HTTP client. Its replies are part of the rung."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from ...model.effects import SENT
from .files import as_text
from .journal import REPLY
from .part import Part, Stage

_SET_BY_CLIENTS = re.compile(
    r"(host|connection|content-length|accept-encoding|transfer-encoding): .*|accept: \*/\*"
    r"|user-agent: python-.*|content-type: (application/json|multipart/form-data.*)",
    re.IGNORECASE,
)
_FORM = "application/x-www-form-urlencoded"


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


def encoded(body: object) -> bytes:
    """The content that a rung gives for a file, a reply or a process's output."""
    if isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body, default=str)).encode()


def decoded(content: bytes, content_type: str) -> object:
    """JSON as its value, so that its layout and the order of its keys do not count."""
    if "json" in content_type:
        with contextlib.suppress(ValueError):
            return json.loads(content)
    if boundary := re.search(r'boundary="?([^";]+)', content_type):
        content = content.replace(boundary[1].encode(), b"boundary")
    return as_text(content)


class Network(Part):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._replies: list[Reply | None] = []

    def put_reply(self, status: int | None, body: object = "", headers: Any = None) -> None:
        """A status of None is a connection that fails."""
        self.touch()
        kind = "text/plain; charset=utf-8" if isinstance(body, (str, bytes)) else "application/json"
        all_headers = {"Content-Type": kind, **(headers or {})}
        self._replies.append(None if status is None else Reply(status, all_headers, encoded(body)))

    def exchange(
        self, method: str, url: str, headers: Iterable[tuple[str, str]], body: bytes
    ) -> Reply | None:
        """Replies come in order, and the last is repeated."""
        given = {name.lower(): value for name, value in headers}
        sent: dict[str, object] = {}
        if body and given.get("content-type") == _FORM:
            sent["form"] = sorted(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
            del given["content-type"]
        elif body:
            sent["body"] = decoded(body, given.get("content-type", ""))
        if own := {k: v for k, v in given.items() if not _SET_BY_CLIENTS.fullmatch(f"{k}: {v}")}:
            sent["headers"] = own
        self.record(f"{method.upper()} {_in_one_spelling(url)}", SENT, sent or None)
        self.want(REPLY)
        if not self._replies:
            return Reply(200, {"Content-Type": "application/json"}, b"{}")
        return self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]

    def reset(self) -> None:
        self._replies = []


def _in_one_spelling(url: str) -> str:
    parts = urlsplit(url)
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    query = urlencode(sorted(pairs, key=lambda pair: pair[0]))
    return parts._replace(path=parts.path or "/", query=query, fragment="").geturl()
