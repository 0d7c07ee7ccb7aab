"""Holds `[tool.ladderpin]` against the code that it names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model.errors import LadderpinError
from ...model.refs import path_of, ref_of
from ...model.source import read_for_display
from ...model.text import did_you_mean
from ..inventory.inventory import Inventory
from ..project.config import matches
from ..project.files import python_files


def require_usable_settings(inventory: Inventory) -> None:
    if problem := next(names_of_nothing(inventory), None):
        raise LadderpinError(f"{inventory.project.root / 'pyproject.toml'}: {problem}")


def names_of_nothing(inventory: Inventory) -> Iterator[str]:
    for ref in inventory.config.calls:
        is_seen = "::" not in ref or inventory.sees(path_of(ref))
        if is_seen and ref not in inventory.functions:
            hint = did_you_mean(ref, inventory.functions) or "; a ref is FILE::NAME, from the root"
            yield f"{ref} under `calls` is no function{hint}"
    if inventory.config.factories:
        texts = (read_for_display(str(inventory.project.root / e)) for e in _files(inventory))
        words = {word for text in texts for word in re.findall(r"\w+", text)}
        for name in (each for each in inventory.config.factories if each not in words):
            hint = did_you_mean(name, words) or "; give its bare name"
            yield f"{name} under `factories` is no class that the project names{hint}"


def idle_patterns(inventory: Inventory) -> Iterator[str]:
    """No error, since what one stands for may be generated, and absent from this checkout."""
    config = inventory.config
    if not (config.include or config.exclude):
        return
    files = _files(inventory)
    unseen = [each for each in files if each not in inventory.python_files]
    refs = [*inventory.functions, *(ref_of(each, "") for each in files)]
    for key, patterns in (("include", config.include), ("exclude", config.exclude)):
        for pattern in patterns if not inventory.pin.renamed else ():
            may_be_unseen = any(
                matches(ref_of(e, ""), (path_of(pattern) or pattern,)) for e in unseen
            )
            if not may_be_unseen and not any(matches(ref, (pattern,)) for ref in refs):
                yield f"{pattern!r} under `{key}` in [tool.ladderpin] matches nothing"


def _files(inventory: Inventory) -> set[str]:
    return python_files(replace(inventory.project, paths=(".",)), ())
