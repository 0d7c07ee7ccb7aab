"""The data files of a test. A long list is a file of its own, named by a digest of its content.

Two branches can only ever add the same file under one name, so these merge like the blocks.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ...model.pin import Entry
from ...model.source import digest_of_text
from ..shapes import ShapeError, in_the_project
from .words import read_text, read_word, write_text, write_word

Files = tuple[str, ...]
Lists = Mapping[str, Files]
"""By the name of the file that holds each."""
_FOLDER, SUFFIX = "data-files/", ".list"
_MOST_IN_PLACE = 2


def _name_of(files: Files) -> str:
    return _FOLDER + digest_of_text("\n".join(files))[:12] + SUFFIX


def long_lists(entries: Iterable[Entry]) -> Iterator[tuple[str, Files]]:
    tests = (test for entry in entries if entry.tested for test in entry.tested.tests.values())
    lists = {files for test in tests for files in (test.data_files.own, test.data_files.on_import)}
    return ((_name_of(files), files) for files in lists if len(files) > _MOST_IN_PLACE)


def write_list(files: Files) -> str:
    return "".join(write_text(path) + "\n" for path in files)


def read_list(name: str, text: str) -> Files:
    files = tuple(in_the_project(read_text(line)) for line in text.split("\n") if line)
    if _name_of(files) != name:
        raise ShapeError("this list has been edited; restore it from git")
    return files


def write_mention(files: Files) -> str:
    if len(files) > _MOST_IN_PLACE:
        return "^" + _name_of(files).removeprefix(_FOLDER).removesuffix(SUFFIX)
    return "+".join(write_word(path).replace("+", "%2B") for path in files)


def read_mention(spelled: str, lists: Lists) -> Files:
    """A merge can lose a list. Its tests then count as edited, until they are recorded again."""
    if spelled.startswith("^"):
        return lists.get(_FOLDER + spelled[1:] + SUFFIX, ())
    return tuple(in_the_project(read_word(path)) for path in spelled.split("+") if path)
