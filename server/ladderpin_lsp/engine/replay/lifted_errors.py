"""Places the exceptions of lifted source in the file that it was lifted from.

A run of lifted source is kept for as long as that text is the same, while its lines in the file
move. So they are looked up each time that the run is used.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from ...model.answers.codes import RAISED, Answer
from ...model.error_details import LIFTED
from ...model.protocol.common import Tree
from ...model.protocol.run import Run, Subject
from ...model.source import read_for_display
from ...syntax.lifted_lines import lines_in_the_file


def lacks_details(run: Run, pinned: Sequence[str]) -> bool:
    """Whether it has a new exception that it did not describe, as when it ran for another pin."""
    pairs = zip(run.answers, pinned)
    return any(now.code == RAISED != was and now.details is None for now, was in pairs)


def with_real_lines(run: Run, subject: Subject, tree: Tree) -> Run:
    if not run.names_a_line:
        return run
    path = subject.path
    # Git may have been told to overlook local edits, and then the file is not what was lifted.
    saved = "" if path in tree.committed else read_for_display(os.path.join(tree.root, path))
    lines = lines_in_the_file(subject.lifted or "", tree.unsaved.get(path, saved).lstrip("\ufeff"))

    def placed(answer: Answer) -> Answer:
        if answer.details is None or answer.details.path != LIFTED:
            return answer
        line = lines.get(answer.details.line, 0)
        return replace(
            answer, details=replace(answer.details, path=path if line else "", line=line)
        )

    return replace(run, answers=tuple(map(placed, run.answers)))
