"""Which of a call's acts in the world are part of its answer."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ...model import effects
from ..world.journal import Act


def is_asked(act: Act, kinds: Collection[str] | None) -> bool:
    """With `kinds` None, as when the function is first pinned, every act is."""
    kind = effects.KIND_OF.get(act.verb)
    return kind is None or kinds is None or kind in kinds


def first_unasked(acts: Iterable[Act], kinds: Collection[str] | None) -> str:
    """Words for an effect that has grown. A `print` that someone added is none."""
    for act in acts:
        if act.verb != effects.PRINTS and not is_asked(act, kinds):
            place = f" ({act.place})" if act.place else ""
            return f"it {effects.in_words(act.target, act.verb)}{place}"
    return ""
