"""Writes the shared rungs of a pin as the single file that ladderpin 0.1.3 can check."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...model.errors import LadderpinError
from ...model.pin import Pin
from ...model.refs import path_of
from ...model.refusals import Refusal
from ...pinfile import store
from ...pinfile.contents import Block, Contents, Header
from ...pinfile.draft import now
from ...pinfile.formats import Stored
from ..project.locate import real

_NO_SHARED_RUNGS = "the shared ladder cannot probe it"


def export(pin_path: Path, out: Path) -> Pin:
    """Gives what was written. It replaces an earlier export, but never a decision made in one."""
    pin = store.read(pin_path)
    shared = {ref: entry for ref, entry in pin.entries.items() if entry.vector}
    if not shared:
        raise LadderpinError(f"no function in {pin_path} has rungs of the shared ladder to export")
    refusals = {**dict.fromkeys(pin.entries, _NO_SHARED_RUNGS), **pin.not_pinned, **pin.unreadable}
    blocks = {
        name: Block(
            entry=replace(shared[name], fitted=None, tested=None) if name in shared else None,
            refusal=None if name in shared else Refusal(refusals[name]),
            reasons=pin.reasons.get(name, ()),
        )
        for name in sorted(refusals)
    }
    header = Header(created=now(), files=len({path_of(name) or name for name in blocks}))
    with store.locked(out) as on_disk:
        there = Stored(out, on_disk.read(), may_be_blank=True)
        if there.contents.header.is_full or real(out) == real(pin_path):
            raise LadderpinError(
                f"{out} is a pin that an export would overwrite; name another file"
            )
        known = {reason for reasons in pin.reasons.values() for reason in reasons}
        if not all(known.issuperset(block.reasons) for block in there.contents.blocks.values()):
            raise LadderpinError(f"{out} has reasons that {pin_path} lacks; name another file")
        blank = Stored(out, {}, may_be_blank=True)
        on_disk.write(there.files, blank.changes_for(Contents(header, blocks)))
    return store.read(out)
