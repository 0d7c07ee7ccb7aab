"""How code failed to import, to parse or to finish."""

from .frozen import frozen


@frozen
class Breakage:
    error: str = ""
    """The name of the exception. Empty if the code did not finish."""
    message: str = ""
    """It may hold the project's data, so no pin quotes it."""
    path: str = ""
    line: int = 0
    wanted: str = ""
    """The dotted name that could not be imported."""
    is_in_a_statement: bool = False
    """Whether an import statement of the project's wanted it. If not, it was named by a text."""
    is_of_the_project: bool = False
    """Whether it would be part of one of the project's packages."""
    is_in_the_application: bool = False
    """It happened as the routes were set up, and so before any request."""
    involves_a_library: bool = False
    may_come_from_the_world: bool = False
    """The world lacks a variable, a file or a service that the real program may have."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path else ""
