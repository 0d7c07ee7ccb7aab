"""What a pin holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .bridges import Bridge
from .earlier_names import RENAMED
from .effects import ASKED
from .frozen import frozen
from .functions import FunctionFacts, Kind
from .outline import ModuleOutline, Outline
from .strength import Rating, Unreached, by_none
from .tested import Tested

PIN_SUFFIX = ".pin.json"
DEFAULT_NAME = f"behaviour{PIN_SUFFIX}"
BLOCKS_SUFFIX = ".pin"
"""Ends the name of a pin's folder, and those of the files in it."""
DETERMINISTIC = "deterministic"
UNCHECKED = "unchecked"
REPLAYED = "the same answers in new interpreters"
TURNED_OFF = "the determinism check was turned off"
EARLIER_CODE = "earlier"
"""In place of a fingerprint, for answers that come from code which has been edited since."""

SEARCH, EXAMPLE, GIVEN, CARRIED = "search", "example", "given", "carried"
"""Where a call came from. One `CARRIED` over from an early release may be the user's."""
FOUND = "found"
"""The origin of a call that the search of an edit found, and that no pin holds."""
FROM = "from "
"""Starts the origin of a call that a test was seen to make. The name of the test follows."""


def folder_of(pin_path: Path) -> Path:
    """Gives the folder that lies beside the JSON file of a full pin."""
    name = pin_path.name
    stem = name.removesuffix(PIN_SUFFIX if name.endswith(PIN_SUFFIX) else ".json")
    return pin_path.with_name(stem + BLOCKS_SUFFIX)


def is_part_of(pin_path: Path, file: Path) -> bool:
    return file == pin_path or file.is_relative_to(folder_of(pin_path))


@frozen
class Fitted:
    """Calls that were found for one function, and their answers."""

    calls: tuple[str, ...]
    answers: tuple[str, ...]
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What the answers read of each class."""
    code: str = ""
    effects: tuple[str, ...] = ()
    """The kinds of side effect that it had or could reach."""
    lines: int = 0
    reached: int = 0
    expired: bool = False
    """Another tool has replaced the shared vector since."""
    origins: Mapping[str, str] = field(default_factory=dict)
    """For each call that the search did not make up."""
    rating: Rating | None = None
    unreached: Unreached | None = None
    """With `rating`, None if that is not known."""
    to_upgrade: tuple[str, ...] = ()
    """What only the upgrade reads, until rungs of an earlier release are recorded again."""

    @property
    def question(self) -> dict[str, tuple[str, ...]]:
        """All that is read of its answers."""
        return {**self.fields, ASKED: self.effects}

    def origin_of(self, call: str) -> str:
        return self.origins.get(call, SEARCH)

    def is_of(self, facts: FunctionFacts) -> bool:
        """Whether the function still reads as it did when it was pinned, as far as is known."""
        return self.code in ("", facts.code)


@frozen
class Bridged:
    """How an entry's calls were respelled for signatures that have changed since it was pinned."""

    pinned: Entry
    bridges: Mapping[str, Bridge]
    """By callee."""
    declarations: tuple[str, ...]
    """The refs whose outline it took to do that."""
    calls: tuple[str, ...]
    """For each of its fitted calls, how that was pinned."""


@frozen
class Entry:
    """The answers of one function. With no shared ladder, `vector` is empty."""

    ref: str
    language: str
    arity: int
    ladder: str
    vector: tuple[str, ...]
    determinism: str = UNCHECKED
    determinism_detail: str = ""
    python: str = ""
    """The minor version that gave these answers, where it is known."""
    fitted: Fitted | None = None
    float_digests: Mapping[str, str] = field(default_factory=dict)
    """For the hashed answers of the vector that hold floats, a digest that allows rounding."""
    exact: bool = field(default=False, compare=False)
    """Whether it is from a pin of ladderpin 0.1.3, in which floats have to be equal."""
    tested: Tested | None = None
    system: str = ""
    """With `python`, where its answers were given."""
    bridged: Bridged | None = None
    """Never in a pin: only in an outcome, if its calls could not be made as they were pinned."""

    @property
    def as_pinned(self) -> Entry:
        return self.bridged.pinned if self.bridged else self

    @property
    def size(self) -> int:
        fitted = len(self.fitted.calls) if self.fitted else 0
        return len(self.vector) + fitted + (self.tested.size if self.tested else 0)

    @property
    def given_rungs(self) -> dict[str, str]:
        """Gives each call that a user may have given, with its answer."""
        fitted = self.fitted or Fitted((), ())
        rungs = zip(fitted.calls, fitted.answers)
        return {call: it for call, it in rungs if fitted.origin_of(call) in (GIVEN, CARRIED)}

    @property
    def has_earlier_names(self) -> bool:
        """Whether some of its answers are spelled as they were before a rename."""
        return any(RENAMED in each.fields for each in (self.fitted, self.tested) if each)

    @property
    def unreached(self) -> Unreached | None:
        return by_none([each.unreached for each in (self.fitted, self.tested) if each])

    @property
    def needs_an_upgrade(self) -> bool:
        return bool(self.fitted and self.fitted.to_upgrade)

    @property
    def has_only_tests(self) -> bool:
        return not self.vector and self.fitted is None

    @property
    def has_a_fingerprint(self) -> bool:
        return any(ladder and ladder.code for ladder in (self.fitted, self.tested))

    @property
    def code(self) -> str:
        """Gives the digest of the syntax that was pinned, or nothing if that is not known."""
        ladder = self.fitted or self.tested
        return ladder.code if ladder else ""

    def was_edited(self, facts: FunctionFacts) -> bool:
        """False if that is not known."""
        if self.tested and self.tested.code != facts.code:
            return True
        return self.fitted is not None and not self.fitted.is_of(facts)

    @property
    def effects(self) -> tuple[str, ...]:
        ladder = self.fitted or self.tested
        return ladder.effects if ladder else ()


