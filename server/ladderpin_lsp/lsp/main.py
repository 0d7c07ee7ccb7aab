"""Starts the server on stdio."""

from __future__ import annotations

import argparse
import gc
import logging
import sys

from .. import __version__
from ..model.protocol.channel import take_standard_streams
from .server import Server

_OBJECTS_BETWEEN_COLLECTIONS = 100_000, 10, 2
"""A pin and its results are a great many objects, and each full collection goes through them."""


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="ladderpin-lsp", description="The ladderpin language server. It speaks on stdio."
    )
    parser.add_argument("--stdio", action="store_true", help="accepted for clients that pass it")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=f"ladderpin-lsp {__version__}")
    parser.parse_args()
    logging.basicConfig(level=logging.ERROR, format="%(name)s: %(message)s")
    # One stray line on stdout, or one child that reads stdin, would end the connection.
    incoming, outgoing = take_standard_streams()
    # A check runs on threads beside the event loop, which must get its turn soon.
    sys.setswitchinterval(0.001)
    gc.set_threshold(*_OBJECTS_BETWEEN_COLLECTIONS)
    server = Server()
    try:
        server.start_io(incoming, outgoing)
    finally:
        server.leave()
