"""Tries bridges for the entries whose calls were written for another signature."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Callable

from ...model.calls import Value, parse_value, spell
from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.pin import Entry
from ...model.signatures import Parameter, Suggestions
from ...verdicts import bridge_values, bridging, phrases
from ...verdicts.compare import with_a_note
from .signatures import ChangedSignatures, Gap

_MOST_LIKELY, _MOST_GUESSES = 32, 40
_A_ROUND = 8
_MOST_THAT_DO_NOT_FINISH = 3
_PLAIN_KINDS = {"int", "float", "bool"}

Judge = Callable[[Sequence[tuple[Entry, Function]]], list[Outcome]]
_Slot = tuple[str, str]
"""The ref of a callee, and a parameter of it that needs a value."""
_Values = tuple[str, ...]
"""One for each slot."""


def with_bridges(
    signatures: ChangedSignatures, outcomes: Sequence[Outcome], judge: Judge
) -> list[Outcome]:
    """Judge again, on its best bridge, each outcome that a change of signature may explain."""
    searches = {
        index: _Search(outcome, gaps, signatures)
        for index, (outcome, gaps) in enumerate(zip(outcomes, signatures.gaps_in(outcomes)))
        if gaps
    }
    # They go in step, so that one import serves all the functions of a module.
    rounds = [search.rounds() for search in searches.values()]
    while batch := [each for one in rounds for each in next(one, ())]:
        pairs = [(search.entry_with(values), search.function) for search, values in batch]
        for (search, values), outcome in zip(batch, judge(pairs)):
            search.tried[values] = outcome
    return [searches[n].result() if n in searches else each for n, each in enumerate(outcomes)]


class _Search:
    """Looks for the values with which one entry keeps its answers."""

    def __init__(
        self, outcome: Outcome, gaps: Sequence[Gap], signatures: ChangedSignatures
    ) -> None:
        assert outcome.entry and outcome.function
        self._as_pinned, self._entry, self.function = outcome, outcome.entry, outcome.function
        self._gaps = gaps
        self._slots: dict[_Slot, tuple[Parameter, Suggestions]] = {
            (gap.ref, name): (gap.bridge.after.get(name), signatures.suggestions(gap.ref, name))
            for gap in gaps
            for name in gap.bridge.added
        }
        self._guessed: set[_Values] = set()
        self.tried: dict[_Values, Outcome] = {}

    def entry_with(self, values: _Values) -> Entry:
        chosen = dict(zip(self._slots, values))
        bridges = {
            callee: replace(gap.bridge, added={n: chosen[gap.ref, n] for n in gap.bridge.added})
            for gap in self._gaps
            for callee in gap.callees
        }
        refs = tuple(ref for gap in self._gaps for ref in gap.declarations)
        keeps_shared = not any(gap.moves_the_shared_ladder for gap in self._gaps)
        return bridging.bridged_entry(self._entry, bridges, refs, keeps_shared)

    def rounds(self) -> Generator[list[tuple[_Search, _Values]], None, None]:
        """Give what to try next. The outcomes must be in `tried` before it is asked again."""
        yield from self._in_rounds(self._likely(), _MOST_LIKELY)
        for position in range(len(self._slots)):
            yield from self._in_rounds(self._guesses(position), _MOST_GUESSES // len(self._slots))

    def _in_rounds(
        self, candidates: Iterable[_Values], most: int
    ) -> Iterator[list[tuple[_Search, _Values]]]:
        if self._is_over():
            return
        pending = [values for values in dict.fromkeys(candidates) if values not in self.tried]
        del pending[most:]
        while pending and not self._is_over():
            size = _A_ROUND if self.tried and not self._unfinished() else 1
            yield [(self, values) for values in pending[:size]]
            del pending[:size]

    def _unfinished(self) -> int:
        rungs = map(bridging.fitted_rungs, self.tried.values())
        return sum(any(rung.lost for rung in some) for some in rungs)

    def _is_over(self) -> bool:
        is_found = any(not any(bridging.distance(outcome)) for outcome in self.tried.values())
        return is_found or self._unfinished() >= _MOST_THAT_DO_NOT_FINISH

    def _likely(self) -> Iterator[_Values]:
        """Combine the suggestions, those that are early in their lists first."""
        lists = [suggestions.likely for _, suggestions in self._slots.values()]
        neutral = (each.neutral or ("None",) for _, each in self._slots.values())
        places = [tuple(0 for _ in lists)]
        for place in places:
            yield tuple(texts[index] for texts, index in zip(lists, place))
            if len(places) == 1:
                yield from itertools.islice(
                    itertools.product(*neutral), _A_ROUND * (len(lists) > 1)
                )
            for slot, texts in enumerate(lists):
                following = (*place[:slot], place[slot] + 1, *place[slot + 1 :])
                if following[slot] < len(texts) and len(places) < _MOST_LIKELY:
                    places += {following}.difference(places)

    def _guesses(self, position: int) -> Iterator[_Values]:
        """Vary one value of the closest bridge so far, by what the answers and the code suggest."""
        best = self._closest()
        before, after = best[:position], best[position + 1 :]
        parameter, suggestions = list(self._slots.values())[position]
        alike = {
            values[position]: bridging.fitted_rungs(outcome)
            for values, outcome in self.tried.items()
            if (values[:position], values[position + 1 :]) == (before, after)
        }
        guesses: list[Value] = [*bridge_values.solved(alike), *map(parse_value, suggestions.nearby)]
        guesses += bridge_values.in_rungs(alike[best[position]])
        for value in filter(parameter.allows, guesses):
            if (values := (*before, spell(value), *after)) not in self.tried:
                self._guessed.add(values)
                yield values

    def _closest(self) -> _Values:
        def rank(values: _Values) -> tuple[bool, bridging.Distance]:
            distance = bridging.distance(self.tried[values])
            size = len(bridging.fitted_rungs(self.tried[values]))
            if 2 * distance.differing <= size:
                return False, distance
            # A value that keeps only a few answers may do so by luck, so the likelier one wins.
            is_a_way_in = all_raise and not bridging.only_raises(self.tried[values])
            return values in self._guessed and not is_a_way_in, distance._replace(differing=size)

        likely = (outcome for values, outcome in self.tried.items() if values not in self._guessed)
        all_raise = all(map(bridging.only_raises, likely))
        return min(self.tried, key=rank)

    def result(self) -> Outcome:
        values = self._closest()
        outcome, as_pinned = self.tried[values], self._as_pinned
        assert outcome.entry and outcome.entry.bridged
        change = bridging.signature_in_words(outcome.entry.bridged.bridges, self._subjects())
        is_made_up = bridging.only_raises(outcome) and not self._are_vouched_for(values)
        if is_made_up and as_pinned.verdict is Verdict.ARITY:
            names = phrases.some([f"`{name}`" for _, name in self._slots], "and")
            return with_a_note(as_pinned, f"{change}; no value was found for {names}")
        is_no_better = bridging.distance(as_pinned) < bridging.distance(outcome)
        if is_no_better or outcome.verdict is Verdict.ARITY:
            return with_a_note(as_pinned, change)
        note = phrases.joined(change, bridging.bridge_in_words(outcome))
        return with_a_note(bridging.with_values_for_the_way_back(outcome), note)

    def _subjects(self) -> Mapping[str, str]:
        others = (gap for gap in self._gaps if self.function.ref not in gap.declarations)
        return {callee: gap.ref.rpartition("::")[2] for gap in others for callee in gap.callees}

    def _are_vouched_for(self, values: _Values) -> bool:
        """Whether a caller, the old code or a plain hint says that the function takes them."""
        return all(
            text in (*suggestions.passed, *parameter.members)
            or (bool(parameter.kinds) and _PLAIN_KINDS.issuperset(parameter.kinds))
            for text, (parameter, suggestions) in zip(values, self._slots.values())
        )
