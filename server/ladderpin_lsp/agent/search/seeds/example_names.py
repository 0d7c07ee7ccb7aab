"""Values and calls from tests and docs, with their names as the module under test knows them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from ....model.calls import Call, Ref, Script, Unsupported, Value, walk
from ...objects.inspecting import is_a
from ...objects.names import Names, Unbound


def _value(names: Names, value: Value) -> Value:
    kind = type(value)
    if kind is dict:
        return {_value(names, key): _value(names, each) for key, each in value.items()}
    if kind in (list, tuple, set):
        return kind(_value(names, each) for each in value)
    if kind not in (Call, Ref):
        return value
    parts = value.path.split(".")
    for path in (".".join(parts[cut:]) for cut in range(len(parts) - 1, -1, -1)):
        if names.knows(path):
            return Ref(path) if kind is Ref else replace(_arguments(names, value), path=path)
    raise Unsupported


def _arguments(names: Names, call: Call) -> Call:
    return Call(call.path, _value(names, call.args), _value(names, dict(call.kwargs)))


def local_script(names: Names, script: Script, with_receiver: bool) -> Script:
    """Raises Unsupported if it names something that the module does not know."""
    receiver = _value(names, script.receiver) if with_receiver else None
    given = script.steps if receiver else ()
    steps = tuple(_arguments(names, each) if isinstance(each, Call) else each for each in given)
    return Script(_arguments(names, script.call), receiver, steps, script.access)


def local_values(names: Names, values: list[Value]) -> Iterator[Value]:
    for value in values[:2000]:
        with contextlib.suppress(Unsupported, Unbound):
            local = _value(names, value)
            # The result of calling a function is no example of an input, nor is its name.
            made = {each.path for each in walk(local) if isinstance(each, (Call, Ref))}
            owners = (path.partition(".")[0] for path in made - {"re.compile"})
            if all(is_a(names.resolve(each), type) for each in owners):
                yield local
