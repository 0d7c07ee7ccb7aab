"""The committed pair: the regression tests, and the manifest that binds them to their findings."""

from __future__ import annotations

import ast
import codecs
import contextlib
import io
import json
import os
import re
import tokenize
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from ..model import source
from ..model.errors import LadderpinError, PinError
from ..model.findings import Finding
from ..model.frozen import frozen
from ..model.refs import path_of
from ..pinfile import disk, text
from ..pinfile.shapes import ShapeError, expect
from ..syntax.bindings import Module
from .bindings import Binding, bind
from .regressions import HEADER, TEST_FILE

MANIFEST = "tests/ladderpin-regressions.json"
FORMAT = 1
LARGEST = 16 << 20


@frozen
class Record:
    call: str
    file: str
    import_sha256: str
    kind: str
    ref: str
    test: str
    test_sha256: str
    witness_sha256: str


def find_root(folder: Path) -> Path | None:
    for each in (folder, *folder.parents):
        if os.path.lexists(each / MANIFEST):
            return each
        if (each / ".git").exists():
            break
    return None


class Manifest:
    def __init__(self, root: Path) -> None:
        """An absent file is an empty manifest. Raises LadderpinError for an unreadable one."""
        self._root = root
        self._path = self._inside(MANIFEST)
        self._document: dict[str, Any] = {"findings": {}, "format": FORMAT}
        self._style = text.Style()
        self._modules: dict[str, Module] = {}
        self.records: dict[str, Record] = {}
        try:
            if self._path.exists():
                content, self._style = text.decode(self._path, _read(self._path), "the manifest")
                document = text.parse(self._path, content, "the manifest", "restore it")
                self._document = expect(document, dict, "its top level")
                self.records = self._records()
        except PinError as error:
            raise LadderpinError(f"{MANIFEST}: {error.cause}") from None
        except ShapeError as error:
            raise LadderpinError(f"{MANIFEST} has the wrong shape: {error}") from None

    def _records(self) -> dict[str, Record]:
        if (found := expect(self._document.get("format"), int, "`format`")) != FORMAT:
            raise LadderpinError(f"{MANIFEST} has format {found}, and this release reads {FORMAT}")
        records = {}
        for key, item in expect(self._document.get("findings"), dict, "`findings`").items():
            if not re.fullmatch(r"[0-9a-f]{1,64}", key):
                raise ShapeError(f"{key!r} is not the id of a finding")
            get = expect(item, dict, key).get
            values = (expect(get(f.name), str, f"`{f.name}` of {key}") for f in fields(Record))
            record = records[key] = Record(*values)
            self._inside(record.file), self._inside(path_of(record.ref))
        return records

    def _inside(self, path: str) -> Path:
        odd = not path.isprintable() or re.match(r"[/\\]|\w:", path)
        if odd or not (real := Path(os.path.realpath(self._root / path))).is_relative_to(
            self._root
        ):
            raise LadderpinError(f"{MANIFEST}: the path {path!r} leaves the checkout")
        return real

    def record(self, key: str) -> Record:
        if key not in self.records:
            raise LadderpinError(f"{MANIFEST} has no finding {key}; --save-artifacts saves one")
        return self.records[key]

    def module(self, file: str) -> Module:
        if file not in self._modules:
            try:
                content = source.decode(_read(self._inside(file)))
                self._modules[file] = Module(file, content, ast.parse(content))
            except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError) as error:
                raise LadderpinError(f"{file} does not parse: {error}") from None
        return self._modules[file]

    def binding(self, key: str, anew: bool = False) -> Binding:
        """Raises LadderpinError if the test is gone or, unless `anew`, was edited."""
        record = self.record(key)
        found = bind(self.module(record.file), record.test)
        if found is None:
            raise LadderpinError(
                f"{record.file} has lost {record.test}; restore it, or run "
                f"`ladderpin verify --drop {key}`"
            )
        if not anew and found[:2] != (record.test_sha256, record.import_sha256):
            raise LadderpinError(
                f"{record.test} in {record.file}, or what it uses, was edited; restore it, or run "
                f"`ladderpin verify --rebind {key}`"
            )
        return found

    def is_bound(self, key: str) -> bool:
        with contextlib.suppress(LadderpinError):
            return bool(self.binding(key))
        return False

    def add(self, findings: Sequence[Finding]) -> None:
        """One that is there already stays as it is, edits included."""
        new = [each for each in findings if each.id not in self.records]
        tests = [each.regression for each in new if each.regression]
        if not tests:
            return
        content = self.module(TEST_FILE).text if self._inside(TEST_FILE).exists() else ""
        present = self.module(TEST_FILE).bindings if content.strip() else {}
        parts = [content] if content.strip() else []
        if "import_from" not in present:
            parts.append(HEADER)
        parts += [each.source for each in tests if each.name not in present]
        self.write_tests(TEST_FILE, "\n\n\n".join(each.rstrip("\n") for each in parts) + "\n")
        for each in new:
            if test := each.regression:
                about = (each.call, TEST_FILE, "", each.kind, each.ref, test.name, "")
                self.records[each.id] = Record(*about, each.witness_digest)
                self.rebind(each.id)

    def rebind(self, key: str) -> None:
        test, imports, _ = self.binding(key, anew=True)
        self.records[key] = replace(self.records[key], test_sha256=test, import_sha256=imports)

    def drop(self, key: str) -> None:
        record = self.record(key)
        del self.records[key]
        if self._inside(record.file).exists():
            module = self.module(record.file)
            lines = module.text.split("\n")
            for node, _, _ in reversed(module.bindings.get(record.test, ())):
                first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
                while first > 1 and not lines[first - 2].strip():
                    first -= 1
                del lines[first - 1 : node.end_lineno]
            self.write_tests(record.file, "\n".join(lines))

    def write_tests(self, file: str, content: str) -> None:
        path = self._inside(file)
        before = _read(path) if path.exists() else b""
        encoding, _ = tokenize.detect_encoding(io.BytesIO(before).readline)
        content = content.replace("\n", "\r\n" if b"\r\n" in before else "\n")
        disk.replace(path, codecs.encode(content, encoding, "backslashreplace"))
        self._modules.pop(file, None)

    def write(self) -> None:
        known = self._document["findings"]
        now = {key: {**known.get(key, {}), **asdict(self.records[key])} for key in self.records}
        if now != known:
            self._document["findings"] = dict(sorted(now.items()))
            disk.replace(self._path, text.encode(self._document, self._style))


