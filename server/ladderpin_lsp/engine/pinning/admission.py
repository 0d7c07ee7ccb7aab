"""What a command asks to have pinned."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...model.findings import Finding
from ...model.frozen import frozen
from ...model.functions import Function
from ...model.outcomes import Outcome
from ...model.pin import Entry
from ...model.refusals import Refusal


@frozen
class Admission:
    fresh: Sequence[Function] = ()
    carried: Sequence[Outcome] = ()
    """These keep their calls, with the answers that were observed."""
    given: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Calls of the user's, to be added."""
    first_fit: bool = True
    """Whether a carried entry that has no fitted ladder gets one."""
    replaced: Mapping[str, Entry] = field(default_factory=dict)
    """The entries that fresh functions had."""
    effort: int = 1
    """With more, each function is searched again, and that many times as long."""
    witnesses: Mapping[str, Finding] = field(default_factory=dict)
    """The input of each becomes a rung, if it can."""


class Admitted(NamedTuple):
    results: dict[str, Entry | Refusal]
    """For each ref, its entry or why it has none. A refusal for a fault must drop no entry."""
    faults: dict[str, str]
    """The refs whose search was stopped by a fault of ours, even if they have other rungs."""


@dataclass
class Checked:
    """What the version that was pinned made of new rungs."""

    entries: dict[str, Entry] = field(default_factory=dict)
    """Those that have changed, with the earlier answers, so that a check goes on to show it."""
    notes: dict[str, str] = field(default_factory=dict)


def says_the_same(old: Entry | None, new: Entry | Refusal, runs: int) -> bool:
    """With the gate off, answers that have not moved keep the verdict that they earned."""
    return (
        old is not None
        and isinstance(new, Entry)
        and (old.ladder, old.vector, old.fitted) == (new.ladder, new.vector, new.fitted)
        and old.tested == new.tested
        and (old.determinism == new.determinism or not runs)
    )
