"""All that a caller can see of one call, as data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Union

from ..frozen import frozen

LIST, TUPLE, SET, DICT = "list", "tuple", "set", "dict"
ITERATOR, ASYNC_ITERATOR = "iter", "aiter"
PIECES = "text"
"""A long text in pieces, so that some of them can be digests."""

AWAIT, ENTER, ASYNC_ENTER = "awaits", "enters", "aenters"
SELF = "self"
RESPONSE, EXIT = "Response", "Exit"
"""The types of what a route and a command answer, which have a short spelling."""
VARIES = "varies"
"""The type of an `Opaque` that stands for a value which a random number decides."""
COMPUTED = "computed"
"""The same for a field that has become a property, which is not run under a test."""


@frozen
class Atom:
    """None, a bool, a number, a string or bytes."""

    text: str
    """As Python spells it, so that 1, 1.0 and True are three values."""


@frozen
class Items:
    """A set is sorted, and so is a dict whose order means nothing."""

    kind: str
    parts: tuple[Node, ...]


@frozen
class Pair:
    """One part of a dict."""

    key: Node
    value: Node


@frozen
class Field:
    name: str
    """An attribute, or `name()` for what a method without arguments returns."""
    value: Node


@frozen
class Object:
    type: str
    """For a member of an enumeration, `Class.MEMBER`."""
    content: Node | None = None
    """What it holds as a container, or the plain value that an adapter reads from it."""
    fields: tuple[Field, ...] = ()


@frozen
class Function:
    """What a function gave for a few inputs. Each call is named as `(3)`, or as `.attribute`."""

    calls: tuple[Field, ...]


@frozen
class Raised:
    """An exception from the call, or from reading a field or an item of its result."""

    type: str
    bases: tuple[str, ...] = ()
    """Its other public classes, but for `Exception` and those that a built-in one implies."""
    fields: tuple[Field, ...] = ()


@frozen
class Opaque:
    """A value that we cannot see into."""

    type: str


@frozen
class Cycle:
    """A value that holds itself, this many values further out."""

    levels: int


@frozen
class Unread:
    """The rest of an endless iterator, or of a value that is past the limits of reading."""


@frozen
class Digest:
    """Stands for `count` neighbouring parts that were read, and are too large to keep."""

    count: int
    shape: str
    """A hash of everything but their floats."""
    floats: str = ""
    """A sum of their floats, which rounding moves only a little."""


@frozen
class Verbatim:
    """Text that is not in the grammar, and that is compared as it is."""

    text: str


Node = Union[Atom, Items, Pair, Object, Function, Raised, Opaque, Cycle, Unread, Digest, Verbatim]


@frozen
class Change:
    """What `self` or an argument held after the call, where that differs from before."""

    owner: str
    """`self`, `argument 1`, or `argument` and a keyword."""
    field: str
    """Empty for the whole of it."""
    value: Node


@frozen
class Effect:
    """What the call did to something else, such as `CACHE gained {'a': 1}`."""

    target: str
    verb: str
    value: Node


NOTHING = Atom("None")
"""The value of an effect that its target and verb say all of."""


@frozen
class Observed:
    ending: Node
    """What it returned, or a `Raised`."""
    manner: str = ""
    """How a caller gets that, if the call alone is not enough. An iterator shows in `ending`."""
    reached: bool = True
    """False if building the arguments raised."""
    changes: tuple[Change, ...] = ()
    effects: tuple[Effect, ...] = ()

    @property
    def opaque_type(self) -> str:
        """Its type, if the whole answer is a value that we cannot see into."""
        if not isinstance(self.ending, Opaque) or self.effects:
            return ""
        unknown = Opaque(VARIES)
        return self.ending.type if all(each.value == unknown for each in self.changes) else ""


def argument(position_or_keyword: int | str) -> str:
    """The `owner` of a change. Positions count from 1."""
    return f"argument {position_or_keyword}"


def children_of(node: Node) -> Sequence[Node]:
    if isinstance(node, Items):
        return node.parts
    if isinstance(node, Pair):
        return node.key, node.value
    if isinstance(node, Function):
        return [each.value for each in node.calls]
    if isinstance(node, Object) and node.content is not None:
        return [*(each.value for each in node.fields), node.content]
    return [each.value for each in node.fields] if isinstance(node, (Object, Raised)) else ()


def with_children(node: Node, children: Sequence[Node]) -> Node:
    """The same node, with these in place of `children_of` it."""

    def fields(old: tuple[Field, ...]) -> tuple[Field, ...]:
        return tuple(Field(each.name, child) for each, child in zip(old, children))

    if isinstance(node, Items):
        return Items(node.kind, tuple(children))
    if isinstance(node, Pair):
        return Pair(*children)
    if isinstance(node, Function):
        return Function(fields(node.calls))
    if isinstance(node, Object):
        return Object(
            node.type, None if node.content is None else children[-1], fields(node.fields)
        )
    return Raised(node.type, node.bases, fields(node.fields)) if isinstance(node, Raised) else node
