"""Lists the functions of one file, with the facts about those that are asked for."""

from __future__ import annotations

import gc

from ...model.protocol.analysis import Survey, SurveyRequest
from ..analysis.survey import survey
from ..processes.supervisor import Supervisor


def survey_file(request: SurveyRequest, _: Supervisor) -> Survey:
    # A parse makes a great many objects and no garbage.
    gc.disable()
    try:
        return survey(request)
    finally:
        gc.enable()