@contextlib.contextmanager
def editing(root: Path) -> Iterator[Manifest]:
    """A test is written before its record, so a kill between the two loses nothing."""
    try:
        folder = Manifest(root)._path.parent
        folder.mkdir(exist_ok=True)
        with disk.locked(folder / Path(MANIFEST).name):
            yield (manifest := Manifest(root))
            manifest.write()
    except OSError as error:
        raise LadderpinError(f"the tests cannot be written: {error.strerror or error}") from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
    except OSError as error:
        raise LadderpinError(f"{path} cannot be read: {error.strerror}") from None
    if len(data) > LARGEST:
        raise LadderpinError(f"{path} is larger than {LARGEST >> 20} MiB")
    return data


def write_card(root: Path, card: Mapping[str, Any]) -> None:
    folder = root / ".ladderpin"
    folder.mkdir(exist_ok=True)
    with disk.locked(folder / "cards"):
        disk.replace(folder / ".gitignore", b"*\n")
        disk.replace(folder / f"{card['id']}.json", json.dumps(card, indent=2).encode() + b"\n")


def read_card(root: Path, key: str) -> dict[str, Any] | None:
    """Cards are not committed, so there may be none."""
    with contextlib.suppress(OSError, ValueError, RecursionError):
        card = json.loads((root / ".ladderpin" / f"{key}.json").read_bytes())
        return card if isinstance(card, dict) and card.get("id") == key else None
    return None
