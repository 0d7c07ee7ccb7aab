"""Turns a name into a callable, inside a process that is already contained."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.machinery
import os
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, ModuleType
from typing import Any, Callable

from ...model.breakage import Breakage
from ...model.error_details import LIFTED
from ...model.paths import is_library_file, is_project_file
from ...model.protocol.common import Tree
from ...model.source import decode
from ..analysis import bytecode
from ..integrations import frameworks
from ..objects import adapters
from ..objects.adapter import Adapter
from ..objects.names import Names
from ..reading.exceptions import own_line
from ..sandbox.timers import Interrupted
from ..world.world import World
from . import by_path, ignored_modules, packages, siblings
from .breakages import Endless, breakage_of
from .retries import with_stand_ins

OURS = ("ladderpin_lsp", "assay", "nondet")
Compiler = Callable[[str, str], CodeType]
"""From the path of a file and its text."""
ENDLESS: dict[str, Breakage] = {}
"""The files whose import is known not to end."""
_settings_applied: list[bool] = []


class LoadError(Exception):
    """The text holds no absolute path and none of the project's data, since a pin may quote it."""

    raised: BaseException | None = None


class BadSetting(LoadError):
    """What `[tool.ladderpin]` names cannot be used."""


@contextlib.contextmanager
def _explaining(doing: str, root: str = "", kind: type[LoadError] = LoadError) -> Iterator[None]:
    try:
        yield
    except LoadError:
        raise
    except BaseException as error:
        missing = getattr(error, "name", None) if isinstance(error, ImportError) else None
        text = f"{doing} raised {type(error).__name__}" + (f" for `{missing}`" if missing else "")
        place = root and own_line(error, root)
        if isinstance(error, Interrupted):
            text, place = f"{doing} does not end", breakage_of(error, root, None).place
        failure = kind(f"{text} ({place})" if place else text)
        failure.raised = error
        raise failure from None


def half_imported(error: BaseException | None, file: str, name: str) -> ModuleType | None:
    """The module as far as its import got, if a call of `name` is what stopped it."""
    trace = error.__traceback__ if error else None
    while trace is not None:
        code = trace.tb_frame.f_code
        if (code.co_filename, code.co_name) == (file, name.rpartition(".")[2]):
            module = sys.modules[trace.tb_frame.f_globals["__name__"]] = ModuleType("")
            vars(module).update(trace.tb_frame.f_globals)
            return module
        trace = trace.tb_next
    return None


def load_module(tree: Tree, path: str, with_routes: bool = False) -> ModuleType:
    world = frameworks.world()

    def load() -> ModuleType:
        if world:
            _set_up(tree, path, world, with_routes)
        return by_path.import_file(tree.root, path, tree.unsaved)

    with _explaining("importing its module", tree.root):
        prepare(tree)
        if world is None:
            return load()
        try:
            module = with_stand_ins(load, world, packages.AHEAD)
            names = Names(module, tree.root)
            for framework in frameworks.in_use():
                framework.after_import(names)
            return module
        finally:
            world.keep()


def import_beside_others(tree: Tree, path: str) -> ModuleType:
    """Imports one more module into a process that has been `set_up`."""
    by_path.extend_path(tree.root, path)
    return by_path.import_file(tree.root, path, tree.unsaved)


def set_up(tree: Tree, path: str, with_routes: bool) -> None:
    """All that comes before the import of a module, for a process that serves many imports."""

    def load(world: World) -> None:
        _set_up(tree, path, world, with_routes)
        if not frameworks.is_set_up():
            packages.import_above(tree, path)

    prepare(tree)
    if world := frameworks.world():
        with _explaining("setting its project up", tree.root):
            with_stand_ins(functools.partial(load, world), world)
            for framework in frameworks.in_use():
                framework.warm_up()
            frameworks.warm_up_routes()


def start_application(tree: Tree, path: str) -> None:
    """`path` is the file that makes it."""
    module = load_module(tree, path)
    frameworks.open_routes(Names(module, tree.root))
    frameworks.warm_up_routes()


def is_imported(tree: Tree, path: str) -> bool:
    return by_path.name_of(tree.root, path, tree.unsaved) in sys.modules


