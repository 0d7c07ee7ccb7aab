"""Respells a call after a rename. Only names of the project move: never a string or a key."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from .calls import COMMAND, REQUEST, Call, Ref, Unsupported, Value, parse_script, spell_script

_STAND_IN = "StandIn"


@dataclass(frozen=True)
class CallRenames:
    """As one module sees them. In each key, all but the last word is as it is now."""

    names: dict[str, str] = field(default_factory=dict)
    """Of classes, functions and values, as `Cart` and as `shop.cart.Cart`."""
    members: dict[str, str] = field(default_factory=dict)
    """By `Class.member`, and by `.member` if no class has that member any more."""
    keywords: dict[str, str] = field(default_factory=dict)
    """By `function(keyword)`, `Class(keyword)`, `Class.method(keyword)` and `.method(keyword)`."""

    def path(self, path: str) -> str:
        parts = path.split(".")
        for cut in range(len(parts), 0, -1):
            if head := self.names.get(".".join(parts[:cut])):
                found, parts = head.split("."), parts[cut:]
                break
        else:
            found, parts = parts[:1], parts[1:]
        for part in parts:
            found.append(self.members.get(f"{found[-1]}.{part}", part))
        return ".".join(found)

    def member(self, receiver: str, name: str) -> str:
        """`receiver` is the path of what made the object: a class, a class method or a factory."""
        keys = (f"{owner}.{name}" for owner in (*reversed(receiver.split(".")), ""))
        return next((self.members[each] for each in keys if each in self.members), name)

    def keyword(self, callees: list[str], name: str) -> str:
        keys = (f"{each}({name})" for each in callees)
        return next((self.keywords[each] for each in keys if each in self.keywords), name)

    def may_touch(self, text: str) -> bool:
        return bool(self._words) and not self._words.isdisjoint(re.findall(r"\w+", text))

    @cached_property
    def _words(self) -> set[str]:
        keys = (*self.names, *self.members, *self.keywords)
        return {re.findall(r"\w+", each)[-1] for each in keys}


def renamed_call(text: str, renames: CallRenames) -> str:
    try:
        script = parse_script(text) if renames.may_touch(text) else None
    except Unsupported:
        return text
    # A URL, a body and the words of a command line are data.
    if script is None or script.access in (REQUEST, COMMAND):
        return text
    if script.receiver is None:
        renamed = replace(script, call=_value(script.call, renames))
    else:
        receiver = _value(script.receiver, renames)
        owner = getattr(receiver, "path", "")
        *steps, call = (_step(each, owner, renames) for each in (*script.steps, script.call))
        renamed = replace(script, receiver=receiver, steps=tuple(steps), call=call)
    spelled = spell_script(renamed)
    return text if spelled == spell_script(script) else spelled


def _step(step: Value, receiver: str, renames: CallRenames) -> Value:
    name = renames.member(receiver, step.path)
    if type(step) is Ref:
        return Ref(name)
    callees = [f"{owner}.{name}" for owner in (*reversed(receiver.split(".")), "")]
    return _call(step, name, callees, renames)


def _call(call: Call, path: str, callees: list[str], renames: CallRenames) -> Call:
    def keyword(name: str) -> str:
        return renames.member("", name) if path == _STAND_IN else renames.keyword(callees, name)

    kwargs = {keyword(name): _value(each, renames) for name, each in call.kwargs.items()}
    return Call(path, _value(call.args, renames), kwargs)


def _value(value: Value, renames: CallRenames) -> Value:
    kind = type(value)
    if kind is Call:
        parts = renames.path(value.path).split(".")
        return _call(value, ".".join(parts), [".".join(parts[-2:]), parts[-1]], renames)
    if kind is Ref:
        return Ref(renames.path(value.path))
    if kind is dict:
        return {_value(key, renames): _value(each, renames) for key, each in value.items()}
    return kind(_value(each, renames) for each in value) if kind in (list, tuple, set) else value
