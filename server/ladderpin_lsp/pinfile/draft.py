"""Edits to a pin's document. Whatever an edit does not name stays as it was, unknown keys too."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from ..model.answers.codes import FORMAT
from ..model.outline import ModuleOutline, Outline
from ..model.pin import Entry, Example, Scope
from ..model.refs import PYTHON, name_of
from ..model.refusals import Refusal, RefusalKind
from . import data_lists, outline, rungs, tested
from .schema import EXTENSION, VERSION

SECTIONS_BY_REF = (
    *("fitted", "tested", "floats", "python_by_ref", "system_by_ref", "causes", "left"),
)


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _put(owner: dict[str, Any], key: str, value: Any) -> None:
    """A new key takes its sorted place, and the others keep their order."""
    later = [] if key in owner else [each for each in owner if each > key]
    owner[key] = value
    for each in later:
        owner[each] = owner.pop(each)


def _section(owner: dict[str, Any], key: str) -> dict[str, Any]:
    if owner.get(key) is None:
        _put(owner, key, {})
    section: dict[str, Any] = owner[key]
    return section


class Draft:
    def __init__(self, document: dict[str, Any] | None) -> None:
        self._document = document or {
            "accepted": {},
            "assay_bundle": 1,
            "entries": [],
            "ladderpin": VERSION,
            "not_pinned": {},
        }
        self._entries = {item["ref"]: item for item in self._document["entries"]}
        self._order = list(self._entries)
        self._data_lists = dict(self._peek().get(data_lists.SECTION) or {})
        self.written: set[str] = set()
        """The refs whose entries were put."""

    def document(self) -> dict[str, Any]:
        refs = list(self._entries)
        if not set(refs) <= set(self._order):
            refs.sort()
        self._document["entries"] = [self._entries[ref] for ref in refs]
        self._set_section(data_lists.SECTION, data_lists.in_use(self._peek(), self._data_lists))
        return self._document

    @property
    def has_our_part(self) -> bool:
        return bool(self._peek().get("format") == FORMAT)

    @property
    def renamed(self) -> Mapping[str, str]:
        return self._peek().get("renamed") or {}

    def holds(self, ref: str) -> bool:
        sections = (self._peek().get(each) or () for each in ("fitted", "tested"))
        return ref in self._entries or any(ref in each for each in sections)

    def lists(self, ref: str) -> bool:
        """As not pinned."""
        return ref in (self._document.get("not_pinned") or ())

    def put(self, entry: Entry) -> None:
        self.written.add(entry.ref)
        if entry.vector:
            self._put_shared(entry)
        else:
            self._entries.pop(entry.ref, None)
        if entry.fitted is None:
            self._pop("fitted", entry.ref)
        elif not entry.fitted.expired:
            record = rungs.write_record(entry, entry.fitted)
            _put(_section(self._extension(), "fitted"), entry.ref, record)
        self._set("tested", entry.ref, entry.tested and tested.write_record(entry, entry.tested))
        for test in entry.tested.tests.values() if entry.tested else ():
            self._data_lists.update(data_lists.long_lists(test.data_files))
        self._set("floats", entry.ref, dict(sorted(entry.float_digests.items())))
        self.forget_not_pinned(entry.ref)
        for key, own in (("python", entry.python), ("system", entry.system)):
            usual = self._peek().get(key)
            self._set(f"{key}_by_ref", entry.ref, own if usual and own != usual else "")

    @property
    def size(self) -> int:
        sections = (self._peek().get(each) or () for each in ("fitted", "tested"))
        return len(set(self._entries).union(*sections))

    def expire_test(self, test: str) -> None:
        """From now on it counts as edited, for every function that keeps it."""
        for record in (self._peek().get("tested") or {}).values():
            record["tests"].get(test, {}).pop("code", None)

    def _put_shared(self, entry: Entry) -> None:
        item = self._entries.setdefault(entry.ref, {})
        for key, value in (
            ("arity", entry.arity),
            ("determinism", entry.determinism),
            ("determinism_detail", entry.determinism_detail),
            ("ladder", entry.ladder),
            ("language", entry.language),
            ("name", name_of(entry.ref)),
            ("ref", entry.ref),
            ("vector", list(entry.vector)),
        ):
            _put(item, key, value)

    def drop(self, ref: str) -> None:
        self._entries.pop(ref, None)
        for section in SECTIONS_BY_REF:
            self._pop(section, ref)

    def move(self, old: str, new: str) -> None:
        """Carry an entry and its reasons to another ref."""
        if old == new:
            return
        if item := self._entries.pop(old, None):
            self._entries[new] = item
            item.update(ref=new, name=name_of(new))
        for section in SECTIONS_BY_REF:
            if value := self._pop(section, old):
                _put(_section(self._extension(), section), new, value)
        self.move_reasons(old, new)

    def move_reasons(self, old: str, new: str) -> None:
        latest = (self._document.get("accepted") or {}).pop(old, None)
        for record in [*(self._pop("history", old) or ()), *filter(None, [latest])]:
            self._add_reason(new, record)

    def set_not_pinned(self, ref: str, why: Refusal) -> None:
        self.drop(ref)
        _put(_section(self._document, "not_pinned"), ref, why.text)
        self._set("refusals", ref, None if why.kind is RefusalKind.OTHER else why.kind.value)

    def move_not_pinned(self, old: str, new: str) -> None:
        why, kind = (
            _section(self._document, "not_pinned").pop(old, None),
            self._pop("refusals", old),
        )
        if why is not None and not self.holds(new):
            _put(_section(self._document, "not_pinned"), new, why)
            self._set("refusals", new, kind)
            self.move_reasons(old, new)

    def forget_not_pinned(self, ref: str) -> None:
        (self._document.get("not_pinned") or {}).pop(ref, None)
        self._pop("refusals", ref)
        self._pop("left", ref)

    def set_left(self, ref: str) -> None:
        """Notes that its search is still to come, until it is next put."""
        self._set("left", ref, True)

    def give_reason(
        self, ref: str, reason: str, was: str, action: str = "", example: Example | None = None
    ) -> None:
        record: dict[str, Any] = {"reason": reason, "was": was, "when": now()}
        if example:
            given = {key: text for key, text in sorted(vars(example).items()) if text}
            record = {"example": given, **record}
        self._add_reason(ref, {"action": action, **record} if action else record)

    def drop_last_reasons(self, ref: str, number: int) -> None:
        latest = _section(self._document, "accepted").pop(ref, None)
        records = [*(self._pop("history", ref) or ()), *filter(None, [latest])]
        for record in records[: len(records) - number]:
            self._add_reason(ref, record)

    def _add_reason(self, ref: str, record: dict[str, Any]) -> None:
        accepted = _section(self._document, "accepted")
        if ref in accepted:
            history = _section(self._extension(), "history")
            _put(history, ref, [*history.get(ref, ()), accepted[ref]])
        _put(accepted, ref, record)

    def set_scope(self, scope: Scope | None) -> None:
        if scope is not None:
            _put(self._extension(), "paths", list(scope.paths))
            _put(self._extension(), "root", scope.root)

    def set_outline(self, declarations: Outline) -> None:
        records = {ref: outline.write_record(each) for ref, each in declarations.items()}
        self._set_section("outline", records)

    def set_modules(self, modules: Mapping[str, ModuleOutline]) -> None:
        self._set_section("modules", {k: outline.write_module(v) for k, v in modules.items()})

    def set_cause(self, ref: str, cause: str) -> None:
        self._set("causes", ref, cause)

    def set_unreadable(self, files: Mapping[str, str]) -> None:
        census = self._document.get("census")
        if isinstance(census, dict) and files != (census.get("unloadable_paths") or {}):
            _put(census, "unloadable_paths", dict(sorted(files.items())))

    def set_renamed(self, names: Mapping[str, str]) -> None:
        self._set_section("renamed", names)

    def _set_section(self, section: str, content: Mapping[str, Any]) -> None:
        if not content:
            self._peek().pop(section, None)
        elif content != self._peek().get(section):
            _put(self._extension(), section, dict(sorted(content.items())))

    def set_current_format(self) -> bool:
        """Whether it had an earlier one. A pin without our part stays as it is."""
        earlier = self._peek().get("format", FORMAT) != FORMAT
        if earlier:
            self._extension()
        return bool(earlier)

    def set_lists_methods(self) -> None:
        _put(self._extension(), "lists_methods", True)

    def stamp(self, python: str, system: str, files: int, unloadable: Mapping[str, str]) -> None:
        """Record when and on what the whole pin was taken."""
        languages = sorted({item.get("language") or PYTHON for item in self._entries.values()})
        _put(
            self._document,
            "language",
            PYTHON if PYTHON in languages or not languages else languages[0],
        )
        _put(self._document, "created", now())
        pinned, refused = self.size, len(self._document.get("not_pinned") or ())
        census = {
            "files": files,
            "functions": pinned + refused,
            "not_probed": refused,
            "probed": pinned,
            "unloadable_paths": dict(sorted(unloadable.items())),
        }
        _put(self._document, "census", census)
        for key, value in (("python", python), ("system", system)):
            if not self._peek().get(key):
                _put(self._extension(), key, value)

    def _peek(self) -> dict[str, Any]:
        return self._document.get(EXTENSION) or {}

    def _extension(self) -> dict[str, Any]:
        extension = _section(self._document, EXTENSION)
        _put(extension, "format", FORMAT)
        return extension

    def _set(self, section: str, ref: str, value: object) -> None:
        if value:
            _put(_section(self._extension(), section), ref, value)
        else:
            self._pop(section, ref)

    def _pop(self, section: str, ref: str) -> Any:
        found = self._peek().get(section) or {}
        value = found.pop(ref, None)
        if value is not None and not found:
            del self._peek()[section]
        return value
