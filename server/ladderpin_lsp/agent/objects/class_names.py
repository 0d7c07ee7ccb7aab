"""The name by which an answer knows a class."""

from __future__ import annotations


def public_name(kind: type) -> str:
    """A private class can be renamed freely, so it goes by the first public one that it extends."""
    return next(each.__name__ for each in kind.__mro__ if each.__name__[:1] != "_")
