"""Finds the application object of a web project, or the factory that makes it."""

from __future__ import annotations

import functools
import inspect
import os
import re
from typing import Any

from ....model import reads
from ....model.protocol.common import Tree
from ...importing import by_path
from ...importing.retries import with_stand_ins
from ...objects.names import Names
from ...objects.target import nested_codes, parameters_of
from ...world.world import World
from . import project_files

_MAKES_ONE = re.compile(r"\b(FastAPI|Flask)\(")


def the_only_file(tree: Tree) -> str:
    """Gives the file that makes an application, if just one does. Imports nothing."""
    paths = reads.searched_files(tree, (".py",))
    found = [e for e in paths if _MAKES_ONE.search(reads.text_to_search(f"{tree.root}/{e}"))]
    return found[0] if len(found) == 1 else ""


def find(world: World, names: Names, kind: type) -> list[Any]:
    """Raises what stopped the nearest one from being made, if there is no other."""
    if found := _made(names, kind):
        return found
    errors: list[BaseException] = []
    for path in project_files.nearest(world, rf"\b{kind.__name__}\(", names):
        try:
            found = with_stand_ins(functools.partial(_made_by, path, names, kind), world)
        except (Exception, SystemExit) as error:
            errors.append(error)
        if found := [each for each in found if isinstance(each, kind)]:
            return found
    if errors:
        raise errors[0]
    return []


def _made_by(path: str, names: Names, kind: type) -> list[Any]:
    module = by_path.import_file(os.path.dirname(names.root), path)
    return _made(names, kind) or [each() for each in _factories(module, kind)[:1]]


def _made(names: Names, kind: type) -> list[Any]:
    modules = [names.module, *names.own_modules()]
    found = (each for module in modules for each in list(vars(module).values()))
    return list({id(each): each for each in found if issubclass(type(each), kind)}.values())


def _factories(module: Any, kind: type) -> list[Any]:
    functions = (each for each in vars(module).values() if inspect.isfunction(each))
    return [
        each
        for each in functions
        if any(
            kind.__name__ in code.co_names for code in nested_codes(inspect.unwrap(each).__code__)
        )
        if all(p.default is not p.empty or p.kind == p.VAR_KEYWORD for p in parameters_of(each))
    ]
