"""Turns the environment of a WSGI call into a request, and back."""

from __future__ import annotations

import io
from typing import Any
from urllib.parse import quote, unquote

from .clients import Request

_HEADER = "HTTP_"
_SAFE_IN_A_PATH = "/:@,+=~"


def request_in(environ: dict[str, Any]) -> Request:
    """Its body is put back, to be read again."""
    body, length = b"", str(environ.get("CONTENT_LENGTH", ""))
    if length.isdigit() and int(length):
        body = environ["wsgi.input"].read()
        environ["wsgi.input"] = io.BytesIO(body)
    headers = {
        name.removeprefix(_HEADER).lower().replace("_", "-"): str(value)
        for name, value in environ.items()
        if name.startswith(_HEADER) or name == "CONTENT_TYPE"
    }
    path = quote(environ["PATH_INFO"], _SAFE_IN_A_PATH, "latin-1", "replace")
    query = environ.get("QUERY_STRING")
    return Request(environ["REQUEST_METHOD"], f"{path}?{query}" if query else path, headers, body)


def with_another_request(environ: dict[str, Any], request: Request) -> dict[str, Any]:
    path, _, query = request.url.partition("?")
    headers = {name.upper().replace("-", "_"): value for name, value in request.headers.items()}
    return {
        **{name: value for name, value in environ.items() if not name.startswith(_HEADER)},
        "CONTENT_TYPE": headers.pop("CONTENT_TYPE", ""),
        **{_HEADER + name: value for name, value in headers.items()},
        "REQUEST_METHOD": request.method,
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "CONTENT_LENGTH": str(len(request.body)),
        "wsgi.input": io.BytesIO(request.body),
    }
