"""The messages of `diff`, `scan` and `verify`."""

from dataclasses import dataclass, field
from typing import Optional

from .messages import SearchRequest, Site, Subject, Tree


@dataclass(frozen=True)
class OutlineRequest:
    old: Tree
    new: Tree
    path: str
    changed_data: tuple[str, ...]


@dataclass(frozen=True)
class Print:
    """One version of a function."""

    site: Site
    code: str
    deep: str
    """A digest of it with the helpers, tables and data files that it can reach."""
    uses: tuple[str, ...]
    effects: dict[str, str]
    ambient_at_import: str
    uses_sets: bool


@dataclass(frozen=True)
class Outline:
    """The functions of a file that differ between two trees."""

    old: dict[str, Print] = field(default_factory=dict)
    new: dict[str, Print] = field(default_factory=dict)
    error: str = ""
    error_line: int = 1


@dataclass(frozen=True)
class HuntRequest:
    """With `old`, look for a call on which two versions disagree. Without, for crashes."""

    name: str
    new: SearchRequest
    old: Optional[SearchRequest]
    seconds: float
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Lead:
    call: str
    shrunk: str
    plain: bool
    """Whether `call` is ordinary enough to be shown in place of `shrunk`."""
    deliberate: bool = False


@dataclass(frozen=True)
class Hunted:
    leads: tuple[Lead, ...] = ()
    inputs: int = 0
    edited: int = 0
    reached: int = 0
    failure: str = ""
    unbound: bool = False


@dataclass(frozen=True)
class SideJob:
    """From an agent to the child that holds one version."""

    name: str
    search: SearchRequest
    edited: dict[str, tuple[tuple[int, ...], ...]]
    """For each file, the first and last line of each edited statement."""
    constants: tuple[str, ...]
    careful: bool


@dataclass(frozen=True)
class Turn:
    """Answer `calls`, or if there are none, explore for `work` more."""

    seconds: float
    calls: tuple[str, ...] = ()
    work: int = 0
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    afresh: bool = False
    """Run each call again even if it has been tried, and watch what it reads."""


@dataclass(frozen=True)
class Attempt:
    call: str
    answer: str = ""
    lost: str = ""
    """Why it has no answer, if that is worth telling."""
    error: str = ""
    site: str = ""
    deliberate: bool = False
    meant: bool = False
    """The types of its arguments are the best guess at what the function takes."""
    vouched: bool = False
    """A hint, an example or a branch of their own says that it takes those types."""
    distance: int = 0


@dataclass(frozen=True)
class Attempts:
    attempts: tuple[Attempt, ...] = ()
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    reached: int = 0
    failure: str = ""


@dataclass(frozen=True)
class SightRequest:
    """Run the subject's one call in a process of its own."""

    subject: Subject
    seconds: float


@dataclass(frozen=True)
class Sight:
    answer: str = ""
    failure: str = ""
    error: str = ""
    message: str = ""
    frame: str = ""
    deliberate: bool = False
    ambient: str = ""
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    imports: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    """With `imports`, what a test needs to make the call."""
    manner: str = ""
    """`await`, `enter`, `iterate` or `iterate async`, if the call alone is not enough."""


@dataclass(frozen=True)
class RegressionRequest:
    tree: Tree
    file: str
    source: str
    name: str
    seconds: float


@dataclass(frozen=True)
class RegressionResult:
    passed: bool = False
    error: str = ""
    detail: str = ""