ACCEPTED, PINNED_AGAIN, PRUNED, OVERWRITTEN = "accepted", "re-pinned", "pruned", "overwritten"
"""The `action` of a reason."""


@frozen
class Example:
    """One input with both its answers in words, kept with a reason where the rungs lack it."""

    call: str
    was: str
    now: str
    path: str = ""
    test: str = ""


@frozen
class Reason:
    """Why someone changed the pin for a ref."""

    text: str
    when: str
    action: str = ACCEPTED
    example: Example | None = None
    was: str = field(default="", compare=False)
    """The ref that its function had before."""


class SearchedEdit(NamedTuple):
    """An edit that is not in the pin, and in which a search found no difference."""

    ref: str
    pinned_code: str
    code: str


@frozen
class Scope:
    """The root and the pinned paths, each relative to the folder of the pin."""

    root: str
    paths: tuple[str, ...]


@frozen
class Pin:
    entries: Mapping[str, Entry]
    not_pinned: Mapping[str, str]
    reasons: Mapping[str, tuple[Reason, ...]]
    """Oldest first."""
    scope: Scope | None = None
    is_full: bool = False
    """If not, it has only the shared ladder, and is one file that ladderpin 0.1.3 can check."""
    lists_methods: bool = False
    """False in a pin from ladderpin 0.1.3, which sees top-level functions alone."""
    lists_classes: bool = False
    """False in a pin of format 1 or 2, or one that has only the shared ladder."""
    python: str = ""
    created: str = ""
    nondeterministic: frozenset[str] = frozenset()
    """The refs in `not_pinned` whose reason is a witness."""
    outline: Outline = field(default_factory=dict)
    modules: Mapping[str, ModuleOutline] = field(default_factory=dict)
    """By path: the pinned files, and those of the project that they import."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The renames that it was carried over, each from a full name to that in the outline."""
    causes: Mapping[str, str] = field(default_factory=dict)
    """For a changed function, the edit behind it, once the pin no longer shows that as an edit."""
    stopped: frozenset[str] = frozenset()
    """The refs in `not_pinned` that someone stopped pinning."""
    faulted: frozenset[str] = frozenset()
    """The refs in `not_pinned` whose reason is a fault of ours."""
    unreadable: Mapping[str, str] = field(default_factory=dict)
    """The files of which nothing could be pinned, each with its error."""
    left: frozenset[str] = frozenset()
    """The refs that an interrupted pin has yet to search. Some have other rungs already."""
    searched: frozenset[SearchedEdit] = frozenset()
    """The edits that need no further search."""

    def lists(self, kind: Kind) -> bool:
        """Whether its writer saw such functions, so that one which it lacks is new."""
        if kind is Kind.CLASS:
            return self.lists_classes
        if kind is Kind.ASSIGNED:
            return self.lists_methods and bool(self.modules)
        return self.lists_methods or kind is Kind.FUNCTION

    @property
    def only_tests_pass(self) -> int:
        """Counts the functions of which no answer is recorded."""
        tested = (entry.tested for entry in self.entries.values() if entry.has_only_tests)
        return sum(not (ladder and ladder.has_answers) for ladder in tested)

    @cached_property
    def unchecked(self) -> int:
        return sum(entry.determinism != DETERMINISTIC for entry in self.entries.values())
