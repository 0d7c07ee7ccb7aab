"""Reads and writes the lists of harmless edits that need no further search.

A note in a function's block would conflict with a branch that changes that function. So each write
adds a list of its own, which is named by its content and never changes.
"""

from __future__ import annotations

from ...model.pin import SearchedEdit
from ...model.source import digest_of_text
from ..contents import Contents, SearchedList
from ..shapes import ShapeError
from .data_lists import SUFFIX
from .words import read_word, write_word

FOLDER = "searched/"


def read_list(text: str) -> SearchedList:
    lines = [line.split(" ") for line in text.split("\n") if line]
    if any(len(words) != len(SearchedEdit._fields) for words in lines):
        raise ShapeError("this list is damaged; restore it from git, or delete it")
    return frozenset(SearchedEdit(*map(read_word, words)) for words in lines)


def lists_in_use(contents: Contents) -> dict[str, str]:
    """Gives the text of each by its name. A list goes once all its functions were pinned again."""
    pinned = {(name, block.entry.code) for name, block in contents.blocks.items() if block.entry}
    texts = (
        "".join(_line_for(edit) for edit in sorted(edits))
        for edits in contents.searched
        if any((edit.ref, edit.pinned_code) in pinned for edit in edits)
    )
    return {FOLDER + digest_of_text(text)[:12] + SUFFIX: text for text in texts}


def _line_for(edit: SearchedEdit) -> str:
    return " ".join(write_word(word, keeping=":") for word in edit) + "\n"
