"""Makes values of a shape, and varies them without changing their type."""

from __future__ import annotations

import math
import random
from collections import ChainMap
from collections.abc import Iterable
from typing import Callable

from ....model.calls import ATOMS, WORLD, Call, Ref, Value, parts_of, spell
from ...objects import adapters
from ...objects.type_hints import ANY, Shape, allows, kind_of
from ...world.journal import ROW
from .boundaries import edges

_PLAIN: dict[str, list[Value]] = {
    "int": [3, 1, 0, 2, -1, 7, 10, 12, 42, 100, -123, 255, 1000, 2024, 1234567],
    "str": ["abc", "Hello, World!", "", "a", "foo_bar baz", "12345", "FooBar", "a,b,c", "1.5"],
    "list": [
        [3, 1, 2],
        ["b", "a", "c"],
        [],
        [1],
        [1, 2, 2, 5, 8, 0],
        [("a", 1), ("b", 2)],
        [[1, 2], [3]],
    ],
    "float": [2.5, 0.0, 0.5, -1.5, 1.0, 0.125, 99.99, 1234.5678],
    "dict": [{"a": 1, "b": 2}, {}, {"a": "x"}, {"a": {"b": [1, 2]}, "c": None}],
    "bool": [True, False],
    "none": [None],
    "bytes": [b"abc", b"", b"one\ntwo\n", b"\x00\xff"],
    "tuple": [(1, 2), (), ("a", "b", "c"), (3, 1, 2)],
    "set": [{1, 2, 3}, set(), {2, 5}],
    "callable": [Ref(each) for each in ("str", "bool", "len", "abs", "max", "int", "list")],
    "iter": [Call("iter", ([3, 1, 2],))],
}
USUAL = ChainMap(_PLAIN, adapters.EXAMPLES)
GUESSED_KINDS = (
    *("int", "str", "list", "float", "dict", "bool", "none", "bytes", "tuple", "set", "callable"),
    *("datetime", "date", "timedelta", "StringIO", "BytesIO"),
)
"""What is tried for a parameter that has no hint, the likeliest first."""
_DIGITS, _LOWER = "0123456789", "abcdefghijklmnopqrstuvwxyz"
_LONGEST = 200


