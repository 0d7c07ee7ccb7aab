"""Strings that match a regular expression."""

from __future__ import annotations

import importlib
import random
import re
import sys
from typing import Any

_parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_PLAIN = "abcdxyzABCXYZ0123456789 -_.,/"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def samples(pattern: str, rng: random.Random, number: int, flags: int = 0) -> list[str]:
    try:
        tree = _parser.parse(pattern, flags & re.VERBOSE)
        return list(dict.fromkeys(_sample(tree, rng, {}) for _ in range(number)))
    except (re.error, RecursionError, OverflowError):
        return []


def _sample(tree: Any, rng: random.Random, groups: dict[int, str]) -> str:
    text = ""
    for operation, argument in tree:
        name = str(operation)
        if name == "LITERAL":
            text += chr(argument)
        elif name in ("ANY", "NOT_LITERAL"):
            text += rng.choice("abx1".replace(chr(argument or 0), ""))
        elif name == "IN":
            text += _from_class(argument, rng)
        elif name == "BRANCH":
            text += _sample(rng.choice(argument[1]), rng, groups)
        elif name == "SUBPATTERN":
            groups[argument[0]] = part = _sample(argument[-1], rng, groups)
            text += part
        elif name.endswith("_REPEAT"):
            low, high, inner = argument
            times = rng.randint(min(low, 60), min(high, low + 3, 60))
            text += "".join(_sample(inner, rng, groups) for _ in range(times))
        elif name == "GROUPREF":
            text += groups.get(argument, "")
        elif name == "ASSERT" and argument[0] < 0:
            text += _sample(argument[1], rng, groups)
        if len(text) > 200:
            break
    return text


def _from_class(items: list[tuple[Any, Any]], rng: random.Random) -> str:
    listed = ""
    for operation, argument in items:
        name = str(operation)
        if name == "LITERAL":
            listed += chr(argument)
        elif name == "RANGE":
            listed += "".join(map(chr, range(argument[0], min(argument[1], argument[0] + 60) + 1)))
        elif name == "CATEGORY":
            form = _CATEGORIES.get(str(argument).rpartition("_")[2], r"\w")
            listed += "".join(re.findall(form.upper() if "NOT" in str(argument) else form, _PLAIN))
    if str(items[0][0]) == "NEGATE":
        listed = "".join(each for each in _PLAIN if each not in listed)
    return rng.choice(listed or "a")
