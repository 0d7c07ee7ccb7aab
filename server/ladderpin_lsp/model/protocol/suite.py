"""The messages that run the project's own tests. A test is named `FILE::CLASS::NAME[CASE]`."""

from dataclasses import field
from enum import Enum
from typing import Optional

from ..answers.codes import Answer
from ..entrances import is_sent_by_a_client, is_sent_on
from ..error_details import ErrorDetails
from ..frozen import frozen
from .common import Tree

INNER, IN_SET_UP = 0, -1
"""The `turn` of a call that the project made, and of one made on import or in a shared fixture."""


class Status(str, Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    GONE = "gone"
    SLOW = "slow"
    NEEDS_A_SERVICE = "needs-a-service"
    """It sent a request or started a program that it had not mocked, or the guard stopped it."""
    CRASHED = "crashed"
    """It stays inside the agent, which tries again without a fork."""
    NOT_RUN = "not-run"
    """For a reason that says nothing about the code, such as a missing package."""


@frozen
class CallInTest:
    call: str
    """What the function was given. It is for reading, and cannot be run."""
    answer: str
    turn: int = INNER
    """Counts from 1 the times that the test itself has made this very call."""

    def is_asked_by(self, call: str, turn: int) -> bool:
        return call == self.call and (self.turn in (INNER, IN_SET_UP) or turn == self.turn)


@frozen
class DataFiles:
    """Those that count as part of a test."""

    own: tuple[str, ...] = ()
    on_import: tuple[str, ...] = ()
    """Read while its file was collected, so many tests have the same."""


@frozen
class WantedTest:
    test: str
    refs: tuple[str, ...] = ()
    """The functions whose calls are to be read."""
    pinned: Optional[dict[str, tuple[CallInTest, ...]]] = None
    """If given, only these calls are looked for, and only until they have given these answers."""
    data_files: DataFiles = field(default_factory=DataFiles)
    """As they were pinned."""
    to_vary: tuple[CallInTest, ...] = ()
    """The requests that a search is to vary."""
    sent_on: dict[str, str] = field(default_factory=dict)
    """The handlers that its requests are to be sent on to, each with any call that was pinned."""

    @property
    def may_fork(self) -> bool:
        """Whether changed requests are to be sent on its way, which takes time of their own."""
        calls = (call for calls in (self.pinned or {}).values() for call in calls)
        return bool(self.to_vary or self.sent_on) or any(is_sent_on(e.call) for e in calls)

    @property
    def may_want_a_request(self) -> bool:
        if self.pinned is None:
            return bool(self.refs)
        return any(is_sent_by_a_client(e.call) for calls in self.pinned.values() for e in calls)


@frozen
class RequestSearch:
    """Asks for every request that the tests send. The rest says what to vary some of them with."""

    variations: int = 0
    """At most so many of each."""
    numbers: tuple[int, ...] = ()
    texts: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    """Those that may be fields which no test sends."""
    words: tuple[str, ...] = ()
    """All those of the edited lines."""
    handlers: tuple[str, ...] = ()
    """A request is also sent on to the other routes of these."""


@frozen
class SuiteRequest:
    """Each message about it comes as a step, ahead of the reply."""

    tree: Tree
    files: tuple[str, ...]
    """Those that look like tests."""
    sources: tuple[str, ...]
    """Files of the project. Imports find what theirs would."""
    seconds: float
    """For the whole request."""
    cpu: float
    """For one test."""
    tests: tuple[WantedTest, ...] = ()
    """With none, it watches every test below `paths`, for its branches and its plain calls."""
    paths: tuple[str, ...] = ()
    done: tuple[str, ...] = ()
    """Tests that a process which has ended got through."""
    fields: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    """For each ref, what is read of each class."""
    alone: bool = False
    """Whether each test starts from the state in which its file was collected."""
    is_kept: bool = False
    """Whether the results will be reused. No test may then leave anything for another."""
    attempt: int = 0
    """Chooses the world's random numbers."""
    with_codes: bool = True
    """Whether each test's `code` is wanted, which takes parsing its file."""
    libraries: tuple[str, ...] = ()
    """Installed modules that are worth importing ahead."""
    to_compile: tuple[str, ...] = ()
    """Files of the project that are worth compiling ahead."""
    earlier_words: dict[str, str] = field(default_factory=dict)
    """For each new name in the project, the one that it had when the tests were pinned."""
    search: Optional[RequestSearch] = None

    @property
    def is_a_check(self) -> bool:
        return any(each.pinned is not None for each in self.tests)


@frozen
class Collected:
    """A process has imported the tests, and is about to run these."""

    tests: tuple[str, ...] = ()
    errors: dict[str, str] = field(default_factory=dict)
    """For each file that could not be imported, why. The empty name stands for all."""
    read: dict[str, str] = field(default_factory=dict)
    libraries: tuple[str, ...] = ()


@frozen
class SeenCall:
    ref: str
    call: str
    answer: Answer
    turn: int = INNER
    is_whole: bool = False
    """Whether `call` shows all that the function was given."""
    borrowed: bool = False
    """Whether it was made while another test or another file was being set up."""
    added: dict[str, str] = field(default_factory=dict)
    """What it passed for required parameters that are newer than the pin, which `call` lacks."""
    ran: dict[str, int] = field(default_factory=dict)
    way: int = 0
    """For a request in a search: how many branches it took in each ref, and a checksum of them."""


@frozen
class SentInAFork:
    """What came of a varied request. It stays inside the agent."""

    seen: Optional[SeenCall] = None
    tables: tuple[str, ...] = ()
    """Those that it used, the latest first."""
    marks: dict[str, tuple[int, ...]] = field(default_factory=dict)
    read: dict[str, str] = field(default_factory=dict)
    read_source: bool = False


@frozen
class TestRun:
    test: str
    status: Status
    detail: str = ""
    """For a failure, its assertion or its exception."""
    wanted: str = ""
    """The module that it could not import, or words for a plugin that it lacks."""
    raised_at: Optional[ErrorDetails] = field(default=None, compare=False)
    """The project's line, if it failed with an exception from there."""
    whole_error: str = field(default="", compare=False)
    """`detail` at full length, and with its lines."""
    code: str = ""
    """A digest of the test, its fixtures, its helpers and its data files."""
    earlier_codes: tuple[str, ...] = ()
    """What else a pin may hold for the same test, such as that with the `earlier_words`."""
    code_today: str = ""
    """Where one of those is the pinned one, it is given as `code`, and the real one here."""
    data_files: DataFiles = field(default_factory=DataFiles)
    """Those that it read. A check has no use for them."""
    ran: tuple[str, ...] = ()
    """The refs that ran for it, on import and in shared fixtures too."""
    ran_itself: tuple[str, ...] = ()
    """Those of them that ran in the test and its own fixtures."""
    statements: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """For each ref that was asked for, the numbers of those that start a run and were reached."""
    calls: tuple[SeenCall, ...] = ()
    fields: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    branches: dict[str, tuple[int, ...]] = field(default_factory=dict)
    written: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each ref, calls that could be made without the test."""
    requests: int = 0
    """How many its clients sent, command lines among them."""
    served: tuple[str, ...] = ()
    """In a watch, the handlers that answered one of those with success."""
    routes: dict[str, str] = field(default_factory=dict)
    """In a watch, a path for each handler of its application that no earlier test has listed."""
    was_alone: bool = False
    """Whether it ran with only its own file imported, and no other test before it."""
    has_failed_twice: bool = False
    drew: bool = False
    """Whether it drew a random number."""
    read: dict[str, str] = field(default_factory=dict)
    read_source: bool = False
    """Whether it may have seen the text of one of the project's modules."""
    may_leave_state: bool = False
    """Whether other tests are to follow it in its process."""
    inherited: tuple[str, ...] = ()
    """The refs that ran for the earlier tests of its process, which may have left it a result."""

    @property
    def why_it_ended(self) -> str:
        return self.whole_error or self.detail

    @property
    def names_a_line(self) -> bool:
        return bool(self.raised_at) or any(call.answer.details for call in self.calls)


@frozen
class SuiteEnded:
    pass


@frozen
class Stop:
    """From the engine, in the middle of a request that comes in steps. It has no reply."""
