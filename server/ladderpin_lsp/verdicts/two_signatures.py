"""Pairs the rungs of two pins across a change of signature, by their outlines alone."""

from __future__ import annotations

from dataclasses import replace

from ..model.bridges import Bridge
from ..model.outline import FUNCTION, owner_of
from ..model.pin import Entry
from ..model.renamed_calls import bridged_call, callees_in
from ..model.signatures import Parameter, Signature
from .renames.callees import earlier_signature, ref_behind
from .renames.following import Following
from .renames.side import Side


class TwoSignatures:
    def __init__(self, following: Following) -> None:
        self._old, self._new = Side(following.old_in_todays_names()), Side(following.new)

    def spelled_as(self, old: Entry, new: Entry) -> Entry:
        """Give the old entry, with each call spelled as the new one has the same arguments."""
        if old.fitted is None or new.fitted is None:
            return old
        then, now = self._to_common_keywords(old, new)
        if not then:
            return old
        # The bridged calls come first, ahead of those that try other values for what is new.
        spellings = {bridged_call(call, now): call for call in reversed(new.fitted.calls)}
        calls = tuple(spellings.get(bridged_call(call, then), "") for call in old.fitted.calls)
        # An answer names an argument by its place, and the shared ladder goes by position.
        return replace(old, fitted=replace(old.fitted, calls=calls), ladder="")

    def _to_common_keywords(self, old: Entry, new: Entry) -> list[dict[str, Bridge]]:
        """For each entry, give bridges that leave only the parameters which both pins have."""
        texts = (text for entry in (old, new) if entry.fitted for text in entry.fitted.calls)
        bridges: list[dict[str, Bridge]] = [{}, {}]
        for callee in {callee for text in texts for callee, _ in callees_in(text)}:
            then, now = (self._signature(side, callee, new.ref) for side in (self._old, self._new))
            if then and now and then != now:
                common = sorted({*then.names} & {*now.names})
                keywords = Signature(tuple(Parameter(name, by_position=False) for name in common))
                bridges[0][callee], bridges[1][callee] = (
                    Bridge(then, keywords),
                    Bridge(now, keywords),
                )
        return bridges

    @staticmethod
    def _signature(side: Side, callee: str, own_ref: str) -> Signature | None:
        if not (ref := ref_behind(side, callee, own_ref)):
            return None
        declaration = side.outline[ref]
        is_a_method = declaration.kind == FUNCTION and owner_of(ref) in side.outline
        is_bound = is_a_method and declaration.members[:1] in (("self",), ("cls",))
        return earlier_signature(side, ref, Signature(is_bound=is_bound)).signature
