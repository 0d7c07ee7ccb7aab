"""Lists the functions and constructors that a baseline calls in another way than today's code."""

from __future__ import annotations

from functools import cached_property

from ...model.bridges import CONVERTIBLE
from ...model.outline import VALUE, last_word, owner_of
from ...model.paths import is_support_file
from ...model.refs import name_of, path_of
from ...model.signatures import Parameter, Signature
from ...verdicts.renames.calls import CONSTRUCTORS
from ...verdicts.renames.side import Side
from ..replay.signatures import read_signatures
from .versions import Pair, Versions

_SELDOM_MERELY_HINTED = {*CONVERTIBLE} - {"int", "float", "str", "list", "tuple", "set"}


class Reshaped:
    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._earlier = versions.earlier

    @cached_property
    def names_then(self) -> Side:
        """The outline of the baseline, as far as the edits concern it, with the renames applied."""
        following = self._earlier.following
        if following.old:
            return Side(following.old_in_todays_names())
        return Side(self._earlier.outline({*self._edited, *map(path_of, self._versions.pairs)}))

    @cached_property
    def _edited(self) -> set[str]:
        source = (path for path in self._earlier.differing_files if path.endswith(".py"))
        return {path for path in source if not is_support_file(path)}

    @cached_property
    def signatures(self) -> dict[str, Signature]:
        """Today's signature of each, by the ref of the function or of the class."""
        earlier, confirmer = self._earlier, self._versions.confirmer
        then, now = earlier.outline(self._edited), earlier.outline_now(self._edited)
        edited = (
            owner_of(ref) if last_word(ref) in CONSTRUCTORS else ref
            for ref, today in now.items()
            if today.kind != VALUE and then.get(earlier.ref_then(ref)) != today
        )
        refs = {ref: earlier.ref_then(ref) for ref in edited if earlier.ref_then(ref) in then}
        old = read_signatures(confirmer.agents, earlier.tree, refs.values(), confirmer.task)
        new = read_signatures(confirmer.agents, confirmer.tree, refs, confirmer.task)
        words = earlier.following.word_pairs
        return {
            ref: today
            for ref, today in new.items()
            if refs[ref] in old and not _takes_the_same_calls(old[refs[ref]], today, words)
        }

    def concerning(self, pair: Pair) -> list[str]:
        """Give those that its calls may go to: itself, and the classes that it uses."""
        outermost = {name_of(ref).partition(".")[0] for ref in (pair.ref, *pair.new.parts)}
        return [
            ref
            for ref in self.signatures
            if ref == pair.ref or "." in name_of(ref) or ref in self.names_then.classes
            if name_of(ref).partition(".")[0] in outermost
        ]

    def concerns(self, ref: str) -> bool:
        return ref in self._versions.pairs and bool(self.concerning(self._versions.pairs[ref]))

    def earlier_parameters(self, ref: str) -> tuple[str, ...] | None:
        """Give the parameters that a function had, if it is one of these."""
        key = owner_of(ref) if last_word(ref) in CONSTRUCTORS else ref
        then = self.names_then.outline.get(ref) if key in self.signatures else None
        return then.members if then else None


def _takes_the_same_calls(old: Signature, new: Signature, renames: set[tuple[str, str]]) -> bool:
    """True if at most some options were added behind the others, or some hints."""

    def is_alike(then: Parameter, now: Parameter) -> bool:
        if then.name != now.name and (then.name, now.name) not in renames:
            return False
        is_stricter = now.is_required > then.is_required or now.by_position < then.by_position
        return not (is_stricter or now.by_keyword < then.by_keyword or _is_retyped(then, now))

    placed = [each for each in new.parameters if each.by_position or each.name in old.names]
    kept = [*placed, *(each for each in new.parameters if each not in placed)]
    added = kept[len(old.parameters) :]
    has_them_all = len(kept) >= len(old.parameters) and all(map(is_alike, old.parameters, kept))
    return has_them_all and not any(parameter.is_required for parameter in added)


def _is_retyped(then: Parameter, now: Parameter) -> bool:
    if then.hint == now.hint or not now.kinds:
        return False
    if then.kinds:
        return not {*then.kinds} <= {*now.kinds}
    return bool(now.members) or _SELDOM_MERELY_HINTED.issuperset(now.kinds)
