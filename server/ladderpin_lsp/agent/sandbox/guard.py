"""Keeps an accident in user code from costing anything. It does not stop hostile code."""

from __future__ import annotations

import contextlib
import functools
import genericpath
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any, Callable, NoReturn

from ...model import reads
from ...model.paths import from_the_root, is_project_file, is_support_file
from ...model.protocol.common import Tree
from ..world.file_calls import WRITE_FLAGS
from ..world.patching import ImportHooks
from ..world.tables import is_in_the_world
from ..world.world import World
from . import c_modules, refused, scratch, timers
from . import landlock as kernel
from .mark_log import MarkLog
from .read_log import ReadLog
from .readable import Readable, is_below

if sys.platform != "win32":
    import resource

MEMORY = 2 << 30
_LARGEST_FILE = 16 << 20
_KEPT_VARIABLES = ("PYTHONHASHSEED", "TZ", "LC_ALL", "SYSTEMROOT")
_LISTINGS = ("os.listdir", "os.scandir")
_LOOKS = ("stat", "lstat", "access", "readlink")
"""These functions of `os` tell of a file, and raise no audit event."""
_WATCHED_EVENTS = frozenset(
    {"open", "import", "ctypes.dlopen", "sqlite3.connect", "_winapi.CreateFile"}
    | {*_LISTINGS, *refused.EVENTS}
)
_OPEN_FOR_OTHERS = (
    *("ladderpin_lsp.agent.sandbox.", "ladderpin_lsp.agent.world."),
    *("importlib._bootstrap", "_frozen_importlib"),
    *("linecache", "tokenize", "inspect", "traceback"),
)
_READ_FOR_NO_ANSWER = ("ladderpin_lsp.", "_pytest.", "warnings", "_py_warnings")
_REMEMBERED_PATHS = 1 << 14


def prepare() -> None:
    """Work that a warm agent does once, for all its children."""
    kernel.libc()
    scratch.make()


def contain(tree: Tree, *, landlock: bool, writable: str | None = None) -> Guard:
    """Confine this process for the rest of its life. If the tree has a world, it acts in that."""
    root, world = tree.root, tree.world
    answers_through_files = bool(writable)
    writable = scratch.FOLDER if world else writable
    kernel.die_with_parent()
    os.chdir(scratch.WORKING_FOLDER if world else writable or root)
    for name in set(os.environ).difference(_KEPT_VARIABLES):
        del os.environ[name]
    sys.argv[:] = ["ladderpin"]
    sys.dont_write_bytecode = True
    sys.breakpointhook = lambda *_, **__: None
    if sys.platform != "win32":
        for limit, value in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_DATA, MEMORY),
            (resource.RLIMIT_FSIZE, _LARGEST_FILE if writable else 0),
        ):
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))
    timers.install()
    if landlock:
        kernel.restrict(writable)
    guard = Guard(tree, writable)
    hooks = ImportHooks()
    for action, modules in refused.FUNCTIONS.items():
        for module, names in modules.items():
            hooks.when_imported(module, functools.partial(guard.disarm, action, names.split()))
    c_modules.install(hooks, guard.open_for_c, guard.refuse)
    if not answers_through_files:
        guard.claim_descriptors()
    _ask_about_paths_through_stat()
    for name in _LOOKS:
        setattr(os, name, guard.noting(getattr(os, name)))
    if world:
        scratch.remove_stray_files()
        scratch.let_imports_start_from(root)
        guard.world = World(tree, world, hooks, guard)

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        # Even `id()` is an event, and Python calls a function four times as fast as a method here.
        if event in _WATCHED_EVENTS:
            guard.audit(event, arguments)

    sys.addaudithook(on_event)
    return guard


def _ask_about_paths_through_stat() -> None:
    """On Windows these are built in, so neither the guard nor the world would see them."""
    for name in ("exists", "lexists", "isfile", "isdir", "islink"):
        if hasattr(genericpath, name):
            setattr(os.path, name, getattr(genericpath, name))


@functools.lru_cache(_REMEMBERED_PATHS)
def _without_links(path: str) -> str:
    return os.path.realpath(path)


def _is_importing() -> bool:
    frames = (frame for frame, _ in traceback.walk_stack(None))
    return any(each.f_code.co_name == "_find_and_load" for each in frames)


