"""What one check of a pin gave."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from ...engine.project.config import Config, read_config
from ...engine.project.locate import Project
from ...model.errors import LadderpinError
from ...model.frozen import frozen
from ...model.outcomes import Outcome, Report


@frozen
class Result:
    project: Project
    report: Report

    @cached_property
    def by_path(self) -> dict[str, list[Outcome]]:
        found = defaultdict(list)
        for outcome in self.report.outcomes:
            found[outcome.path].append(outcome)
        return dict(found)

    @cached_property
    def folders(self) -> set[Path]:
        return {(self.project.root / path).parent for path in self.report.surveys}

    @cached_property
    def config(self) -> Config:
        with contextlib.suppress(LadderpinError):
            return read_config(self.project.root)
        return Config()
