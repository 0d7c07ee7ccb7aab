"""Tells whether a test was edited: itself, or a fixture, a helper, a data file or a setting.

Another test beside it, or a helper that it does not mention, is no part of it.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Callable, NamedTuple

from ...model.paths import PYTEST_CONFIGURATIONS, is_support_file
from ...model.protocol.common import Tree
from ...model.protocol.suite import DataFiles
from ...model.pytest_settings import pytest_section
from ...model.source import digest, digest_of_path, digest_of_text, read_for_display
from ...model.tested import without_case
from ...syntax.bindings import DEFS, Imported, Module, all_nodes, functions_in, imports_in, once
from ...syntax.fingerprint import canonical, is_prose
from ...syntax.respelling import respelled
from .sources import Sources, Unreadable

_USED_UNASKED = re.compile(r"pytest\w+|(set_?up|tear_?down)\w*|load_tests|Meta", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d]\w*")
_Digest = Callable[[ast.stmt], str]


class _Parts(NamedTuple):
    by_name: dict[str, list[ast.stmt]]
    always: list[ast.stmt]
    aliases: dict[str, str]


class Fingerprints:
    """Of the tests as one request sees them."""

    def __init__(self, tree: Tree, earlier_words: Mapping[str, str]) -> None:
        self._earlier_words = earlier_words
        self._tree = tree
        self._root = tree.root
        self._sources = Sources(tree)
        self._of_code = functools.cache(self._texts_of)
        self._of_data = functools.cache(self._digest_of_data)
        self._modules = functools.cache(functools.partial(_support_modules, self._sources))
        sections = (pytest_section(os.path.join(tree.root, e)) for e in PYTEST_CONFIGURATIONS)
        self._settings = list(filter(None, sections))

    def of(self, test: str, data_files: DataFiles) -> str:
        """Empty if the test cannot be read."""
        return self._of(test, data_files, _digest_of)

    def earlier(self, test: str, data_files: DataFiles) -> tuple[str, ...]:
        """What else a pin may hold for the test as it is: from before a rename, for instance."""
        found = [self._of(test, data_files, way) for way in self._ways_to_undo]
        if without_case(test).count("::") > 1:
            # There are pins of format 2 that leave a test's own text out, in a class with no base.
            ways = (_digest_of, *self._ways_to_undo)
            found += [self._of(test, data_files, way, sees_plain_classes=False) for way in ways]
        return tuple(found)

    @functools.cached_property
    def _ways_to_undo(self) -> list[_Digest]:
        """A rename may have been made to the test's own variables too, or not."""

        def digest_of(node: ast.stmt, of_variables: bool) -> str:
            if self._earlier_words.keys().isdisjoint({getattr(node, "name", ""), *_words_in(node)}):
                return _digest_of(node)
            return _digest(respelled(node, self._earlier_words, of_variables))

        ways = (functools.partial(digest_of, of_variables=each) for each in (False, True))
        return [functools.cache(each) for each in ways] if self._earlier_words else []

    def _of(
        self, test: str, data_files: DataFiles, digest_of: _Digest, sees_plain_classes: bool = True
    ) -> str:
        try:
            texts = [
                *self._of_code(without_case(test), digest_of, sees_plain_classes),
                *self._settings,
            ]
        except (Unreadable, RecursionError):
            return ""
        texts += filter(None, map(self._of_data, sorted((*data_files.on_import, *data_files.own))))
        return digest_of_text("\n".join(texts))[:8]

    def _digest_of_data(self, path: str) -> str:
        """Empty if the file is gone."""
        if path in self._tree.committed:
            return digest(self._tree.committed_bytes(path))
        with contextlib.suppress(OSError):
            return digest_of_path(os.path.join(self._root, path))
        return ""

    def _texts_of(self, test: str, digest_of: _Digest, sees_plain_classes: bool) -> list[str]:
        file, *names = test.split("::")
        if not file.endswith(".py"):
            return [read_for_display(os.path.join(self._root, file))]
        module = self._sources.module(file)
        if names[0] in module.bindings or is_support_file(file):
            return _code_of(self._modules(file), names, digest_of, sees_plain_classes)
        return _docstrings(module, names[-1])


def _docstrings(module: Module, dotted_name: str) -> list[str]:
    """Of a doctest, which is named as Python would import what it documents."""
    functions = ((name, node) for name, node, _ in functions_in(module.tree.body))
    classes = ((each.name, each) for each, _ in module.statements if isinstance(each, ast.ClassDef))
    nodes = [node for name, node in (*functions, *classes) if dotted_name.endswith(f".{name}")]
    return [ast.get_docstring(each) or "" for each in nodes or [module.tree]]  # type: ignore[list-item]


