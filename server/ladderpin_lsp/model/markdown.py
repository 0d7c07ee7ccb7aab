"""User text in Markdown, where it must stay text."""

from __future__ import annotations

import re

from .text import printable


def prose(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$]|:(?=//)|^[#+=-])", r"\\\1", printable(text))


def _fence(text: str) -> str:
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)


def block(text: str, language: str) -> list[str]:
    fence = max(_fence(text), "```", key=len)
    return [fence + language, *text.rstrip("\n").split("\n"), fence]


def code(text: str) -> str:
    text = printable(text)
    fence = _fence(text)
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def cell(text: str) -> str:
    # Renderers disagree about a backslash before an escaped pipe.
    return code(text.replace("\\|", "\\\\x7c")).replace("|", "\\|")


def detail(text: str) -> str:
    """One of our own sentences, in which backticks enclose names."""
    parts = re.split(r"`([\w.]+)`", text)
    return "".join(code(part) if index % 2 else prose(part) for index, part in enumerate(parts))
