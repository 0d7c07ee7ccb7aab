"""The messages that open a connection, and the parts that many share."""

from dataclasses import dataclass, field

GREETING = b"ladderpin-agent "
"""Starts the first message, since an interpreter may print before the agent runs."""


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
    """Our own code failed. It is sent ahead of the reply, for the log."""

    traceback: str


@dataclass(frozen=True)
class Failed:
    """The reply to a request that a fault ended."""

    cause: str
