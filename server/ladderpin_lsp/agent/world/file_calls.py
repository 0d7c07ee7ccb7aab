"""Sends the code's use of files to the world's disk."""

from __future__ import annotations

import builtins
import contextlib
import errno
import functools
import io
import itertools
import os
import posixpath
import stat
import sys
import weakref
from collections.abc import Iterator
from typing import Any, Callable, Protocol

from ...model.paths import UNNAMED
from ..sandbox import scratch
from . import file_status, folder_entries, patching
from .disk import (
    A_FOLDER,
    GONE,
    HOME,
    LINK_TO,
    PROJECT,
    TEMPORARY,
    Disk,
    fail,
    is_below,
)
from .journal import FILE, FOLDER
from .part import Part, Stage

WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_DONE_BY_THE_DISK = os.O_EXCL | os.O_TRUNC
"""The scratch file is there and empty. To empty it again would make ext4 wait for the real disk."""
_OPTIONS_OF_OPEN = ("buffering", "encoding", "errors", "newline", "closefd", "opener")
_real_open, _real_fstat = os.open, os.fstat
_FILE_MODULES = ("os", "posixpath", "ntpath", "genericpath", "pathlib", "glob", "shutil")
_OPENERS = ("configparser", "codecs", "gzip", "fileinput", "dotenv", "pandas", "numpy")
_HOLDERS = ("pathlib", "pathlib._local", "glob", "tarfile", "bz2", "tokenize", "tempfile")
"""These keep the real functions under names of their own."""
_NAMES_OF_A_PATH = ("file", "path", "src")
_REMEMBERED_PATHS = 1 << 14
_DEVICES = (os.devnull, "/dev/urandom", "/dev/random", "/dev/zero")


class Supervision(Protocol):
    """What the world needs from the guard."""

    @property
    def is_working(self) -> bool: ...

    def is_visible(self, path: str) -> bool: ...

    def note(self, key: str) -> None: ...

    def unnoted(self) -> contextlib.AbstractContextManager[None]: ...

    def using_real_files(self) -> contextlib.AbstractContextManager[None]: ...

    def forgiving(self) -> contextlib.AbstractContextManager[None]: ...


