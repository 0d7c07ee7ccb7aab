"""Runs a command and turns its result into output and an exit code."""

from __future__ import annotations

import argparse
import gc
import io
import logging
import sys
import traceback
from pathlib import Path
from typing import Callable

from ..model.errors import LadderpinError
from . import pin_commands
from .arguments import UsageError, parse
from .output import json as as_json
from .output.streams import CLEAN, INTERRUPTED, UNSETTLED, emit, warn

_Handler = Callable[[argparse.Namespace], int]
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
"""A pin and its results are a great many objects, and next to none become garbage."""


def main(argv: list[str] | None = None) -> int:
    # What the imports made lasts to the end, so the collector need never look at it.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(level=logging.ERROR, format="ladderpin: %(message)s")
    pin_name = None
    try:
        arguments = parse(argv)
        if hasattr(arguments, "pin"):
            pin_commands.settle_pin(arguments)
            pin_name = arguments.pin
        return _handler(arguments.command)(arguments)
    except KeyboardInterrupt:
        warn("interrupted")
        return INTERRUPTED
    except LadderpinError as error:
        if isinstance(error, UsageError):
            sys.stderr.write(error.usage)
        message = str(error)
    except OSError as error:
        message = str(error)
    except Exception as error:
        # Exit 1 would read as a change of behaviour.
        where = traceback.extract_tb(error.__traceback__)[-1]
        message = f"internal error at {Path(where.filename).name}:{where.lineno}: {error!r}"
    warn(message)
    if argv[:1] == ["hook"]:
        # To a coding assistant, exit 2 is an order to go on working.
        return CLEAN
    if "--json" in argv:
        emit(as_json.error(pin_name, message, UNSETTLED))
    return UNSETTLED


def _handler(command: str) -> _Handler:
    if command in pin_commands.COMMANDS:
        return pin_commands.COMMANDS[command]
    # Loaded only when needed, so that a plain check starts sooner.
    if command == "hook":
        from .hook import run_hook

        return run_hook
    from . import review, search_commands

    return {**review.COMMANDS, **search_commands.COMMANDS}[command]
