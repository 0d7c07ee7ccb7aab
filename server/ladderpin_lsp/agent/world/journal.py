"""What one call did in the world, and what it looked for there."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

FILE, FOLDER, REPLY, PROCESS, INPUT, ENV, ROW, TABLES = (
    "file",
    "folder",
    "reply",
    "process",
    "input",
    "env",
    "row",
    "tables",
)
"""What a rung can put in the world, as `world.file(...)` and so on."""


class Record:
    """A value of ours in an answer, such as a response or a row. It is read by its fields."""

    def __init__(self, name: str, /, **fields: object) -> None:
        self.name = name
        self.fields = fields


class Act(NamedTuple):
    """An effect whose value has not been read yet."""

    target: str
    verb: str
    value: object = None
    place: str = ""


class Want(NamedTuple):
    kind: str
    name: str = ""
    """Of the file, variable or table."""


@dataclass
class Journal:
    acts: list[Act] = field(default_factory=list)
    wants: dict[Want, str] = field(default_factory=dict)
    """What the call looked for, whether it was there or not, with the line that looked."""
    own_files: set[str] = field(default_factory=set)
    """Those that the project looked for itself. A library also looks for its own."""
    opened: set[str] = field(default_factory=set)
    """Those that it took to be files, where others may as well be folders."""
    used: bool = False
    """Whether it met any part of the world."""
    looked_up_a_route: bool = False
    parts: set[int] = field(default_factory=set)
    """In a search, the variables and branches of the templates that it rendered."""
    parts_shown: set[int] = field(default_factory=set)
    draws: int = 0
    writes: int = 0
    slow_hashes: int = 0
    steady_uses: int = 0
    """How often we drew on its behalf. Each time has a seed of its own."""
    unsteady: str = ""
    """Words for something that it read, which the world does not hold still."""
    unknown: str = ""
    """A member that it asked of a stand-in which lacks it."""
    unsupported: str = ""
    """Words for a library that it tried to import, in a version that we do not support."""
