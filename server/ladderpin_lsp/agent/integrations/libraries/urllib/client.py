"""`urllib.request` sends to the world's recorder."""

from __future__ import annotations

import errno
from typing import Any

from ....objects.adapter import Adapter
from ....world.disk import fail
from ...framework import Framework
from ..requests import as_from_a_socket, body_bytes


class Urllib(Framework):
    module = "urllib.request"
    adapters = (
        Adapter("Request", "urllib", fields=("full_url", "data", "headers", "get_method()")),
        Adapter("HTTPError", "urllib", parts=lambda it: {"code": it.code}),
    )

    def patch(self, module: Any) -> None:
        def do_open(_: Any, __: Any, request: Any, **___: Any) -> Any:
            method, url, body = request.get_method(), request.full_url, body_bytes(request.data)
            reply = self.world.network.exchange(method, url, request.header_items(), body)
            if reply is None:
                raise module.URLError(fail(errno.ECONNREFUSED))
            response = as_from_a_socket(reply, method, url)
            response.url, response.msg = url, response.reason
            return response

        module.AbstractHTTPHandler.do_open = do_open
