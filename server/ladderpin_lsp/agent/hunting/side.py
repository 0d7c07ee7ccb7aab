"""One version of a function in a contained process: it explores, and answers the other's calls."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import os
import random
import re
import time
from typing import Callable

from ...model.hunts import Attempt, Attempts, SideJob, Turn
from ...model.messages import UNBOUND
from ..ambient import Watcher
from ..fitted import patterns
from ..fitted.calls import Unsupported, Value, parse_script, value_of
from ..fitted.exploring import SWEPT, VARIED
from ..fitted.kinds import Kinds
from ..fitted.names import Names
from ..fitted.performing import Performed, abridge
from ..fitted.searching import ModuleSearch
from ..fitted.tracing import lines_of
from ..fitted.trials import Ending, OutOfTime, Trial, inputs_of
from ..fitted.values import edges, near
from .corners import corners, woven
from .failures import NO_ANSWER, describe

_FIRST_BUDGET = 60


class Side:
    def __init__(self, search: ModuleSearch, job: SideJob) -> None:
        self._rng = random.Random(job.name)
        constants = [value_of(ast.parse(text, mode="eval").body, {}) for text in job.constants]
        regexes = [
            c for c in constants if type(c) is str and re.search(r"[$^]|[\])][*+?{]|\\\w", c)
        ]
        self._constants = [each for each in constants if each not in regexes]
        self._constants += [s for each in regexes[:6] for s in patterns.samples(each, self._rng, 8)]
        self._details: dict[str, tuple[str, str, bool]] = {}
        self._explorer = search.open(job.name, job.careful, self._constants, self._describe)
        own = self._explorer.clues.constants
        # In code that calls `ord`, a number may stand for a character.
        clues = self._explorer.clues
        points = [c for c in (*own, *clues.distant) if type(c) is int and "ord" in clues.names]
        self._constants += [chr(c) for c in dict.fromkeys(points) if 0x80 <= c < 0xD800][:4]
        self._words = [c for c in dict.fromkeys(own) if type(c) is str and 0 < len(c) < 12]
        self._bench = bench = self._explorer.bench
        self._edited = [
            set(range(first + offset, last + offset + 1))
            for path, spans in job.edited.items()
            for offset in [
                bench.tracer.follow(os.path.join(job.search.tree.root, *path.split("/")))
            ]
            for first, last in spans
        ]
        self._edited_lines = set().union(*self._edited)
        self._reached: set[int] = set()
        self._parents: dict[object, Trial] = {}
        self._told = 0
        self._stages: list[Callable[[], None]] = [lambda: self._explorer.explore(_FIRST_BUDGET)]
        self._stages += [self._aim, self._try_corners] if job.constants or job.edited else []
        self._stages += [self._try_edges]

    def _describe(self, text: str, done: Performed, names: Names) -> None:
        self._details[text] = describe(done, names, text)

    def take(self, turn: Turn) -> Attempts:
        bench = self._bench
        bench.performer.renderer.freeze(turn.fields)
        bench.deadline = time.monotonic() + turn.seconds
        trials: list[Trial] = []
        lost: dict[str, str] = {}
        with contextlib.suppress(OutOfTime):
            for text in turn.calls:
                trials += self._answer(text, turn.afresh, lost)
            if not turn.calls:
                self._explore(bench.work + turn.work)
        fresh = list(itertools.islice(bench.trials.values(), self._told, None))
        self._told = len(bench.trials)
        kinds = Kinds(self._explorer)
        for trial in fresh:
            if trial.answer and kinds.allow(trial):
                self._note(trial)
        attempts = [self._attempt(each, kinds) for each in (trials if turn.calls else fresh)]
        attempts = [each for each in attempts if each.call not in lost]
        if not turn.calls:
            attempts = [e for e in attempts if (e.answer or e.lost) and (e.meant or e.vouched)]
        seen = bench.performer.renderer.seen
        return Attempts(
            (*attempts, *(Attempt(text, lost=why) for text, why in lost.items())),
            {name: tuple(sorted(each)) for name, each in seen.items()},
            sum(bool(each & self._reached) for each in self._edited),
        )

    def _note(self, trial: Trial) -> None:
        """Those that reach the edit breed. A new path counts, and so does a new look of answer."""
        touched = lines_of(trial.arcs | trial.other_arcs) & self._edited_lines
        self._reached |= touched
        if trial.ending is not Ending.MISFIT and (touched or not self._edited):
            look = re.sub(
                r"[a-z]+|[A-Z]+|\d+", lambda each: "a" if each[0] > "9" else "0", trial.answer
            )
            key = frozenset(trial.arcs), len(trial.other_arcs), look[:12]
            if len(self._parents) < 200:
                self._parents.setdefault(key, trial)

    def _attempt(self, trial: Trial, kinds: Kinds) -> Attempt:
        error, site, deliberate = self._details.get(trial.text, ("", "", False))
        local = self._bench.performer.names.root[:-1] in trial.answer
        return Attempt(
            trial.text,
            "" if error in NO_ANSWER or local else abridge(trial.answer),
            trial.error if trial.error.startswith("tried") else "",
            error,
            site,
            deliberate,
            kinds.allow(trial),
            kinds.vouch_for(trial),
            trial.distance,
        )

    def _answer(self, text: str, afresh: bool, lost: dict[str, str]) -> list[Trial]:
        bench = self._bench
        try:
            script = parse_script(text)
        except Unsupported:
            return []
        if (inputs := inputs_of(bench.target, script)) is None:
            lost[text] = UNBOUND
            return []
        trial = bench.attempt_new(inputs, VARIED, script)
        if afresh or (not trial.answer and bench.interrupted):
            # Tracing slows a call, and ends it after a number of steps.
            with (
                Watcher(bench.performer.names.root) if afresh else contextlib.nullcontext() as seen
            ):
                done = bench.run(script, traced=False)
            if seen and seen.seen:
                lost[text] = f"is not deterministic: {seen.seen}"
            elif done and done.reached:
                trial.answer = done.text
                self._describe(trial.text, done, bench.performer.names)
            elif bench.interrupted:
                lost[text] = "did not finish"
        return [trial]

    def _explore(self, limit: int) -> None:
        if self._stages:
            return self._stages.pop(0)()
        explorer, parents = self._explorer, list(self._parents.values())
        while self._bench.work < limit:
            if parents and self._rng.random() < 0.25:
                inputs = self._rng.choice(parents).inputs
                found = list(itertools.islice(inputs.substitutions(self._one_corner), 12))
                explorer.add(self._rng.choice(found or [inputs]), VARIED)
            else:
                explorer.vary_one(parents if parents and self._rng.random() < 0.7 else None)

    def _one_corner(self, value: Value) -> list[Value]:
        found = [*edges(value), *corners(value) * bool(self._edited or self._constants)]
        if self._constants:
            aimed = self._near(self._rng.choice(self._constants), value)
            found = aimed if aimed and self._rng.random() < 0.4 else found + aimed
        found = [each for each in found if self._explorer.values.fits(each)]
        return [self._rng.choice(found)] if found else []

    def _near(self, constant: Value, value: Value) -> list[Value]:
        word = type(constant) is str and 0 < len(constant) < 12
        return [*near(constant, value), *(woven(constant, self._words, value) if word else ())]

    def _bases(self, most: int) -> list[Trial]:
        best = self._explorer.best()
        ranked = sorted(self._parents.values(), key=lambda each: (each.ending, each.distance))
        return [*ranked[: most - 1], *filter(None, [best])]

    def _aim(self) -> None:
        for base, constant in itertools.product(self._bases(4), self._constants[:40]):
            self._explorer.substitute(base.inputs, functools.partial(self._near, constant), 24)

    def _try_corners(self) -> None:
        for base in self._bases(5):
            self._explorer.substitute(base.inputs, corners, 150, VARIED)

    def _try_edges(self) -> None:
        for base in self._bases(8):
            self._explorer.substitute(base.inputs, edges, 40, SWEPT)
