"""The project's files as one request sees them, with a record of which it looked at."""

from __future__ import annotations

import ast
import os

from ...model import source
from ...model.paths import is_ignored
from ...model.protocol.common import Tree
from ...syntax.bindings import Imported, Module
from . import bytecode, import_paths
from .incremental_parse import reparse

LARGEST = 8 << 20
_USUALLY_PARSED = 48
_parsed: dict[tuple[str, str], tuple[str | bytes, Module]] = {}


class Unreadable(Exception):
    def __init__(self, cause: str, line: int | None = None, is_invalid: bool = False) -> None:
        super().__init__(cause)
        self.line = line or 1
        self.is_invalid = is_invalid


class Sources:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._ignored = frozenset(tree.ignored)
        self._contents: dict[str, str | bytes | OSError] = {}
        self._modules: dict[str, Module] = {}
        self._found: dict[tuple[str, str, int], str | None] = {}
        self._folders: dict[tuple[str, int], list[str]] = {}
        self.read: dict[str, str] = {}

    def _content(self, path: str) -> str | bytes | OSError:
        if path not in self._contents:
            content: str | bytes | OSError
            if path in self._tree.unsaved:
                content = self._tree.unsaved[path]
                self.read[path] = source.digest_of_text(content)
            else:
                try:
                    with open(os.path.normpath(os.path.join(self._tree.root, path)), "rb") as file:
                        is_large = os.fstat(file.fileno()).st_size > LARGEST
                        content = file.read(LARGEST + 1 if is_large else -1)
                    whole = source.digest_of_path(file.name) if is_large else source.digest(content)
                    self.read[path] = whole
                except OSError as error:
                    content, self.read[path] = error, source.ABSENT
            is_overlooked = path in self._tree.committed
            self._contents[path] = self._tree.committed_bytes(path) if is_overlooked else content
        return self._contents[path]

    def exists(self, path: str) -> bool:
        return not isinstance(self._content(path), OSError)

    def text_to_search(self, path: str) -> str:
        """Is empty if there is no such file. Only its ASCII is to be relied on."""
        content = self._content(path)
        if isinstance(content, bytes):
            return content.decode(errors="replace")
        return content if isinstance(content, str) else ""

    def module(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = self._parsed_once(path)
        return self._modules[path]

    def _parsed_once(self, path: str) -> Module:
        """Later requests get the same tree, while the text is the same and there is room."""
        content = self._content(path)
        if isinstance(content, OSError):
            raise Unreadable(f"cannot be read: {content.strerror}")
        if len(content) > LARGEST:
            raise Unreadable(f"is larger than {LARGEST >> 20} MiB")
        key = self._tree.root, path
        known = _parsed.pop(key, None)
        # Star imports can lead every request through a whole package, in each of two versions.
        if known is None and len(_parsed) >= _USUALLY_PARSED + 2 * len(self._modules):
            del _parsed[next(iter(_parsed))]
        if known is None or known[0] != content:
            known = content, _parse(path, content, known[1] if known else None)
        _parsed[key] = known
        return known[1]

    def compiled(self, path: str) -> Module:
        """Some errors, such as a `return` outside a function, pass the parser."""
        module = self.module(path)
        try:
            file = os.path.normpath(os.path.join(self._tree.root, path))
            bytecode.of(self._tree.root, file, module.text, module.tree)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise syntax_fault(error) from None
        return module

    def imported(self, importer: Module, target: Imported) -> Module | None:
        """The project's module behind an import. None for any other, and for a broken one."""
        path = self.find(importer, target)
        try:
            return self.module(path) if path else None
        except Unreadable:
            return None

    def find(self, importer: Module, target: Imported) -> str | None:
        key = importer.path, target.module, target.level
        if key not in self._found:
            folders = self._folders_to_search(importer, target.level)
            if not target.level:
                folders = [*folders, *self._tree.siblings.get(target.module.partition(".")[0], ())]
            self._found[key] = import_paths.find_module(
                target.module, folders, self._is_in_every_clone
            )
        return self._found[key]

    def _is_in_every_clone(self, path: str) -> bool:
        """Nothing is learnt from a file that a clone would lack."""
        return not is_ignored(path, self._ignored) and self.exists(path)

    def _folders_to_search(self, importer: Module, level: int) -> list[str]:
        key = importer.path, level
        if key not in self._folders:
            self._folders[key] = import_paths.folders_to_search(
                importer.path, importer.text, level, self.exists
            )
        return self._folders[key]


def _parse(path: str, content: str | bytes, earlier: Module | None) -> Module:
    try:
        text = source.decode(content) if isinstance(content, bytes) else content.lstrip("\ufeff")
        again = reparse(earlier.text, earlier.tree, text) if earlier else None
        return Module(path, text, again or ast.parse(text))
    except (UnicodeError, LookupError) as error:
        raise Unreadable(f"cannot be decoded: {error}", is_invalid=True) from None
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise syntax_fault(error) from None


def syntax_fault(error: BaseException) -> Unreadable:
    if isinstance(error, SyntaxError):
        return Unreadable(f"does not parse: {error.msg}", error.lineno, is_invalid=True)
    return Unreadable(f"does not parse: {str(error) or 'it is nested too deeply'}")
