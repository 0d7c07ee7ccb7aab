"""What tests were seen to import, so that a host can have it ready for the next run of them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ...model.paths import is_ignored, is_test_file
from ...model.protocol.suite import Collected, TestRun
from ...model.refs import is_within

_ANY_FILE = ""


@dataclass
class ImportsOfTests:
    """It only saves time, so it need not be complete or current."""

    libraries: dict[str, None] = field(default_factory=dict)
    modules: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each file of tests, the source files of the project that importing it read."""
    later: set[str] = field(default_factory=set)
    """Those that were imported only as tests were set up or run, such as migrations."""

    def note(self, files: Collection[str], collected: Collected) -> None:
        self.libraries.update(dict.fromkeys(collected.libraries))
        read = _modules_in(collected.read)
        # Where several files were imported together, any of them may have needed any module.
        key = next(iter(files)) if len(files) == 1 else _ANY_FILE
        self.modules[key] = tuple(each for each in read if each == key or not is_test_file(each))

    def note_a_run(self, run: TestRun) -> None:
        self.later = self.later.union(e for e in _modules_in(run.read) if not is_test_file(e))

    def modules_of(self, files: Collection[str], ignored: tuple[str, ...]) -> tuple[str, ...]:
        otherwise = self.modules.get(_ANY_FILE, ())
        known = (self.modules.get(file, otherwise) for file in files)
        paths, hidden = self.later.union(files, *known), frozenset(ignored)
        return tuple(sorted(e for e in paths if is_within(e, ".") and not is_ignored(e, hidden)))


def _modules_in(read: Mapping[str, str]) -> list[str]:
    return [path for path, digest in read.items() if digest and path.endswith(".py")]