class Values:
    def __init__(
        self,
        rng: random.Random,
        objects: Callable[[type], list[Value]],
        siblings: Callable[[Ref], list[Value]],
    ) -> None:
        self._siblings = siblings
        self._rng = rng
        self._objects = objects
        self._pools: list[dict[str, list[Value]]] = []
        self._seen: set[str] = set()
        self.keys: list[str] = []
        self.attributes: list[str] = []
        self.largest = 1 << 400

    def add_pool(self, values: Iterable[Value], most: int = 60) -> None:
        """Earlier pools are swept first."""
        pool: dict[str, list[Value]] = {}
        for value in values:
            text = spell(value)
            longest = _LONGEST * (2 if kind_of(value) in adapters.MADE_BY.values() else 1)
            if text not in self._seen and len(text) < longest and self.fits(value):
                self._seen.add(text)
                pool.setdefault(kind_of(value), []).append(value)
        self._pools.append({k: v[:: len(v) // most + 1] for k, v in pool.items()})

    def fits(self, value: Value) -> bool:
        if type(value) in (int, float):
            return not self.largest < abs(value) < math.inf
        return all(map(self.fits, parts_of(value)))

    def known(self, shape: Shape) -> list[Value]:
        """Every value on hand that fits."""
        if shape.kind == "literal":
            return list(shape.parts)
        if shape.kind == "like":
            return [*shape.parts, *self.known(Shape(kind_of(shape.parts[0])))]
        if shape.kind == "object":
            return self._objects(shape.parts[0])
        kinds = {"sequence": ["list"], "float": ["float", "int"]}.get(shape.kind, [shape.kind])
        found = [each for pool in (*self._pools, USUAL) for k in kinds for each in pool.get(k, ())]
        return [each for each in found if allows(shape, each)] if shape.parts else found

    def usual(self, shape: Shape) -> Value:
        """A plain first value to try."""
        if shape.kind in ("like", "union") or (shape.kind == "literal" and shape.parts):
            return self.usual(shape.parts[0]) if shape.kind == "union" else shape.parts[0]
        if shape.kind == "record":
            return {name: self.usual(each) for name, each in shape.parts}
        if shape.kind == "list" and shape.parts and shape.parts[0].kind in ("like", "record"):
            return [self.usual(shape.parts[0])]
        plain = USUAL.get(shape.kind, ()) if not (shape.kind == "dict" and self.keys) else ()
        written = self._pools[0].get(shape.kind, ()) if self._pools else ()
        fitting = [each for each in (*written, *plain) if allows(shape, each)]
        return fitting[0] if fitting else self.fresh(shape)

    def fresh(self, shape: Shape, depth: int = 0) -> Value:
        rng, (kind, parts) = self._rng, shape
        if kind in ("any", "..."):
            records = ["dict", "dict"] if depth == 1 and self.keys else []
            return self.fresh(
                Shape(rng.choice(["int", "int", "str", "str", "float", *records])), depth
            )
        if kind == "union":
            return self.fresh(rng.choice(parts), depth)
        if kind == "like":
            own = rng.random() < 0.6
            return rng.choice(parts) if own else self.fresh(Shape(kind_of(parts[0])), depth)
        if kind in ("literal", "object"):
            return rng.choice(self.known(shape) or [None])
        if kind == "SimpleNamespace":
            texts = [ANY, Shape("str"), Shape("str")]
            return Call(
                kind, (), {name: self.fresh(rng.choice(texts), 2) for name in self.attributes}
            )
        if kind == "record":
            return {name: self.fresh(each, depth + 1) for name, each in parts}
        if kind == "dict" and self.keys and depth < 2 and rng.random() < 0.7:
            return self._record(parts[-1] if parts else ANY, depth)
        if kind in ("list", "sequence", "tuple", "set", "dict", "iter") and (
            parts or rng.random() < 0.25
        ):
            return self._container(kind, parts, depth)
        kind = "list" if kind == "sequence" else kind
        kind = "int" if kind == "float" and rng.random() < 0.25 else kind
        pools = [pool[kind] for pool in (*self._pools, USUAL) if kind in pool]
        return rng.choice(rng.choice(pools)) if pools else None

    def _record(self, shape: Shape, depth: int) -> Value:
        numbers = Shape("int") if shape == ANY and self._rng.random() < 0.6 else shape
        return {key: self.fresh(numbers, depth + 2) for key in self.keys[:12]}

    def _container(self, kind: str, parts: tuple[Shape, ...], depth: int) -> Value:
        rng = self._rng
        if kind == "tuple" and parts and parts[-1].kind != "...":
            return tuple(self.fresh(each, depth + 1) for each in parts)
        first = (
            parts[0] if parts and parts[0] != ANY else Shape(kind_of(self.fresh(ANY, depth + 1)))
        )
        size = rng.choice([0, 1, 2, 3, 3])
        items = [self.fresh(first, depth + 1) for _ in range(size if depth < 3 else 0)]
        if kind in ("dict", "set"):
            items = [each for each in items if type(each) in (*ATOMS, Ref, Call)]
        if kind == "dict":
            return {key: self.fresh(parts[-1] if parts else ANY, depth + 1) for key in items}
        if kind == "iter":
            return Call("iter", (items,))
        return {"tuple": tuple, "set": set}.get(kind, list)(items)

    def vary(self, value: Value) -> Value:
        rng, kind = self._rng, type(value)
        if kind is str:
            return self._vary_text(value)[:_LONGEST]
        if kind is bytes:
            return self._vary_text(value.decode("latin-1")).encode("latin-1", "replace")
        if kind is bool:
            return not value
        if kind in (int, float) and abs(value) < 1e120:
            varied = self._vary_number(value)
            return varied if self.fits(varied) else value
        if kind in (list, tuple):
            return kind(self._vary_items(list(value)))
        if kind is dict and value:
            key, roll = rng.choice(list(value)), rng.random()
            if roll < 0.15:
                return {name: each for name, each in value.items() if name is not key}
            return {**value, key: self.fresh(ANY, 1) if roll < 0.5 else self.vary(value[key])}
        if kind is Call and value.path.startswith(f"{WORLD}."):
            return self._vary_helper(value)
        if kind is Call and (value.args or value.kwargs):
            index = rng.randrange(len(value.args) + len(value.kwargs))
            items = [*value.args, *value.kwargs.values()]
            anew = value.path == "SimpleNamespace" and rng.random() < 0.5
            items[index] = self.fresh(ANY, 2) if anew else self.vary(items[index])
            if value.path == "Decimal":
                items = [str(self._vary_number(self.fresh(Shape("float"))))]
            split = len(value.args)
            return Call(value.path, tuple(items[:split]), dict(zip(value.kwargs, items[split:])))
        if kind is Ref and (siblings := self._siblings(value)):
            return rng.choice(siblings)
        if kind is Call and value.path not in USUAL:
            return value
        return self.fresh(Shape(kind_of(value))) or value

    def _vary_helper(self, call: Call) -> Value:
        """Of a row, one field. A request or a user is swapped for another."""
        if call.path != f"{WORLD}.{ROW}":
            return self.fresh(Shape(kind_of(call))) or call
        if not call.kwargs:
            return call
        name = self._rng.choice(list(call.kwargs))
        value = call.kwargs[name]
        anew = type(value) in (int, str) and self._rng.random() < 0.5
        other = self.fresh(Shape(kind_of(value))) if anew else self.vary(value)
        return Call(call.path, call.args, {**call.kwargs, name: other})

    def _vary_number(self, value: Value) -> Value:
        other = self.fresh(Shape("int"))
        step = 1 if type(value) is int else self._rng.choice([1, 0.5, 0.01])
        choices = [
            value + step,
            value - step,
            -value,
            value * 2,
            value * 10,
            value // 2,
            value // 10,
        ]
        choices += [
            other,
            other - step,
            other + step,
            value + other,
            value * other,
            value + value // 2,
        ]
        varied = self._rng.choice([*choices, self._rng.randrange(100), self._rng.randrange(10000)])
        return varied if type(value) is int else float(f"{varied:.12g}")

    def _vary_items(self, items: list[Value]) -> list[Value]:
        if not items:
            return [self.fresh(ANY, 1)]
        rng = self._rng
        index, roll = rng.randrange(len(items)), rng.random()
        if roll < 0.5:
            items[index] = self.vary(items[index])
        elif roll < 0.65:
            del items[index]
        elif roll < 0.9 and len(items) < 24:
            items.insert(
                rng.randrange(len(items) + 1), rng.choice([self.vary(items[index]), items[index]])
            )
        else:
            rng.shuffle(items)
        return items

    def _vary_text(self, text: str) -> str:
        rng = self._rng
        at, roll = rng.randrange(len(text) + 1), rng.randrange(12)
        if roll < 3 and text:
            at = min(at, len(text) - 1)
            alike = (
                _DIGITS if text[at].isdigit() else _LOWER.upper() if text[at].isupper() else _LOWER
            )
            return text[:at] + rng.choice(alike if roll else _DIGITS + "AXZaz -_.") + text[at + 1 :]
        if roll == 3:
            return rng.choice([text[:at], text[at:], text[:at] + text[at + 1 :]])
        if roll == 4:
            return rng.choice([*edges(text), text.upper(), text.title(), text.lower()])
        if roll == 5:
            size = abs(self.fresh(Shape("int"))) % 41 + rng.choice([0, 0, 1])
            return (
                ((text or "1") * (size + 1))[:size]
                if rng.random() < 0.7
                else text.zfill(size)[-size:]
            )
        if roll == 6:
            return "".join(each for each in text if each.isalnum())
        word = self.fresh(Shape("str"))
        if roll == 7:
            word = str(abs(self.fresh(Shape("int"))) + rng.choice([0, 0, 1]))[:12].zfill(
                rng.choice([1, 2])
            )
        elif word and rng.random() < 0.25:
            word = rng.choice(word)
        at = rng.choice([0, at, at, max(len(text) - len(word), 0), len(text)])
        overwritten = len(word) if roll < 10 else 0
        return str(text[:at] + word + text[at + overwritten :])
