"""What a plan has to know beyond the report of a check."""

from __future__ import annotations

from typing import Callable, NamedTuple

from ....model.functions import Function
from ....model.outcomes import Outcome


class Circumstances(NamedTuple):
    sees: Callable[[str], bool]
    """Whether this run can tell which functions a file has."""
    is_left_out: Callable[[str], bool]
    """Whether the settings leave a ref out."""
    is_too_risky: Callable[[Outcome], bool]
    """Whether a function grew an effect where there is no world, and so was not even run."""
    is_up_to_date: Callable[[Outcome], bool]
    """Whether an entry has nothing to gain from being admitted again."""
    under_its_new_name: Callable[[Outcome, Function], Outcome]
    """Judges an entry that looks renamed as if it were of that function."""
