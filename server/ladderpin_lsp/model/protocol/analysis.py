"""The messages that read code without running it."""

from dataclasses import field
from typing import Optional

from ..frozen import frozen
from ..functions import Fingerprint, FunctionFacts, Site
from ..outline import Declaration, ModuleOutline
from ..signatures import Signature, Suggestions
from .common import Tree

MOST_EDITED_FIRST = 8


@frozen
class SurveyRequest:
    tree: Tree
    path: str
    names: tuple[str, ...]
    """The functions whose facts are wanted."""
    all_facts: bool = False
    seen: dict[str, int] = field(default_factory=dict)
    """The `text` that these sites had. Any whose text has changed gets its facts too."""
    shapes: bool = False
    """Whether the outline is to be a whole one."""


@frozen
class Survey:
    sites: tuple[Site, ...] = ()
    facts: dict[str, FunctionFacts] = field(default_factory=dict)
    error: str = ""
    error_line: int = 1
    is_invalid: bool = False
    """Whether the error is in its text."""
    read: dict[str, str] = field(default_factory=dict)
    """The digest of each file that the result depends on."""
    skeleton: int = 0
    bodies: str = ""
    """With `skeleton`, as `syntax.bodies` splits the file."""
    outline: dict[str, Declaration] = field(default_factory=dict)
    module: Optional[ModuleOutline] = None
    imported_files: tuple[str, ...] = ()
    whole: str = ""
    """A digest of all its syntax. With the two above, only on a request for shapes."""


@frozen
class Touch:
    """An edit that may move functions which do not name it."""

    cause: str
    """The ref of what was edited, or the path of its file."""
    digest: str
    subjects: tuple[str, ...]
    """A function is concerned if it relies on one of these."""


@frozen
class ChangedFunctionsRequest:
    old: Tree
    new: Tree
    path: str
    changed_data: tuple[str, ...]
    touched: tuple[Touch, ...] = ()


@frozen
class ChangedFunctions:
    """The functions of a file that differ between two trees."""

    old: dict[str, Fingerprint] = field(default_factory=dict)
    new: dict[str, Fingerprint] = field(default_factory=dict)
    error: str = ""
    error_line: int = 1
    is_invalid: bool = False
    """Whether the error is in the text of the working tree."""
    parsed_before: bool = False
    is_imported_otherwise: bool = False
    """Whether both have the file, and its text or what its imports find differs."""
    imported_files: tuple[str, ...] = ()
    kept: tuple[Site, ...] = ()
    """The functions that both have, or that it had if it no longer parses."""


@frozen
class ImportEffectsRequest:
    old: Tree
    new: Tree
    paths: tuple[str, ...]
    """The files that differ, source and data alike."""


@frozen
class ImportEffects:
    touched: tuple[Touch, ...] = ()


@frozen
class SignaturesRequest:
    tree: Tree
    refs: tuple[str, ...]
    """Functions, methods, and classes for their constructors."""


@frozen
class Signatures:
    by_ref: dict[str, Signature] = field(default_factory=dict)


@frozen
class SuggestionsRequest:
    """Ask what could be passed for the required parameters of a function or a constructor."""

    tree: Tree
    ref: str
    files: tuple[str, ...]
    """Where to look for its callers."""
    earlier: Optional[Tree] = None
    earlier_ref: str = ""
    """With `earlier`, its version before the edit, if that is known."""


@frozen
class Suggested:
    by_parameter: dict[str, Suggestions] = field(default_factory=dict)
