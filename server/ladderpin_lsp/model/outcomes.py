"""What a check found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import field
from enum import Enum
from functools import cached_property

from .answers.codes import Answer
from .answers.compare import Comparison
from .answers.differences import Difference
from .answers.judging import Terms
from .breakage import Breakage
from .earlier_names import Fields
from .findings import Finding
from .frozen import frozen
from .functions import BrokenFile, Function
from .pin import Entry, Pin
from .protocol.analysis import Survey
from .protocol.common import Ladder
from .protocol.run import Run, Subject
from .protocol.suite import TestRun
from .reads import Reads
from .refs import PYTHON, path_of
from .refusals import NO_COMPARISON, PENDING, RefusalKind
from .renames import Renames

BROKEN, MOVED, UNSEARCHED = "broken", "moved", "unsearched"


class Verdict(str, Enum):
    """In order of precedence, which is also the order of a report."""

    CHANGED = "changed"
    UNPROBEABLE = "unprobeable"
    OFF_TYPE = "off-type"
    ARITY = "arity"
    EXPIRED = "expired"
    AMBIGUOUS = "ambiguous"
    MISSING = "missing"
    UNPINNED = "unpinned"
    HELD = "held"

    @property
    def is_look(self) -> bool:
        return self not in (Verdict.CHANGED, Verdict.HELD)


@frozen
class UnderTests:
    """How a function's pinned tests went."""

    runs: Mapping[str, TestRun]
    is_edited: bool = False
    """Whether it, or a function that it uses, was edited."""
    with_other_edits: frozenset[str] = frozenset()
    """The tests in which some other edited function ran."""
    blamed_by: tuple[TestRun, ...] = ()
    """Failures of any pinned test that are put down to it."""
    broken: tuple[str, ...] = ()
    """Every unedited test that ran it and no longer passes."""
    unexplained: frozenset[str] = frozenset()
    """The tests that fail although no pinned function that they ran was edited."""
    grown: str = ""
    """Words for a real service that a test of it now needs."""


@frozen
class Observation:
    """What a function did, or why it was not run. `run` is of the shared ladder."""

    run: Run
    ladder: str = ""
    subject: Subject | None = None
    """How to run it again. None if only an outside prober can."""
    python: str = ""
    system: str = ""
    fitted: Run | None = None
    """None if its fitted rungs were not asked for."""
    reaches_effect: str = ""
    """Words for a new kind of effect that its code can reach, whether a rung does or not."""
    tests: UnderTests | None = None
    """None if its tests were not asked for."""
    is_edited: bool = False
    statements: str = ""
    """As its `FunctionFacts` have them."""
    without_its_edit: tuple[str, ...] = ()
    """What its shared and fitted rungs answer with only its own edit undone, if that was tried."""
    signature_note: str = ""
    """Words for a change of signature, and for how the pinned calls were made all the same."""

    @property
    def grown(self) -> str:
        """Words for an effect that it did not have when it was pinned."""
        answers = (*(self.fitted.answers if self.fitted else ()), *self.run.answers)
        otherwise = self.reaches_effect or (self.tests.grown if self.tests else "")
        return next((each.grown for each in answers if each.grown), otherwise)

    @property
    def reads(self) -> list[Reads]:
        """What its ladders and its tests learnt from files."""
        found = [run.read for run in (self.run, self.fitted) if run]
        found += (run.read for run in (self.tests.runs.values() if self.tests else ()))
        return list({id(read): read for read in found}.values())

    @property
    def stopped_early(self) -> bool:
        return any(each.refusal == PENDING for each in (self.fitted.answers if self.fitted else ()))


@frozen
class Rung:
    """One input with its two answers, from whichever ladder."""

    index: int
    call: str
    pinned: str
    current: Answer
    comparison: Comparison
    off_type: bool = False
    test: str = ""
    """The test that it stays inside."""
    origin: str = ""
    """For a fitted rung, where its call came from."""
    fields: Fields = field(default_factory=dict, compare=False)
    """Those of its ladder, if its answers are spelt as they were before a rename."""
    against_hints: bool = False
    """Whether the type hints rule its input out. Unlike `off_type`, that excuses nothing."""
    without_its_edit: str = ""
    """Its answer with only the function's own edit undone, if that was tried."""

    @property
    def compared(self) -> bool:
        return bool(self.current.code)

    @property
    def differences(self) -> tuple[Difference, ...]:
        return self.comparison.differences

    @property
    def differs(self) -> bool:
        return bool(self.comparison.differences)

    @property
    def lost(self) -> bool:
        """Whether its call still binds, and yet gave no answer."""
        refusal = self.current.refusal
        return refusal is not None and refusal.kind not in (RefusalKind.UNBOUND, *NO_COMPARISON)

    @property
    def has_expired(self) -> bool:
        """Under a test: there was nothing to compare it with."""
        return self.current.refusal is not None and self.current.refusal.kind in NO_COMPARISON


@frozen
class Searched:
    """What the search of an edit showed about one function."""

    verdict: Verdict
    detail: str = ""
    witness: Finding | None = None
    card: Finding | None = None
    """The witness in its shortest form, or a lead that did not happen again."""
    breakage: Breakage | None = None
    is_a_fault: bool = False


