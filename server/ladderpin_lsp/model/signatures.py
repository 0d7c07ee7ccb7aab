"""What a function or a constructor takes, as far as its source shows."""

from collections.abc import Sequence
from dataclasses import field, replace

from .calls import Call, Ref, Value
from .frozen import frozen
from .outline import KEYWORDS_FOLLOW

NONE = "None"
EARLIER_SIGNATURE = "<signature>"
"""A key among the fields of a ladder: the parameters by which its calls under tests are spelled."""


@frozen
class Parameter:
    name: str
    is_required: bool = True
    by_position: bool = True
    by_keyword: bool = True
    hint: str = ""
    """Its type hint as it is written."""
    kinds: tuple[str, ...] = ()
    """The types that the hint allows, as `kind_of` names them. Empty if that is not known."""
    members: dict[str, str] = field(default_factory=dict)
    """For an enumeration, each member and its value, both as a call spells them."""

    def allows(self, value: Value) -> bool:
        kind = kind_of(value)
        return not self.kinds or kind in self.kinds or (kind == "int" and "float" in self.kinds)


@frozen
class Signature:
    parameters: tuple[Parameter, ...] = ()
    """Without `self` or `cls`."""
    has_args: bool = False
    has_kwargs: bool = False
    is_bound: bool = False
    """Whether its definition has a `self` or a `cls` as well."""
    version: str = ""
    """What an outline has as the `code` of the function, or as the `shape` of a class of fields."""
    other_attributes: tuple[str, ...] = ()
    """For a class that takes its fields, the attributes that it does not take."""

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @property
    def positional(self) -> list[str]:
        return [parameter.name for parameter in self.parameters if parameter.by_position]

    def get(self, name: str) -> Parameter:
        return self.parameters[self.names.index(name)]

    def arguments_of(self, call: Call) -> dict[str, Value]:
        """Give each argument of a call by its name. What goes to `*args` is left out."""
        return {**dict(zip(self.positional, call.args)), **call.kwargs}

    def with_kinds_in(self, calls: Sequence[Call]) -> "Signature":
        """Take the types of its parameters from what these calls pass."""
        given = [self.arguments_of(call) for call in calls]

        def with_kinds(parameter: Parameter) -> Parameter:
            values = (each[parameter.name] for each in given if parameter.name in each)
            return replace(parameter, kinds=tuple(dict.fromkeys(map(kind_of, values))))

        return replace(self, parameters=tuple(map(with_kinds, self.parameters)))


@frozen
class Suggestions:
    """Values to pass for a parameter that earlier calls lack, as a call spells them."""

    passed: tuple[str, ...] = ()
    """What callers pass now."""
    removed: tuple[str, ...] = ()
    """Constants that the edit took out."""
    neutral: tuple[str, ...] = ()
    nearby: tuple[str, ...] = ()
    """Other constants of the function and of its file."""

    @property
    def likely(self) -> list[str]:
        """The best first: a constant that has moved from the function to its callers."""
        moved = (text for text in self.passed if text in self.removed)
        return list(dict.fromkeys([*moved, *self.passed, *self.removed, *self.neutral])) or [NONE]


def signature_in_outline(members: tuple[str, ...]) -> Signature:
    """Make a signature of the parameters that an outline lists. It knows only names and order."""
    end = members.index(KEYWORDS_FOLLOW) if KEYWORDS_FOLLOW in members else len(members)
    keywords = (Parameter(name, by_position=False) for name in members[end + 1 :])
    return Signature((*map(Parameter, members[:end]), *keywords))


def kind_of(value: Value) -> str:
    """Name the type of a value in a call: `int`, `None`, or `Kind` for `Kind.LARGE`."""
    if isinstance(value, (Call, Ref)):
        parts = value.path.split(".")
        return next((part for part in parts if part[:1].isupper()), parts[0])
    return NONE if value is None else type(value).__name__
