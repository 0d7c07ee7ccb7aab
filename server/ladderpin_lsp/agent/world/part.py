"""What the parts of the world have in common."""

from __future__ import annotations

from collections.abc import Iterable

from .callers import Callers
from .journal import Act, Journal, Want


class Stage:
    """The state that the parts share."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.callers = Callers(root)
        self.journal = Journal()
        self.importing = True
        """What is done to the world now stays, and is there at the start of every call."""
        self.runs_tests = False
        """The project's own tests set the scene, and the world is not reset between them."""
        self.attempt = 0
        """Counts the runs of a call that draws random numbers."""
        self.touched: dict[Part, None] = {}
        self.met_the_world: set[str] = set()
        """The files whose import was given something of ours in place of the real thing."""

    def note_the_caller(self) -> None:
        if self.importing and (frame := self.callers.nearest_of_the_project()):
            self.met_the_world.add(frame.f_code.co_filename)


class Part:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage

    def touch(self, used: bool = True) -> None:
        """Only a part that was touched is asked for its effects, and reset."""
        self.stage.touched[self] = None
        self.stage.journal.used |= used

    def want(self, kind: str, name: str = "", used: bool = True) -> None:
        self.touch(used)
        self.stage.note_the_caller()
        wants = self.stage.journal.wants
        if (want := Want(kind, name)) not in wants:
            wants[want] = self.stage.callers.place()

    def record(self, target: str, verb: str, value: object = None) -> None:
        self.touch()
        self.stage.journal.writes += 1
        self.stage.journal.acts.append(Act(target, verb, value, self.stage.callers.place()))

    def keep(self) -> None:
        """The import is over. Every call starts from how things stand now."""

    def mark(self) -> None:
        """The scene is set. Effects count from here."""

    def finish(self) -> None:
        """The call is over. What it left pending is carried out."""

    def effects(self) -> Iterable[Act]:
        """How things stand now, where that differs from the mark."""
        return ()

    def reset(self) -> None:
        """Back to what was kept."""
