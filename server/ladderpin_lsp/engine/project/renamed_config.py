"""Settings that name what has since been renamed go on to mean the same code."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from dataclasses import replace

from ...model.outline import is_file, is_parameter
from ...model.renamed_calls import renamed_call
from ...verdicts.renames.following import Following
from .config import Config, matches


def names_code(config: Config) -> bool:
    return bool(config.include or config.exclude or config.calls or config.factories)


def renamed_config(config: Config, following: Following) -> Config:
    """The settings file is the user's, so it is never written."""
    anywhere = following.for_calls("")
    return replace(
        config,
        include=(*config.include, *_more_patterns(config.include, following)),
        exclude=(*config.exclude, *_more_patterns(config.exclude, following)),
        calls={
            following.renames.now(ref): tuple(
                renamed_call(each, following.for_calls(ref)) for each in calls
            )
            for ref, calls in config.calls.items()
        },
        factories={
            anywhere.path(kind): tuple(renamed_call(each, anywhere) for each in calls)
            for kind, calls in config.factories.items()
        },
    )


def _more_patterns(patterns: tuple[str, ...], following: Following) -> list[str]:
    names = following.renames.names
    refs = [
        glob.escape(following.renames.now(old))
        for old in {*following.old, *names}
        if not is_file(old) and not is_parameter(old)
        if matches(old, patterns) and not matches(following.renames.now(old), patterns)
    ]
    moves = {pair for old, new in names.items() if is_file(old) for pair in _folders(old, new)}
    moves |= {(f"{old}.", f"{new}.") for old, new in names.items() if not is_file(old)}
    moved = [
        new + pattern[len(old) :]
        for old, new in moves
        for pattern in patterns
        if pattern.startswith(old)
    ]
    return sorted({*refs, *moved})


def _folders(old: str, new: str) -> Iterator[tuple[str, str]]:
    """A file, and each folder above it that moved as a whole."""
    yield old, new
    while old.rpartition("/")[2] == new.rpartition("/")[2] and "/" in old and "/" in new:
        old, new = old.rpartition("/")[0], new.rpartition("/")[0]
        yield old + "/", new + "/"
