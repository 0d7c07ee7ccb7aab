"""What a project declares, in enough detail to tell later what was renamed.

A full name is a file, a ref, an attribute as `FILE::Class.name`, or a parameter as `REF(name)`.
"""

from collections.abc import Iterator, Mapping

from .frozen import frozen

CLASS, FUNCTION, VALUE = "class", "def", "value"
KEYWORDS_FOLLOW = "*"


@frozen
class Declaration:
    kind: str
    members: tuple[str, ...] = ()
    """The attributes of a class or the parameters of a function, in order."""
    bases: tuple[str, ...] = ()
    shape: str = ""
    """A digest of its syntax without its names. This and all below are only taken on request."""
    uses: tuple[str, ...] = ()
    """The names that were taken out."""
    sketch: str = ""
    """Of a function: much the same after a small edit."""
    code: str = ""
    """Of a function, as `FunctionFacts` has it."""

    @property
    def size(self) -> int:
        """The number of its members."""
        return len(self.members) - (KEYWORDS_FOLLOW in self.members)


@frozen
class ModuleOutline:
    """What a file does on import, besides declaring things."""

    code: str
    """A digest of those statements; or of all, if the pin does not outline the file."""
    imports: tuple[str, ...] = ()
    """The dotted names that it takes from outside the project, or from ignored files."""
    optional: tuple[str, ...] = ()
    """The packages that it can do without. A pin has those of them that were installed."""


Outline = Mapping[str, Declaration]
"""By ref."""


def split_name(name: str) -> tuple[str, str]:
    """Its owner, and the rest with what joins the two. A file has no owner."""
    path, joint, inside = name.rpartition("::")
    if not joint:
        return "", name
    cut = inside.rfind("(") if inside.endswith(")") else inside.rfind(".")
    return (path, joint + inside) if cut < 0 else (path + joint + inside[:cut], inside[cut:])


def owner_of(name: str) -> str:
    return split_name(name)[0]


def last_word(name: str) -> str:
    return split_name(name)[1].strip(":.()")


def is_file(name: str) -> bool:
    return "::" not in name


def is_parameter(name: str) -> bool:
    return not is_file(name) and name.endswith(")")


def member_name(ref: str, declaration: Declaration, member: str) -> str:
    return f"{ref}({member})" if declaration.kind == FUNCTION else f"{ref}.{member}"


def full_names(outline: Outline) -> Iterator[str]:
    for ref, declaration in outline.items():
        yield ref
        members = (each for each in declaration.members if each != KEYWORDS_FOLLOW)
        yield from (member_name(ref, declaration, each) for each in members)


def has_lost_a_name(before: Outline, now: Outline) -> bool:
    """If not, nothing in `before` can have been renamed or moved."""
    for ref, old in before.items():
        new = now.get(ref)
        if new is None or new.kind != old.kind:
            return True
        if new.members != old.members and not {*old.members} <= {*new.members}:
            return True
    return False
