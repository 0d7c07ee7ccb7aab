"""requests, httpx and urllib, against a server that must never hear from them."""

import socket

import pytest

from support.applications import Application

CLIENTS = """
    import json, urllib.error, urllib.request
    import httpx, requests

    BASE = "http://127.0.0.1:PORT"

    def close(ticket: int) -> bool:
        requests.post(f"{BASE}/tickets/{ticket}/close", json={"by": "us"}).raise_for_status()
        return True

    def drop(ticket: int) -> bool:
        response = httpx.delete(f"{BASE}/tickets/{ticket}")
        response.raise_for_status()
        return True

    async def gross(sku: str) -> int:
        async with httpx.AsyncClient(base_url=BASE) as client:
            found = (await client.get("/items", params={"sku": sku, "all": 1})).json()
        return found["item"]["prices"][0] * 120 // 100

    def names(token: str) -> list:
        request = urllib.request.Request(f"{BASE}/users", headers={"Authorization": token})
        try:
            return [each["name"] for each in json.load(urllib.request.urlopen(request))]
        except urllib.error.HTTPError:
            return []

    def is_up() -> bool:
        try:
            return requests.get(BASE).status_code == 200
        except requests.ConnectionError:
            return False

    def through_a_driver() -> None:
        import psycopg2
        psycopg2.connect(host="127.0.0.1", port=PORT, connect_timeout=1)

    def raw() -> None:
        import socket
        socket.create_connection(("127.0.0.1", PORT)).sendall(b"hello")
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_one_recorder_is_behind_every_client(project, port):
    app = Application(project, CLIENTS.replace("PORT", str(port)))
    assert list(app.not_pinned) == ["raw", "through_a_driver"]
    assert "tried to connect to a server (src/app.py:" in app.not_pinned["through_a_driver"]
    assert "use the network" in app.not_pinned["raw"] and "`setup`" in app.not_pinned["raw"]
    app.breaks(
        close=("/close", "/reopen", "/tickets/3/close was sent, now POST", "/tickets/3/reopen"),
        drop=(
            "    response.raise_for_status()\n",
            "",
            "world.reply(404)",
            "raised HTTPStatusError",
        ),
        gross=("120", "150"),
        names=('"Authorization"', '"X-Token"', "['headers']"),
        is_up=("return False", "return True", "world.reply(None)"),
    )
    app.holds(
        ("requests.post(", "requests.Session().post("),
        ('{"sku": sku, "all": 1}', '{"all": 1, "sku": sku}'),
        ("requests.get(BASE).status_code", "requests.request('get', BASE + '/').status_code"),
    )
