"""Tries an import again, with a stand-in for the variable or the folder that it missed."""

from __future__ import annotations

import os
import posixpath
import re
import sys
from collections.abc import Set
from typing import Callable, TypeVar

from ...model.paths import is_project_file
from ..world.environment import stand_in_for
from ..world.world import World

T = TypeVar("T")
_MOST_TRIES = 40


def with_stand_ins(load: Callable[[], T], world: World, ahead: Set[str] = frozenset()) -> T:
    """If nothing helps, it raises what it raised at first.

    The modules `ahead` are there already, but count as the first part of this import.
    """
    first = None
    for _ in range(_MOST_TRIES):
        before = sys.modules.keys() - ahead
        try:
            return load()
        except (ImportError, SyntaxError):
            raise
        except (Exception, SystemExit) as error:
            first = first or error
            complaint = str(getattr(error, "raised", None) or error)
        if _supply_a_folder(complaint, world):
            continue
        if not _supply_variables(complaint, world):
            break
        # Those that were imported whole may hold what they made of the missing variable.
        for name in set(sys.modules) - before:
            if is_project_file(getattr(sys.modules[name], "__file__", None), world.stage.root):
                del sys.modules[name]
    assert first
    raise first


def _names(complaint: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", complaint))


def _supply_a_folder(complaint: str, world: World) -> bool:
    """Such as that of built assets, which git ignores."""
    folders = [each for each in world.files.missed if not posixpath.splitext(each)[1]]
    for folder in reversed(folders):
        if _names(complaint, posixpath.basename(folder)) and not os.path.isdir(folder):
            world.files.put_folder(folder)
            return True
    return False


def _supply_variables(complaint: str, world: World) -> bool:
    """Those that the complaint names, or else the one that was missed last."""
    unset = [each for each in reversed(world.environment.missed) if each not in os.environ]
    for name in [each for each in unset if _names(complaint, each)] or unset[:1]:
        os.environ[name] = stand_in_for(name)
    return bool(unset)
