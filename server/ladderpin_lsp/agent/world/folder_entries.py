"""What `os.scandir` gives for a folder of the world's."""

from __future__ import annotations

import os
from typing import Any, Callable


class Entry:
    def __init__(self, folder: Any, name: Any, is_a_folder: Callable[[Any], bool]) -> None:
        self._is_a_folder = is_a_folder
        self.name = name
        self.path = os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is_a_folder(self.path) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self.path) and (follow_symlinks or not self.is_symlink())

    def is_symlink(self) -> bool:
        return os.path.islink(self.path)

    def is_junction(self) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return self.stat().st_ino


class Listing:
    def __init__(self, folder: Any, names: list[Any], is_a_folder: Callable[[Any], bool]) -> None:
        self._entries = (Entry(folder, name, is_a_folder) for name in names)

    def __iter__(self) -> Listing:
        return self

    def __next__(self) -> Entry:
        return next(self._entries)

    def __enter__(self) -> Listing:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries.close()
