"""Turns the contents of a full pin into its files, and back."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ...model.errors import PinError
from ...model.pin import BLOCKS_SUFFIX, folder_of
from .. import text as pin_text
from ..contents import Block, Contents, Header, file_of
from ..shapes import ShapeError, optional, scope_in
from . import data_lists, reading, searched_lists, writing

FORMAT = 3
_WHAT_IT_LISTS = ("lists_classes", "lists_methods")
_OWN_KEYS = ("format", "ladderpin", *_WHAT_IT_LISTS, "paths", "python", "root", "system")
_WOULD_LEAD_OUT = re.compile(r"%|\\|:|(?:^|(?<=/))(?:\.(?=\.?(?:/|$)|git(?:/|$))|/)", re.IGNORECASE)
_REMEMBERED_FILES = 4096


def name_for(path: str) -> str:
    """Gives the name of a source file's pin file. It never leads out of the folder."""
    escaped = _WOULD_LEAD_OUT.sub(lambda it: quote(it[0], safe="").replace(".", "%2E"), path)
    return escaped + BLOCKS_SUFFIX


def is_ours(name: str) -> bool:
    return name.endswith((BLOCKS_SUFFIX, data_lists.SUFFIX))


def read_header(document: dict[str, Any]) -> Header:
    return Header(
        is_full=True,
        scope=scope_in(document),
        python=optional(document, "python", str),
        system=optional(document, "system", str),
        lists_methods=document.get("lists_methods") is not False,
        lists_classes=document.get("lists_classes") is not False,
        unknown_keys={key: value for key, value in document.items() if key not in _OWN_KEYS},
    )


def write_header(header: Header) -> dict[str, Any]:
    """Tools that know only earlier formats look at `ladderpin`, and refuse the pin."""
    document = {**header.unknown_keys, "format": FORMAT, "ladderpin": FORMAT}
    if header.scope:
        document.update(root=header.scope.root, paths=list(header.scope.paths))
    document.update({key: it for key in ("python", "system") if (it := getattr(header, key))})
    document.update({key: False for key in _WHAT_IT_LISTS if not getattr(header, key)})
    return dict(sorted(document.items()))


def read_contents(pin_path: Path, header: Header, files: Mapping[str, bytes]) -> Contents:
    """`files` are those of the folder, by their names in it."""
    folder, blocks, lists = folder_of(pin_path), dict[str, Block](), {}
    searched = set()
    for name in (name for name in files if name.endswith(data_lists.SUFFIX)):
        text = _text_of(folder / name, files[name])
        try:
            if name.startswith(searched_lists.FOLDER):
                searched.add(searched_lists.read_list(text))
            else:
                lists[name] = data_lists.read_list(name, text)
        except ShapeError as error:
            raise PinError(folder / name, str(error)) from None
    usual, known = (header.python, header.system), frozenset(lists.items())
    for name in sorted(name for name in files if name.endswith(BLOCKS_SUFFIX)):
        blocks.update(_blocks_in(folder, name, files[name], usual, known))
    return Contents(header, blocks, frozenset(searched))


@functools.lru_cache(_REMEMBERED_FILES)
def _blocks_in(
    folder: Path,
    name: str,
    data: bytes,
    usual: tuple[str, str],
    lists: frozenset[tuple[str, data_lists.Files]],
) -> Mapping[str, Block]:
    """A file that has not changed gives the very same blocks, and is not parsed again."""
    path, header = unquote(name.removesuffix(BLOCKS_SUFFIX)), Header(True, None, *usual)
    if "\0" in path or "::" in path or name_for(path) != name or not path:
        raise PinError(folder / name, "this is not the name of a source file's pin")
    try:
        return dict(reading.read_file(path, _text_of(folder / name, data), header, dict(lists)))
    except reading.BadLine as error:
        raise PinError(folder / name, f"the pin is damaged: {error.cause}", error.number) from None


def _text_of(file: Path, data: bytes) -> str:
    text = pin_text.decode(file, data)[0].replace("\r\n", "\n")
    pin_text.refuse_a_conflict(file, text)
    return text


def changed_files(before: Contents, after: Contents, names: Iterable[str]) -> dict[str, str | None]:
    """Gives the text of each file in the folder that may differ, or None for one that goes.

    `names` are those of the files that are there.
    """
    old, new = _by_file(before), _by_file(after)
    is_read_alike = replace(before.header, scope=None) == replace(after.header, scope=None)
    found: dict[str, str | None] = {name_for(path): None for path in old.keys() - new.keys()}
    for path, blocks in new.items():
        if blocks != old.get(path) or not is_read_alike:
            found[name_for(path)] = writing.write_file(blocks, after.header)
    lists = data_lists.long_lists(block.entry for block in after.blocks.values() if block.entry)
    found.update({name: None for name in names if name.endswith(data_lists.SUFFIX)})
    found.update(searched_lists.lists_in_use(after))
    return {**found, **{name: data_lists.write_list(files) for name, files in lists}}


def _by_file(contents: Contents) -> dict[str, list[tuple[str, Block]]]:
    blocks = sorted(contents.blocks.items(), key=lambda item: file_of(item[0]))
    groups = itertools.groupby(blocks, lambda item: file_of(item[0]))
    return {path: list(items) for path, items in groups}
