"""The messages that search for calls."""

from dataclasses import field, replace
from typing import Optional

from ..bridges import Bridge
from ..frozen import frozen
from ..phases import PhaseCost
from ..refusals import Refusal
from ..renamed_calls import CallRenames, bridged_call, renamed_call
from .common import Tree

_NO_CALL = "None"
_TIMES_SLOWER_IN_A_STALL = 60


@frozen
class Wanted:
    name: str
    kept: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    careful: bool = False
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What the kept calls read when they were pinned."""
    given_earlier: tuple[str, ...] = ()
    """Calls that the user gave for an entry which is replaced. Each stays if it can."""
    effort: int = 1
    """How many times the usual budget it gets."""
    replaceable: tuple[str, ...] = ()
    """Those of `kept` that are dropped if the function is no longer meant for them."""
    is_reshaped: bool = False
    """Whether the kept calls were chosen for another signature."""
    left_by_tests: Optional[tuple[int, ...]] = None
    """The lines that its pinned tests do not reach, if they record any of its answers."""


@frozen
class SearchRequest:
    tree: Tree
    path: str
    wanted: tuple[Wanted, ...]
    example_files: tuple[str, ...]
    factories: dict[str, tuple[str, ...]]
    budget: int
    seconds: float
    """For one function. Only a stall should ever meet it."""
    from_tests: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each function of the module, calls that tests were seen to make, each with its test.

    A search of two versions tries these first, as they are written, and then varies them.
    """


@frozen
class Found:
    name: str
    calls: tuple[str, ...] = ()
    from_examples: tuple[str, ...] = ()
    from_tests: dict[str, str] = field(default_factory=dict)
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    refusal: Optional[Refusal] = None
    under_way: bool = False
    complete: bool = False
    """Whether its calls reach every line."""
    caught: tuple[bool, ...] = ()
    """For each small edit that had no say in the choice of calls, whether one shows it."""
    parts: dict[str, bool] = field(default_factory=dict)
    """For each variable and branch of its templates, whether a call shows it."""
    phases: dict[str, PhaseCost] = field(default_factory=dict)
    """What its process has spent since it last sent one."""


@frozen
class Searched:
    found: tuple[Found, ...]


@frozen
class FindRequest:
    """Look for calls on which a function crashes."""

    name: str
    new: SearchRequest
    seconds: float
    """The size of the budget. It is spent as work: about what a usual machine does in that time."""

    @property
    def seconds_of_a_stall(self) -> float:
        """Gives the time on the clock after which one try of the search is given up."""
        return self.new.seconds + self.seconds * _TIMES_SLOWER_IN_A_STALL

    @property
    def longest_wait(self) -> float:
        """Gives the time within which the agent replies, with a second try and all the imports."""
        return 2 * (self.seconds_of_a_stall + 3 * self.new.seconds)


@frozen
class OldNames:
    """A search speaks in the names of the new version. This is how the old one is reached."""

    name: str
    to_old: CallRenames = field(default_factory=CallRenames)
    to_new: CallRenames = field(default_factory=CallRenames)
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Those that make it spell its answers in the new names."""
    bridges: dict[str, Bridge] = field(default_factory=dict)
    """By callee, from the old signatures to the new."""

    def call_then(self, call: str) -> str:
        """Respell a call for the old version. One with no counterpart there will get no answer."""
        back = {callee: bridge.backwards() for callee, bridge in self.bridges.items()}
        return renamed_call(bridged_call(call, back) or _NO_CALL, self.to_old)

    def nearest_with_a_counterpart(self, call: str) -> str:
        """Give a call of the new version with the bridges' own values for the new parameters."""
        if not self.bridges or self.call_then(call) != _NO_CALL:
            return call
        back = {name: replace(e.backwards(), is_exact=False) for name, e in self.bridges.items()}
        return bridged_call(bridged_call(call, back) or _NO_CALL, self.bridges) or _NO_CALL

    def call_now(self, call: str) -> Optional[str]:
        """Respell a call of the old version. None if `call_then` would not give it back."""
        exact = {callee: replace(each, is_exact=True) for callee, each in self.bridges.items()}
        return bridged_call(renamed_call(call, self.to_new), exact)


@frozen
class FindDifferenceRequest(FindRequest):
    """Look for a call on which two versions of it disagree."""

    old: SearchRequest
    old_names: OldNames
    tolerance: float
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)


@frozen
class Suspect:
    call: str
    shrunk: str
    plain: bool
    """Whether `call` is ordinary enough to be shown in place of `shrunk`."""
    deliberate: bool = False


@frozen
class FindResult:
    suspects: tuple[Suspect, ...] = ()
    inputs: int = 0
    edited: int = 0
    reached: int = 0
    failure: str = ""
    unbound: bool = False
    unseen: str = ""
    """Words for a part of the answers that could not be read."""
    effects: tuple[str, ...] = ()
    """The kinds of effect that the earlier version had."""
    unfinished: tuple[str, ...] = ()
    """Calls that the earlier version returns from, and that the other may not finish."""
    is_masked: bool = False
    """Whether sequences differ for another method's edit, which could hide this one's part."""
    is_a_fault: bool = False
    """Whether the failure is one of our own code."""


@frozen
class SearchJob:
    """From an agent to the child that holds one version."""

    name: str
    search: SearchRequest
    edited: dict[str, tuple[tuple[int, ...], ...]]
    """For each file, the first and last line of each edited statement."""
    constants: tuple[str, ...]
    careful: bool
    work_to_prepare: int
    """For building objects, hearing callers and finding ways in. Written calls get as much."""
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For the calls that it makes before its first turn."""
    tests_a_type: bool = False
    """Whether the edit asks about a type, so that any value which it then takes is meant."""
    is_compared: bool = False
    """Whether there is another version, even if no line of this one is edited."""
    telling: tuple[str, ...] = ()
    """Those of `constants` that were made up, to show an operator or a format."""


@frozen
class Turn:
    """Answer `calls`, or if there are none, explore. No call starts once `work` is done."""

    work: int
    calls: tuple[str, ...] = ()
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    afresh: bool = False
    """Run each call again even if it has been tried, and watch what it reads."""


@frozen
class TrialSummary:
    call: str
    answer: str = ""
    lost: Optional[Refusal] = None
    """Why it has no answer, if that is worth telling."""
    error: str = ""
    site: str = ""
    deliberate: bool = False
    meant: bool = False
    """The types of its arguments are the best guess at what the function takes."""
    vouched: bool = False
    """A hint, an example or a branch of their own says that it takes those types."""
    distance: int = 0
    opaque_type: str = ""
    unseen: str = ""
    grown: str = ""
    empty: bool = False
    """It returned an empty text or list, which makes a poor example."""
    is_turned_away: bool = False
    """It is a request or a command that did not succeed."""
    is_a_sequence: bool = False
    """It ends in another member of the function's class."""
    passes_it_by: bool = False
    """The function has no part in that sequence. Only a call that is made afresh tells this."""


@frozen
class TrialSummaries:
    trials: tuple[TrialSummary, ...] = ()
    fields: dict[str, tuple[str, ...]] = field(default_factory=dict)
    reached: int = 0
    failure: Optional[Refusal] = None
    work: int = 0
    """What this turn took."""
    work_in_vain: int = 0
    """What it has spent on random variations, since a call last took a new way."""
    is_exhausted: bool = False
    """Whether its last random variations were all calls that it had made before."""
