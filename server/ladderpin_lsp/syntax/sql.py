"""Finds the `CREATE TABLE` statements in a text, which may be SQL or Python."""

from __future__ import annotations

import re
from collections.abc import Iterator

CREATE = re.compile(r"CREATE\s+TABLE\s+[^;()]{1,80}\(", re.IGNORECASE)


def creations_in(text: str) -> Iterator[str]:
    # Python joins neighbouring strings.
    text = re.sub(r"""(["'])\s*\n\s*\1""", "", text)
    for start in CREATE.finditer(text):
        depth = 1
        for bracket in re.finditer(r"[()]", text[start.end() :]):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                yield text[start.start() : start.end() + bracket.end()]
                break


def table_of(creation: str) -> str:
    return str(re.findall(r"\w+", creation.partition("(")[0])[-1])
