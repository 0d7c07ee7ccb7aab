"""The messages that run calls and tests."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Optional

from ..answers.codes import Answer, checksums
from ..effects import ROUTES
from ..entrances import has_requests
from ..frozen import frozen
from ..refusals import Refusal
from .common import Tree


@frozen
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

    @property
    def needs_routes(self) -> bool:
        return ROUTES in self.fields or has_requests(self.calls)


@frozen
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
    expected: tuple[str, ...] = ()
    """The checksums of its pinned answers. Any other exception gets its `details`."""
    may_share: bool = False
    """Whether it may take turns with other functions in one process."""
    stops_early: bool = False
    """Whether it ends at the first answer that is not the expected one."""
    salvage: bool = False
    """If a call of this very function stops the import, run on the module as far as it got."""
    reads_code: bool = False
    """Whether it may look at code that it does not run, so that any edit can move its answers."""

    def repeated(self, shuffle: int, answers: Sequence[str]) -> "RunRequest":
        return replace(self, shuffle=shuffle, expected=checksums(answers), may_share=True)

    @property
    def is_a_repeat(self) -> bool:
        """Whether it is only to show, at the gate, that the `expected` answers come again."""
        return bool(self.shuffle and self.may_share)

    def is_met_by(self, run: "Run") -> bool:
        return checksums(run.vector) == self.expected

    def is_surprised_by(self, rung: int, answer: Answer) -> bool:
        return rung < len(self.expected) and (self.expected[rung],) != checksums([answer.code])


@frozen
class Ran:
    """The functions of the project that ran. With gaps, any other may have had a part too."""

    refs: tuple[str, ...] = ()
    has_gaps: bool = False

    def __or__(self, other: "Ran") -> "Ran":
        if not (other.refs or other.has_gaps):
            return self
        return Ran(tuple(sorted({*self.refs, *other.refs})), self.has_gaps or other.has_gaps)


@frozen
class Job:
    """From an agent to its child."""

    request: RunRequest
    rungs: tuple[int, ...]
    cpu: float


@frozen
class Ready:
    """The first message of a child: it has loaded what it is to run, or says why it has not."""

    failure: Optional[Refusal] = None
    unbound: bool = False
    repeatable: bool = True
    crashed: bool = False
    read: dict[str, str] = field(default_factory=dict)
    ran: Ran = Ran()
    off_type: tuple[int, ...] = ()
    """With the fields above, as in a `Run`."""
    libraries: tuple[str, ...] = ()
    """What its module imported from outside the project, if that could all have come first."""
    slow_libraries: bool = False
    no_application: Optional[Refusal] = None
    """In reply to an `ImportRequest`: why the routes could not be set up."""

    def as_a_run(self) -> "Run":
        return Run((), self.failure, self.unbound).after(self)


@frozen
class RungDone:
    """One answer of a child, with what it has learnt since the last. Its fields are a `Run`'s."""

    answer: Answer
    ambient: str = ""
    read: dict[str, str] = field(default_factory=dict)
    ran: Ran = Ran()
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    new_fields: bool = False
    lines: int = 0
    reached: int = 0
    hit: tuple[int, ...] = ()


@frozen
class Run:
    """What one ladder answered."""

    answers: tuple[Answer, ...] = ()
    failure: Optional[Refusal] = None
    """Why no rung ran."""
    unbound: bool = False
    not_admitted: str = ""
    """Why assay would not pin these answers."""
    ambient: str = ""
    repeatable: bool = True
    """False if the wall clock or an outside signal had a part in the result."""
    crashed: bool = False
    read: dict[str, str] = field(default_factory=dict)
    """The digest of each file of the project that the code opened."""
    ran: Ran = Ran()
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What was read of the classes that the subject's `fields` does not cover."""
    new_fields: bool = False
    """Whether a class that it covers has gained an attribute."""
    lines: int = 0
    reached: int = 0
    hit: tuple[int, ...] = ()
    """The lines of its own file that its rungs reached, if they were measured."""
    off_type: tuple[int, ...] = ()
    """The shared rungs that its type hints rule out."""

    def after(self, ready: Ready) -> "Run":
        return replace(
            self,
            repeatable=self.repeatable and ready.repeatable,
            crashed=self.crashed or ready.crashed,
            read={**self.read, **ready.read},
            ran=self.ran | ready.ran,
            off_type=ready.off_type,
        )

    def with_facts_of(self, rung: RungDone) -> "Run":
        """Adds all but its answer, since rungs may come in any order."""
        return replace(
            self,
            ambient=self.ambient or rung.ambient,
            read={**self.read, **rung.read},
            ran=self.ran | rung.ran,
            fields={**self.fields, **rung.fields},
            new_fields=self.new_fields or rung.new_fields,
            lines=rung.lines or self.lines,
            reached=max(rung.reached, self.reached),
            hit=rung.hit or self.hit,
        )

    @property
    def vector(self) -> tuple[str, ...]:
        return tuple(answer.code for answer in self.answers)

    @property
    def is_whole(self) -> bool:
        """Whether every rung has an answer, and none is that of code which could not go on."""
        return not self.failure and all(each.code and not each.breakage for each in self.answers)

    @property
    def names_a_line(self) -> bool:
        return any(answer.details for answer in self.answers)

    @property
    def import_error(self) -> str:
        """The name of the exception that stopped its import."""
        return self.failure.breakage.error if self.failure and self.failure.breakage else ""


@frozen
class ImportRequest:
    """Import a module and call nothing. The `libraries` of the reply are frameworks."""

    tree: Tree
    path: str
    seconds: float


@frozen
class BatchRequest:
    """Ladders to run on one imported module, or else all on lifted source."""

    requests: tuple[RunRequest, ...]
    libraries: Optional[tuple[str, ...]] = None
    """Those that its import is expected to need. None asks for a plain import, unobserved."""


@frozen
class Batch:
    runs: tuple[Run, ...]
    read: dict[str, str] = field(default_factory=dict)
    libraries: tuple[str, ...] = ()
    """What is worth importing ahead for the next batch of this module."""
    ran: Ran = Ran()
    """With `read`, for the import."""


@frozen
class NondetRequest:
    subject: Subject
    scratch: str
    seeds: tuple[int, ...]


@frozen
class NondetVerdict:
    witness: str = ""
    look: str = ""


@frozen
class DescribeCall:
    """Run the subject's one call in a process of its own."""

    subject: Subject
    seconds: float


@frozen
class CallReport:
    answer: Answer = field(default_factory=Answer)
    failure: str = ""
    error: str = ""
    message: str = ""
    frame: str = ""
    deliberate: bool = False
    ambient: str = ""
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    imports: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    """With `imports`, what a test needs to make the call."""
    manner: str = ""
    iterated: str = ""
    """With `manner`, what the result needs if the call alone is not enough."""
    expressions: dict[str, str] = field(default_factory=dict)
    """For each type that has an adapter, how a test gets at its content."""
    used_the_world: bool = False


@frozen
class RegressionRequest:
    tree: Tree
    file: str
    source: str
    name: str
    seconds: float


@frozen
class RegressionResult:
    passed: bool = False
    error: str = ""
    detail: str = ""
