"""Whether the files that a process read are still as it read them."""

from __future__ import annotations

from ...model.protocol.common import Tree
from ...model.reads import Reads, digest_now


def is_as_it_was(read: Reads, then: Tree, now: Tree) -> bool:
    return all(
        digest == digest_now(now, key) and then.unsaved.get(key) == now.unsaved.get(key)
        for key, digest in read.items()
    )
