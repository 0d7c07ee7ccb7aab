"""Merges a pin that git has left in conflict, from the three versions that git keeps of it."""

from __future__ import annotations

from pathlib import Path

from ...model.errors import LadderpinError
from ...pinfile import disk, merging
from ..project import git
from ..project.locate import real

_BASE, _OURS, _THEIRS = ":1", ":2", ":3"


def is_in_conflict(pin_path: Path) -> bool:
    try:
        _sides(real(pin_path))
    except LadderpinError:
        return False
    return True


def merge_in_conflict(pin_path: Path) -> list[str]:
    """Gives the refs that both sides changed. Ours is kept of those, with the reasons of both."""
    path = real(pin_path)
    data, both = merging.merged_with_ours_ahead(path, *_sides(path))
    with disk.locked(path):
        disk.replace(path, data)
    return both


def _sides(path: Path) -> tuple[bytes, bytes, bytes]:
    try:
        ours, theirs = (git.content_at(each, path) for each in (_OURS, _THEIRS))
        base = _BASE
    except LadderpinError:
        # It has been marked as resolved, and the merge is not committed yet.
        try:
            ours, theirs = (git.content_at(each, path) for each in ("HEAD", "MERGE_HEAD"))
            base = git.git(path.parent, "merge-base", "HEAD", "MERGE_HEAD").decode().strip()
        except LadderpinError:
            raise LadderpinError(f"git is not in the middle of merging {path.name}") from None
    try:
        return git.content_at(base, path), ours, theirs
    except LadderpinError:
        return b"", ours, theirs
