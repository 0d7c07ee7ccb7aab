"""What belongs to this machine or this checkout, and so must stay out of a pin."""

from __future__ import annotations

import os
import platform
import re
import sys
from collections.abc import Iterable

from ...model.paths import spellings_of
from ...model.protocol.common import Hello
from ...model.refusals import Refusal
from ..inventory.inventory import Inventory

_LOCAL_PATH = Refusal("its answers hold a path of this machine")
_LOCAL_NAME = Refusal("its answers hold the name of this machine, or the build of its Python")
_TELLING_NAME = re.compile(r"(?=.*[-.\d]).{8,}")
"""A host or a kernel that is named by a plain word cannot be told from the word."""


class Machine:
    def __init__(self, root: str, python: Hello) -> None:
        places = (root, os.path.dirname(root), os.path.expanduser("~"), sys.prefix, *python.folders)
        deep = (each for each in places if each.count(os.sep) > 1 and each != "/usr/local")
        self._folders = [spelling for each in deep for spelling in spellings_of(each)]
        names = (platform.node(), platform.release(), *re.split(r"[][()]", python.build))
        self._names = [each.strip() for each in names if _TELLING_NAME.fullmatch(each.strip())]
        self._names.append("releaselevel=")
        self._version = re.compile(rf"(?<![\d.]){re.escape(python.version)}(?![\d.])")

    def shows_in(self, texts: Iterable[str]) -> Refusal | None:
        text = "\n".join(texts)
        if any(each in text for each in self._folders):
            return _LOCAL_PATH
        is_named = any(each in text for each in self._names) or self._version.search(text)
        return _LOCAL_NAME if is_named else None


def machine_of(inventory: Inventory) -> Machine:
    return Machine(inventory.tree.root, inventory.agents.pool.hello(inventory.task))
