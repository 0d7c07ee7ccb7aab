"""`httpx` sends to the world's recorder."""

from __future__ import annotations

from typing import Any

from ...objects.adapter import Adapter
from ..framework import Framework
from .requests import of_a_response


class Httpx(Framework):
    module = "httpx"
    adapters = (
        Adapter("Response", "httpx", parts=of_a_response, is_at_rest=lambda it: it.is_closed),
        Adapter("Request", "httpx", fields=("method", "url")),
        Adapter("URL", "httpx", content=str, in_a_test="str({})"),
        Adapter("Client", "httpx", ("Client", "AsyncClient"), fields=("base_url", "params")),
    )

    def patch(self, module: Any) -> None:
        def exchange(request: Any, body: bytes) -> Any:
            url, headers = str(request.url), request.headers.items()
            if (reply := self.world.network.exchange(request.method, url, headers, body)) is None:
                raise module.ConnectError("the connection failed", request=request)
            return module.Response(
                reply.status, headers=reply.headers, stream=module.ByteStream(reply.body)
            )

        async def handle_async(_: Any, request: Any) -> Any:
            return exchange(request, await request.aread())

        async def close(*_: Any) -> None:
            pass

        async def enter(transport: Any) -> Any:
            return transport

        # A real transport loads every certificate, which takes longer than a hundred calls.
        for kind in (module.HTTPTransport, module.AsyncHTTPTransport):
            kind.__init__ = kind.__exit__ = kind.close = lambda *_, **__: None
            kind.__aexit__, kind.aclose, kind.__aenter__ = close, close, enter
            kind.__enter__ = lambda transport: transport
        module.HTTPTransport.handle_request = lambda _, request: exchange(request, request.read())
        module.AsyncHTTPTransport.handle_async_request = handle_async
