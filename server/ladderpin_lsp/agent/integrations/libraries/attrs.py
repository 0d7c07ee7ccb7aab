"""Classes of `attrs`, whose fields are given by name, on both sides of each bound."""

from __future__ import annotations

from typing import Any

from ...objects import type_hints
from ...objects.names import Names
from ...objects.target import Target
from ..common.columns import Column, one_of
from ..common.entrances import by_keyword, runs_the_code_of
from ..framework import Framework

_BOUNDS = ("bound", "max_length", "min_length")


def _checks(validator: Any) -> list[Any]:
    return list(getattr(validator, "_validators", [validator] if validator else []))


class Attrs(Framework):
    module = "attr"

    def columns(self, kind: type, names: Names) -> list[Column] | None:
        fields = getattr(kind, "__attrs_attrs__", None)
        return None if fields is None else [_column(each, names) for each in fields if each.init]

    def entrances(self, target: Target, names: Names) -> list[Target]:
        """A validator or a hook runs when an object is made."""
        owner: Any = target.owner
        fields = getattr(owner, "__attrs_attrs__", ())
        checks = [check for each in fields for check in _checks(each.validator)]
        is_hook = target.path == "__attrs_post_init__"
        if not (fields and (is_hook or any(runs_the_code_of(e, target) for e in checks))):
            return []
        path = names.path_of(owner) or ""
        return [by_keyword(target, self.columns(owner, names) or [], path)]


def _column(field: Any, names: Names) -> Column:
    shape = type_hints.shape_of(field.type, names) if field.type else type_hints.ANY
    checks = _checks(field.validator)
    for check in checks:
        options = getattr(check, "options", None)
        if isinstance(options, (list, tuple)) and all(type(e) in (str, int) for e in options):
            shape = type_hints.union([one_of(*options), shape])
    bounds = (getattr(check, name, None) for check in checks for name in _BOUNDS)
    return Column(
        getattr(field, "alias", None) or field.name.lstrip("_"),
        shape,
        required=repr(field.default) == "NOTHING",
        limits=tuple(each for each in bounds if type(each) in (int, float)),  # type: ignore[misc]
    )