def _code_of(
    modules: list[Module], names: list[str], digest_of: _Digest, sees_plain_classes: bool
) -> list[str]:
    tables = [_parts_of(each) for each in modules]
    is_a_doctest = not any(names[0] in each.by_name for each in tables)
    if is_a_doctest:
        return [each.text for each in modules]
    always = [node for each in tables for node in each.always]
    reached: set[ast.stmt] = set()
    words: set[str] = set()
    other_tests: list[ast.stmt] = []
    pending, mentioned = list(always), set(names)
    while pending or mentioned:
        mentioned |= {e.aliases[word] for e in tables for word in mentioned if word in e.aliases}
        for word in mentioned - words:
            pending += [node for each in tables for node in each.by_name.get(word, ())]
        words |= mentioned
        pending += [each for each in other_tests if getattr(each, "name", "") in words]
        fresh, pending, mentioned = set(pending) - reached, [], set()
        reached |= fresh
        for node in fresh:
            mentioned |= _words_in(node)
            for member in _members(node):
                is_named = sees_plain_classes and getattr(member, "name", "") in words
                (other_tests if _is_a_test(member) and not is_named else pending).append(member)
    in_order = [each for each in always if not isinstance(each, DEFS)]
    return [*map(digest_of, in_order), *sorted(map(digest_of, reached))]


def _support_modules(sources: Sources, file: str) -> list[Module]:
    """The file, its conftests, the settings beside them, and the helpers that all those import."""
    folders = [posixpath.dirname(file)]
    while folders[-1]:
        folders.append(posixpath.dirname(folders[-1]))
    names = ("conftest.py", "__init__.py", "settings.py", "urls.py")
    near = (posixpath.join(folder, name) for folder in folders for name in names)
    paths = [file, *(each for each in near if is_support_file(each) and sources.exists(each))]
    modules = []
    for path in paths:
        modules.append(module := sources.module(path))
        for target in _imports_of(module):
            found = sources.find(module, target)
            if found and found not in paths and is_support_file(found):
                paths.append(found)
    return modules


@once
def _imports_of(module: Module) -> list[Imported]:
    found = []
    for node in (each for statement in module.tree.body for each in all_nodes(statement)):
        if isinstance(node, ast.Import):
            found += [Imported(each.name) for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            for _, (name, level, member) in imports_in(node):
                found += [Imported(name, level), Imported(f"{name}.{member}".lstrip("."), level)]
        elif isinstance(node, ast.Assign) and "pytest_plugins" in _words_in(node):
            plugins = (each for each in ast.walk(node.value) if isinstance(each, ast.Constant))
            found += [Imported(str(each.value)) for each in plugins]
    return list(dict.fromkeys(found))


@once
def _parts_of(module: Module) -> _Parts:
    by_name = {
        name: [each.node for each in bindings if not each.target]
        for name, bindings in module.bindings.items()
    }
    named = {node for nodes in by_name.values() for node in nodes}
    is_read_by_name = posixpath.basename(module.path) in ("settings.py", "urls.py")
    always = [
        node
        for node in module.tree.body
        if not isinstance(node, (ast.Import, ast.ImportFrom)) and not is_prose(node)
        if is_read_by_name or node not in named or _acts_unasked(node)
    ]
    always += [n for name, nodes in by_name.items() if _USED_UNASKED.fullmatch(name) for n in nodes]
    for node in filter(_is_a_fixture, named):
        for alias in _fixture_names(node):
            by_name.setdefault(alias, []).append(node)
    imported = ((name, e.target) for name, bindings in module.bindings.items() for e in bindings)
    aliases = {name: each.attribute for name, each in imported if each and each.attribute}
    return _Parts(by_name, always, aliases)


def _acts_unasked(node: ast.stmt) -> bool:
    """An autouse fixture, or a definition that its decorator registers somewhere."""
    if _is_a_test(node) or not isinstance(node, DEFS):
        return False
    if _is_a_fixture(node):
        return any(each.arg == "autouse" for each in _keywords_of_decorators(node))
    return bool(node.decorator_list)


def _keywords_of_decorators(node: ast.stmt) -> Iterator[ast.keyword]:
    for decorator in getattr(node, "decorator_list", ()):
        yield from getattr(decorator, "keywords", ())


def _fixture_names(node: ast.stmt) -> list[str]:
    values = (each.value for each in _keywords_of_decorators(node) if each.arg == "name")
    return [str(each.value) for each in values if isinstance(each, ast.Constant)]


@once
def _is_a_fixture(node: ast.stmt) -> bool:
    return any("fixture" in ast.unparse(each) for each in getattr(node, "decorator_list", ()))


def _is_a_test(node: ast.stmt) -> bool:
    return isinstance(node, DEFS) and node.name.startswith("test") and not _is_a_fixture(node)


def _members(node: ast.stmt) -> list[ast.stmt]:
    return [e for e in node.body if not is_prose(e)] if isinstance(node, ast.ClassDef) else []


@once
def _digest_of(node: ast.stmt) -> str:
    return _digest(node)


def _digest(node: ast.stmt) -> str:
    is_a_class = isinstance(node, ast.ClassDef)
    return digest_of_text(canonical(node, without=("body",) if is_a_class else ()))


@once
def _words_in(node: ast.stmt) -> set[str]:
    """Any of these may name a helper, or a fixture. The members of a class count by themselves."""
    nodes: Iterable[ast.AST] = all_nodes(node)
    if isinstance(node, ast.ClassDef):
        heading = (*node.bases, *node.keywords, *node.decorator_list)
        nodes = (each for part in heading for each in ast.walk(part))
    words = set()
    for each in nodes:
        for field in ("id", "attr", "arg", "value"):
            if isinstance(text := getattr(each, field, None), str):
                words.update(_WORD.findall(text))
        if isinstance(each, ast.alias):
            words.add(each.name)
    return words
