"""Why there is no answer, no run or no entry. Code decides by the kind, and shows the text."""

from enum import Enum
from typing import Optional

from .breakage import Breakage
from .frozen import frozen


class RefusalKind(str, Enum):
    NONDETERMINISTIC = "nondeterministic"
    INCOMPARABLE = "incomparable"
    """Its answers hold nothing that could be compared later."""
    UNUSABLE_CALL = "unusable-call"
    """A call that the user gave cannot be pinned."""
    EFFECT = "effect"
    NEEDS_THE_WORLD = "needs-the-world"
    """It reads the clock or the like, which only fitted rungs hold still."""
    BAD_SETTING = "bad-setting"
    IMPORT_FAILED = "import-failed"
    UNSUPPORTED = "unsupported"
    """It imports a library in a version that we do not support."""
    UNBOUND = "unbound"
    """A name in the call is gone, or its arguments do not fit the signature."""
    NOT_RUN = "not-run"
    PENDING = "pending"
    """A first look stopped before this rung, and a whole check follows."""
    ANOTHER_INPUT = "another-input"
    """Under its test, the function is not given the pinned input any more."""
    TEST_EDITED = "test-edited"
    BOTH_EDITED = "both-edited"
    """Its answer has moved, which may come from its own edit or from that of its test."""
    STOPPED = "stopped"
    """Someone stopped pinning it, with a reason."""
    LEFT_OUT = "left-out"
    """It is a test, or the settings leave it out. That is plain to see, so a full pin omits it."""
    PROCESS_ENDED = "process-ended"
    """The process that held its module is gone, which may have had nothing to do with the code."""
    FAULT = "fault"
    """Our own code failed, which says nothing about the function."""
    OTHER = "other"


@frozen
class Refusal:
    text: str
    kind: RefusalKind = RefusalKind.OTHER
    breakage: Optional[Breakage] = None
    """If it is the code that failed, and not our running of it."""
    call: str = ""
    """The rung that lost its answer in a replay, if that is all that the gate objects to."""

    def __str__(self) -> str:
        return self.text


UNBOUND = Refusal("is no longer a valid call", RefusalKind.UNBOUND)
NOT_RUN = Refusal("was not run", RefusalKind.NOT_RUN)
PENDING = Refusal("is still to run", RefusalKind.PENDING)

A_SUPPORTED_VERSION = "a supported version of a library"
"""What an interpreter lacks, where a refusal is `UNSUPPORTED`."""

NO_COMPARISON = (RefusalKind.ANOTHER_INPUT, RefusalKind.TEST_EDITED, RefusalKind.BOTH_EDITED)
"""Such a rung under a test has expired. Nothing went wrong in running it."""

WRONG_TYPE = ("TypeError", "AttributeError")
"""Errors that say more about the type of an argument than about the function."""
NO_ANSWER = {
    "RecursionError": "hit a limit",
    "MemoryError": "hit a limit",
    "ImportError": "could not import something",
    "ModuleNotFoundError": "could not import something",
}
"""Exceptions that say more about the probe's surroundings than about the function."""


def nondeterministic(evidence: str) -> Refusal:
    return Refusal(f"not deterministic: {evidence}", RefusalKind.NONDETERMINISTIC)


def has_kind(result: object, kind: RefusalKind) -> bool:
    return isinstance(result, Refusal) and result.kind is kind
