"""The one door to rungs that are still as an earlier release recorded them.

They are asked as that release asked them: with no world, and for a line of text. The answers are
then upgraded as the pinned ones were, so that the rest of the engine compares them like any others.
"""

from __future__ import annotations

from dataclasses import replace

from ...model.effects import AS_TEXT
from ...model.functions import Function
from ...model.pin import Fitted
from ...model.protocol.run import Run, RunRequest, Subject
from ...model.refs import path_of
from ...pinfile.legacy.format1 import Format1Ladder
from ..inventory.inventory import Inventory
from .precautions import grown_effect


def replay_as_recorded(inventory: Inventory, fitted: Fitted, function: Function) -> Run:
    ladder, agents = Format1Ladder.of(fitted), inventory.agents
    if grown := grown_effect(inventory, function, ladder.effects):
        return Run(failure=grown)
    tree, fields = replace(inventory.tree, siblings={}), {**ladder.fields, AS_TEXT: ()}
    subject = Subject(
        tree, path_of(function.ref), function.site.name, 0, None, fitted.calls, fields
    )
    (run,) = agents.run_imported([RunRequest(subject, agents.seconds)], inventory.task, "Probing")
    return replace(run, answers=tuple(map(ladder.upgraded, run.answers, fitted.answers)))