class Guard:
    """Blocks what the audit events show, and remembers it in case the code swallows the error."""

    def __init__(self, tree: Tree, writable: str | None) -> None:
        self.tree = tree
        self.root = tree.root
        self._readable = Readable(tree)
        self._writable = writable and os.path.realpath(writable)
        self._blocked = ""
        self.reads = ReadLog(tree)
        self.ran = MarkLog()
        self._ours: set[int] = set()
        self._opened = 0
        self._is_unnoted = False
        self.paused = False
        """True while only our own code runs."""
        self.world: World | None = None
        self._checking = False
        self._visible: dict[str, bool] = {}
        self._keys: dict[tuple[str, bool], str] = {}
        """For each absolute path that was looked at or listed, the fact that was noted."""

    @property
    def is_working(self) -> bool:
        """Whether it is we who use files just now, and so need the real ones."""
        return self.paused or self._checking

    @contextlib.contextmanager
    def unnoted(self) -> Iterator[None]:
        """What is read now is only searched, so no answer depends on it."""
        before, self._is_unnoted = self._is_unnoted, True
        try:
            yield
        finally:
            self._is_unnoted = before

    def note(self, key: str) -> None:
        """Makes the answers depend on a fact about the real files. See `model.reads`."""
        if not self.reads.has_noted(key):
            with self.using_real_files(), self.unnoted():
                self.reads.note(key)

    @contextlib.contextmanager
    def forgiving(self) -> Iterator[None]:
        """What is blocked now was our idea, and is not held against the code."""
        before = self._blocked
        try:
            yield
        finally:
            self._blocked = before

    def is_visible(self, path: str) -> bool:
        """Whether the world shows what is really at a path. All else is absent there."""
        if path not in self._visible:
            with self.using_real_files():
                folder, name = os.path.split(path)
                real = os.path.join(_without_links(folder), name)
                if os.path.islink(real):
                    real = _without_links(real)
                readable = self._readable
                is_shown = readable.allows(real) and not readable.is_only_for_importing(real)
                self._visible[path] = is_shown or readable.leads_in(path)
        return self._visible[path]

    @contextlib.contextmanager
    def using_real_files(self) -> Iterator[None]:
        before, self._checking = self._checking, True
        try:
            yield
        finally:
            self._checking = before

    def claim_descriptors(self) -> None:
        """Those open now are ours. Code that takes a number for a path must not get at them."""
        self._ours.clear()
        for descriptor in range(3, 24):
            with contextlib.suppress(OSError):
                os.fstat(descriptor)
                self._ours.add(descriptor)

    def files_read(self) -> int:
        return self._opened

    def _note_look(self, target: Any, listing: bool) -> None:
        """An answer may depend on what is at a path, or on which files a folder has."""
        if self.is_working or self._is_unnoted or not isinstance(target, (str, bytes, os.PathLike)):
            return
        if type(target) is str and self.reads.has_noted(self._keys.get((target, listing), "")):
            return
        # pytest looks at every file near the tests, and no answer comes of that.
        stage = self.world and self.world.stage
        if stage and stage.runs_tests and stage.callers.by_way_of(["_pytest"]):
            return
        with self.using_real_files():
            path = os.path.abspath(os.fsdecode(target))
            if "\0" in path or not (
                self._readable.may_be_edited(path) and self._readable.allows(path)
            ):
                return
            name = from_the_root(path, self.root)
            # Which modules there are is part of the tree, and their sizes move with every edit.
            if listing or not path.endswith(".py") or _without_links(path) != path:
                key = name if listing and os.path.isdir(path) else reads.entry_key(name)
                self.note(key)
                self._keys[path, listing] = key

    def _note_modules_in(self, folder: str) -> None:
        """The tree only says which modules there are below its root."""
        with self.using_real_files():
            path = _without_links(os.path.abspath(folder))
            if not is_below(path, self.root) and self._readable.may_hold_own_modules(path):
                self.note(from_the_root(path, self.root))

    def noting(self, look: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(look)
        def noted(path: Any, *args: Any, **kwargs: Any) -> Any:
            self._note_look(path, listing=False)
            return look(path, *args, **kwargs)

        return noted

    def open_for_c(self, given: Any, flags: int) -> Any:
        """Checks a file that C code is about to open, and gives the real path to use for it."""
        path = self.world.files.real_path_to_open(given, flags) if self.world else given
        with self.using_real_files():
            self._check_open(path, flags)
        return path

    def _block_stray_files(self) -> None:
        """The world cannot show what C code wrote to the real working folder, so that is undone."""
        before, self.paused = self.paused, True
        try:
            if self.world and scratch.remove_stray_files():
                self._blocked = self._blocked or "write a file from C code"
        finally:
            self.paused = before

    def take_blocked(self) -> str:
        self._block_stray_files()
        blocked, self._blocked = self._blocked, ""
        return blocked

    def put_back_blocked(self, action: str) -> None:
        self._blocked = action

    def disarm(self, action: str, names: Sequence[str], module: Any) -> None:
        for *owners, name in (dotted.split(".") for dotted in names):
            holder = functools.reduce(getattr, owners, module)
            if hasattr(holder, name):
                setattr(holder, name, lambda *_, **__: self.refuse(action))

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """The hook stands between this and the frame that raised the event."""
        if self.paused:
            return
        if event == "_winapi.CreateFile":
            if arguments[1] & refused.WRITING_ACCESS or arguments[3] != refused.OPEN_EXISTING:
                self.refuse("write a file", arguments[0])
        elif event == "open":
            # `fopen`, as `ssl` calls it, gives a mode and no flags.
            writes = not set(arguments[1] or "").isdisjoint("wax+")
            with self.using_real_files():
                self._check_open(arguments[0], arguments[2] | os.O_WRONLY * writes)
        elif event in _LISTINGS:
            if sys._getframe(2).f_code.co_name == "_fill_cache":
                self._note_modules_in(arguments[0])
            else:
                self._note_look(arguments[0] or ".", listing=True)
        elif event == "sqlite3.connect":
            # Before Python 3.11, the name comes as bytes.
            name = os.fsdecode(arguments[0])
            if not (name == ":memory:" or is_in_the_world(name) or self._is_our_own_copy(name)):
                self.refuse("open a database")
        elif event == "import":
            # Only an extension module comes with its file.
            if arguments[1] and c_modules.may_open_files(arguments[0], arguments[1]):
                self.note(reads.ANY_DATA)
        elif event == "ctypes.dlopen":
            self.note(reads.ANY_DATA)
        elif event in refused.EVENTS and not self._is_harmless(event, arguments):
            # On Windows, asyncio's socket pair is made over loopback.
            caller = sys._getframe(2).f_code.co_name
            if not (event.startswith("socket.") and caller.endswith("socketpair")):
                self.refuse(refused.EVENTS[event], arguments[0] if arguments else None)

    def _is_our_own_copy(self, file: str) -> bool:
        return self.is_working and os.path.dirname(file) == scratch.FOLDER

    def _is_harmless(self, event: str, arguments: tuple[Any, ...]) -> bool:
        if self.world is None:
            return event == "os.chdir"
        if event == "socket.bind" and _is_importing():
            # urllib3 finds out in this way whether there is IPv6, and takes no for an answer.
            raise PermissionError("ladderpin does not let probed code use the network")
        if event in ("os.remove", "os.chmod", "os.utime", "os.truncate"):
            target = arguments[0]
            return isinstance(target, str) and os.path.dirname(target) == scratch.FOLDER
        # These only announce calls that come to the world one by one.
        return event in ("shutil.rmtree", "webbrowser.open")

    def refuse(self, action: str, target: object = None) -> NoReturn:
        self._blocked = self._blocked or action + self._place(target)
        raise PermissionError(f"ladderpin does not let probed code {action}")

    def _place(self, target: object) -> str:
        """The project's line that led here, and the file if that code names it."""
        frame: FrameType | None = sys._getframe()
        while frame is not None:
            code = frame.f_code
            ours = str(frame.f_globals.get("__name__")).startswith("ladderpin_lsp.")
            if not ours and is_project_file(code.co_filename, self.root):
                file = os.path.relpath(code.co_filename, self.root).replace(os.sep, "/")
                # A pin may quote this, so a computed or absolute path stays out of it.
                named = (
                    isinstance(target, str)
                    and target in code.co_consts
                    and not os.path.isabs(target)
                )
                return (f", `{target}`" if named else "") + f" ({file}:{frame.f_lineno})"
            frame = frame.f_back
        return ""

    def _is_read_as_text(self, path: str) -> bool:
        """Whether it is a module of the project's, whose text could get into an answer."""
        if not path.endswith(".py") or is_support_file(from_the_root(path, self.root)):
            return False
        frames = traceback.walk_stack(sys._getframe())
        modules = (str(frame.f_globals.get("__name__")) for frame, _ in frames)
        reader = next((each for each in modules if not each.startswith(_OPEN_FOR_OTHERS)), "")
        return not reader.startswith(_READ_FOR_NO_ANSWER)

    def _check_open(self, target: Any, flags: int) -> None:
        if isinstance(target, int) and target in self._ours:
            self.refuse("open a descriptor that is not its own")
        if isinstance(target, int) or os.fsdecode(target) == os.devnull:
            return
        # The code can make no link there.
        if os.path.dirname(name := os.fsdecode(target)) == self._writable:
            return
        if name.startswith("<") and name.endswith(">"):
            # Python looks for such a name when it reports an error in source that is no file.
            raise FileNotFoundError(name)
        if self.world and not os.path.isabs(name):
            # It has gone round the world, and would look in the scratch folder.
            self.refuse("open a relative path from C code", target)
        given = os.path.abspath(name)
        path = _without_links(given)
        if self._writable and is_below(path, self._writable):
            return
        if flags & WRITE_FLAGS:
            self.refuse("write a file", target)
        if not self._readable.allows(path) and os.path.exists(path):
            self.refuse("read a dotfile, an ignored file or a file outside the project", target)
        if self._is_unnoted:
            return
        if path != given and self._readable.may_be_edited(given):
            self.note(reads.entry_key(from_the_root(given, self.root)))
        if self._readable.may_be_edited(path):
            self._opened += 1
            self.ran.has_gaps |= self._is_read_as_text(path)
            self.note(from_the_root(path, self.root))
