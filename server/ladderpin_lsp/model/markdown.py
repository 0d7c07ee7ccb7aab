"""User text in Markdown, where it must stay text."""

from __future__ import annotations

import re

from .text import printable

_MARKUP = re.compile(
    r"(?P<fence>`+)(?P<code>.+?)(?P=fence)(?!`)|\\(?P<escaped>.)|\*\*|\]\([^)]*\)|\[|^(\|:--)+\|\n",
    re.MULTILINE,
)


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


def plain(text: str) -> str:
    """What the functions above have made, without its markup."""

    def content(found: re.Match[str]) -> str:
        if found["code"] is None:
            return found["escaped"] or ""
        return (found["code"].strip(" ") if len(found["fence"]) > 1 else found["code"]).replace(
            "\\|", "|"
        )

    return _MARKUP.sub(content, text)
