"""What the engine asks of an agent, and what the agent replies."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Optional

from .source import digest_of_text

GREETING = b"ladderpin-agent "
"""Starts the first message, since an interpreter may print before the agent runs."""

RAISED = "E:*"
FITTED = "F:"
"""Starts the code of an answer on a fitted ladder."""
ARROW = " -> "
"""Parts a fitted call from its answer."""
UNUSABLE_CALL = "this is not a call of it that can be run and pinned: "
UNBOUND = "no longer binds"
NOT_RUN = "was not run"
MOST_IN_A_GLANCE = 8


def answers_checksum(codes: Sequence[str]) -> str:
    return digest_of_text("\0".join(codes))[:24]


@dataclass(frozen=True)
class Ladder:
    key: str
    arity: int
    inputs: tuple[str, ...]
    """The arguments of each rung, as a JSON array."""


@dataclass(frozen=True)
class Hello:
    python: str
    ladders: tuple[Ladder, ...]
    site_folders: tuple[str, ...]
    version: str
    implementation: str


@dataclass(frozen=True)
class Tree:
    """The project as a request sees it. Paths are relative to the root."""

    root: str
    unsaved: dict[str, str] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    stands_for: str = ""
    """For a copy of an old revision, the real root, which an editable install still points at."""


class Kind(str, Enum):
    FUNCTION = "function"
    METHOD = "method"
    CONDITIONAL = "conditional"
    """A function defined under `if`, `try` or the like."""
    IMPORT = "import"
    VALUE = "value"
    """A pinned name that is now bound in some other way, such as to a lambda."""


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Plan:
    """What reading a function says about running it. An empty string is no objection."""

    lifted: Optional[str] = None
    not_lifted: str = ""
    unfaithful: str = ""
    """Why the lifted source may not be what really runs."""
    effects: dict[str, str] = field(default_factory=dict)
    """Each side effect that it can reach, and a sentence about it."""
    ambient: str = ""
    ambient_at_import: str = ""
    uses_sets: bool = False
    code: str = ""
    """A digest of its syntax, which comments, layout and its docstring do not move."""
    uses: tuple[str, ...] = ()
    """The refs that it can reach, its own included."""
    stateless: bool = False
    """Whether it keeps to libraries in which a call leaves nothing behind."""


@dataclass(frozen=True)
class SurveyRequest:
    tree: Tree
    path: str
    names: tuple[str, ...]
    """The functions to plan."""
    plan_all: bool = False
    seen: dict[str, int] = field(default_factory=dict)
    """The `text` that these sites had. Any whose text has changed is planned too."""


@dataclass(frozen=True)
class Survey:
    sites: tuple[Site, ...] = ()
    plans: dict[str, Plan] = field(default_factory=dict)
    error: str = ""
    error_line: int = 1
    read: dict[str, str] = field(default_factory=dict)
    """The digest of each file that the result depends on."""


@dataclass(frozen=True)
class Subject:
    """A function to run: on its lifted source if that is given, else on the imported module."""

    tree: Tree
    path: str
    name: str
    arity: int
    lifted: Optional[str]
    calls: tuple[str, ...] = ()
    """A fitted ladder to run instead of the shared one, of which `arity` is then 0 or the arity."""
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class RunRequest:
    subject: Subject
    seconds: float
    """For the whole ladder."""
    pinning: bool = False
    """Stricter limits, and the first rung without an answer ends the run."""
    shuffle: int = 0
    """Chooses the order of the rungs; 0 is the order of the ladder."""
    watch_ambient: bool = False
    measure: bool = False
    """Count the lines that fitted calls reach."""
    expected: str = ""
    """The checksum of its pinned answers, if it may share a process with other functions."""
    salvage: bool = False
    """If a call of this very function stops the import, run on the module as far as it got."""


@dataclass(frozen=True)
class Job:
    """From an agent to its child."""

    request: RunRequest
    rungs: tuple[int, ...]
    cpu: float


@dataclass(frozen=True)
class Answer:
    code: str = ""
    """assay's spelling, such as `V:"a"` or `E:*`. Empty when there is no answer."""
    note: str = ""
    """The type of the exception, the text behind a hash, or why there is no answer."""


@dataclass(frozen=True)
class Run:
    answers: tuple[Answer, ...] = ()
    failure: str = ""
    """Why no rung ran."""
    import_failed: bool = False
    unbound: bool = False
    not_admitted: str = ""
    """Why assay would not pin these answers."""
    ambient: str = ""
    repeatable: bool = True
    """False if the wall clock or an outside signal had a part in the result."""
    read: dict[str, str] = field(default_factory=dict)
    """The digest of each file of the project that the code opened."""
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What was read of the classes that the subject's `fields` does not cover."""
    lines: int = 0
    reached: int = 0
    off_type: tuple[int, ...] = ()
    """The shared rungs that its type hints rule out."""
    libraries: tuple[str, ...] = ()
    """What its module imported from outside the project, if that could all have come first."""
    slow_libraries: bool = False

    @property
    def vector(self) -> tuple[str, ...]:
        return tuple(answer.code for answer in self.answers)


@dataclass(frozen=True)
class BatchRequest:
    """Ladders to run on one imported module, or else all on lifted source."""

    requests: tuple[RunRequest, ...]
    libraries: Optional[tuple[str, ...]] = None
    """Those that its import is expected to need. None asks for a plain import, unobserved."""


@dataclass(frozen=True)
class Batch:
    runs: tuple[Run, ...]
    read: dict[str, str] = field(default_factory=dict)
    libraries: tuple[str, ...] = ()
    """What is worth importing ahead for the next batch of this module."""


@dataclass(frozen=True)
class Wanted:
    name: str
    kept: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    careful: bool = False


@dataclass(frozen=True)
class SearchRequest:
    tree: Tree
    path: str
    wanted: tuple[Wanted, ...]
    example_files: tuple[str, ...]
    factories: dict[str, tuple[str, ...]]
    budget: int
    seconds: float
    """For one function. Only a stall should ever meet it."""


@dataclass(frozen=True)
class Found:
    name: str
    calls: tuple[str, ...] = ()
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    refusal: str = ""
    under_way: bool = False


@dataclass(frozen=True)
class Searched:
    found: tuple[Found, ...]


@dataclass(frozen=True)
class NondetRequest:
    subject: Subject
    scratch: str
    seeds: tuple[int, ...]


@dataclass(frozen=True)
class NondetVerdict:
    witness: str = ""
    look: str = ""


@dataclass(frozen=True)
class CommandRequest:
    argv: tuple[str, ...]
    folder: str
    environment: dict[str, str]


@dataclass(frozen=True)
class CommandResult:
    status: int = 0
    stdout: str = ""
    stderr: str = ""
    not_started: str = ""


@dataclass(frozen=True)
class Fault:
    """The agent's own code failed on a request."""

    cause: str
