"""What is known of a function without running it."""

from collections.abc import Collection
from dataclasses import field
from enum import Enum
from typing import Optional

from .frozen import frozen


class Kind(str, Enum):
    FUNCTION = "function"
    METHOD = "method"
    CONDITIONAL = "conditional"
    """A function defined under `if`, `try` or the like."""
    ASSIGNED = "assigned"
    """A function that an assignment makes, such as a lambda or a `partial`."""
    CLASS = "class"
    """A generic view, or a schema, a form or a model that only declares fields."""
    IMPORT = "import"
    VALUE = "value"
    """A pinned name that is now bound in some other way."""


@frozen
class Site:
    """Where a name is defined. Lines count from 1, columns from 0 and in code points."""

    name: str
    kind: Kind
    line: int
    column: int
    last_line: int
    arity: Optional[int] = None
    fewest: int = 0
    most: Optional[int] = None
    """With `fewest`, the numbers of positional arguments that bind. None is no limit."""
    leads_to: str = ""
    """For an import, the ref of the project's definition behind it."""
    text: int = 0
    """A checksum of its lines, to tell which function an edit was in."""

    def binds(self, arity: int) -> bool:
        return self.fewest <= arity and (self.most is None or arity <= self.most)


@frozen
class Sets:
    """Those whose order may show in the answers of a function."""

    makers: tuple[str, ...] = ()
    """The functions that make them. The empty name stands for code outside any function."""

    def may_show_after(self, ran: Collection[str]) -> bool:
        return any(not maker or maker in ran for maker in self.makers)


@frozen
class FunctionFacts:
    """What reading a function says about running it. An empty string is no objection."""

    lifted: Optional[str] = None
    not_lifted: str = ""
    unfaithful: str = ""
    """Why the lifted source may not be what really runs."""
    effects: dict[str, str] = field(default_factory=dict)
    """Each call that it can reach which touches the outside, and a sentence about it."""
    effect_kinds: dict[str, str] = field(default_factory=dict)
    """The same by kind of effect, and without those that only read."""
    ambient: str = ""
    ambient_at_import: str = ""
    sets: Sets = Sets()
    code: str = ""
    """A digest of its syntax, which comments, layout and its docstring do not move."""
    tables: str = ""
    """The same of the constants and tables that it can reach."""
    uses: tuple[str, ...] = ()
    """The refs that it can reach, its own included."""
    stateless: bool = False
    """Whether it keeps to libraries in which a call leaves nothing behind."""
    knows_its_place: bool = False
    """Whether it can reach the path of its own file, or the working folder."""
    reads_code: bool = False
    """Whether it can reach source text, bytecode or line numbers."""
    statements: str = ""
    """As `syntax.statements` spells them."""

    @property
    def uses_sets(self) -> bool:
        return bool(self.sets.makers)


@frozen
class Fingerprint:
    """One version of a function."""

    site: Site
    code: str
    deep: str
    """A digest of it with the helpers, tables and data files that it can reach."""
    uses: tuple[str, ...]
    effect_kinds: dict[str, str]
    ambient_at_import: str
    sets: Sets
    parts: dict[str, str]
    """What `deep` is made of: a digest for each ref, and for each file's other content."""


@frozen
class Function:
    """A function in the tree as it is now."""

    ref: str
    language: str
    site: Site


@frozen
class BrokenFile:
    cause: str
    line: int = 1
    path: str = ""
    """Of a file that does not parse. Empty if a module raised while it was imported."""
    is_invalid: bool = False
    """Whether its text is at fault, and not a limit or the reading of it."""
