"""What a command did to a pin."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...model.frozen import frozen


@frozen
class Change:
    ref: str
    action: str
    detail: str = ""


@dataclass
class Changes:
    done: list[Change] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    left: dict[str, str] = field(default_factory=dict)
    """Looks that nobody named and that need a decision, with what would settle each."""
    unchecked: int = 0
    """Entries written without passing the gate."""
    outdated_tests: list[str] = field(default_factory=list)
    """The findings whose saved tests want an answer that was just replaced."""
    callers: dict[str, str] = field(default_factory=dict)
    """Changes that come from what was just accepted, each with the digest of its answers."""
    cannot_be_pinned: list[str] = field(default_factory=list)
    """Those of `refused` for which the way out is to stop pinning them."""
    outside: list[str] = field(default_factory=list)
    """New files that the pinned paths leave out."""
    still_weak: dict[str, str] = field(default_factory=dict)
    """Those that a longer search has left so, each with words for its strength."""
    faults: dict[str, str] = field(default_factory=dict)
    """The functions whose search was stopped by a fault of ours."""

    def add(self, other: Changes) -> None:
        self.done += other.done
        self.refused.update(other.refused)
        self.left.update(other.left)
        self.unchecked += other.unchecked
        self.outdated_tests += other.outdated_tests
        self.callers.update(other.callers)
        self.cannot_be_pinned += other.cannot_be_pinned
        self.outside += other.outside
        self.still_weak.update(other.still_weak)
        self.faults.update(other.faults)
