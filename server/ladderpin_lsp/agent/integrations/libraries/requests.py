"""`requests` sends to the world's recorder."""

from __future__ import annotations

import io
from typing import Any

from ...objects.adapter import Adapter
from ...world.network import Reply, decoded
from ..framework import Framework


def body_bytes(body: Any) -> bytes:
    """A client takes text, bytes, a file, or pieces of either."""
    if hasattr(body, "read"):
        body = body.read()
    if body is None or isinstance(body, (str, bytes)):
        return body.encode() if isinstance(body, str) else body or b""
    return b"".join(map(body_bytes, body))


class _Connection:
    def __init__(self, content: bytes) -> None:
        self._content = content

    def makefile(self, *_: object) -> io.BytesIO:
        return io.BytesIO(self._content)


def as_from_a_socket(reply: Reply, method: str, url: str) -> Any:
    import http.client

    headers = {**reply.headers, "Content-Length": len(reply.body)}
    lines = [f"HTTP/1.1 {reply.status} {http.client.responses.get(reply.status, '')}"]
    lines += [*(f"{name}: {value}" for name, value in headers.items()), "", ""]
    connection: Any = _Connection("\r\n".join(lines).encode("latin-1") + reply.body)
    response = http.client.HTTPResponse(connection, method=method, url=url)
    response.begin()
    return response


def of_a_response(response: Any) -> dict[str, object]:
    body = decoded(response.content or b"", response.headers.get("content-type", ""))
    return {"status_code": response.status_code, "content": body}


def _was_read(response: Any) -> bool:
    return vars(response).get("_content", False) is not False


class Requests(Framework):
    module = "requests"
    adapters = (
        Adapter("Response", "requests", parts=of_a_response, is_at_rest=_was_read),
        Adapter("PreparedRequest", "requests", fields=("method", "url", "body")),
        Adapter("Session", "requests", fields=("auth", "cert", "params", "verify")),
        Adapter("RequestException", "requests", parts=lambda it: {"response": it.response}),
    )

    def patch(self, module: Any) -> None:
        urllib3: Any = __import__("urllib3")

        def send(adapter: Any, request: Any, *_: Any, **__: Any) -> Any:
            method, url, body = request.method, request.url, body_bytes(request.body)
            headers = [
                (k, v.decode() if type(v) is bytes else v) for k, v in request.headers.items()
            ]
            if (reply := self.world.network.exchange(method, url, headers, body)) is None:
                raise module.ConnectionError("the connection failed", request=request)
            original = as_from_a_socket(reply, method, url)
            raw = urllib3.HTTPResponse(
                original,
                original.getheaders(),
                reply.status,
                reason=original.reason,
                preload_content=False,
                original_response=original,
            )
            return adapter.build_response(request, raw)

        module.adapters.HTTPAdapter.send = send
