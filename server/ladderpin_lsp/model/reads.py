"""What running code has learnt from the project's files. A result is reused while that holds.

Each fact has a key and a digest. The key of a file's content, or of a folder's names, is its path
from the root. Any other key starts with a path, and goes on to say what was asked about it.
"""

from __future__ import annotations

import itertools
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping

from .paths import is_ignored, is_test_file
from .protocol.common import Tree
from .source import ABSENT, digest_of_path, digest_of_text

Reads = Mapping[str, str]
DigestOfFile = Callable[[str, str], str]
"""Gives what `digest_of_file` does, perhaps from a cache."""

_JOINT, _ENTRY, _MATCHES = "\0", "entry", "matches"
ANY_DATA = f".{_JOINT}any data"
"""Code in C may have read any of the project's data files, with nothing to show for it."""
_EVERY = "*"
_A_FILE, _A_FOLDER = "a file", "a folder"
_NOT_SEARCHED = re.compile(
    r"tests?|node_modules|venv|env|build|dist|docs?|migrations|(site|dist)-packages|[._].*"
)
_MOST_SEARCHED, _LONGEST_SEARCHED = 5000, 8 << 20


def entry_key(path: str) -> str:
    """The key for what is at a path, as `stat` and `readlink` tell it."""
    return _JOINT.join([path, _ENTRY])


def matches_key(path: str, pattern: str) -> str:
    """The key for the parts of a file that match a regular expression."""
    return _JOINT.join([path, _MATCHES, pattern])


def search_key(endings: Iterable[str], pattern: str) -> str:
    """The key for such matches in all the files that `searched_files` gives."""
    return matches_key(_EVERY.join(["", *endings]), pattern)


def path_in(key: str) -> str:
    """Empty if the key is about no one path."""
    return "" if key == ANY_DATA or key.startswith(_EVERY) else key.partition(_JOINT)[0]


def is_about_a_folder(digest: str) -> bool:
    """Whether the fact is only that a folder is there."""
    return digest.startswith(_A_FOLDER)


def files_in(reads: Reads) -> set[str]:
    """The files that were opened or looked at, and the folders that were listed."""
    return {
        path_in(key)
        for key, digest in reads.items()
        if (digest != ABSENT and _JOINT not in key) or digest.startswith(_A_FILE)
    }


def digest_of_file(file: str, pattern: str = "") -> str:
    """A digest of its content, or only of the parts that match."""
    try:
        if not pattern:
            return digest_of_path(file)
        found = [match[0] for match in re.finditer(pattern, text_to_search(file))]
    except OSError:
        return ABSENT
    return digest_of_text(ascii(found)) if found else ABSENT


def digest_now(tree: Tree, key: str, of_file: DigestOfFile = digest_of_file) -> str:
    """Looks the fact up on the disk."""
    if key == ANY_DATA:
        return tree.data
    path, kind, pattern, *_ = (*key.split(_JOINT), "", "")
    if kind == _ENTRY:
        return _digest_of_entry(os.path.normpath(os.path.join(tree.root, path)))
    if not (pattern and path.startswith(_EVERY)):
        return of_file(os.path.join(tree.root, path), pattern)
    files = searched_files(tree, tuple(path.split(_EVERY)[1:]))
    digests = ((file, of_file(os.path.join(tree.root, file), pattern)) for file in files)
    return digest_of_text(ascii([pair for pair in digests if pair[1] != ABSENT]))


def _digest_of_entry(file: str) -> str:
    """Says what it is, and where the links on its way lead."""
    target = os.path.realpath(file)
    link = "" if target == file else f" at {target}"
    try:
        status = os.stat(file)
    except OSError:
        return f"nothing{link}" if link else ABSENT
    if stat.S_ISDIR(status.st_mode):
        return _A_FOLDER + link
    return f"{_A_FILE} of {status.st_size} bytes, with mode {status.st_mode:o}{link}"


def text_to_search(file: str) -> str:
    """Empty if there is none. It is only searched for words, all of which are ASCII."""
    try:
        with open(file, encoding="utf-8", errors="replace") as content:
            return content.read(_LONGEST_SEARCHED)
    except OSError:
        return ""


def searched_files(tree: Tree, endings: tuple[str, ...]) -> Iterator[str]:
    """Lists the files with these endings that belong to the application, and not to its tests."""
    ignored = frozenset(tree.ignored)

    def below(folder: str) -> Iterator[str]:
        with os.scandir(os.path.join(tree.root, folder)) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            path = folder + entry.name
            if entry.name.endswith(endings):
                is_for_tests = entry.name.startswith(("test_", "conftest")) or is_test_file(path)
                if not (is_for_tests or is_ignored(path, ignored)):
                    yield path
            elif entry.is_dir(follow_symlinks=False) and not _NOT_SEARCHED.fullmatch(entry.name):
                if not is_ignored(path, ignored) and os.access(entry.path, os.R_OK):
                    yield from below(f"{path}/")

    return itertools.islice(below(""), _MOST_SEARCHED)
