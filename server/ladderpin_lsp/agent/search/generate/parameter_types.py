"""The shapes of value to try for each parameter of a function."""

from __future__ import annotations

from ....model.calls import Unsupported
from ...objects import type_hints
from ...objects.literals import literal
from ...objects.names import Names
from ...objects.target import Target
from ...objects.type_hints import ANY, Shape, kind_of
from ..seeds.clues import Clues
from .values import GUESSED_KINDS


class ParameterTypes:
    def __init__(self, target: Target, names: Names, clues: Clues) -> None:
        self._target = target
        self._clues = clues
        self.parameters = {each.name: each for each in target.parameters}
        self._classes = {name: clues.classes(name) for name in self.parameters}
        self.hints = {
            name: type_hints.shape_of(p.annotation, names) for name, p in self.parameters.items()
        }
        if (handlers := target.handlers) and self.parameters:
            first = next(iter(self.parameters))
            handled = [type_hints.shape_of(each, names) for each in handlers]
            others = [Shape("str"), Shape("int"), Shape("none")]
            base = others if self.hints[first] == ANY else [self.hints[first]]
            self.hints[first] = type_hints.union(
                [each for each in (*handled, *base) if each != ANY]
            )
        self.trusted: dict[str, list[str]] = {name: [] for name in self.parameters}
        """The kinds that a default or a person gave each parameter."""
        for name, parameter in self.parameters.items():
            try:
                self.trusted[name].append(kind_of(literal(parameter.default)))
            except Unsupported:
                continue

    def guesses(self, name: str) -> list[Shape]:
        """The shapes to try for a parameter, the likeliest first."""
        parameter, hint = self.parameters[name], self.hints[name]
        if parameter.kind is parameter.VAR_POSITIONAL:
            inner = (
                [hint] if hint != ANY else [Shape(each) for each in ("int", "str", "list", "dict")]
            )
            return [Shape("tuple", (each, Shape("..."))) for each in inner]
        if parameter.kind is parameter.VAR_KEYWORD:
            return [*self._keywords(name), Shape("dict", (Shape("str"), hint))]
        if ANY not in type_hints.options(hint):
            return list(type_hints.options(hint))
        trusted = [each for each in self.trusted[name] if each != "none"]
        if trusted == ["bool"]:
            return [Shape("bool")]
        own = ([self._target.owner] if name in ("other", "o", "rhs") else []) + self._classes[name]
        kinds = dict.fromkeys([*trusted, *self._clues.likely_kinds(name), *GUESSED_KINDS])
        objects = [Shape("object", (each,)) for each in own if each is not None]
        hinted = [each for each in type_hints.options(hint) if each.kind not in ("any", "none")]
        plain = [Shape(kind) for kind in kinds if kind not in type_hints.KINDS_WITH_PARTS]
        return list(dict.fromkeys([*hinted, *objects, *plain]))

    def keyword_parameters(self) -> list[str]:
        starred = (name for name, each in self.parameters.items() if each.kind is each.VAR_KEYWORD)
        return [name for name in starred if self._keywords(name)]

    def _keywords(self, name: str) -> list[Shape]:
        """For `**kwargs`: those that a base class requires, and those that it takes out."""
        needed = [each for each in self._target.handed_on if each not in self.parameters]
        taken = self._clues.keys_of.get(name, [])

        def record(keys: list[str]) -> Shape:
            kinds = (next(iter(self._clues.likely_kinds(key)), "str") for key in keys)
            return Shape("record", tuple(zip(keys, map(Shape, kinds))))

        groups = [[*needed, *taken], *([*needed, each] for each in taken[1:] and taken), needed]
        return [record(list(dict.fromkeys(each))) for each in groups if each]

    def is_a_choice(self, name: str) -> bool:
        return self._target.script_for is not None and self.hints[name].kind == "literal"
