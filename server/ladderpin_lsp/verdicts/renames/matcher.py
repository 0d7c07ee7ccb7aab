"""The one matcher of renames and moves. It goes by structure and use, and runs nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...model.outline import (
    CLASS,
    FUNCTION,
    VALUE,
    Outline,
    is_file,
    last_word,
    owner_of,
    split_name,
)
from ...model.refs import path_of
from ...model.renames import Renames
from . import members
from .files import moved_files
from .likeness import overlap, replaced_uses, replacements
from .side import Side
from .slips import Slip, slips_in

_PLAUSIBLE, _SURE, _SURE_IN_ANOTHER_FILE = 0.5, 0.6, 0.8
"""Shares of their parts that two declarations have in common."""
_KEPT_IF_GROWN = 0.8
"""Code that holds all of an old function may be that function, or may have absorbed it."""
_FEWEST_PARTS = {FUNCTION: 8, CLASS: 3, VALUE: 3}
"""Anything smaller resembles too much else."""
_CLEAR_LEAD = 0.2
_MOST_PAIRS_ACROSS_FILES = 10_000


class _Rank(NamedTuple):
    is_the_same: bool
    """But for names that were renamed as well."""
    has_its_uses: bool
    """Whether code that is otherwise unedited uses the new one where it used the old."""
    is_in_its_place: bool
    share: float
    is_sure: bool

    def is_ahead_of(self, other: _Rank) -> bool:
        if self[:3] != other[:3]:
            return self[:3] > other[:3]
        return self.share >= other.share + _CLEAR_LEAD


def match(old: Outline, new: Outline, told: Mapping[str, str]) -> Renames:
    """`told` has what is known already. Whatever of it does not fit these outlines is ignored."""
    sides = Side(old), Side(new)
    found = _Matcher(*sides, told, {}).renames()
    slips = slips_in(found, *sides, told)
    return _Matcher(*sides, told, slips).renames() if slips else found


class _Matcher:
    def __init__(
        self, old: Side, new: Side, told: Mapping[str, str], slips: Mapping[str, Slip]
    ) -> None:
        """The names in `slips` are left in doubt."""
        self._old, self._new = old, new
        self._slips = slips
        self._told = {
            name: now
            for name, now in told.items()
            if name in old.names and now in new.names and not self._is_still_there(name)
        }
        self._pairs: dict[str, str] = {}
        """Every name that is matched, with what it is now."""
        self._taken = {each for each in new.names if self._is_still_there(each)}
        self._doubts: dict[str, list[str]] = {}
        self._replaced: set[tuple[str, str]] = set()
        self._replaced_in_unedited_code: set[tuple[str, str]] = set()
        self._new_words: dict[str, set[str]] = defaultdict(set)
        self._gained_words = set(map(last_word, new.names - old.names))
        self._lost_words = set(map(last_word, old.names - new.names))

    def _is_still_there(self, name: str) -> bool:
        """A class that has become another name for a new one has been renamed."""
        before, now = self._old.outline.get(name), self._new.outline.get(name)
        if before and now and before.kind == CLASS:
            return now.kind == CLASS
        return name in self._old.names and name in self._new.names

    def renames(self) -> Renames:
        for name in sorted(self._taken):
            if is_file(name) or name in self._old.outline:
                self._pair(name, name)
        for name, now in sorted({**moved_files(self._old, self._new), **self._told}.items()):
            self._pair(name, now)
        self._follow_owners()
        self._match_namesakes()
        matched = -1
        while matched < len(self._pairs):
            matched = len(self._pairs)
            self._follow_owners()
            self._match_members()
            self._match_by_likeness()
            self._match_files_by_their_contents()
        own = {name: now for name, now in self._pairs.items() if now != self._carried(name)}
        doubts = {
            name: free
            for name, candidates in self._doubts.items()
            if name not in self._pairs
            if (free := tuple(each for each in candidates if each not in self._taken))
        }
        whys = {name: slip.why for name, slip in self._slips.items() if name in doubts}
        return Renames(dict(sorted(own.items())), dict(sorted(doubts.items())), whys)

    def _carried(self, name: str) -> str:
        """What it would be, had it only gone along with its owner."""
        owner, rest = split_name(name)
        return (self._pairs.get(owner) or self._carried(owner)) + rest if owner else name

    def _pair(self, name: str, now: str) -> None:
        if name in self._slips:
            return self._doubt(name, self._slips[name].candidates)
        self._pairs[name] = now
        self._taken.add(now)
        if last_word(name) != last_word(now) and not is_file(name):
            self._new_words[last_word(name)].add(last_word(now))
        before, after = self._old.outline.get(name), self._new.outline.get(now)
        if before and after and before.uses != after.uses:
            words = set(replaced_uses(before, after))
            self._replaced |= words
            if before.shape == after.shape:
                self._replaced_in_unedited_code |= words

    def _gone(self) -> list[str]:
        return [ref for ref in sorted(self._old.outline) if ref not in self._pairs]

    def _free(self, refs: Iterable[str], like: str) -> list[str]:
        kind = self._old.outline[like].kind
        return [e for e in refs if e not in self._taken and self._new.outline[e].kind == kind]

    def _is_a_class_now(self, name: str) -> bool:
        now = self._new.outline.get(self._pairs.get(name, ""))
        return now is not None and now.kind == CLASS

    def _follow_owners(self) -> None:
        """What a file or a class still has under its old name, or now inherits."""
        for ref in self._gone():
            owner = owner_of(ref)
            if owner not in self._pairs:
                continue
            if self._is_a_class_now(owner):
                now = self._new.member(self._pairs[owner], last_word(ref))
            else:
                now = self._carried(ref)
            found = self._new.outline.get(now)
            if found and (found.kind == CLASS) == (self._old.outline[ref].kind == CLASS):
                self._pair(ref, now)

    def _match_namesakes(self) -> None:
        gone = (each for each in self._gone() if is_file(owner_of(each)))
        self._settle({ref: self._free(self._new.namesakes(last_word(ref)), ref) for ref in gone})

    def _settle(self, candidates: Mapping[str, Sequence[str]]) -> None:
        """Pairs each name with its only candidate, unless another name claims that too."""
        claims = Counter(each for found in candidates.values() for each in found)
        for name, found in candidates.items():
            if len(found) == 1 and claims[found[0]] == 1:
                self._pair(name, found[0])
            elif found:
                self._doubt(name, found)

    def _doubt(self, name: str, candidates: Sequence[str]) -> None:
        declaration = self._old.outline.get(name)
        if declaration is None or declaration.kind != VALUE:
            self._doubts[name] = list(candidates)

    def _match_files_by_their_contents(self) -> None:
        """Where everything in one was renamed as well."""
        for path in sorted(self._old.files - self._pairs.keys()):
            homes = {path_of(self._pairs[e]) for e in self._old.children(path) if e in self._pairs}
            if len(homes) == 1 and homes.isdisjoint(self._taken):
                self._pair(path, homes.pop())

    def _match_members(self) -> None:
        for ref, now in list(self._pairs.items()):
            before, after = self._old.outline.get(ref), self._new.outline.get(now)
            if before and after and before.kind == after.kind and before.members != after.members:
                found = members.candidates(self._old, ref, self._new, now, self._replaced)
                self._settle(
                    {
                        name: [each for each in candidates if each not in self._taken]
                        for name, candidates in found.items()
                        if name not in self._pairs
                    }
                )

    def _match_by_likeness(self) -> None:
        gone = [ref for ref in self._gone() if not self._has_namesakes(ref)]
        came = [e for e in sorted(self._new.outline.keys() - self._taken) if is_file(owner_of(e))]
        may_try_all = len(gone) * len(came) <= _MOST_PAIRS_ACROSS_FILES
        ranks: dict[str, dict[str, _Rank]] = defaultdict(dict)
        claims: dict[str, dict[str, _Rank]] = defaultdict(dict)
        for ref in gone:
            self._doubts.pop(ref, None)
            for candidate in self._free(self._places_for(ref, came, may_try_all), ref):
                if rank := self._rank(ref, candidate):
                    ranks[ref][candidate] = claims[candidate][ref] = rank
        for ref, found in ranks.items():
            best = max(found, key=lambda each: found[each])
            rivals = [rank for each, rank in found.items() if each != best]
            rivals += [rank for each, rank in claims[best].items() if each != ref]
            if found[best].is_sure and all(map(found[best].is_ahead_of, rivals)):
                self._pair(ref, best)
            else:
                self._doubt(ref, sorted(found))

    def _has_namesakes(self, ref: str) -> bool:
        return is_file(owner_of(ref)) and bool(self._free(self._new.namesakes(last_word(ref)), ref))

    def _places_for(self, ref: str, came: Sequence[str], may_try_all: bool) -> list[str]:
        owner = owner_of(ref)
        if self._is_a_class_now(owner):
            return [e for c in self._new.lineage(self._pairs[owner]) for e in self._new.children(c)]
        if not is_file(owner):
            return []
        home, shape = self._pairs.get(owner), self._old.outline[ref].shape
        return [
            each
            for each in came
            if may_try_all or path_of(each) == home or self._new.outline[each].shape == shape
        ]

    def _rank(self, ref: str, candidate: str) -> _Rank | None:
        """None if it is not even plausible."""
        before, after = self._old.outline[ref], self._new.outline[candidate]
        words = last_word(ref), last_word(candidate)
        if any(each.startswith("__") and each.endswith("__") for each in words):
            return None
        common = overlap(self._old, ref, self._new, candidate)
        is_in_its_place = owner_of(candidate) == self._pairs.get(owner_of(ref))
        is_the_same = self._is_the_same(ref, candidate)
        has_its_uses = words in self._replaced_in_unedited_code
        least = _SURE if is_in_its_place or words in self._replaced else _SURE_IN_ANOTHER_FILE
        is_alike = common.share >= least and common.shared >= _FEWEST_PARTS[before.kind]
        takes_the_same = before.kind != FUNCTION or before.size == after.size
        is_sure = is_the_same or (takes_the_same and (has_its_uses or is_alike))
        if before.kind == VALUE:
            # Two constants may well have one value.
            is_sure = has_its_uses or (is_the_same and words in self._replaced)
        has_grown = common.kept >= _KEPT_IF_GROWN and takes_the_same
        is_plausible = has_its_uses or (
            is_in_its_place and (common.share >= _PLAUSIBLE or has_grown)
        )
        if not (is_sure or is_plausible):
            return None
        return _Rank(is_the_same, has_its_uses, is_in_its_place, common.share, is_sure)

    def _is_the_same(self, ref: str, candidate: str) -> bool:
        before, after = self._old.outline[ref], self._new.outline[candidate]
        if not before.shape or before.shape != after.shape:
            return False
        shapes = [
            sorted(side.outline[each].shape for each in side.children(owner))
            for side, owner in ((self._old, ref), (self._new, candidate))
        ]
        own = {*replacements(before.members, after.members), *zip(before.members, after.members)}
        return shapes[0] == shapes[1] and all(
            words in own or self._may_be_renamed(*words) for words in replaced_uses(before, after)
        )

    def _may_be_renamed(self, word: str, new_word: str) -> bool:
        if word in self._new_words:
            return new_word in self._new_words[word]
        return word in self._lost_words and new_word in self._gained_words
