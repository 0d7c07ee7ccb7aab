"""Whether the files that a process read are still as it read them."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ...model.protocol.common import Tree
from ...model.source import ABSENT, digest_of_path


def is_as_it_was(read: Mapping[str, str], then: Tree, now: Tree) -> bool:
    for path, digest in read.items():
        try:
            found = digest_of_path(os.path.join(now.root, path))
        except OSError:
            found = ABSENT
        if found != digest or then.unsaved.get(path) != now.unsaved.get(path):
            return False
    return True
