"""What `doctor` found."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    text: str
    advice: str


@dataclass(frozen=True)
class Topic:
    title: str
    facts: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
