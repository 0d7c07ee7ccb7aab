"""Compares the files of two trees, without running them."""

from __future__ import annotations

from ...model.protocol.analysis import (
    ChangedFunctions,
    ChangedFunctionsRequest,
    ImportEffects,
    ImportEffectsRequest,
)
from ..analysis.changed_functions import changed_functions
from ..analysis.outside.touches import touches


def compare_file(request: ChangedFunctionsRequest, _: object) -> ChangedFunctions:
    return changed_functions(request)


def compare_imports(request: ImportEffectsRequest, _: object) -> ImportEffects:
    return touches(request)
