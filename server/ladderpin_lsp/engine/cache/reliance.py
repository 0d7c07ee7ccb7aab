"""Whether an edit can have reached a run: by the files that it read, and the functions that ran."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from ...model.paths import is_support_file
from ...model.protocol.analysis import Survey
from ...model.protocol.run import Ran
from ...model.refs import ref_of
from ...syntax.bodies import parsed


class Dependencies(NamedTuple):
    """The files that some work read, and the functions that ran. Without those, any edit counts."""

    read: Mapping[str, str]
    refs: Collection[str] | None = None

    @staticmethod
    def of(read: Mapping[str, str], ran: Ran) -> Dependencies:
        return Dependencies(read, None if ran.has_gaps else ran.refs)


class Version(NamedTuple):
    """One text of a source file."""

    skeleton: int
    bodies: str


class Versions:
    """By digest, the source files that some kept run has read."""

    def __init__(self) -> None:
        self.known: dict[str, Version] = {}

    def note(self, path: str, survey: Survey) -> None:
        if not survey.error and path in survey.read:
            self.known[survey.read[path]] = Version(survey.skeleton, survey.bodies)

    def keep_only(self, digests: Collection[str]) -> None:
        self.known = {key: each for key, each in self.known.items() if key in digests}

    def edited_bodies(self, then: str, now: str) -> list[str] | None:
        """Names the edited functions. None if more than their bodies may differ."""
        old, new = self.known.get(then), self.known.get(now)
        if old is None or new is None or old.skeleton != new.skeleton:
            return None
        before, after = parsed(old.bodies), parsed(new.bodies)
        if [body.name for body in before] != [body.name for body in after]:
            return None
        return [one.name for one, other in zip(before, after) if one != other]


class FilesNow:
    """The project at one moment. It looks at each file once."""

    def __init__(self, versions: Versions, digest_of: Callable[[str], str]) -> None:
        self._versions = versions
        self.digest_of = digest_of
        self._digests: dict[str, str] = {}
        self._changed: dict[int, tuple[Mapping[str, str], list[str]]] = {}
        self._edited: dict[tuple[str, str], list[str] | None] = {}

    def changed(self, read: Mapping[str, str]) -> list[str]:
        """The files that no longer have these digests. Many runs share one mapping."""
        if id(read) not in self._changed:
            for path in [each for each in read if each not in self._digests]:
                self._digests[path] = self.digest_of(path)
            paths = [path for path, digest in read.items() if digest != self._digests[path]]
            self._changed[id(read)] = read, paths
        return self._changed[id(read)][1]

    def spares(self, dependencies: Dependencies) -> bool:
        """Whether every edit since is inside a function that did not run, if that is known."""
        read, refs = dependencies
        for path in self.changed(read):
            # The tests' own functions have no marks.
            if refs is None or is_support_file(path):
                return False
            pair = read[path], self._digests[path]
            if pair not in self._edited:
                self._edited[pair] = self._versions.edited_bodies(*pair)
            edited = self._edited[pair]
            if edited is None or any(ref_of(path, name) in refs for name in edited):
                return False
        return True
