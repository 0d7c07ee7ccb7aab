"""Runs one call, and reports all that a card and a generated test need to know about it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from types import ModuleType

from ...model.hunts import Sight
from ...model.messages import UNBOUND, Subject
from ...model.text import shorten
from ..ambient import Watcher
from ..fitted.calls import Call, Ref, Script, Unsupported, parse_script, walk
from ..fitted.names import STANDARD, Names, Unbound
from ..fitted.performing import Performer
from .failures import describe


def sight(module: ModuleType, subject: Subject) -> Sight:
    names = Names(module, subject.tree.root, subject.name)
    performer = Performer(names, subject.fields, learning=False)
    try:
        script = parse_script(subject.calls[0])
        with Watcher(subject.tree.root) as watcher:
            done = performer.perform(script)
    except (Unbound, Unsupported):
        return Sight(failure=UNBOUND)
    error, frame, deliberate = describe(done, names, "")
    message = ""
    if raised := done.error or done.late_error:
        message = re.sub(r"0x[0-9a-f]{6,}", "0x", str(raised).replace(names.root, ""))
    return Sight(
        done.text,
        "",
        error,
        shorten(message, 300),
        frame,
        deliberate,
        watcher.seen,
        {name: tuple(sorted(each)) for name, each in performer.renderer.seen.items()},
        tuple(sorted(set(_imports(names, script)))),
        _folders(names),
        performer.manner,
    )


def _imports(names: Names, script: Script) -> Iterator[str]:
    values = [script.receiver or script.call]
    for call in (*script.steps, script.call):
        values += [*call.args, *call.kwargs.values()]
    for path in (e.path for value in values for e in walk(value) if isinstance(e, (Call, Ref))):
        first = path.partition(".")[0]
        if path == "re.compile":
            yield "import re"
            continue
        try:
            found = names.resolve(first)
        except Unbound:
            module = (m.__name__ for m in names.own_modules() if path.startswith(m.__name__ + "."))
            yield f"import {max(module, key=len, default=first)}"
            continue
        if first in STANDARD and not names.is_own(found):
            yield from [f"from {STANDARD[first]} import {first}"] * (STANDARD[first] != "builtins")
        elif vars(names.module).get(first) is found:
            yield f"from {names.module.__name__} import {first}"
        else:
            yield f"from {found.__module__} import {first}"


def _folders(names: Names) -> tuple[str, ...]:
    """Those that the project's modules were imported from, relative to the root."""
    found = set()
    for module in names.own_modules():
        file = module.__file__ or ""
        depth = module.__name__.count(".") + 1 + file.endswith("__init__.py")
        found.add(os.path.relpath(os.path.join(file, *[".."] * depth), names.root))
    return tuple(sorted(each.replace(os.sep, "/") for each in found))
