"""Small helpers for text that a person reads."""

import re
from collections.abc import Iterable


def printable(text: str) -> str:
    """One line with control characters, direction marks and lone surrogates spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def without_addresses(text: str) -> str:
    """A default `repr` holds a place in memory, which differs from run to run."""
    return re.sub(r"0x[0-9a-fA-F]{6,}", "0x", text)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def did_you_mean(text: str, known: Iterable[str]) -> str:
    """The end of a sentence. Empty if nothing is near."""
    import difflib  # Only an error needs it.

    return "".join(f"; did you mean {e}?" for e in difflib.get_close_matches(text, list(known), 1))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
