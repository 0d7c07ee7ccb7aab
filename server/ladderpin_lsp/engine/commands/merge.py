"""Merges a pin that git cannot, from the three versions that git has of it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from pathlib import Path

from ...model.errors import LadderpinError, PinError
from ...pinfile import disk, merging, store
from ...pinfile.contents import Contents
from ...pinfile.formats import MAIN, Files, Stored
from ..project import pin_in_git
from ..project.locate import real


class Conflict(Exception):
    """A merge driver cannot settle it, for the cause that is given."""


def is_in_conflict(pin_path: Path) -> bool:
    return pin_in_git.sides_of_a_merge(real(pin_path)) is not None


def merge_in_conflict(pin_path: Path) -> list[str]:
    """Gives the refs that both sides changed. Ours is kept of those, with the reasons of both."""
    path = real(pin_path)
    if (sides := pin_in_git.sides_of_a_merge(path)) is None:
        raise LadderpinError(f"git is not in the middle of merging {path.name}")
    base, ours, theirs = (Stored(path, files, may_be_blank=True) for files in sides)
    merged = merging.merge(base.contents, ours.contents, theirs.contents)
    wanted = {**ours.files, **ours.changes_for(merged.contents)}
    with store.locked(path) as on_disk:
        files = on_disk.read()
        _require_nothing_newer(path, files, [base.contents, ours.contents, theirs.contents])
        changes = {name: wanted.get(name) for name in {*files, *wanted}}
        on_disk.write(files, {k: data for k, data in changes.items() if data != files.get(k)})
    return merged.changed_by_both


def _require_nothing_newer(path: Path, files: Files, sides: list[Contents]) -> None:
    """Someone may have settled the conflict, and gone on to accept a change."""
    now = set()
    with contextlib.suppress(PinError):
        now = _decisions([Stored(path, files).contents])
    if now - _decisions([*sides, merging.merge(*sides).contents]):
        raise LadderpinError(f"{path.name} is merged already, and has been added to since")


def _decisions(pins: Iterable[Contents]) -> set[object]:
    blocks = [block for contents in pins for block in contents.blocks.values()]
    calls = (call for block in blocks if block.entry for call in block.entry.given_rungs)
    return {*calls, *(reason for block in blocks for reason in block.reasons)}


def merge_as_a_driver(base: Path, ours: Path, theirs: Path) -> None:
    """Writes the result over `ours`. Raises Conflict or PinError, and then writes nothing.

    Git hands over only the JSON file, and merges the files of the folder by itself.
    """
    paths = base, ours, theirs
    sides = [Stored(path, {MAIN: path.read_bytes()}, may_be_blank=True) for path in paths]
    if any(side.has_an_earlier_format for side in sides):
        raise Conflict("one side has an earlier format, which takes `ladderpin merge`")
    if sides[1].is_a_folder != sides[2].is_a_folder:
        raise Conflict("only one side is a full pin, which takes `ladderpin merge`")
    merged = merging.merge(*(side.contents for side in sides))
    if merged.changed_by_both:
        raise Conflict(f"both sides changed {merged.changed_by_both[0]}")
    if data := sides[1].changes_for(merged.contents).get(MAIN):
        disk.replace(ours, data)
