"""A frozen dataclass that is quick to make, since every command and agent starts by making them.

`dataclass(frozen=True)` writes and compiles six methods for each class. Here it makes only the
constructor. That no field is ever assigned to is left to the type checker.
"""

from __future__ import annotations

import dataclasses
import operator
from typing import TYPE_CHECKING, Any, TypeVar

T = TypeVar("T")


def _frozen(kind: Any) -> Any:
    # Or one would be made up from its signature.
    kind.__doc__ = kind.__doc__ or kind.__name__
    fields = dataclasses.fields(dataclasses.dataclass(kind, repr=False, eq=False))
    key = operator.attrgetter(
        "__class__.__name__", *(field.name for field in fields if field.compare)
    )
    shown = [field.name for field in fields if field.repr]

    def equals(self: object, other: object) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    def in_words(self: object) -> str:
        parts = (f"{name}={getattr(self, name)!r}" for name in shown)
        return f"{type(self).__qualname__}({', '.join(parts)})"

    methods = {"__eq__": equals, "__hash__": lambda self: hash(key(self)), "__repr__": in_words}
    for name in methods.keys() - vars(kind).keys():
        setattr(kind, name, methods[name])
    return kind


if TYPE_CHECKING:
    from typing_extensions import dataclass_transform

    @dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
    def frozen(kind: type[T]) -> type[T]: ...
else:
    frozen = _frozen
