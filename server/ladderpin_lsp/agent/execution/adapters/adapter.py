"""What an adapter says of a type. It names the type, and so never imports its library."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

from ....model.calls import Value


@dataclass(frozen=True)
class Adapter:
    name: str
    """What calls and answers call it."""
    module: str
    """The module that defines it, or a package above that."""
    classes: tuple[str, ...] = ()
    """The classes that go by `name`, if that is not simply the class of that name.

    A subclass of one is read in the same way, under its own name.
    """

    # Reading it, and asserting it.
    content: Callable[[Any], object] | None = None
    """Gives the plain value that says what it holds."""
    in_a_test: str = ""
    """The same as Python, with `{}` for the value. A container needs none."""
    ordered: bool = False
    """Whether the order of its keys counts."""
    fields: tuple[str, ...] = ()
    """Attributes to read, or `name()` for a method."""
    result_fields: tuple[str, ...] = ()
    """More of them, which say nothing about an argument."""

    # Making it, spelling it and rebuilding it.
    callable_as: tuple[str, ...] = ()
    """The names in `module` that a rung may use, such as `date` or `timezone.utc`."""
    hints: tuple[str, ...] = ()
    """The names of the type hints that ask for it."""
    examples: tuple[Value, ...] = ()
    """Inputs for the search, the most ordinary first."""
    repr_is_a_call: bool = False
    """Whether its `repr`, without the module, is a call that makes it again."""
