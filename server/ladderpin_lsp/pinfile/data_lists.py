"""The data files of a test. A long list stands once in a pin, and its tests give its key."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..model.protocol.suite import DataFiles
from ..model.source import digest_of_text
from .shapes import ShapeError, expect, optional

SECTION = "data_lists"
_OWN, _ON_IMPORT = "data", "data_on_import"
_MOST_IN_PLACE = 4
Lists = Mapping[str, tuple[str, ...]]


def _key_of(files: tuple[str, ...]) -> str:
    return digest_of_text("\n".join(files))[:12]


def long_lists(data: DataFiles) -> dict[str, list[str]]:
    long = (each for each in (data.own, data.on_import) if len(each) > _MOST_IN_PLACE)
    return {_key_of(each): list(each) for each in long}


def write_data(data: DataFiles) -> dict[str, Any]:
    return {
        name: _key_of(files) if len(files) > _MOST_IN_PLACE else list(files)
        for name, files in ((_OWN, data.own), (_ON_IMPORT, data.on_import))
    }


def in_use(extension: dict[str, Any], lists: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `lists` that a test names."""
    tests = (e for each in (extension.get("tested") or {}).values() for e in each["tests"].values())
    named = (test.get(name) for test in tests for name in (_OWN, _ON_IMPORT))
    keys = {each for each in named if isinstance(each, str)}
    return {key: lists[key] for key in sorted(keys) if key in lists}


def read_lists(extension: dict[str, Any]) -> Lists:
    found = optional(extension, SECTION, dict)
    return {key: _read_files(each, f"the data list {key}") for key, each in found.items()}


def read_data(test: dict[str, Any], lists: Lists, what: str) -> DataFiles:
    """A merge by lines can lose a list. Its tests then count as edited, until an update."""

    def files(name: str) -> tuple[str, ...]:
        if isinstance(found := test.get(name), str):
            return lists.get(found, ())
        return () if found is None else _read_files(found, f"`{name}` of {what}")

    return DataFiles(own=files(_OWN), on_import=files(_ON_IMPORT))


def _read_files(found: object, what: str) -> tuple[str, ...]:
    files = tuple(expect(each, str, what) for each in expect(found, list, what))
    if not all(map(is_in_the_project, files)):
        raise ShapeError(f"{what} names a file outside the project")
    return files


def is_in_the_project(path: str) -> bool:
    """Such a path is given to pytest, which would take one that starts with a dash for a flag."""
    return bool(path) and path[0] not in "/-@" and ".." not in path.split("/") and "\0" not in path
