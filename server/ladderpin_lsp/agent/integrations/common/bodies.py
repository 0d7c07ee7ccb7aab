"""Reads the body of a request as a value, and writes such a value as a body."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from ...world.files import as_text

JSON, FORM, RAW = "json", "form", "body"
_FORM_TYPE, _BOUNDARY = "application/x-www-form-urlencoded", "ladderpin-boundary"


class Upload(NamedTuple):
    name: str
    content: str | bytes


def read(body: bytes, content_type: str) -> tuple[str, Any]:
    """Gives its kind and its value. In a form, a field that comes several times is a list."""
    if body.lstrip()[:1] in (b"{", b"[") or "json" in content_type:
        with contextlib.suppress(ValueError):
            return JSON, json.loads(body)
    if content_type.startswith(_FORM_TYPE):
        return FORM, fields_of(body.decode(errors="replace"))
    if content_type.startswith("multipart/form-data"):
        return FORM, _by_name(_parts_of(body, content_type))
    return RAW, as_text(body)


def fields_of(query: str) -> dict[str, Any]:
    return _by_name(iter(parse_qsl(query, keep_blank_values=True)))


def _parts_of(body: bytes, content_type: str) -> Iterator[tuple[str, object]]:
    import email

    message: Any = email.message_from_bytes(f"content-type: {content_type}\n\n".encode() + body)
    for part in message.get_payload() if message.is_multipart() else ():
        name = part.get_param("name", header="content-disposition")
        content, file = as_text(part.get_payload(decode=True) or b""), part.get_filename()
        if name:
            yield str(name), content if file is None else Upload(file, content)


def _by_name(pairs: Iterator[tuple[str, object]]) -> dict[str, Any]:
    found: dict[str, list[object]] = {}
    for name, value in pairs:
        found.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


def written(kind: str, value: Any) -> tuple[bytes, str]:
    """Gives the bytes, and their content type. In a form, a tuple is a file's name and content."""
    if kind == JSON:
        return json.dumps(value).encode(), "application/json"
    if not any(is_a_file(item) for _, item in _pairs(value)):
        return as_query(value).encode(), _FORM_TYPE
    body = b""
    for name, item in _pairs(value):
        file = f'; filename="{item[0]}"' if is_a_file(item) else ""
        content = item[1] if file else as_word(item)
        head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"{file}\r\n\r\n'
        body += b"".join(map(_as_bytes, (head, content, "\r\n")))
    return body + f"--{_BOUNDARY}--\r\n".encode(), f"multipart/form-data; boundary={_BOUNDARY}"


def is_a_file(item: object) -> bool:
    return isinstance(item, tuple) and list(map(type, item)) in ([str, str], [str, bytes])


def _as_bytes(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode(errors="replace")


def _pairs(fields: Any) -> list[tuple[str, Any]]:
    return [
        (name, item)
        for name, value in fields.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]


def as_query(fields: Any) -> str:
    return urlencode([(name, as_word(item)) for name, item in _pairs(fields)], errors="replace")


def as_word(value: object) -> str:
    return str(value).lower() if type(value) is bool else str(value)