class FileCalls(Part):
    def __init__(
        self,
        stage: Stage,
        hooks: patching.ImportHooks,
        guard: Supervision,
        now: Callable[[], float],
    ) -> None:
        super().__init__(stage)
        self._guard = guard
        self._now = now
        self._last_written = 0
        self._on_a_change: Callable[[str], None] = lambda _: None
        self.before_a_use: Callable[[str, bool], None] = lambda _, __: None
        """Hears of a path that is about to be used, and whether its file is then replaced."""
        self._disk = Disk(stage.root, scratch.FOLDER, guard.is_visible)
        self._resolved = functools.lru_cache(_REMEMBERED_PATHS)(self._resolve)
        self._descriptors: dict[int, str] = {}
        """The folders that were opened. Each really has the scratch folder behind it."""
        self._folder = PROJECT
        self._kept = self._disk.snapshot()
        self._places: dict[str, str] = {}
        self._left_open: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._names = itertools.count()
        self.missed: dict[str, None] = {}
        """What the import looked for in the project in vain."""
        self._install()
        hooks.when_imported("shutil", _without_descriptors)
        if sys.platform == "win32":
            # Without it, `shutil` and `pathlib` copy by opening the two files.
            vars(sys.modules["_winapi"]).pop("CopyFile2", None)
        hooks.when_imported("tempfile", self._hold_tempfile)
        hooks.when_imported("logging", self._without_log_files)

    def _install(self) -> None:
        handlers: dict[str, Callable[..., Any]] = {
            "open": self._open_descriptor,
            **dict.fromkeys(("stat", "lstat"), self._stat),
            **dict.fromkeys(("chmod", "truncate"), self._alter),
            **dict.fromkeys(("remove", "unlink"), self._remove),
            **dict.fromkeys(("rename", "replace"), self._rename),
            "link": self._link,
            "symlink": self._symlink,
            "readlink": self._readlink,
            "listxattr": self._read_about,
            "utime": self._utime,
            "access": self._access,
            "listdir": self._listdir,
            "scandir": self._scandir,
            "mkdir": self._mkdir,
            "rmdir": self._rmdir,
            "chdir": self._chdir,
        }
        swaps = {}
        for module, name, handler in (
            *((os, *each) for each in handlers.items() if hasattr(os, each[0])),
            (builtins, "open", self._open),
        ):
            real = getattr(module, name)
            patching.replace(module, name, self._redirected(real, handler))
            swaps[id(real)] = swaps[id(getattr(real, "__wrapped__", real))] = getattr(module, name)
        vars(io)["open"] = builtins.open
        # As `runpy` reads a file. Imports have a name of their own for it.
        patching.replace(io, "open_code", lambda path: open(path, "rb"))  # noqa: SIM115
        patching.rebind(_HOLDERS, swaps)
        patching.replace(os, "fstat", functools.partial(self._stat_a_descriptor, os.fstat))
        patching.replace(os, "getcwd", self._getcwd)
        patching.replace(os, "getcwdb", lambda: os.fsencode(self._getcwd()))
        patching.replace(os, "fchdir", os.chdir)
        # Nothing in the world has to outlast a crash, and a disk can take long to say that it will.
        patching.replace(os, "fsync", lambda _: None)
        self._show_imports_what_tests_write()

    def _show_imports_what_tests_write(self) -> None:
        """Imports have names of their own for these functions, which lead to the real files."""

        def choose(real: Any, ours: Any, given: Any = ".", **options: Any) -> Any:
            is_asked = self.stage.runs_tests and type(given) is str and given
            is_written = is_asked and not self._guard.is_working and self._was_written(given)
            return (ours if is_written else real)(given, **options)

        for module, name, ours in (
            (os.name, "stat", os.stat),
            (os.name, "listdir", os.listdir),
            ("_io", "open_code", io.open_code),
        ):
            members = vars(sys.modules[module])
            members[name] = functools.partial(choose, members[name], ours)

    def _was_written(self, given: str) -> bool:
        return self._path(given) in self._disk.entries

    def _redirected(self, real: Any, handler: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            if self._guard.is_working:
                return real(*args, **kwargs)
            keyword = None if args else next(filter(kwargs.__contains__, _NAMES_OF_A_PATH), None)
            given, *rest = (kwargs.pop(keyword), *args) if keyword else args or (".",)
            if given is None and real.__name__ in ("listdir", "scandir"):
                given = "."
            if isinstance(given, int) and given <= 2 and self.stage.callers.project_calls():
                raise TypeError("a standard stream is not the name of a file")
            if isinstance(given, int) and handler != self._open:
                given = self._folder_behind(given) or given
            if not isinstance(given, (str, bytes, os.PathLike)) or given in _DEVICES:
                return real(given, *rest, **kwargs)
            try:
                given = self._within(kwargs.pop("dir_fd", kwargs.pop("src_dir_fd", None)), given)
                return handler(real, given, *rest, **kwargs)
            except OSError as error:
                if error.errno is None:
                    raise
                raise OSError(error.errno, error.strerror, os.fspath(given)) from None

        return call

    def _folder_behind(self, descriptor: int) -> str:
        """Empty unless it is of a folder that was opened here. Its number may have been reused."""
        with contextlib.suppress(KeyError, OSError):
            folder = self._descriptors[descriptor]
            return folder if stat.S_ISDIR(_real_fstat(descriptor).st_mode) else ""
        return ""

    def _within(self, descriptor: int | None, given: Any) -> Any:
        """Resolves a name that came with a `dir_fd`."""
        if descriptor is None or os.path.isabs(given):
            return given
        if not (folder := self._folder_behind(descriptor)):
            raise fail(errno.EBADF)
        return posixpath.join(folder, os.fsdecode(given))

    def _path(self, given: Any, follows: bool = True) -> str:
        """`follows` says whether a link at its end stands for its target."""
        return self._disk.without_links(self._resolved(os.fsdecode(given), self._folder), follows)

    def _resolve(self, name: str, folder: str) -> str:
        if not (text := name.replace(os.sep, "/")):
            raise fail(errno.ENOENT)
        if "\0" in text:
            raise ValueError("embedded null byte")
        whole = text if os.path.isabs(text) else posixpath.join(folder, text)
        return self._disk.in_the_world(posixpath.normpath(whole))

    def _getcwd(self) -> str:
        """An import may put it on the import path, where only the real folder works."""
        if self.stage.importing or self.stage.runs_tests or self._guard.is_working:
            return self._disk.on_the_machine(self._folder)
        return self._folder

    def _looked_for(self, kind: str, path: str) -> None:
        # Tests set their own scene. Only a search, or an import's retry, supplies what was missed.
        if self.stage.runs_tests:
            return
        if self.stage.importing and is_below(path, PROJECT) and self._disk.find(path) == GONE:
            self.missed[path] = None
        if self.stage.importing or UNNAMED in path or path in self._kept:
            return
        is_ours = is_below(path, "/world") or not self._disk.is_real(path)
        if is_ours and (path in self._disk.entries or self._disk.find(path) == GONE):
            is_own = self.stage.callers.project_calls((*_FILE_MODULES, *_OPENERS))
            self.want(kind, name_of(path), used=is_own)
            if is_own:
                self.stage.journal.own_files.add(name_of(path))

    def _before_a_change(self, path: str) -> None:
        self.touch()
        self.stage.journal.writes += 1
        self._places.setdefault(path, self.stage.callers.place())
        self._on_a_change(path)
        if self.stage.importing:
            self._disk.make_folders(posixpath.dirname(path))

    def _before_a_name_changes(self, path: str) -> None:
        """It is about to be made, removed or replaced, which is a write to its folder."""
        self.before_a_use(path, True)
        self._before_a_change(path)
        self._note_the_time(posixpath.dirname(path))

    def _note_the_time(self, path: str) -> None:
        """Only under tests. It never goes back, though the clock starts again for each test."""
        if self.stage.runs_tests:
            self._last_written = max(round(self._now() * 1e6) * 1000, self._last_written + 1000)
            self._disk.times[self._disk.key_for_times(path)] = self._last_written

    def real_path_to_open(self, given: Any, flags: int) -> str:
        """It has then been created and emptied, as far as the flags of `os.open` ask for that."""
        path, creates = self._path(given), bool(flags & os.O_CREAT)
        self._looked_for(FILE, path)
        self.stage.journal.opened.add(name_of(path))
        self.before_a_use(path, bool(flags & os.O_TRUNC))
        if not flags & WRITE_FLAGS:
            return self._disk.to_read(path)
        is_new = creates and self._disk.find(path) == GONE
        if creates and flags & os.O_EXCL and not is_new:
            raise fail(errno.EEXIST)
        (self._before_a_name_changes if is_new else self._before_a_change)(path)
        real = self._disk.to_write(path, creates, empty=bool(flags & os.O_TRUNC))
        self._note_the_time(path)
        return real

    def database_file(self, given: Any) -> tuple[str, bool]:
        """Gives its path in the world, and whether something is there."""
        return (path := self._path(given)), self._disk.find(path) != GONE

    def _open(self, real: Any, given: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        kwargs.update(zip(_OPTIONS_OF_OPEN, args))
        if kwargs.get("opener") or not isinstance(mode, str):
            return self._open_with_an_opener(real, given, mode, **kwargs)
        flags = _flags_of(mode)
        if flags & os.O_WRONLY and "b" not in mode and kwargs.get("newline") is None:
            # Or a text would be another answer on Windows.
            kwargs["newline"] = "\n"
        if flags & _DONE_BY_THE_DISK:
            kwargs["opener"] = _open_as_it_is
        file = real(self.real_path_to_open(given, flags), mode, **kwargs)
        buffer = getattr(file, "buffer", file)
        getattr(buffer, "raw", buffer).name = os.fspath(given)
        if flags & WRITE_FLAGS and not self.stage.callers.logger_calls():
            self._left_open[file] = self._path(given)
        return file

    def _open_with_an_opener(
        self, real: Any, given: Any, mode: str, opener: Any = None, **kwargs: Any
    ) -> Any:
        """The guard sees the name before the opener does, so it is shown a harmless one."""
        return real(os.devnull, mode, opener=lambda _, flags: opener(given, flags), **kwargs)

    def _open_descriptor(self, real: Any, given: Any, flags: int, *args: Any, **kw: Any) -> Any:
        file, path = self.real_path_to_open(given, flags), self._path(given)
        is_a_folder = self._disk.find(path) == A_FOLDER
        # Or a name could be opened within a real folder, where the guard cannot tell which.
        file = scratch.FOLDER if is_a_folder else file
        descriptor = real(file, flags & ~_DONE_BY_THE_DISK, *args, **kw)
        self._descriptors[descriptor] = path if is_a_folder else ""
        return descriptor

    def _stat(self, real: Any, given: Any, **kwargs: Any) -> os.stat_result:
        follows = real.__name__ == "stat" and kwargs.get("follow_symlinks", True)
        self._looked_for(FILE, path := self._path(given, follows))
        if target := self._disk.target_of(path):
            return file_status.of_a_link(path, target)
        self.before_a_use(path, False)
        found: os.stat_result = real(self._disk.to_read(path), **kwargs)
        is_for_the_project = self.stage.callers.project_calls(_FILE_MODULES)
        if not (is_below(path, "/world") or path in self._disk.entries or is_for_the_project):
            return found
        key = path if stat.S_ISDIR(found.st_mode) else found.st_ino
        if self._disk.entries.get(path) == A_FOLDER:
            # Every folder of the world's is one real folder, and yet no two may seem the same.
            found = os.stat_result((found.st_mode, abs(hash(path)), *found[2:]))
        if is_for_the_project:
            found = file_status.of_any_machine(found, is_checked_out=path not in self._disk.entries)
        return self._with_its_time(found, key)

    def _with_its_time(self, found: os.stat_result, key: object) -> os.stat_result:
        return file_status.written_at(found, self._disk.times.get(key, file_status.AT_THE_INSTANT))

    def _stat_a_descriptor(self, real: Any, descriptor: int) -> os.stat_result:
        if not self._guard.is_working and (folder := self._folder_behind(descriptor)):
            return os.stat(folder)
        found: os.stat_result = real(descriptor)
        if self._guard.is_working or not self.stage.callers.project_calls():
            return found
        shown = file_status.of_any_machine(found, is_checked_out=False)
        return self._with_its_time(shown, found.st_ino)

    def _readlink(self, real: Any, given: Any) -> Any:
        if not (target := self._disk.target_of(path := self._path(given, follows=False))):
            return real(self._disk.to_read(path))
        return os.fsencode(target) if isinstance(given, bytes) else target

    def _symlink(self, _: Any, given: Any, dst: Any, *__: Any, **___: Any) -> None:
        self._add(dst, LINK_TO + os.fsdecode(given).replace(os.sep, "/"))

    def _link(self, _: Any, given: Any, dst: Any, dst_dir_fd: int | None = None, **__: Any) -> None:
        self._looked_for(FILE, path := self._path(given))
        self.touch()
        self._add(self._within(dst_dir_fd, dst), self._disk.to_write(path, create=False))

    def _add(self, given: Any, entry: str) -> None:
        path = self._path(given, follows=False)
        self._looked_for(FOLDER if entry == A_FOLDER else FILE, path)
        if self._disk.find(path) != GONE:
            raise fail(errno.EEXIST)
        self._before_a_name_changes(path)
        self._disk.add(path, entry)

    def _read_about(self, real: Any, given: Any, *args: Any, **kwargs: Any) -> Any:
        return real(self._disk.to_read(self._path(given)), *args, **kwargs)

    def _access(self, real: Any, given: Any, *args: Any, **kwargs: Any) -> bool:
        with contextlib.suppress(OSError):
            self._looked_for(FILE, self._path(given))
            return bool(self._read_about(real, given, *args, **kwargs))
        return False

    def _alter(self, real: Any, given: Any, *args: Any, **kwargs: Any) -> None:
        if self._disk.find(path := self._path(given)) != A_FOLDER:
            kwargs.pop("follow_symlinks", None)
            self._looked_for(FILE, path)
            self.stage.journal.opened.add(name_of(path))
            self._before_a_change(path)
            real(self._disk.to_write(path, create=False), *args, **kwargs)
        else:
            self._looked_for(FOLDER, path)

    def _utime(self, real: Any, given: Any, times: Any = None, **options: Any) -> None:
        self._alter(real, given, times, **options)
        self._note_the_time(path := self._path(given))
        if self.stage.runs_tests and (times or "ns" in options):
            written = round(times[1] * 1e9) if times else options["ns"][1]
            self._disk.times[self._disk.key_for_times(path)] = written

    def _listdir(self, _: Any, given: Any) -> list[Any]:
        path = self._path(given)
        self._looked_for(FOLDER, path)
        names = self._disk.names_in(path)
        if path not in self._disk.entries and self.stage.callers.project_calls(_FILE_MODULES):
            self.stage.journal.unsteady = "it lists a real folder, whose files come and go"
        return list(map(os.fsencode, names)) if isinstance(given, bytes) else names

    def _scandir(self, real: Any, given: Any) -> folder_entries.Listing:
        return folder_entries.Listing(
            os.fspath(given), self._listdir(real, given), self._is_a_folder
        )

    def _is_a_folder(self, given: Any) -> bool:
        """Answers as `os.path.isdir` would, without making up a whole status."""
        self._looked_for(FILE, path := self._path(given))
        return self._disk.find(path) == A_FOLDER

    def _mkdir(self, _: Any, given: Any, *__: Any, **___: Any) -> None:
        self._add(given, A_FOLDER)

    def _rmdir(self, _: Any, given: Any, **__: Any) -> None:
        self._looked_for(FOLDER, path := self._path(given, follows=False))
        if self._disk.names_in(path):
            raise fail(errno.ENOTEMPTY)
        self._before_a_name_changes(path)
        self._disk.entries[path] = GONE

    def _remove(self, _: Any, given: Any, **__: Any) -> None:
        self._looked_for(FILE, path := self._path(given, follows=False))
        if (found := self._disk.find(path)) in (GONE, A_FOLDER):
            raise fail(errno.ENOENT if found == GONE else errno.EISDIR)
        self._before_a_name_changes(path)
        self._disk.entries[path] = GONE

    def _rename(self, _: Any, given: Any, dst: Any, dst_dir_fd: int | None = None) -> None:
        old, new = (self._path(e, follows=False) for e in (given, self._within(dst_dir_fd, dst)))
        self._looked_for(FILE, old)
        self._before_a_name_changes(old)
        self._before_a_name_changes(new)
        self._disk.move(old, new)

    def _chdir(self, _: Any, given: Any) -> None:
        self._looked_for(FOLDER, path := self._path(given))
        if (found := self._disk.find(path)) != A_FOLDER:
            raise fail(errno.ENOENT if found == GONE else errno.ENOTDIR)
        self.touch()
        self._folder = path

    def _hold_tempfile(self, tempfile: Any) -> None:
        def names() -> Iterator[str]:
            self.touch()
            while True:
                yield f"{UNNAMED}{next(self._names)}"

        tempfile.tempdir = TEMPORARY
        tempfile._get_candidate_names = names
        tempfile._O_TMPFILE_WORKS = False

    def _without_log_files(self, logging: Any) -> None:
        """A test may look into one."""
        real = logging.FileHandler._open

        def open_a_log(handler: Any) -> Any:
            if self.stage.runs_tests and not self.stage.importing:
                return real(handler)
            return open(os.devnull, "w", encoding="utf-8")

        logging.FileHandler._open = open_a_log


def _flags_of(mode: str) -> int:
    if "x" in mode:
        return os.O_WRONLY | os.O_CREAT | os.O_EXCL
    if "w" in mode:
        return os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    if "a" in mode:
        return os.O_WRONLY | os.O_CREAT
    return os.O_RDWR if "+" in mode else os.O_RDONLY


def _open_as_it_is(path: str, flags: int) -> int:
    return _real_open(path, flags & ~_DONE_BY_THE_DISK)


def name_of(path: str) -> str:
    """As a rung and an answer know it."""
    if is_below(path, PROJECT):
        return path[len(PROJECT) + 1 :] or "."
    return "~" + path[len(HOME) :] if is_below(path, HOME) else path


def _without_descriptors(shutil: Any) -> None:
    """It then removes a tree by the same calls on every system."""
    shutil._use_fd_functions = False
    if hasattr(shutil, "_rmtree_impl"):
        shutil._rmtree_impl = shutil._rmtree_unsafe
