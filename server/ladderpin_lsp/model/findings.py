"""A finding: one call that shows something, and what was done to make sure of it."""

from __future__ import annotations

import json
from dataclasses import field

from .answers.differences import Difference
from .answers.judging import Terms
from .frozen import frozen
from .protocol.run import CallReport
from .source import digest_of_text

CHANGE, CRASH, PRECONDITION = "change", "crash", "precondition"
SUPPORTED, EXPLORATORY, EXPECTED = "supported", "exploratory", "expected"
SHRINKING = "drop steps, options, items and characters, and round numbers, until none can go"
"""The `method` of a finding that a search made."""


@frozen
class Regression:
    name: str
    source: str
    """The one function, without the helpers of its file."""


@frozen
class Finding:
    kind: str
    ref: str
    line: int
    call: str
    now: CallReport
    was: str = ""
    """For a change, the code of the earlier answer."""
    against: str = ""
    """Where that answer comes from."""
    attempts: int = 0
    matches: int = 0
    doubt: str = ""
    """Why a replay did not match."""
    first: str = ""
    """The call as it was found."""
    method: str = ""
    code_digest: str = ""
    python: str = ""
    implementation: str = ""
    regression: Regression | None = None
    no_regression: str = ""
    terms: Terms = field(default_factory=Terms)
    differences: tuple[Difference, ...] = ()
    test: str = ""
    """The test that its call stays inside."""
    saved_as: str = ""
    """The id under which an earlier release saved it, when the pin spelled its answer otherwise."""

    @property
    def status(self) -> str:
        if not self.attempts or self.matches < self.attempts:
            return EXPLORATORY
        return EXPECTED if self.kind == PRECONDITION else SUPPORTED

    @property
    def witness_digest(self) -> str:
        """A call has one spelling, so its text is its canonical form."""
        return digest_of_text(self.call)

    @property
    def id(self) -> str:
        about = [self.kind, self.ref, self.call, self.was]
        return self.saved_as or digest_of_text(json.dumps(about))[:12]
