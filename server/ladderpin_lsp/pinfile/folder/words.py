"""Spells any text so that it survives on a line of a pin, through git and an editor."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from ..shapes import ShapeError

_UNSAFE = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff"
"""Line ends, controls, halves of pairs, and what makes a line read otherwise than it is."""
_NOT_PLAIN = re.compile(rf"[{_UNSAFE}]|^\s|\s$|^$")
_ESCAPED = re.compile(f"[{_UNSAFE}]")
_NOT_IN_A_WORD = re.compile(rf"[{_UNSAFE}\s%,:^|]")
_EMPTY_WORD = "%"


def is_plain(text: str) -> bool:
    return not _NOT_PLAIN.search(text)


def as_json(value: object) -> str:
    spelled = json.dumps(value, ensure_ascii=False)
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", spelled)


def from_json(spelled: str) -> object:
    try:
        return json.loads(spelled)
    except (ValueError, RecursionError):
        raise ShapeError("what is in quotes or brackets here is not valid JSON") from None


def write_text(text: str) -> str:
    """Gives the text as it is, or in JSON's quotes if a line could not hold it."""
    return text if is_plain(text) and text[0] != '"' else as_json(text)


def read_text(spelled: str) -> str:
    return str(from_json(spelled)) if spelled.startswith('"') else spelled


def write_word(text: str, keeping: str = "") -> str:
    """Escapes spaces and separators as a URL does, but for those in `keeping`."""

    def escaped(found: re.Match[str]) -> str:
        return quote(found[0], safe=keeping, errors="surrogatepass")

    return _NOT_IN_A_WORD.sub(escaped, text) or _EMPTY_WORD


def read_word(spelled: str) -> str:
    if "%" not in spelled:
        return spelled
    try:
        return "" if spelled == _EMPTY_WORD else unquote(spelled, errors="surrogatepass")
    except UnicodeError:
        raise ShapeError(f"{spelled} has an escape that is not UTF-8") from None


def write_words(words: Iterable[str]) -> str:
    return ",".join(map(write_word, words))


def read_words(spelled: str) -> tuple[str, ...]:
    words = spelled.split(",") if spelled else []
    return tuple(map(read_word, words) if "%" in spelled else words)