@frozen
class Outcome:
    ref: str
    verdict: Verdict
    detail: str = ""
    entry: Entry | None = None
    function: Function | None = None
    observation: Observation | None = None
    ladder: Ladder | None = None
    candidates: tuple[str, ...] = ()
    """The refs that an ambiguous entry may have moved to."""
    doubt: str = ""
    """For an ambiguous one, the full name that may have been renamed."""
    renamed_to: str = ""
    """For a missing one, the new function that gives all its answers."""
    stopped_by: BrokenFile | None = None
    breakage: Breakage | None = None
    """Only if the project's own edit broke it."""
    cause: str = ""
    """The one edit that it comes from: a function, a constant, a class or a deleted file."""
    line_of_its_cause: int = 0
    """Set if a request shows it and its cause is no function. An editor warns at that line."""
    suspects: tuple[str, ...] = ()
    """The edits that its differing rungs reached."""
    tolerance: float = 0
    """How far apart two floats may be, relative to their size."""
    lacks: tuple[str, ...] = ()
    """What would have to be installed for it to be compared."""
    witness: Finding | None = None
    """An input with another answer that no rung holds, and that the search of an edit found."""
    replayed: Outcome | None = None
    """What its rungs alone showed, if the search has had more to say."""
    is_refactored: bool = False
    """It is private, and was edited along with all its callers, which hold."""
    undoes: str = ""
    """The reason of an uncommitted accept, if the code answers as it did before that."""
    has_stale_rungs: bool = False
    """Whether all that is wrong is that a few rungs stall in other methods, on their way to it."""

    @property
    def terms(self) -> Terms:
        entry, about = self.entry, self.function or self.entry
        return Terms(
            0 if entry and (entry.exact or entry.needs_an_upgrade) else self.tolerance,
            about.language if about else PYTHON,
            is_rough=entry is not None and entry.needs_an_upgrade,
        )

    @property
    def label(self) -> str:
        """Its verdict as a person is shown it, and as `--fail-on` names it."""
        if self.breakage:
            return BROKEN
        return "signature" if self.verdict is Verdict.ARITY else self.verdict.value

    @property
    def is_bridged(self) -> bool:
        return bool(self.entry and self.entry.bridged)

    @property
    def grew_an_effect(self) -> bool:
        return bool(self.observation and self.observation.grown)

    @property
    def acceptable(self) -> bool:
        """Whether it does something new, which someone may mean it to do."""
        if self.verdict is Verdict.UNPROBEABLE:
            return (self.grew_an_effect or self.has_stale_rungs) and not self.stopped_by
        return self.verdict in (Verdict.CHANGED, Verdict.OFF_TYPE)

    @property
    def waits_for_its_tests(self) -> bool:
        """Whether they have yet to run, and could give it another verdict."""
        has_tests = self.entry is not None and self.entry.tested is not None
        was_run_without = self.observation is not None and self.observation.tests is None
        return has_tests and was_run_without and self.verdict is not Verdict.CHANGED

    @property
    def current_ref(self) -> str:
        return self.function.ref if self.function else self.ref

    @property
    def path_of_its_cause(self) -> str:
        return path_of(self.cause) or self.cause

    @property
    def moved_to(self) -> str:
        return self.current_ref if self.current_ref != self.ref else ""

    @property
    def path(self) -> str:
        return path_of(self.current_ref)

    @property
    def line(self) -> int:
        """0 if the function is nowhere."""
        if self.function:
            return self.function.site.line
        return self.stopped_by.line if self.stopped_by else 0


def in_order(outcomes: Iterable[Outcome]) -> tuple[Outcome, ...]:
    ranks = {verdict: rank for rank, verdict in enumerate(Verdict)}
    return tuple(sorted(outcomes, key=lambda outcome: (ranks[outcome.verdict], outcome.ref)))


@frozen
class Report:
    pin: Pin
    outcomes: tuple[Outcome, ...]
    not_checked: tuple[str, ...] = ()
    """Pinned refs that this run was told to leave out."""
    functions: Mapping[str, Function] = field(default_factory=dict)
    broken: Mapping[str, BrokenFile] = field(default_factory=dict)
    data: Reads = field(default_factory=dict)
    """What its answers learnt from single files, other than source below the root."""
    overlooked: tuple[str, ...] = ()
    """The files that were taken as git has them, and not with their local edits."""
    is_before_tests: bool = False
    """Whether some of its verdicts are only the last that were known."""
    renames: Renames = field(default_factory=Renames)
    """Those that were followed, and that the pin has yet to be carried over."""
    not_pinned: Mapping[str, str] = field(default_factory=dict)
    """As the pin has it, by the refs that those functions have now."""
    surveys: Mapping[str, Survey] = field(default_factory=dict)
    searched: Mapping[str, str] = field(default_factory=dict)
    """The functions in which the search of an edit found nothing, with words for what it tried."""
    unsearched: Mapping[str, str] = field(default_factory=dict)
    """The edited functions that could not be compared with their baseline, each with why."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """Those of them whose search was stopped by a fault of ours."""

    @cached_property
    def counts(self) -> Counter[Verdict]:
        return Counter(outcome.verdict for outcome in self.outcomes)

    @property
    def compared_anything(self) -> bool:
        """Broken code is another answer."""
        return any(not verdict.is_look for verdict in self.counts) or bool(self.broken_outcomes)

    def having(self, *verdicts: Verdict) -> list[Outcome]:
        among = self.outcomes if Verdict.HELD in verdicts else self._not_held
        return [outcome for outcome in among if outcome.verdict in verdicts]

    @property
    def unreadable(self) -> dict[str, BrokenFile]:
        """The files that do not parse, and of which the pin has no function."""
        pinned = {path_of(each.ref) for each in self._not_held if each.entry} if self.broken else ()
        return {path: each for path, each in self.broken.items() if path not in pinned}

    @property
    def broken_outcomes(self) -> list[Outcome]:
        return [outcome for outcome in self._not_held if outcome.breakage]

    @property
    def lacks(self) -> list[str]:
        return sorted({name for outcome in self._not_held for name in outcome.lacks})

    @property
    def acceptable(self) -> list[Outcome]:
        return [outcome for outcome in self._not_held if outcome.acceptable]

    @cached_property
    def _not_held(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.verdict is not Verdict.HELD]
