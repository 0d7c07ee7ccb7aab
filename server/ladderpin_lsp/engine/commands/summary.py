"""Compares a pin with that of a git revision. None of the project's code is run."""

from __future__ import annotations

import contextlib
import sys
import tempfile
from pathlib import Path

from ...model.pin import Pin
from ...model.protocol.common import Ladder
from ...pinfile import store
from ...pool.pool import Pool
from ...pool.process import Launch
from ...pool.task import Task
from ...verdicts.summary import Summary, summary
from ..project import git
from ..project.locate import real
from ..project.pin_in_git import files_at


def summary_since(pin_path: Path, revision: str) -> tuple[Summary, str]:
    """With the commit. A revision that has no such pin protected nothing."""
    new, path = store.read(pin_path), real(pin_path)
    commit = git.commit_of(path.parent, revision)
    if not (files := files_at(commit, path)):
        return summary(Pin({}, {}, {}), new, {}), commit
    old = store.parse(Path(f"{commit[:7]}:{path.name}"), files)
    vectors = [{each.vector for each in pin.entries.values()} for pin in (old, new)]
    return summary(old, new, _shared_ladders() if vectors[0] - vectors[1] else {}), commit


def _shared_ladders() -> dict[str, Ladder]:
    """A pin has only the answers to their inputs. Our own agent has those, far from the project."""
    with (
        tempfile.TemporaryDirectory(prefix="ladderpin-") as folder,
        contextlib.closing(Pool(Launch(sys.executable, folder), size=1)) as pool,
    ):
        return {each.key: each for each in pool.hello(Task()).ladders}
