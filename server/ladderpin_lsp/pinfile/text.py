"""A pin's bytes as JSON, and back again in the same style."""

from __future__ import annotations

import codecs
import json
import re
from pathlib import Path
from typing import Any

from ..model.errors import PinError
from ..model.frozen import frozen
from ..model.refs import name_of

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONFLICT = re.compile(r"^(<{7}|={7}|>{7})( |\r?$)", re.MULTILINE)


@frozen
class Style:
    """How a checkout or an editor left the file."""

    bom: bytes = b""
    encoding: str = "utf-8"
    newline: str = "\n"
    indent: str = "  "
    ascii_only: bool = True


def decode(path: Path, data: bytes, what: str = "the pin") -> tuple[str, Style]:
    bom, encoding = next((each for each in _BOMS if data.startswith(each[0])), (b"", "utf-8"))
    try:
        text = data[len(bom) :].decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise PinError(path, f"{what} is not {encoding.upper()} text", line) from None
    newline = re.search(r"\r\n|\r|\n", text)
    indent = re.search(r"[\r\n]([ \t]+)\"", text)
    return text, Style(
        bom,
        encoding,
        newline[0] if newline else "\n",
        indent[1] if indent else "  ",
        text.isascii(),
    )


def refuse_a_conflict(path: Path, text: str, what: str = "the pin") -> None:
    if conflict := _CONFLICT.search(text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise PinError(path, f"{what} holds merge-conflict markers; finish the merge", line)


def parse(
    path: Path,
    text: str,
    what: str = "the pin",
    if_empty: str = "restore it, or run `ladderpin pin`",
) -> Any:
    if not text.strip():
        raise PinError(path, f"{what} is empty; {if_empty}")
    refuse_a_conflict(path, text, what)

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            keys = sorted(key for key, _ in pairs)
            twice = next(key for key, after in zip(keys, keys[1:]) if key == after)
            raise PinError(path, f"the key {json.dumps(twice)} stands twice in one object")
        return found

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        at_end = "\n" not in text[error.pos :].strip() and not text.rstrip().endswith("}")
        cut = text.lstrip().startswith("{") and (at_end or not text[error.pos :].strip())
        cause = f"{what} is cut short" if cut else f"{what} is not valid JSON"
        raise PinError(path, f"{cause} ({error.msg.removesuffix(' at')})", error.lineno) from None
    except (ValueError, RecursionError):
        raise PinError(path, f"{what} has a value that is too long or too deeply nested") from None


def encode(document: dict[str, Any], style: Style) -> bytes:
    text = json.dumps(document, indent=style.indent, ensure_ascii=style.ascii_only) + "\n"
    return encode_text(text, style)


def encode_text(text: str, style: Style) -> bytes:
    # A lone surrogate is written as its JSON escape, which is also Python's.
    return style.bom + text.replace("\n", style.newline).encode(style.encoding, "backslashreplace")


def line_of(text: str, ref: str) -> int:
    """Gives the line of a ref's block, or of its entry in a single file, or else 1."""
    spellings = "|".join(re.escape(json.dumps(ref, ensure_ascii=each)) for each in (True, False))
    found = re.search(rf"^(def|value) {re.escape(name_of(ref))}\r?$", text, re.MULTILINE)
    found = found or re.search(rf'"ref"\s*:\s*(?:{spellings})', text)
    found = found or re.search(rf'(?:{spellings})\s*:\s*{{[^{{}}]*?"determinism"', text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
