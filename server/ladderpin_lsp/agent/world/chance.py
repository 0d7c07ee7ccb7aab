"""Random numbers and the machine's identity, which differ from one attempt at a call to the next.

What moves with them is left out of the answer, so one draw more or less is no change.
"""

from __future__ import annotations

import contextlib
import functools
import os
import random
import re
import sys
from collections.abc import Iterator
from typing import Any, Callable

from . import patching
from .generated import Generated
from .part import Part, Stage

LOW, HIGH = 1, 2
"""These attempts draw the extremes, so that a rare branch is not taken for one that never runs."""
_EXTREME_DRAWS = 8
"""A loop that draws until it likes the number has to end."""
_SIZE_OF_AN_ID, _FIRST_ID = 16, 0x5A3C_0000
_ALMOST_ONE = 1 - 2**-53
_SOURCES = ("random", "secrets", "uuid")

_SYSTEMS = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}

_Generator = random.Random
_real_seed = random.Random.seed


def _of_another_build(version: str, draw: int) -> str:
    """For the gate's runs. Libraries parse the compiler's part, so that stays."""
    build = f"(another, Jan {draw % 28 + 1} 2000, 00:00:00)"
    version = re.sub(r"^(\d+\.\d+)\.\d+", rf"\1.{90 + draw}", version)
    return re.sub(r"\([^()]*\d:\d\d:\d\d\)", build, version)


