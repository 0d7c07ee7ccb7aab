"""What `doctor` found."""

from __future__ import annotations

from .frozen import frozen


@frozen
class Problem:
    text: str
    advice: str


@frozen
class Topic:
    title: str
    facts: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
