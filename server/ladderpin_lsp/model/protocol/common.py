"""The messages that open a connection, and the parts that many share."""

from dataclasses import field, replace
from typing import Optional

from ..frozen import frozen

GREETING = b"ladderpin-agent "
"""Starts the first message, since an interpreter may print before the agent runs."""
SCRATCH_VARIABLE, DRAW_VARIABLE = "LADDERPIN_SCRATCH", "LADDERPIN_DRAW"
"""In an agent's environment: the folder for its world's files, and its random seed."""


@frozen
class Ladder:
    key: str
    arity: int
    inputs: tuple[str, ...]
    """The arguments of each rung, as a JSON array."""


@frozen
class Hello:
    python: str
    ladders: tuple[Ladder, ...]
    site_folders: tuple[str, ...]
    version: str
    implementation: str
    system: str = ""
    """As `sys.platform` has it."""
    folders: tuple[str, ...] = ()
    """Where it is installed."""
    build: str = ""
    """`sys.version`."""
    forks: bool = False
    landlock: int = 0
    """The version of Landlock that is in force, or 0."""
    standard_library: str = ""


@frozen
class WorldSettings:
    """What `[tool.ladderpin]` says of the world that code runs in."""

    env: dict[str, str] = field(default_factory=dict)
    setup: str = ""
    adapters: tuple[str, ...] = ()


@frozen
class Tree:
    """The project as a request sees it. Paths are relative to the root."""

    root: str
    unsaved: dict[str, str] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    """The files in the whole repository that git ignores or encrypts."""
    siblings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each top-level name that another package of the repository has, where it is."""
    stands_for: str = ""
    """For a copy of an old revision, the real root, which an editable install still points at."""
    world: Optional[WorldSettings] = None
    """None runs the code bare, where every effect is refused."""
    committed: dict[str, str] = field(default_factory=dict)
    """For each file with a local edit that git is told to overlook, the content that git has."""
    modules: str = ""
    """A digest of which modules and folders there are."""
    data: str = field(default="", compare=False, repr=False)
    """A digest that moves whenever a data file does. Only `reads.ANY_DATA` depends on it."""

    def committed_bytes(self, path: str) -> bytes:
        return self.committed[path].encode("utf-8", "surrogateescape")

    @property
    def surroundings(self) -> str:
        """All that a process which is contained for this tree has taken in."""
        return repr(replace(self, unsaved={}))


@frozen
class CommandRequest:
    argv: tuple[str, ...]
    folder: str
    environment: dict[str, str]


@frozen
class CommandResult:
    status: int = 0
    stdout: str = ""
    stderr: str = ""
    not_started: str = ""


@frozen
class Fault:
    """Our own code failed. It is sent ahead of the reply, for the log."""

    traceback: str


@frozen
class Failed:
    """The reply to a request that a fault ended."""

    cause: str


@frozen
class ToCompile:
    """From an agent to a server: files that one fork had to compile, and that the next may need."""

    paths: tuple[str, ...]


@frozen
class ForkStarted:
    """From a fork of a server to its agent."""

    pid: int


@frozen
class ForkEnded:
    """From a server to its agent."""

    status: int = 0
