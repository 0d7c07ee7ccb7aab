"""Keeps results between commands, in one file for each project and interpreter."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import hashlib
import io
import os
import pickle
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import platformdirs

from ... import __version__
from ...model import source
from ...model.protocol.common import Hello
from ...pool.installed import stamps_of_files
from ...pool.process import Launch, inherited_settings, own_packages
from .memo import Kept, Memo
from .reliance import Versions
from .results import Results

FOLDER_VARIABLE = "LADDERPIN_CACHE_DIR"
_SUFFIX = ".results"
_UNUSED_SECONDS = 30 * 24 * 3600
_DIGEST_SIZE = hashlib.sha256().digest_size


def folder() -> Path:
    chosen = os.environ.get(FOLDER_VARIABLE)
    return Path(os.path.abspath(chosen or platformdirs.user_cache_dir("ladderpin", False)))


def key_for(launch: Launch, hello: Hello, seconds: float) -> bytes:
    """All that results depend on outside the project: this tool, Python, and what is installed."""
    installed = stamps_of_files(hello, own_packages().values())
    about = __version__, launch.python, hello, inherited_settings(), seconds, installed
    return hashlib.sha256(ascii(about).encode()).digest()


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Only our own data, so that no file can make us run anything."""
        is_ours = module.startswith(
            ("ladderpin_lsp.model.", "ladderpin_lsp.engine.cache.", "ladderpin_lsp.engine.replay.")
        )
        found = super().find_class(module, name) if is_ours and name.isidentifier() else None
        if isinstance(found, type) and found.__module__ == module:
            if dataclasses.is_dataclass(found) or issubclass(found, (enum.Enum, tuple, Versions)):
                return found
        raise pickle.UnpicklingError(f"{module}.{name}")


class DiskCache:
    """The file holds a key, a checksum, and the results. Any fault only costs a cold run."""

    def __init__(self, root: Path, python: str) -> None:
        self._path = folder() / (source.digest_of_text(f"{root}\0{python}")[:24] + _SUFFIX)
        self._root = str(root)
        self._key = b""
        self._stamp: source.Stamp = ()
        self._as_loaded: list[Kept] = []

    def load(self, key: Callable[[], bytes]) -> Results:
        """The file is read first, since the key has to wait for an agent to start."""
        self._stamp = source.stamp(self._path)
        its_key, results = self._read()
        self._key = key()
        if its_key != self._key:
            results = Results()
        self._as_loaded = results.entries
        return results

    def _read(self) -> tuple[bytes, Results]:
        # One that another version of this tool wrote can fail in any way.
        with contextlib.suppress(Exception):
            data = self._path.read_bytes()
            key, checksum = data[:_DIGEST_SIZE], data[_DIGEST_SIZE : 2 * _DIGEST_SIZE]
            body = data[2 * _DIGEST_SIZE :]
            if checksum == hashlib.sha256(body).digest():
                if isinstance(found := _Reader(io.BytesIO(body)).load(), Results):
                    return key, found
        return b"", Results()

    def save(self, results: Results) -> None:
        """What another command has saved meanwhile is kept too."""
        tables = (_lasting(memos, self._root) for memos in (results.of_text, results.of_imports))
        results = Results(next(tables), next(tables), results.versions)
        if {*map(id, results.entries)} <= {*map(id, self._as_loaded)}:
            return
        if source.stamp(self._path) != self._stamp:
            key, theirs = self._read()
            if key == self._key:
                _merge(theirs, results)
        results.forget_old_versions()
        body = pickle.dumps(results, pickle.HIGHEST_PROTOCOL)
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._write(self._key + hashlib.sha256(body).digest() + body)
            self._remove_the_unused()

    def _write(self, data: bytes) -> None:
        descriptor, name = tempfile.mkstemp(_SUFFIX, dir=self._path.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(data)
            os.replace(name, self._path)
        finally:
            Path(name).unlink(missing_ok=True)

    def _remove_the_unused(self) -> None:
        for each in self._path.parent.glob(f"*{_SUFFIX}"):
            if time.time() - each.stat().st_mtime > _UNUSED_SECONDS:
                each.unlink()


def _lasting(memos: Mapping[str, Memo], own_root: str) -> dict[str, Memo]:
    """Leaves out what is about a temporary copy too."""
    return {
        root: Memo(memo.surroundings, {key: e for key, e in memo.entries.items() if e.lasts})
        for root, memo in memos.items()
        if root == own_root
    }


def _merge(theirs: Results, into: Results) -> None:
    into.versions.known.update(theirs.versions.known)
    for others, ours in ((theirs.of_text, into.of_text), (theirs.of_imports, into.of_imports)):
        for root, other in others.items():
            if (memo := ours.setdefault(root, other)).surroundings == other.surroundings:
                memo.entries = {**other.entries, **memo.entries}