class Chance(Part):
    def __init__(self, stage: Stage, hooks: patching.ImportHooks, draw: int) -> None:
        super().__init__(stage)
        self._draw = draw
        self._name = ""
        self._hooks = hooks
        self._last_id = _FIRST_ID
        self._of_the_test: random.Random | None = None
        self._in_a_search = False
        self.generated: Generated | None = None
        self._source = _Generator(0)
        self._started = self._steady = False
        self._seeded: random.Random | None = None
        """Behind the `random` module, once the code has given it a seed."""
        self._hold_the_random_module()
        patching.replace(os, "urandom", self._bytes)
        patching.replace(os, "getrandom", lambda size, flags=0: self._bytes(size))
        vars(random)["_urandom"] = os.urandom
        self._vary(os, "getpid getppid getuid geteuid getgid", lambda: self.number(2, 60_000))
        self._vary(os, "getlogin", self._word)
        if draw:
            sys.version = _of_another_build(sys.version, draw)
        hooks.when_imported("getpass", lambda it: self._vary(it, "getuser", self._word))
        hooks.when_imported("socket", self._hold_socket)
        hooks.when_imported("platform", self._hold_platform)
        hooks.when_imported("uuid", self._hold_uuid)

    def reset(self) -> None:
        self._started = False
        self._shared.seed()

    keep = reset

    def remember_what_is_generated(self) -> Generated:
        if self.generated is None:
            self.generated = Generated()
            self.generated.install(self._hooks, type(self._shared))
        return self.generated

    def start_again(self, name: str, in_a_search: bool) -> None:
        """Draws by this name from now on, so that no test repeats the ids of another.

        A seed that the code has set stays.
        """
        self._in_a_search, self._of_the_test = in_a_search, None
        self._started, self._name = False, f" {name}"
        if in_a_search:
            self.hold_the_inputs(name)

    def hold_the_inputs(self, name: str) -> None:
        """What tests draw from now on is the same in every attempt, whatever the project draws.

        What a library draws for them counts only in a search, since an edit to a model can move it.
        """
        self._of_the_test = _Generator(name)

    @contextlib.contextmanager
    def holding_the_inputs(self, name: str) -> Iterator[None]:
        outer = self._of_the_test
        self.hold_the_inputs(name)
        try:
            yield
        finally:
            self._of_the_test = outer

    @contextlib.contextmanager
    def steady(self) -> Iterator[None]:
        """What we draw on the code's behalf, such as a session key, is the same in every run."""
        outer = self._source, self._steady
        self._source, self._steady = _Generator(self.stage.journal.steady_uses), True
        self.stage.journal.steady_uses += 1
        try:
            yield
        finally:
            self._source, self._steady = outer

    def _next(self) -> random.Random:
        if self._steady:
            return self._source
        through = None if self._in_a_search else _SOURCES
        if self._of_the_test and self.stage.callers.a_test_calls(through):
            return self._of_the_test
        self.touch()
        if not self._started:
            self._started = True
            seed = f"{self._draw} {self.stage.attempt} {self.stage.importing}{self._name}"
            _real_seed(self._source, seed)
        self.stage.journal.draws += 1
        return self._source

    def _extreme(self, source: random.Random) -> int:
        forced = self.stage.journal.draws <= _EXTREME_DRAWS
        is_free = source is self._source and not (self._steady or self._in_a_search)
        return self.stage.attempt if forced and is_free else 0

    def _fraction(self) -> float:
        drawn = (source := self._next()).random()
        return {LOW: 0.0, HIGH: _ALMOST_ONE}.get(self._extreme(source), drawn)

    def _below(self, limit: int) -> int:
        if not limit:
            return 0
        drawn = (source := self._next()).randrange(limit)
        return {LOW: 0, HIGH: limit - 1}.get(self._extreme(source), drawn)

    def _bytes(self, size: int) -> bytes:
        drawn = (source := self._next()).randbytes(size)
        if self.stage.runs_tests and size == _SIZE_OF_AN_ID and source is self._source:
            drawn = self._in_order(drawn)
        if self.generated:
            self.generated.note_bytes(drawn)
        return drawn

    def _in_order(self, drawn: bytes) -> bytes:
        """Ids rise in one attempt and fall in another, so no answer rests on their order unseen."""
        if self.stage.attempt > HIGH:
            return drawn
        self._last_id += 1 + drawn[0]
        start = ~self._last_id if self.stage.attempt == HIGH else self._last_id
        return (start % (1 << 32)).to_bytes(4, "big") + drawn[4:]

    def number(self, least: int, most: int) -> int:
        return self._next().randint(least, most)

    def _word(self) -> str:
        word = f"name{self.number(1, 1 << 30)}"
        if self.generated:
            self.generated.note_word(word)
        return word

    def _hold_the_random_module(self) -> None:
        chance = self

        draws: dict[str, Callable[..., Any]] = {
            "random": self._fraction,
            "getrandbits": lambda bits: self._next().getrandbits(bits),
            "_randbelow": self._below,
        }

        class Shared(random.Random):
            def seed(self, a: Any = None, version: int = 2) -> None:
                if a is not None:
                    chance.touch()
                self.gauss_next = None
                chance._seeded = None if a is None else _Generator(0)
                if chance._seeded:
                    _real_seed(chance._seeded, a, version)

        for name, draw in draws.items():
            setattr(random.SystemRandom, name, staticmethod(draw))
            setattr(Shared, name, staticmethod(functools.partial(self._unless_seeded, name, draw)))

        def seed(generator: Any, a: Any = None, version: int = 2) -> None:
            _real_seed(generator, self._bytes(16) if a is None else a, version)

        before, self._shared = vars(random)["_inst"], Shared()
        for name, value in list(vars(random).items()):
            if getattr(value, "__self__", None) is before:
                setattr(random, name, getattr(self._shared, name))
        random.Random.seed = seed  # type: ignore[method-assign,assignment]

    def _unless_seeded(self, name: str, draw: Callable[..., Any], *args: Any) -> Any:
        if self._seeded and not self._steady:
            return getattr(self._seeded, name)(*args)
        return draw(*args)

    def _vary(
        self, module: Any, names: str, make: Callable[[], object], in_libraries: bool = False
    ) -> None:
        """Most libraries need the real one, to tell a fork from its parent for instance."""

        def ask(real: Any, *args: Any, **kwargs: Any) -> Any:
            by_a_library = in_libraries and not self.stage.importing
            varies = by_a_library or self.stage.callers.project_calls()
            return make() if varies else real(*args, **kwargs)

        for name in names.split():
            if hasattr(module, name):
                patching.replace(module, name, functools.partial(ask, getattr(module, name)))

    def _version(self) -> str:
        return ".".join(str(self.number(1, 99)) for _ in range(3))

    def _hold_platform(self, platform: Any) -> None:
        """The system and the minor version of Python stay. A pin records those."""

        def python() -> tuple[str, ...]:
            return (*map(str, sys.version_info[:2]), str(self.number(0, 99)))

        def uname() -> Any:
            found = self._word(), self._version(), self._word(), self._word()
            result = platform.uname_result(_SYSTEMS.get(sys.platform, sys.platform), *found)
            vars(result)["processor"] = self._word()
            return result

        self._vary(platform, "node machine processor platform version", self._word)
        self._vary(platform, "python_compiler python_branch python_revision", self._word)
        self._vary(platform, "release", self._version)
        self._vary(platform, "python_build libc_ver", lambda: (self._word(), self._version()))
        self._vary(platform, "python_version_tuple", python)
        # HTTP clients put it into their User-Agent.
        self._vary(platform, "python_version", lambda: ".".join(python()), in_libraries=True)
        self._vary(platform, "uname", uname)

    def _hold_socket(self, socket: Any) -> None:
        # The real one asks a name server, which the guard would refuse.
        patching.replace(socket, "getfqdn", lambda name="": name or "localhost")
        self._vary(socket, "gethostname getfqdn", self._word)

    def _hold_uuid(self, uuid: Any) -> None:
        patching.replace(uuid, "getnode", lambda: self.number(1, (1 << 48) - 1))
        patching.replace(
            uuid, "uuid1", lambda *_, **__: uuid.UUID(bytes=self._bytes(16), version=1)
        )
