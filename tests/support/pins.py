"""Hundreds of tests start from a few small projects, so each of those is pinned once in a run."""

import hashlib
import os


class _Pins:
    def __init__(self):
        self._folder = None
        self._used = set()

    def start_a_test(self, folder):
        folder.mkdir(exist_ok=True)
        self._folder, self._used = folder, set()

    def copy_for(self, root, flags):
        """None for anything but plain source, and for a test that pins the same thing twice."""
        paths = sorted(each for each in root.rglob("*") if each.is_symlink() or not each.is_dir())
        is_plain = all(
            e.suffix in (".py", ".toml") and e.is_file() and not e.is_symlink() for e in paths
        )
        if self._folder is None or not is_plain:
            return None
        content = [(str(each.relative_to(root)), each.read_bytes()) for each in paths]
        key = hashlib.sha256(ascii([content, flags]).encode()).hexdigest()
        if key in self._used:
            return None
        self._used.add(key)
        return self._folder / key

    def keep(self, pin, copy):
        (part := copy.with_suffix(f".{os.getpid()}")).write_bytes(pin)
        part.replace(copy)


PINS = _Pins()
