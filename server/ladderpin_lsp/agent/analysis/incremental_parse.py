"""Parses only the top-level statements that an edit touched. The rest keep their nodes."""

from __future__ import annotations

import ast

from ...model.source import split_lines


def reparse(old_text: str, old: ast.Module, text: str) -> ast.Module | None:
    """None if it takes a whole parse to tell, as it does for any syntax error."""
    before, now = split_lines(old_text), split_lines(text)
    differing = [n for n, (a, b) in enumerate(zip(before, now), 1) if a != b]
    # The statements after an added or removed line need their new line numbers.
    last = differing[-1] if differing and len(before) == len(now) else len(before) + 1
    first = differing[0] if differing else min(len(before), len(now))
    ends = [
        (index, end)
        for index, (node, following) in enumerate(zip(old.body, old.body[1:]), 1)
        if (end := node.end_lineno or 0) < following.lineno and not before[end - 1].endswith("\\")
    ]
    head, start = max((each for each in ends if each[1] < first), default=(0, 0))
    tail, stop = min((each for each in ends if each[1] >= last), default=(len(old.body), len(now)))
    part = "\n" * start + "\n".join(now[start:stop]) + ("\n" if stop < len(now) else "")
    if "__future__" in "".join(now[start:]):
        return None
    try:
        body = ast.parse(part).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return ast.Module([*old.body[:head], *body, *old.body[tail:]], [])
