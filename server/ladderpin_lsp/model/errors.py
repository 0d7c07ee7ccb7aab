"""Failures that settle nothing. The text of each is written for the user."""

from __future__ import annotations

from pathlib import Path


class LadderpinError(Exception):
    """The run cannot go on, for a cause that the message names."""


class PinError(LadderpinError):
    """A pin cannot be read or written."""

    def __init__(self, path: Path, cause: str, line: int = 0) -> None:
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")
        self.path = path
        self.cause = cause
        self.line = line


class ProberError(LadderpinError):
    """There is no working interpreter or `--assay` command."""


class Cancelled(Exception):
    """The caller no longer wants the result."""
