"""What an adapter says of a type. It names the type, and so never imports its library."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Callable

from ...model.calls import Call, Ref, Unsupported, Value, parse_script, walk
from ...model.frozen import frozen


@frozen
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
    plain: Callable[[Any], object] | None = None
    """Gives a value that is read in its place, such as the text behind a lazy translation."""
    parts: Callable[[Any], Mapping[str, object]] | None = None
    """Gives fields that are no attributes of it."""
    members: Callable[[Any], Iterable[str]] | None = None
    """Names the attributes that hold its state, where these differ from class to class."""
    hidden: tuple[str, ...] = ()
    """Attributes that the library keeps on a subclass of the project's, and that mean nothing."""
    is_at_rest: Callable[[Any], bool] | None = None
    """Whether it can be read under a test. Reading a stream, for instance, would use it up."""
    recognises: Callable[[type], bool] | None = None
    """For classes that have no base in common."""

    # Making it, spelling it and rebuilding it.
    callable_as: tuple[str, ...] = ()
    """The names in `module` that a rung may use, such as `date` or `timezone.utc`."""
    hints: tuple[str, ...] = ()
    """The names of the type hints that ask for it."""
    examples: tuple[Value, ...] = ()
    """Inputs for the search, the most ordinary first."""
    repr_is_a_call: bool = False
    """Whether its `repr`, without the module, is a call that makes it again."""
    as_call: Callable[[Any], Value] | None = None
    """Otherwise, gives such a call for one that a test has passed. Raises Unsupported."""
    examples_with: Callable[[Sequence[str]], Iterable[Value]] | None = None
    """Gives more inputs, from the keys that the function looks up."""
    parameter_names: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    """It is tried for a parameter without a hint that has such a name, or such an attribute."""
    needs_import: bool = False
    """Whether it is tried only in a project that has imported its library."""

    @staticmethod
    def from_plain(fields: object) -> Adapter:
        """One that a project wrote as a dict, since ladderpin need not be installed there."""
        if not isinstance(fields, dict) or "." not in str(fields.get("type")):
            raise ValueError('each adapter must be a dict with a "type" such as "module.Class"')
        if unknown := sorted(map(str, set(fields) - {"type", "read", "examples"})):
            raise ValueError(f'an adapter takes "type", "read" and "examples", not "{unknown[0]}"')
        module, _, name = str(fields["type"]).rpartition(".")
        if not callable(fields.get("read")):
            raise ValueError(f'"read" for {name} must be a function that gives a plain value')
        examples = tuple(map(_call_in, fields.get("examples", ())))
        named = (e.path for each in examples for e in walk(each) if isinstance(e, (Call, Ref)))
        package = module.partition(".")[0]
        return Adapter(
            name,
            package,
            content=fields["read"],
            callable_as=tuple(each for each in named if each.startswith(f"{package}.")),
            hints=(name,),
            examples=examples,
            needs_import=True,
        )


def _call_in(text: object) -> Call:
    try:
        return parse_script(str(text)).call
    except Unsupported as why:
        raise ValueError(f"the example {text!r} cannot be used: {why}") from None
