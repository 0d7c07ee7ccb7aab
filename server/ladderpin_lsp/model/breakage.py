"""How code failed to import, to parse or to finish."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Breakage:
    error: str = ""
    """The name of the exception. Empty if the code did not finish."""
    message: str = ""
    """It may hold the project's data, so no pin quotes it."""
    path: str = ""
    line: int = 0
    wanted: str = ""
    """The dotted name that an import statement of the project's could not get."""
    involves_a_library: bool = False
    is_beyond_the_project: bool = False
    """A library could not import something, or the world lacks a variable or a file."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path else ""
