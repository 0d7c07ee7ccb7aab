"""Reads the message and the line of an exception, without running any of the project's code.

A `__str__` of the project's could hang, or leave state behind that moves a later answer.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
import traceback
from dataclasses import replace
from types import FrameType, WrapperDescriptorType
from typing import Any

from ...model.answers.codes import Answer
from ...model.calls import ATOMS
from ...model.error_details import LIFTED, ErrorDetails
from ...model.paths import from_the_root, is_project_file, is_support_file, spellings_of
from ...model.text import shorten, without_addresses
from ..sandbox import scratch
from ..world.callers import package_of

_WIDTH, _MOST_READ = 160, 2000
_FOLDERS_OF_USERS = r"/(?:tmp|home|Users|root|private|var/folders)|[A-Z]:[\\/]+Users"


def with_details(answer: Answer, error: BaseException | None, root: str) -> Answer:
    """Gives the answer with the details of what its call raised, if it raised."""
    if error is None or not answer.code:
        return answer
    message = " ".join(_message_of(error)[:_MOST_READ].split())
    message = shorten(without_addresses(_without_local_paths(message, root)), _WIDTH)
    return replace(answer, details=replace(place_of(error, root), message=message))


def place_of(error: BaseException, root: str) -> ErrorDetails:
    """Finds the project's last line on the way to an error. Those of its tests do not count."""
    for frame, line in reversed(list(traceback.walk_tb(_held(error, "__traceback__")))):
        file = frame.f_code.co_filename
        if file == LIFTED:
            return ErrorDetails(path=LIFTED, line=line or 0)
        if template := _in_a_template(frame, error):
            file, line = template
        if is_project_file(file, root) and package_of(frame) != "ladderpin_lsp":
            if line and not is_support_file(path := from_the_root(file, root)):
                return ErrorDetails(path=path, line=line)
    return ErrorDetails()


def _in_a_template(frame: FrameType, error: BaseException) -> tuple[str, int] | None:
    """Gives the file and the line that Django was parsing or rendering in this frame."""
    is_djangos = frame.f_globals.get("__name__") == "django.template.base"
    if not is_djangos or frame.f_code.co_name not in ("parse", "render_annotated"):
        return None
    with contextlib.suppress(AttributeError):
        reader = frame.f_locals["self"]
        token = vars(error).get("token") or frame.f_locals.get("token") or reader.token
        return str(reader.origin.name), int(token.lineno)
    return None


def _held(error: BaseException, name: str, owner: type = BaseException) -> Any:
    """Reads an attribute as Python stores it, whatever a subclass has put in its place."""
    return vars(owner)[name].__get__(error)


def _message_of(error: BaseException) -> str:
    """Gives `str(error)` where Python alone spells that, and else its first text argument."""
    kind, arguments = type(error), _held(error, "args")
    spell = next(vars(base)["__str__"] for base in kind.__mro__ if "__str__" in vars(base))
    values = list(arguments)
    if issubclass(kind, OSError):
        values += [_held(error, name, OSError) for name in ("filename", "filename2")]
    is_built_in = (
        type(spell) is WrapperDescriptorType and spell.__objclass__.__module__ == "builtins"
    )
    if is_built_in and all(map(_is_plain, values)):
        try:
            return str(error)
        except ValueError:
            # It holds an integer of thousands of digits.
            return ""
    return next((argument for argument in arguments if type(argument) is str), "")


def _is_plain(value: object) -> bool:
    items = value if type(value) is tuple else (value,)
    return all(type(item) in ATOMS for item in items)


def _without_local_paths(text: str, root: str) -> str:
    """Spells the project's files from its root, and any other local file by its name alone."""
    for folder in spellings_of(root):
        start = rf"(?<![\w./]){re.escape(folder)}"
        text = re.sub(rf"{start}(?![\w.-])", ".", re.sub(rf"{start}[\\/]+", "", text))
    places = (sys.prefix, sys.base_prefix, scratch.FOLDER, os.path.dirname(root))
    folders = [
        re.escape(each) for place in places if len(place) > 4 for each in spellings_of(place)
    ]
    local = rf"(?<![\w./])(?:{'|'.join([*folders, _FOLDERS_OF_USERS])})(?:[\\/][^\s'\"]*)?[\\/]"
    return re.sub(local, "…/", text)
