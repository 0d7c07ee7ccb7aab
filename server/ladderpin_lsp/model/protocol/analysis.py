"""The messages that read code without running it."""

from dataclasses import dataclass, field

from ..functions import Fingerprint, FunctionFacts, Site
from ..outline import Declaration
from .common import Tree

MOST_EDITED_FIRST = 8


@dataclass(frozen=True)
class SurveyRequest:
    tree: Tree
    path: str
    names: tuple[str, ...]
    """The functions whose facts are wanted."""
    all_facts: bool = False
    seen: dict[str, int] = field(default_factory=dict)
    """The `text` that these sites had. Any whose text has changed gets its facts too."""
    format1: bool = False
    shapes: bool = False
    """Whether the outline is to be a whole one."""


@dataclass(frozen=True)
class Survey:
    sites: tuple[Site, ...] = ()
    facts: dict[str, FunctionFacts] = field(default_factory=dict)
    error: str = ""
    error_line: int = 1
    read: dict[str, str] = field(default_factory=dict)
    """The digest of each file that the result depends on."""
    skeleton: int = 0
    """A checksum of the file without the bodies of its functions."""
    outline: dict[str, Declaration] = field(default_factory=dict)


@dataclass(frozen=True)
class ChangedFunctionsRequest:
    old: Tree
    new: Tree
    path: str
    changed_data: tuple[str, ...]


@dataclass(frozen=True)
class ChangedFunctions:
    """The functions of a file that differ between two trees."""

    old: dict[str, Fingerprint] = field(default_factory=dict)
    new: dict[str, Fingerprint] = field(default_factory=dict)
    error: str = ""
    error_line: int = 1
