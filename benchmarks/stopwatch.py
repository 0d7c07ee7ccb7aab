"""A bare LSP client that times a real server, with as little of its own in the way as it can."""

from __future__ import annotations

import json
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, Callable

import psutil

Message = dict[str, Any]


class Editor:
    def __init__(self, root: Path, file: str, **settings: object) -> None:
        server = str(Path(sys.executable).with_name("ladderpin-lsp"))
        self._server = subprocess.Popen([server], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._requests = 0
        self.path = root / file
        self.text = self.path.read_text("utf-8")
        self.document = {"uri": self.path.as_uri()}
        self.busy = True
        self.wholes: list[float] = []
        """For each save, the seconds until its check was over."""
        threading.Thread(target=self._listen, daemon=True).start()
        self.ask(
            "initialize",
            capabilities={"experimental": {"ladderpinStatus": True}},
            rootUri=root.as_uri(),
            initializationOptions={"trusted": True, **settings},
        )
        self._send(method="initialized", params={})
        item = {**self.document, "languageId": "python", "version": 1, "text": self.text}
        self._send(method="textDocument/didOpen", params={"textDocument": item})

    def _listen(self) -> None:
        stream = self._server.stdout
        assert stream
        while header := stream.readline():
            while stream.readline().strip():
                pass
            self._inbox.put(json.loads(stream.read(int(header.split()[1]))))

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        assert self._server.stdin
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _wait(self, wanted: Callable[[Message], object]) -> None:
        while True:
            message = self._inbox.get(timeout=600)
            if message.get("method") == "ladderpin/status":
                self.busy = message["params"]["busy"]
            if wanted(message):
                return

    def ask(self, method: str, **params: object) -> float:
        self._requests += 1
        started = time.perf_counter()
        self._send(id=self._requests, method=method, params=params)
        self._wait(lambda each: each.get("id") == self._requests and "method" not in each)
        return time.perf_counter() - started

    def settle(self) -> None:
        if self.busy:
            self._wait(lambda _: not self.busy)

    def save(self, text: str, warning: str) -> float:
        """Seconds until a warning holds that text. Then waits for the rest of the check."""
        self.settle()
        change = {
            "textDocument": {**self.document, "version": 2},
            "contentChanges": [{"text": text}],
        }
        self._send(method="textDocument/didChange", params=change)
        time.sleep(0.05)
        self.path.write_text(text, "utf-8")
        started = time.perf_counter()
        self._send(method="textDocument/didSave", params={"textDocument": self.document})
        self._wait(
            lambda each: any(
                mark["code"] == "changed" and warning in mark["message"]
                for mark in (each.get("params") or {}).get("diagnostics", ())
            )
        )
        seconds = time.perf_counter() - started
        self.settle()
        self.wholes.append(time.perf_counter() - started)
        return seconds

    def processes(self) -> list[psutil.Process]:
        server = psutil.Process(self._server.pid)
        return [server, *server.children(recursive=True)]

    def megabytes(self) -> float:
        return float(sum(each.memory_info().rss for each in self.processes()) / 1e6)

    def close(self) -> None:
        self.path.write_text(self.text, "utf-8")
        self.ask("shutdown")
        self._send(method="exit")
        self._server.wait()
