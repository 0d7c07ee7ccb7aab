"""Finds the secrets in modules that git ignores, such as `local_settings.py`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from .names import Names

_SECRET_NAME = re.compile(r"secret|key|token|passw|credential|auth|dsn|ur[il]$", re.IGNORECASE)
_SHORTEST = 6
_DEEPEST = 3


def of_ignored_modules(names: Names, ignored: Sequence[str]) -> list[str]:
    """The longest first, since one may hold another."""
    found: set[str] = set()
    for module in names.own_modules() if ignored else ():
        path = (module.__file__ or "")[len(names.root) :].replace("\\", "/")
        if any(path == each or (each.endswith("/") and path.startswith(each)) for each in ignored):
            found.update(_secrets_in(vars(module), 0))
    return sorted(found, key=lambda each: (-len(each), each))


def _secrets_in(
    values: Mapping[object, object] | Mapping[str, object], depth: int
) -> Iterator[str]:
    for name, value in list(values.items()):
        if str(name).startswith("__"):
            continue
        if type(value) is str and len(value) >= _SHORTEST and _SECRET_NAME.search(str(name)):
            yield value
        elif type(value) is dict and depth < _DEEPEST:
            yield from _secrets_in(value, depth + 1)
