"""Finds where a pinned path went, as after `git mv src lib`."""

from __future__ import annotations

import os
import posixpath
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from ...model.refs import is_within
from .walking import walk


def new_home(root: Path, path: str, pinned_files: Collection[str], paths: Collection[str]) -> str:
    """The one place outside the pinned `paths` that has most of its files. Else empty."""
    files = [each for each in pinned_files if is_within(each, path)]
    if path == "." or not files or any(os.path.exists(root / each) for each in files):
        return ""
    # The name of a lone file is all that there is to go by.
    above = posixpath.dirname(path) if files == [path] else path
    endings = {"/" + posixpath.relpath(each, above or ".") for each in files}
    homes: Counter[str] = Counter()
    for file in walk(root, tuple({posixpath.basename(each) for each in files})):
        found = "/" + Path(file).relative_to(root).as_posix()
        for ending in filter(found.endswith, endings):
            homes[found[1:] if files == [path] else found[1 : -len(ending)] or "."] += 1
    inside = [home for home in homes if any(is_within(home, each) for each in paths)]
    best = [home for home, number in homes.items() if number == max(homes.values())]
    is_clear = len(best) == 1 and best[0] not in inside and homes[best[0]] * 2 >= len(files)
    return best[0] if is_clear else ""
