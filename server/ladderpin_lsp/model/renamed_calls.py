"""Respells a call after a rename or a change of signature. A string or a key is never renamed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Optional

from .bridges import Bridge
from .calls import (
    CALL,
    COMMAND,
    REQUEST,
    Call,
    Ref,
    Script,
    Unsupported,
    Value,
    parse_script,
    parts_of,
    spell_script,
    walk,
)
from .frozen import frozen

_STAND_IN = "StandIn"


@frozen
class CallRenames:
    """As one module sees them. In each key, all but the last word is as it is now."""

    names: dict[str, str] = field(default_factory=dict)
    """Of classes, functions and values, as `Cart` and as `shop.cart.Cart`."""
    members: dict[str, str] = field(default_factory=dict)
    """By `Class.member`, and by `.member` if no class has that member any more."""
    keywords: dict[str, str] = field(default_factory=dict)
    """By `function(keyword)`, `Class(keyword)`, `Class.method(keyword)` and `.method(keyword)`."""
    bridges: dict[str, Bridge] = field(default_factory=dict)
    """By the callee as `callees_in` names it, and by `.method` for any other receiver."""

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
        keys = (*self.names, *self.members, *self.keywords, *self.bridges)
        return {re.findall(r"\w+", each)[-1] for each in keys}


def _script_in(text: str) -> Optional[Script]:
    """None for a request or a command, since a URL, a body and a command line are data."""
    try:
        script = parse_script(text)
    except Unsupported:
        return None
    return None if script.access in (REQUEST, COMMAND) else script


def callees_in(text: str) -> Iterator[tuple[str, Call]]:
    """Give each call in a script with its callee. That of a method starts with its receiver's.

    The call whose answer counts comes first.
    """
    if (script := _script_in(text)) is None:
        return
    owner = "" if script.receiver is None else getattr(script.receiver, "path", "") + "."
    last = [script.call] if script.access == CALL else []
    yield from ((owner + step.path, step) for step in (*last, *script.steps) if type(step) is Call)
    arguments = (part for step in (script.call, *script.steps) for part in parts_of(step))
    parts = walk([script.receiver, *arguments])
    yield from ((part.path, part) for part in parts if type(part) is Call)


def bridged_call(text: str, bridges: Mapping[str, Bridge]) -> Optional[str]:
    """Respell a call for other signatures. None if it has no counterpart there."""
    try:
        return renamed_call(text, CallRenames(bridges=dict(bridges))) if bridges else text
    except Unsupported:
        return None


def renamed_call(text: str, renames: CallRenames) -> str:
    if not renames.may_touch(text) or (script := _script_in(text)) is None:
        return text
    if script.receiver is None:
        renamed = replace(script, call=_value(script.call, renames))
    else:
        receiver = _value(script.receiver, renames)
        owner = getattr(receiver, "path", "")
        steps = (_step(each, owner, renames) for each in script.steps)
        call = _step(script.call, owner, renames, is_called=script.access == CALL)
        renamed = replace(script, receiver=receiver, steps=tuple(steps), call=call)
    spelled = spell_script(renamed)
    return text if spelled == spell_script(script) else spelled


def _step(step: Value, receiver: str, renames: CallRenames, is_called: bool = True) -> Value:
    name = renames.member(receiver, step.path)
    if type(step) is Ref:
        return Ref(name)
    callees = [f"{owner}.{name}" for owner in (*reversed(receiver.split(".")), "")]
    bridge = renames.bridges.get(f"{receiver}.{name}") or renames.bridges.get(f".{name}")
    call = _call(step, name, callees, renames)
    return bridge.crossed(call) if bridge and is_called else call


def _call(call: Call, path: str, callees: list[str], renames: CallRenames) -> Call:
    def keyword(name: str) -> str:
        return renames.member("", name) if path == _STAND_IN else renames.keyword(callees, name)

    kwargs = {keyword(name): _value(each, renames) for name, each in call.kwargs.items()}
    return Call(path, _value(call.args, renames), kwargs)


def _value(value: Value, renames: CallRenames) -> Value:
    kind = type(value)
    if kind is Call:
        parts = renames.path(value.path).split(".")
        call = _call(value, ".".join(parts), [".".join(parts[-2:]), parts[-1]], renames)
        return renames.bridges[call.path].crossed(call) if call.path in renames.bridges else call
    if kind is Ref:
        return Ref(renames.path(value.path))
    if kind is dict:
        return {_value(key, renames): _value(each, renames) for key, each in value.items()}
    return kind(_value(each, renames) for each in value) if kind in (list, tuple, set) else value
