"""Texts for code that parses: fields joined by its separators, and tokens added one at a time."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Callable

from ..seeds.clues import Clues
from ..trial_runner import TrialRunner
from ..trials import Ending, Inputs, Trial

_FIELDS = ("abc", "1")
_USUAL_MARKS = [" ", ",", ":", "."]
_MOST_FIELDS, _MOST_SEPARATORS = 6, 4
_WORDS_TO_PAIR = 6
_FEWEST_TOKENS, _MOST_TOKENS = 3, 48
_LONGEST_TO_SPLICE, _TEXTS_TO_SPLICE = 8, 2
_LONGEST_TOKEN, _LONGEST_SENTENCE = 24, 90


def _with_text(inputs: Inputs, name: str, text: str) -> Inputs:
    return replace(inputs, values={**inputs.values, name: text})


def spliced(inputs: Inputs, clues: Clues) -> Iterator[Inputs]:
    """With each short string of the function's own at either end of a text."""
    own = (each for each in dict.fromkeys(clues.constants) if type(each) is str)
    words = [each for each in own if 0 < len(each) <= _LONGEST_TO_SPLICE]
    texts = [(name, e) for name, e in inputs.values.items() if type(e) is str and len(e) > 2]
    for name, text in texts[:_TEXTS_TO_SPLICE]:
        bare = re.sub(r"^\W+", "", text)
        for word in words:
            for each in (word + bare, word + text[len(word) :], text[: -len(word)] + word):
                yield _with_text(inputs, name, each)


def _tokens(clues: Clues) -> list[str]:
    """What its patterns match comes first, since a parser's own constants may only name those."""
    words = dict.fromkeys(e for e in (*clues.matches, *clues.constants) if type(e) is str)
    return [each for each in words if 0 < len(each) <= _LONGEST_TOKEN][:_MOST_TOKENS]


def in_fields(trial: Trial, name: str, clues: Clues) -> Iterator[Inputs]:
    """For each mark that the code splits a text at.

    If it refuses every text and shows no mark, the splitting may be done in another module.
    """
    base = trial.inputs
    marks = clues.separators or (_USUAL_MARKS if trial.ending is not Ending.RETURNED else [])
    words = [each for each in _tokens(clues) if each.strip() and each not in clues.separators]
    words = [*words[: _WORDS_TO_PAIR // 2], *words[-_WORDS_TO_PAIR // 2 :]]
    for mark in marks[:_MOST_SEPARATORS]:
        for number, field in itertools.product(range(2, _MOST_FIELDS + 1), _FIELDS):
            yield _with_text(base, name, mark.join([field] * number))
    for pair in itertools.permutations(dict.fromkeys(words), 2):
        for mark in clues.separators[:1]:
            yield _with_text(base, name, mark.join(pair))


def grow(
    base: Trial,
    name: str,
    clues: Clues,
    runner: TrialRunner,
    add: Callable[[Inputs], Trial],
    limit: int,
) -> None:
    """A parser gets further with each token that it expects, even if it then refuses the text."""
    tokens, seen = _tokens(clues), base.arcs | base.other_arcs
    joints = [" ", ""] if " " in clues.separators else ["", " "]
    good = [str(base.inputs.values[name])] if base.ending is Ending.RETURNED else []
    stems = ["", *good] if len(tokens) >= _FEWEST_TOKENS else []
    paths: set[object] = set()
    while stems and runner.work < limit:
        stem, found = stems.pop(), list[tuple[int, str]]()
        for joint in joints:
            for token in tokens if stem or not joint else ():
                trial = add(_with_text(base.inputs, name, text := stem + joint + token))
                arcs = trial.arcs | trial.other_arcs
                # To get as far by more steps may be to get past one more token.
                path = frozenset(arcs), trial.steps if trial.ending is Ending.REFUSED else 0
                if trial.ending <= Ending.REFUSED and len(text) < _LONGEST_SENTENCE:
                    if not arcs <= seen or (path not in paths and not found and len(stems) < 2):
                        found.append((len(arcs - seen), text))
                    paths.add(path)
                    seen |= arcs
            if any(new for new, _ in found):
                break
        stems += [text for _, text in sorted(found)]
