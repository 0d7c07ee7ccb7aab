"""Source text, decoded and split as Python does it."""

from __future__ import annotations

import hashlib
import io
import os
import re
import tokenize

Stamp = tuple[int, ...]
_open, _stat = open, os.stat
"""Probed code, and its world, may replace these."""
_PART = 1 << 18
ABSENT = ""
"""The digest of a file that cannot be read."""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of_text(text: str) -> str:
    return digest(text.encode("utf-8", "surrogatepass"))


def digest_of_path(path: str) -> str:
    """Of a file's content, or of a folder's names. Raises OSError."""
    if os.path.isdir(path):
        names = (each for each in os.listdir(path) if each[0] != "." and each != "__pycache__")
        return digest_of_text("/".join(sorted(names)))
    so_far = hashlib.sha256()
    with _open(path, "rb") as file:
        while part := file.read(_PART):
            so_far.update(part)
    return so_far.hexdigest()


def stamp(path: str | os.PathLike[str]) -> Stamp:
    """Changes whenever the file is written. Its two times come first; empty if it is absent."""
    try:
        status = _stat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def decode(data: bytes) -> str:
    """Honours a BOM and a coding line. Raises SyntaxError, LookupError or UnicodeError."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    return data.decode(encoding)


def read_for_display(path: str) -> str:
    """The text of a file in any language, as well as it can be had."""
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError:
        return ""
    try:
        return decode(data)
    except (SyntaxError, LookupError, UnicodeError):
        return data.decode("utf-8", "replace")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, a form feed or U+2028 ends no line: not in Python, nor in LSP."""
    return re.split(r"\r\n|\r|\n", text) if "\r" in text else text.split("\n")
