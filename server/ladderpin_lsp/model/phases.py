"""What each phase of a pin cost, and what it gained."""

from collections.abc import Iterable, Mapping

from .frozen import frozen


@frozen
class PhaseCost:
    seconds: float = 0.0
    """Added up over all the processes that worked on it."""
    calls: int = 0
    rungs: int = 0

    def __add__(self, other: "PhaseCost") -> "PhaseCost":
        seconds, calls = self.seconds + other.seconds, self.calls + other.calls
        return PhaseCost(seconds, calls, self.rungs + other.rungs)


def added_up(tables: Iterable[Mapping[str, PhaseCost]]) -> dict[str, PhaseCost]:
    total: dict[str, PhaseCost] = {}
    for table in tables:
        for name, cost in table.items():
            total[name] = total.get(name, PhaseCost()) + cost
    return total
