"""Lists the functions of one file that differ between two trees."""

from __future__ import annotations

from ...model.protocol.analysis import ChangedFunctions, ChangedFunctionsRequest
from ..analysis import edits
from ..processes.supervisor import Supervisor


def compare_file(request: ChangedFunctionsRequest, _: Supervisor) -> ChangedFunctions:
    return edits.changed_functions(request)
