"""Paths, spelled alike on every system."""

from __future__ import annotations

from ....model.calls import Call
from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter(
        "Path",
        "pathlib",
        ("PurePath", "PurePosixPath", "PureWindowsPath", "Path", "PosixPath", "WindowsPath"),
        content=lambda it: it.as_posix(),
        in_a_test="{}.as_posix()",
        callable_as=("Path", "PurePosixPath"),
        hints=("Path", "PurePath", "PathLike", "PosixPath"),
        examples=(Call("Path", ("docs/notes.txt",)), Call("Path", ("data",))),
    ),
)
