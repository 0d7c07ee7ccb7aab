"""Learns the shape of a value by handing the code one that allows everything, and takes notes."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Generator, Iterator
from typing import Any, Callable

from ....model.calls import ATOMS, Call, Value

_THE_SEARCH = "ladderpin_lsp.agent.search."
_TEXT, _NUMBER = "abc", 3
_DEEPEST = 6
_MOST_MEMBERS = 16
_ONLY_ASKS = re.compile(
    r"_*(get|is|has|can|find|list|fetch|read|load|count|exists|lookup|query|search|to|as|iter|all"
    r"|first|filter|json|items|keys|values|check|current|now)(_|$|[A-Z])"
)
_ACTS = re.compile(r"creat|updat|delet|remov|sav|_(set|add|in|into|out|and)(_|$)", re.IGNORECASE)
_LOGS = ("debug", "info", "warning", "error", "exception", "critical")
_OF_TEXT = set(dir(str)) - {"index", "count", "format", "replace", "find", "center"}
_OF_A_LIST = ("append", "extend", "sort", "reverse")
_CHANGE_A_MAPPING = {"update", "clear"}
_OF_A_SET = set(dir(set)) - {*dir(list), "add", "update"}


class Notes:
    """What was done with one value."""

    def __init__(self, name: str, depth: int = 0) -> None:
        self.name = name
        self.depth = depth
        self.plain: list[Value] = []
        """The plain value that it has turned out to be, if it has."""
        self.is_handed_over = False
        """Whether the code gets that value itself, because a library would take nothing else."""
        self.attributes: dict[str, Notes] = {}
        self.keys: dict[Any, Notes] = {}
        self.item: Notes | None = None
        self.result: Notes | None = None
        self.length = 2
        self.is_mapping = self.is_awaited = self.is_tested = False

    def child(self, name: str) -> Notes:
        if self.depth > _DEEPEST:
            raise RecursionError
        return Notes(name, self.depth + 1)

    def below(self) -> list[Notes]:
        return [
            *self.attributes.values(),
            *self.keys.values(),
            *filter(None, (self.item, self.result)),
        ]

    def leaves(self) -> Iterator[Notes]:
        if not self.below():
            yield self
        for each in self.below():
            yield from each.leaves()

    @property
    def is_used(self) -> bool:
        return bool(self.below() or self.plain or self.is_tested or self.is_mapping)

    def value(self, guess: Callable[[str], Value], variant: int = 0) -> Value:
        """`guess` gives a plain value for a name. The items of a list differ by `variant`."""
        if self.result is not None:
            return self._method(self.result, guess, variant)
        if self.attributes and self.attributes.keys() <= _OF_A_SET:
            # The keys of a mapping are "a" and "b", so one set names another.
            return set("bc"[variant % 2 :])
        if (copy := self._copy()) is not None:
            return copy.value(guess, variant)
        if self.attributes:
            members = list(self.attributes.items())[:_MOST_MEMBERS]
            return Call("StandIn", (), {name: each.value(guess, variant) for name, each in members})
        if self.keys or self.is_mapping:
            found = {key: each.value(guess, variant) for key, each in self.keys.items()}
            if self.item or not found:
                item = self.item or Notes("")
                found.update({key: item.value(guess, n) for n, key in enumerate("ab")})
            return found
        if self.item is not None:
            return [self.item.value(guess, variant + n) for n in range(self.length)]
        if self.is_tested and not self.plain:
            return not variant % 2
        plain = self.plain[0] if self.plain else guess(self.name)
        if type(plain) is int:
            return plain + variant * 4
        return plain + "d" * variant if type(plain) is str else plain

    def _copy(self) -> Notes | None:
        """If it is only copied, and the copy is used as a list or a mapping: the copy."""
        copy = self.attributes["copy"].result if list(self.attributes) == ["copy"] else None
        return copy if copy and not copy.attributes and (copy.keys or copy.item) else None

    def _method(self, result: Notes, guess: Callable[[str], Value], variant: int) -> Value:
        # A function that is passed in, and whose result is used, may be called more or less often.
        is_a_formula = result.is_used and not self.depth
        is_a_query = _ONLY_ASKS.match(self.name) and not _ACTS.search(self.name)
        only_asks = is_a_query or self.name in _LOGS or is_a_formula
        gives = (
            (result.value(guess, variant),) if result.is_used or _ONLY_ASKS.match(self.name) else ()
        )
        made = Call("gives", gives or (None,)) if only_asks else Call("does", gives)
        return Call("awaited", (made,)) if result.is_awaited else made


def live(notes: Notes, guess: Callable[[str], Value]) -> Any:
    return notes.value(guess) if notes.is_handed_over else Sketch(notes, guess)


def _as_plain(default: Value, operation: str) -> Callable[..., Any]:
    def apply(sketch: Sketch, *others: Any) -> Any:
        notes = _notes_of(sketch)
        other = others[0] if others else None
        if not notes.plain:
            same_kind = type(other) in (str, bytes, list, float) and operation not in (
                "__format__",
                "__mul__",
            )
            notes.plain.append(other or default if same_kind else default)
        if isinstance(other, Sketch):
            _notes_of(other).plain[:1] = _notes_of(other).plain[:1] or notes.plain
            others = (_notes_of(other).plain[0],)
        found = getattr(notes.plain[0], operation, lambda *_: NotImplemented)(*others)
        return notes.plain[0] if found is NotImplemented else found

    return apply


def _notes_of(sketch: Sketch) -> Notes:
    notes: Notes = object.__getattribute__(sketch, "_notes")
    return notes


class Sketch:
    def __init__(self, notes: Notes, guess: Callable[[str], Value]) -> None:
        vars(self).update(_notes=notes, _guess=guess)

    def _live(self, notes: Notes) -> Any:
        return live(notes, vars(self)["_guess"])

    def __getattr__(self, name: str) -> Any:
        notes = _notes_of(self)
        if name.startswith("__") or str(sys._getframe(1).f_globals.get("__name__")).startswith(
            _THE_SEARCH
        ):
            raise AttributeError(name)
        if name in ("items", "keys", "values") and notes.attributes.keys() <= _CHANGE_A_MAPPING:
            notes.attributes.clear()
            notes.is_mapping, notes.item = True, notes.item or notes.child("value")
            return getattr({"a": self._live(notes.item)}, name)
        if not notes.attributes:
            if name in _CHANGE_A_MAPPING and notes.is_mapping:
                return lambda *_, **__: None
            if name in _OF_TEXT and not notes.below() and (name != "title" or notes.depth):
                notes.plain[:] = notes.plain or [_TEXT]
                return getattr(_TEXT, name)
            if name in _OF_A_LIST:
                notes.item = notes.item or notes.child(notes.name)
                return lambda *_, **__: None
            if name in ("get", "pop", "setdefault"):
                return functools.partial(self._look_up, name)
        return self._live(notes.attributes.setdefault(name, notes.child(name)))

    def _look_up(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        notes = _notes_of(self)
        if (
            args
            and type(args[0]) is str
            and args[0].isidentifier()
            and args[0] != _TEXT
            and not kwargs
        ):
            return self[args[0]]
        return self._live(notes.attributes.setdefault(method, notes.child(method)))()

    def __setattr__(self, name: str, value: object) -> None:
        notes = _notes_of(self)
        notes.attributes.setdefault(name, notes.child(name))

    def __call__(self, /, *_: object, **__: object) -> Any:
        notes = _notes_of(self)
        notes.result = notes.result or notes.child(notes.name.removeprefix("get_"))
        return self._live(notes.result)

    def __await__(self) -> Generator[None, None, Sketch]:
        _notes_of(self).is_awaited = True
        yield from ()
        return self

    def __getitem__(self, key: Any) -> Any:
        notes = _notes_of(self)
        if type(key) is slice:
            return self
        if type(key) is str:
            return self._live(notes.keys.setdefault(key, notes.child(key)))
        notes.length = max(notes.length, min(key, 5) + 1) if type(key) is int else notes.length
        return next(iter(self))

    def __setitem__(self, key: Any, value: object) -> None:
        _notes_of(self).is_mapping |= type(key) is not int

    def __contains__(self, key: Any) -> bool:
        if type(key) is str and key.isidentifier():
            self[key]
        return True

    def __iter__(self) -> Iterator[Any]:
        notes = _notes_of(self)
        notes.item = notes.item or notes.child(notes.name.removesuffix("s"))
        return iter([self._live(notes.item) for _ in range(notes.length)])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __bool__(self) -> bool:
        _notes_of(self).is_tested = True
        return True

    def __eq__(self, other: object) -> bool:
        if type(other) in ATOMS and not _notes_of(self).plain:
            _notes_of(self).plain.append(other)
        return True

    def __str__(self) -> str:
        return _TEXT

    def __format__(self, form: str) -> str:
        return format(int(self), form) if form.endswith(("d", "f", "%")) else _TEXT

    def __fspath__(self) -> str:
        _notes_of(self).plain[:] = [_TEXT]
        return _TEXT

    def __hash__(self) -> int:
        return 0

    def __enter__(self) -> Sketch:
        return self

    def __exit__(self, *_: object) -> None:
        pass


for _word in ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]:
    for _name in (f"__{_word}__", f"__r{_word}__"):
        setattr(Sketch, _name, _as_plain(_NUMBER, _name))
for _word in ["lt", "le", "gt", "ge", "neg", "abs", "int", "float", "index", "round"]:
    setattr(Sketch, f"__{_word}__", _as_plain(_NUMBER, f"__{_word}__"))
