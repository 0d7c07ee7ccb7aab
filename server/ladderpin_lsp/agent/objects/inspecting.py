"""Asks about the project's objects and classes, any of which may raise at being asked.

A proxy has nothing behind it yet, a dict with attributes raises KeyError for one that it lacks,
and a Protocol refuses `isinstance`. Use these in place of the built-ins on any live value.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from ..sandbox.timers import Interrupted

if TYPE_CHECKING:
    from typing import TypeGuard

T = TypeVar("T")


class WhateverItRaises:
    """Suppresses any error of the project's, even `CancelledError`, but not our time limits."""

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        return kind is not None and not issubclass(kind, Interrupted)


def held(thing: object, name: str, default: Any = None) -> Any:
    """Gives an attribute, or `default` if asking for it raises anything."""
    try:
        return getattr(thing, name, default)
    except Exception:
        return default


def has(thing: object, name: str) -> bool:
    """Says whether an attribute can be read."""
    try:
        return hasattr(thing, name)
    except Exception:
        return False


def names_in(kind: type) -> list[str]:
    """Works as `dir` does on a class, without asking its metaclass."""
    return sorted(type.__dir__(kind))


def is_a(thing: object, kind: type[T] | tuple[type[T], ...]) -> TypeGuard[T]:
    """Works as `isinstance` does. Where that raises, the bases of the real type decide."""
    try:
        return isinstance(thing, kind)
    except Exception:
        kinds = kind if type(kind) is tuple else (kind,)
        return any(base is wanted for base in type(thing).__mro__ for wanted in kinds)


def is_usable(kind: type) -> bool:
    """Says whether a class can be hashed and told from others, which its metaclass may prevent."""
    if type(kind) is type:
        return True
    try:
        hash(kind)
        return kind not in (object, type)
    except Exception:
        return False


def type_of(thing: object) -> type:
    """Gives a type that is safe to look up and to compare: the real one, or else `object`."""
    kind = type(thing)
    return kind if type(kind) is type or is_usable(kind) else object
