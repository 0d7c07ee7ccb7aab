"""Respells the saved regression tests after a rename, and binds them again."""

from __future__ import annotations

import ast
import contextlib
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..model.errors import LadderpinError
from ..model.outline import is_file, last_word, owner_of
from ..model.refs import path_of
from ..model.renamed_calls import renamed_call
from ..model.source import digest_of_text
from ..syntax.bindings import Module, dotted
from ..verdicts.renames.calls import module_names, module_parts
from ..verdicts.renames.following import Following
from . import manifest
from .bindings import bind
from .manifest import Manifest, Record


class _Edit(NamedTuple):
    """Columns count bytes of UTF-8, as in `ast`."""

    line: int
    start: int
    last_line: int
    end: int
    text: str


def follow_in_saved_tests(root: Path, following: Following) -> list[str]:
    """Gives the tests that it changed. One that was edited in any other way is left alone."""
    with contextlib.suppress(LadderpinError):
        if Manifest(root).records:
            with manifest.editing(root) as edited:
                return [
                    e.test for key, e in edited.records.items() if _follow(edited, key, following)
                ]
    return []


def _follow(saved: Manifest, key: str, following: Following) -> bool:
    record = saved.records[key]
    text = saved.module(record.file).text
    now = following.home_of(record.ref)
    # An editor's own rename may have reached the test already.
    undone = _respelled(text, replace(record, ref=now), following.backwards())
    if not (saved.is_bound(key) or _is_as_recorded(undone, record)):
        return False
    if (respelled := _respelled(text, record, following)) != text:
        saved.write_tests(record.file, respelled)
    call = renamed_call(record.call, following.for_calls(record.ref))
    saved.records[key] = replace(record, ref=now, call=call, witness_sha256=digest_of_text(call))
    saved.rebind(key)
    return saved.records[key] != record


def _is_as_recorded(text: str, record: Record) -> bool:
    found = bind(Module("", text, ast.parse(text)), record.test)
    return found is not None and found[:2] == (record.test_sha256, record.import_sha256)


def _respelled(text: str, record: Record, following: Following) -> str:
    tests = [each for each in ast.parse(text).body if getattr(each, "name", "") == record.test]
    lines = [each.encode("utf-8", "surrogatepass") for each in text.split("\n")]
    edits = [each for test in tests for each in _Respelling(test, record, following).edits()]
    for edit in sorted(edits, reverse=True):
        head, tail = lines[edit.line - 1][: edit.start], lines[edit.last_line - 1][edit.end :]
        lines[edit.line - 1 : edit.last_line] = [head + edit.text.encode() + tail]
    return b"\n".join(lines).decode("utf-8", "surrogatepass")


class _Respelling:
    """Of one test, which `regressions` wrote and a formatter may have laid out anew."""

    def __init__(self, test: ast.stmt, record: Record, following: Following) -> None:
        self._nodes = list(ast.walk(test))
        self._following = following
        self._calls = following.for_calls(record.ref)
        self._home = path_of(record.ref), path_of(following.renames.now(record.ref))
        texts = (getattr(each, "id", None) or getattr(each, "value", None) for each in self._nodes)
        self._owners = ".".join(self._calls.path(e) for e in texts if isinstance(e, str))
        """Any class that it names may be that of an object in it."""
        self._imported = {each.name for each in self._nodes if isinstance(each, ast.alias)}

    def edits(self) -> Iterator[_Edit]:
        for node in self._nodes:
            if isinstance(node, ast.ImportFrom) and node.module:
                yield from self._import(node, node.module)
            elif isinstance(node, ast.Name) and node.id in self._imported:
                yield from _whole(node, node.id, self._calls.path(node.id))
            elif isinstance(node, ast.Attribute):
                yield from _last_word(node, self._calls.member(self._owners, node.attr))
            elif isinstance(node, ast.Call):
                yield from self._call(node)
            elif isinstance(node, ast.Compare):
                yield from self._comparison(node)

    def _import(self, node: ast.ImportFrom, module: str) -> Iterator[_Edit]:
        paths = [self._imported_now(module, each.name).rpartition(".") for each in node.names]
        now = "; ".join(f"from {home} import {name}" for home, _, name in paths)
        before = "; ".join(f"from {module} import {each.name}" for each in node.names)
        yield from _whole(node, before, now)

    def _imported_now(self, module: str, name: str) -> str:
        if now := self._calls.names.get(f"{module}.{name}"):
            return now
        # The module had only imported it.
        word, following = self._calls.path(name), self._following
        homes = [path_of(e) for e in following.new if is_file(owner_of(e)) and last_word(e) == word]
        known = module_names(self._home[0], self._home[1]).get(module)
        if known and len(homes) == 1 and self._home[0] != self._home[1]:
            known = module_names(self._home[0], homes[0]).get(module)
        return f"{known or module}.{word}"

    def _call(self, node: ast.Call) -> Iterator[_Edit]:
        path = self._calls.path(".".join(dotted(node.func)) or "unknown")
        if isinstance(node.func, ast.Attribute):
            method = self._calls.member(self._owners, node.func.attr)
            callees = [f"{each}.{method}" for each in (*self._owners.split("."), "")]
        else:
            callees = [path]
        for each in node.keywords:
            if each.arg and (word := self._calls.keyword(callees, each.arg)) != each.arg:
                end = each.col_offset + len(each.arg.encode())
                yield _Edit(each.lineno, each.col_offset, each.lineno, end, word)
        for text in (e for e in node.args[:1] if isinstance(e, ast.Constant)):
            if path == "raises":
                yield from self._class_name(text)
            elif path == "import_from" and isinstance(text.value, str):
                yield from _whole(text, repr(text.value), repr(self._folder(text.value)))

    def _folder(self, folder: str) -> str:
        old, new = self._home
        if old == new or not (folder == "." or old.startswith(f"{folder}/")):
            return folder
        module = ".".join(module_parts(posixpath.relpath(old, folder)))
        depth = module_names(old, new).get(module, module).count(".") + 1
        return "/".join(module_parts(new)[:-depth]) or "."

    def _comparison(self, node: ast.Compare) -> Iterator[_Edit]:
        sides = [node.left, *node.comparators]
        attributes = {getattr(e, "attr", "") for e in (*sides, getattr(sides[-1], "elt", None))}
        for text in (each for each in sides if isinstance(each, ast.Constant)):
            if "__name__" in attributes:
                yield from self._class_name(text)
            elif "name" in attributes and isinstance(text.value, str) and text.value.isupper():
                member = self._calls.member(self._owners, text.value)
                yield from _whole(text, repr(text.value), repr(member))

    def _class_name(self, text: ast.Constant) -> Iterator[_Edit]:
        if isinstance(text.value, str):
            yield from _whole(text, repr(text.value), repr(self._calls.path(text.value)))


def _whole(node: ast.stmt | ast.expr, before: str, now: str) -> Iterator[_Edit]:
    if before != now:
        yield _Edit(
            node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0, now
        )


def _last_word(node: ast.Attribute, word: str) -> Iterator[_Edit]:
    if word != node.attr:
        line, end = node.end_lineno or 0, node.end_col_offset or 0
        yield _Edit(line, end - len(node.attr.encode()), line, end, word)
