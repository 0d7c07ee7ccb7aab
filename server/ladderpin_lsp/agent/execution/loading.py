"""Turns a name into a callable, inside a process that is already contained."""

from __future__ import annotations

import contextlib
import importlib
import importlib.machinery
import importlib.util
import os
import posixpath
import re
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, ModuleType
from typing import Any, Callable

from ...model.paths import is_project_file
from ...model.protocol.common import Tree
from ...model.source import decode
from ..analysis import bytecode, import_paths

OURS = ("ladderpin_lsp", "assay", "nondet")
_RELATIVE_IMPORT = re.compile(r"\bfrom\s*(\.+)[\w. ]*import\b")


class LoadError(Exception):
    """The text holds no absolute path and none of the project's data, since a pin may quote it."""

    raised: BaseException | None = None


@contextlib.contextmanager
def _explaining(doing: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        missing = getattr(error, "name", None) if isinstance(error, ImportError) else None
        failure = LoadError(
            f"{doing} raised {type(error).__name__}" + (f" for `{missing}`" if missing else "")
        )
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


def load_module(tree: Tree, path: str) -> ModuleType:
    with _explaining("importing its module"):
        prepare(tree)
        return _import(tree.root, path, tree.unsaved)


def load(tree: Tree, path: str, name: str, lifted: str | None) -> Callable[..., Any]:
    namespace: dict[str, Any] = {}
    if lifted is None:
        namespace = vars(load_module(tree, path))
    else:
        with _explaining("defining it apart from its file"):
            exec(compile(lifted, "<lifted>", "exec", dont_inherit=True), namespace)
    return function_in(namespace, name)


def function_in(namespace: Mapping[str, Any], name: str) -> Callable[..., Any]:
    function: Callable[..., Any] | None = namespace.get(name)
    if not callable(function):
        raise LoadError(f"`{name}` is not a function once its module is imported")
    return function


def prepare(tree: Tree) -> None:
    """From here on, imports find the project as the tree has it, and nothing of ours."""
    for name in [name for name in sys.modules if name.partition(".")[0] in OURS]:
        del sys.modules[name]
    _compile_project_from_source(tree.root, tree.unsaved)
    for index, folder in enumerate(sys.path if tree.stands_for else ()):
        inside = os.path.join(folder, "").startswith(os.path.join(tree.stands_for, ""))
        if inside and os.path.isdir(copy := tree.root + folder[len(tree.stands_for) :]):
            sys.path[index] = copy


def _import(root: str, path: str, unsaved: Mapping[str, str]) -> ModuleType:
    folders = import_paths.import_folders(
        path, lambda each: os.path.isfile(os.path.join(root, each))
    )
    for folder in reversed(folders):
        # A module that only sits beside this one must not hide a library of the same name.
        beside = folder == posixpath.dirname(path) and posixpath.basename(folder) not in ("", "src")
        sys.path.insert(
            len(sys.path) if beside else 0, os.path.normpath(os.path.join(root, folder))
        )
    file = os.path.normpath(os.path.join(root, path))
    names = [
        import_paths.module_name(path, folder)
        for folder in folders
        if not folder or path.startswith(folder + "/")
    ]
    if os.path.isfile(os.path.join(root, "__init__.py")):
        sys.path.append(os.path.dirname(root))
        names.append(import_paths.module_name(f"{os.path.basename(root)}/{path}", ""))
    importlib.invalidate_caches()
    names = [name for name in names if _leads_to(name, file)]
    # Each dot of a relative import needs a package above the module.
    with open(file, "rb") as source:
        dots = _RELATIVE_IMPORT.findall(unsaved.get(path) or source.read().decode("latin-1"))
    needed = max(map(len, dots), default=0) - path.endswith("__init__.py")
    if names:
        return importlib.import_module(next((n for n in names if n.count(".") >= needed), names[0]))
    # Its name is taken, as by a module of the standard library, or is no identifier.
    loader = importlib.machinery.SourceFileLoader("__pinned__", file)
    spec = importlib.util.spec_from_file_location("__pinned__", file, loader=loader)
    assert spec is not None
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _leads_to(name: str, file: str) -> bool:
    """Whether importing `name` would load `file`. Imports nothing."""
    first, *rest = name.split(".")
    try:
        spec = importlib.util.find_spec(first)
    except (ImportError, ValueError):
        return False
    if spec is None:
        return False
    stems = [os.path.join(folder, *rest) for folder in spec.submodule_search_locations or ()]
    packages = [os.path.join(stem, "__init__.py") for stem in stems]
    if not rest:
        return spec.origin == file
    return file in packages or (
        file in [stem + ".py" for stem in stems] and not any(map(os.path.isfile, packages))
    )


def _compile_project_from_source(root: str, unsaved: Mapping[str, str]) -> None:
    """Cached bytecode can outlive an edit that keeps the file's size and second."""
    loader = importlib.machinery.SourceFileLoader
    get_cached_code = loader.get_code
    buffers = {os.path.normpath(os.path.join(root, path)): text for path, text in unsaved.items()}

    def get_code(self: Any, fullname: str) -> CodeType | None:
        path = os.path.realpath(self.get_filename(fullname))
        if not is_project_file(path, root):
            return get_cached_code(self, fullname)
        saved = self.get_data(path)
        return bytecode.of(
            path, buffers[path].lstrip("\ufeff") if path in buffers else decode(saved)
        )

    loader.get_code = get_code  # type: ignore[method-assign]
