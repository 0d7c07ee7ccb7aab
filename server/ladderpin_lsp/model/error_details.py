"""What an exception said and where it was raised. It is shown, and never pinned or compared."""

from .frozen import frozen

LIFTED = "<lifted>"
"""The file name of source that runs apart from its module."""


@frozen
class ErrorDetails:
    message: str = ""
    path: str = ""
    line: int = 0
    """With `path`, the project's last line on the way to the error, if there is one."""

    def __str__(self) -> str:
        """Gives the words that follow the name of the exception."""
        message = f": {self.message}" if self.message else ""
        return message + (f" ({self.path}:{self.line})" if self.path else "")
