"""Turns a call that was written for one signature into the same call for another."""

import contextlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import Optional, Union

from .calls import Call, Unsupported, Value, parse_value, spell
from .frozen import frozen
from .signatures import Signature, kind_of

_COLLECTIONS = {"list": list, "tuple": tuple, "set": set}
_MADE_FROM_TEXT = ("Path", "Decimal", "UUID", "date", "datetime")
_NUMBERS = {"int": int, "float": float}
CONVERTIBLE = (*_COLLECTIONS, *_MADE_FROM_TEXT, *_NUMBERS, "str", "bytes")

Place = Union[int, str]
"""Of an argument, its position from 1 or its keyword."""


@frozen
class Bridge:
    """Both signatures have today's names. Values are held as a call spells them."""

    before: Signature
    after: Signature
    added: dict[str, str] = field(default_factory=dict)
    """What to pass for each parameter that a call lacks and now needs."""
    dropped: dict[str, str] = field(default_factory=dict)
    """What to pass on the way back, for each parameter that is gone."""
    retyped: tuple[str, ...] = ()
    """The parameters whose values are converted to the type that `after` has for them."""
    is_exact: bool = False
    """Whether a call only crosses if it passes what `dropped` has, so that it can come back."""

    @property
    def gone(self) -> list[str]:
        return [name for name in self.before.names if name not in self.after.names]

    def backwards(self) -> "Bridge":
        return Bridge(self.after, self.before, self.dropped, self.added, self.retyped, True)

    def crossed(self, call: Call) -> Call:
        """Respell a call for the other signature. Raises Unsupported if it has no counterpart."""
        before, after = self.before, self.after
        rest = list(call.args[len(before.positional) :])
        if rest and not after.has_args:
            return call
        given = before.arguments_of(call)
        values = {name: value for name, value in given.items() if not self._drops(name, call)}
        for name in given.keys() - values.keys() if self.is_exact else ():
            if spell(given[name]) != self.dropped.get(name):
                raise Unsupported(f"the other version takes no `{name}`")
        lacking = {
            name: parse_value(text) for name, text in self.added.items() if name not in given
        }
        retyped = [name for name in self.retyped if name in values]
        keeps_its_places = after.positional[: len(call.args)] == before.positional[: len(call.args)]
        is_the_same = len(values) == len(given) and not (lacking or retyped)
        if is_the_same and keeps_its_places and self._takes_the_keywords_of(call):
            return call
        values.update(lacking)
        values.update({name: self._converted(name, values[name]) for name in retyped})
        unnamed = [name for name in values if name not in (*after.names, *call.kwargs)]
        return self._written(call.path, values, [*map(values.pop, unnamed), *rest])

    def places(self, call: Call) -> dict[Place, Place]:
        """For the place of each argument of a call, give that after crossing, if it is another."""
        crossed = self.crossed(call)
        was = _places(self.before.positional[: len(call.args)], call.kwargs)
        now = _places(self.after.positional[: len(crossed.args)], crossed.kwargs)
        return {place: now[name] for name, place in was.items() if now.get(name, place) != place}

    def places_after(self) -> dict[Place, Place]:
        """For each place that an argument could have, give where a search passes it now."""
        after = self.after
        placed = [each.name for each in after.parameters if each.is_required and each.by_position]
        now = {**_places([], after.names), **_places(placed, [])}
        then = [
            *_places([], self.before.names).items(),
            *_places(self.before.positional, []).items(),
        ]
        return {place: now[name] for name, place in then if now.get(name, place) != place}

    def _drops(self, name: str, call: Call) -> bool:
        """An argument whose parameter is gone stays if `*args` or `**kwargs` takes it now."""
        is_taken = self.after.has_kwargs if name in call.kwargs else self.after.has_args
        return name in self.gone and not is_taken

    def _takes_the_keywords_of(self, call: Call) -> bool:
        return all(each.by_keyword for each in self.after.parameters if each.name in call.kwargs)

    def _written(self, path: str, values: dict[str, Value], rest: list[Value]) -> Call:
        """Required arguments go by position and others by keyword, as a search writes them."""
        args: list[Value] = []
        for parameter in self.after.parameters:
            needs_its_place = parameter.is_required or rest or not parameter.by_keyword
            if not (parameter.by_position and needs_its_place and parameter.name in values):
                break
            args.append(values.pop(parameter.name))
        in_order = {name: values[name] for name in self.after.names if name in values}
        return Call(path, (*args, *rest), {**in_order, **values})

    def _converted(self, name: str, value: Value) -> Value:
        before, after = self.before.get(name), self.after.get(name)
        if after.allows(value) or value is None:
            return value
        for member, text in after.members.items():
            if text == spell(value):
                return parse_value(member)
        if spell(value) in before.members:
            value = parse_value(before.members[spell(value)])
        for kind in after.kinds:
            with contextlib.suppress(Unsupported, ValueError, TypeError):
                return _as_kind(value, kind)
        raise Unsupported(f"{spell(value)} is no `{after.hint}`")


def own_bridge(bridges: Mapping[str, Bridge], name: str) -> Optional[Bridge]:
    """Pick the bridge of a function itself, from those of all that its calls go to."""
    word = name.removesuffix(".__init__").rpartition(".")[2]
    return next((each for callee, each in bridges.items() if callee.split(".")[-1] == word), None)


def _places(by_position: Iterable[str], by_keyword: Iterable[str]) -> dict[str, Place]:
    positions = {name: position for position, name in enumerate(by_position, 1)}
    return {**positions, **{name: name for name in by_keyword}}


def _as_kind(value: Value, kind: str) -> Value:
    """Convert a value without loss. Raises Unsupported, ValueError or TypeError if it cannot."""
    if kind_of(value) in _MADE_FROM_TEXT and len(getattr(value, "args", ())) == 1:
        value = value.args[0]
    given = type(value)
    if kind_of(value) == kind:
        return value
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](value if given in (list, tuple) else _items_of(value))
    if given in (list, tuple, set) and len(value) == 1:
        return _as_kind(next(iter(value)), kind)
    if given is bytes and kind == "str":
        return value.decode()
    if given is str and kind == "bytes":
        return value.encode()
    if given is str and kind in _NUMBERS and str(number := _NUMBERS[kind](value)) == value:
        return number
    is_a_number = given in (int, float) and math.isfinite(value)
    if is_a_number and kind in _NUMBERS and _NUMBERS[kind](value) == value:
        return _NUMBERS[kind](value)
    if is_a_number and kind in ("str", "Decimal"):
        return str(value) if kind == "str" else Call(kind, (str(value),))
    if given is str and kind in _MADE_FROM_TEXT:
        return Call(f"{kind}.fromisoformat" if kind.startswith("date") else kind, (value,))
    raise Unsupported


def _items_of(value: Value) -> list[Value]:
    return sorted(value, key=spell) if type(value) is set else [value]