def is_set_up_for(tree: Tree, path: str) -> bool:
    """Whether a process that was `set_up` for one module can serve this one too."""
    return frameworks.is_set_up() or packages.are_imported_for(tree, path)


def _set_up(tree: Tree, path: str, world: World, with_routes: bool) -> None:
    by_path.extend_path(tree.root, path)
    if not _settings_applied:
        if setup := world.settings.setup:
            with _explaining(f"`setup` in [tool.ladderpin], {setup},", tree.root, BadSetting):
                _named(setup)()
        add_adapters(tree.root, world)
        _settings_applied.append(True)
    for framework in frameworks.every():
        framework.before_import(path)
    if with_routes and frameworks.is_set_up():
        # Its routes come from its settings, so one process can import them for every module.
        frameworks.open_routes(Names(ModuleType(""), tree.root))


def add_adapters(root: str, world: World) -> None:
    for name in world.settings.adapters:
        with _explaining(f"`adapters` in [tool.ladderpin], {name},", root, BadSetting):
            adapters.add(_adapter(name, each) for each in _named(name))


def _named(module_and_name: str) -> Any:
    module, _, name = module_and_name.partition(":")
    return getattr(importlib.import_module(module), name)


def _adapter(setting: str, fields: Any) -> Adapter:
    try:
        return Adapter.from_plain(fields)
    except ValueError as error:
        raise BadSetting(f"`adapters` in [tool.ladderpin], {setting}: {error}") from None


def load(tree: Tree, path: str, name: str, lifted: str | None) -> Callable[..., Any]:
    namespace: dict[str, Any] = {}
    if lifted is None:
        namespace = vars(load_module(tree, path))
    else:
        with _explaining("defining it apart from its file"):
            exec(compile(lifted, LIFTED, "exec", dont_inherit=True), namespace)
    return function_in(namespace, name)


def function_in(namespace: Mapping[str, Any], name: str) -> Callable[..., Any]:
    function: Callable[..., Any] | None = namespace.get(name)
    if not callable(function):
        raise LoadError(f"`{name}` is not a function once its module is imported")
    return function


def prepare(tree: Tree, compiler: Compiler | None = None) -> None:
    """From here on, imports find the project as the tree has it, and nothing of ours."""
    for name in [name for name in sys.modules if name.partition(".")[0] in OURS]:
        del sys.modules[name]
    compile_project_from_source(tree, compiler)
    siblings.find_in(tree)
    for index, folder in enumerate(sys.path if tree.stands_for else ()):
        inside = os.path.join(folder, "").startswith(os.path.join(tree.stands_for, ""))
        if inside and os.path.isdir(copy := tree.root + folder[len(tree.stands_for) :]):
            sys.path[index] = copy


def compile_project_from_source(tree: Tree, compiler: Compiler | None) -> None:
    """Cached bytecode can outlive an edit that keeps the file's size and second."""
    root, unsaved, loader = tree.root, tree.unsaved, importlib.machinery.SourceFileLoader
    get_cached_code = loader.get_code
    committed = {e: decode(tree.committed_bytes(e)) for e in tree.committed if e.endswith(".py")}
    texts = {**unsaved, **committed}
    buffers = {os.path.normpath(os.path.join(root, path)): text for path, text in texts.items()}
    ignored = ignored_modules.IgnoredModules(tree)
    ignored.hide_the_optional()

    def get_code(self: Any, fullname: str) -> CodeType | None:
        path = self.get_filename(fullname)
        if is_project_file(path, root) or not is_library_file(path):
            path = os.path.realpath(path)
        is_own = is_project_file(path, root)
        if not is_own and (is_library_file(path) or fullname.partition(".")[0] in OURS):
            return get_cached_code(self, fullname)
        saved = self.get_data(path)
        if path in ENDLESS:
            raise Endless(ENDLESS[path])
        text = buffers[path].lstrip("\ufeff") if path in buffers else decode(saved)
        if ignored.has(path):
            return bytecode.of(root, path, ignored.as_it_may_run(path, text))
        return compiler(path, text) if compiler else bytecode.of(root, path, text)

    loader.get_code = get_code  # type: ignore[method-assign]
