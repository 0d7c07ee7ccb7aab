"""Finds the file that makes a project's application, or its tables, without importing any."""

from __future__ import annotations

import itertools
import os
import posixpath
import re
from collections.abc import Iterator

from ..sandbox.world.world import World

_SKIPPED = re.compile(
    r"tests?|node_modules|venv|env|build|dist|docs?|migrations|(site|dist)-packages|[._].*"
)
_MOST_FILES = 5000


def mentioning(
    world: World, pattern: re.Pattern[str], endings: tuple[str, ...] = (".py",)
) -> list[tuple[str, str]]:
    """The path from the root and the text of each, the shallowest first. Tests are left out."""
    found, root = [], world.stage.root
    with world.guard.unnoted():
        for path in itertools.islice(_below(root, endings), _MOST_FILES):
            if pattern.search(text := text_of(os.path.join(root, path))):
                found.append((path, text))
    return sorted(found, key=lambda each: (each[0].count("/"), each[0]))


def text_of(file: str) -> str:
    """Empty if there is none. It is only searched for words, all of which are ASCII."""
    try:
        with open(file, encoding="utf-8", errors="replace") as content:
            return content.read()
    except OSError:
        return ""


def _below(root: str, endings: tuple[str, ...], folder: str = "") -> Iterator[str]:
    for name in sorted(os.listdir(os.path.join(root, folder))):
        path = f"{folder}{name}"
        whole = os.path.join(root, path)
        if name.endswith(endings):
            if not name.startswith(("test_", "conftest")) and os.path.isfile(whole):
                yield path
        elif os.path.isdir(whole) and not (_SKIPPED.fullmatch(name) or os.path.islink(whole)):
            yield from _below(root, endings, f"{path}/")


def nearest_first(paths: list[str], to: str) -> list[str]:
    return sorted(paths, key=lambda each: -len(posixpath.commonpath([each, to])))
