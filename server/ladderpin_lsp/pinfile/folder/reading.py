"""Reads the text of a pin file into blocks. Whatever is wrong is told with its line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...model.answers import codes
from ...model.answers.codes import FITTED
from ...model.outline import CLASS, FUNCTION, VALUE, Declaration, ModuleOutline
from ...model.pin import DETERMINISTIC, FROM, Entry, Example, Fitted, Reason
from ...model.protocol.suite import CallInTest, DataFiles
from ...model.refs import PYTHON, ref_of
from ...model.refusals import Refusal, RefusalKind
from ...model.strength import Rating
from ...model.tested import PinnedTest, Tested
from ..contents import Block, Header
from ..shapes import ShapeError, test_name
from . import data_lists, layout, syntax
from .names import Names
from .notes import MARK, Notes, members_shown_in, read_line
from .rungs import Rung, is_a_rung, read_rung
from .words import read_text, read_word, read_words

_REASON = re.compile(r"(\S+) \(([^ ()]*)\): (.*)")
_REFUSAL = re.compile(r"not pinned(?: \((\S+)\))?: (.*)")
_RUN_OF_ANSWERS = re.compile(r"([^^]+)(?:\^([0-9]{1,3}))?")


class BadLine(Exception):
    def __init__(self, number: int, cause: str) -> None:
        self.number = number
        self.cause = cause


class _Line(NamedTuple):
    number: int
    text: str
    below: list[_Line]
    """The lines that are indented under it."""

    def texts_below(self) -> list[str]:
        found, pending = [], self.below[::-1]
        while pending:
            line = pending.pop()
            found.append(line.text)
            pending += line.below[::-1]
        return found


def _outline_of(text: str) -> list[_Line]:
    top = _Line(0, "", [])
    path = [(-1, top)]
    for number, raw in enumerate(text.split("\n"), 1):
        if content := raw.strip(" "):
            depth = raw.index(content[0])
            while path[-1][0] >= depth:
                path.pop()
            path[-1][1].below.append(line := _Line(number, content, []))
            path.append((depth, line))
    return top.below


def read_file(
    path: str, text: str, header: Header, lists: data_lists.Lists
) -> Iterator[tuple[str, Block]]:
    """Gives each block with its name. `path` is that of the source file."""
    titles, seen = _outline_of(text), set()
    if not titles or titles[-1][1:] != (syntax.END, []):
        last = text.rstrip().count("\n") + 1
        raise BadLine(last, f"the file is cut short: its last line is not `{syntax.END}`")
    for title in titles[:-1]:
        reader = _BlockReader(path, header, lists)
        try:
            name, block = reader.read(title)
        except ShapeError as error:
            raise BadLine(reader.at, str(error)) from None
        if name in seen:
            raise BadLine(title.number, f"{name} has two blocks")
        seen.add(name)
        yield name, block


class _BlockReader:
    def __init__(self, path: str, header: Header, lists: data_lists.Lists) -> None:
        self.at = 0
        """The number of the line that is being read."""
        self._path = path
        self._header = header
        self._lists = lists
        self._names = Names()
        self._last_test = ""
        self._fitted: list[Rung] = []
        self._tests: dict[str, tuple[CallInTest, ...]] = {}
        self._shared: tuple[str, tuple[str, ...]] = "", ()
        self._listed: list[str] = []
        """The members of a class, or the imports of a module."""
        self._notes: list[Notes] = []
        self._block = Block()

    def read(self, title: _Line) -> tuple[str, Block]:
        self.at = title.number
        kind, _, spelled = title.text.partition(" ")
        if title.text != syntax.MODULE and not (kind in (CLASS, FUNCTION, VALUE) and spelled):
            raise ShapeError("a block starts with `def`, `class` or `value` and a name")
        name = ref_of(self._path, read_text(spelled)) if spelled else self._path
        if spelled and ("::" in f":{name[len(self._path) + 2 :]}" or name.endswith("::")):
            raise ShapeError("this is not the name of a function, a class or a constant")
        for line in title.below:
            self.at = line.number
            self._take(name, line)
        own, of_fitted, of_tested = self._notes or read_line("", ())
        if not spelled:
            module = ModuleOutline(own.word("c"), tuple(self._listed), own.words("o"))
            return name, replace(self._block, module=module if "c" in own.values else None)
        entry = self._entry(name, own, of_fitted, of_tested)
        return name, replace(self._block, entry=entry, declaration=self._declaration(kind, own))

    def _take(self, name: str, line: _Line) -> None:
        text, block = line.text, self._block
        key, _, rest = text.partition(": ")
        if self._notes:
            raise ShapeError(f"nothing can follow the `{MARK}` line of a block")
        if is_a_rung(text):
            self._take_a_fitted_rung(self._rung(line))
        elif key in (syntax.TEST, syntax.FAILING_TEST):
            self._take_a_test(line, read_text(rest))
        elif reason := _REASON.fullmatch(text):
            self._block = replace(block, reasons=(*block.reasons, _reason(name, reason, line)))
        elif text[0] == "$":
            word, _, first = text.partition(" = ")
            self._names.define(word, layout.join([first, *line.texts_below()]))
        elif text[0] == MARK and not line.below:
            calls = (call for calls in self._tests.values() for call in calls)
            answers = (*(rung.answer for rung in self._fitted), *(call.answer for call in calls))
            self._notes = read_line(text, members_shown_in(answers) if "^" in text else ())
        elif refusal := _REFUSAL.fullmatch(text):
            self._block = replace(block, refusal=_refusal(refusal[1], read_text(refusal[2])))
        elif line.below:
            raise ShapeError("nothing can be indented under this line")
        else:
            self._take_a_fact(key, rest)

    def _take_a_fact(self, key: str, rest: str) -> None:
        block = self._block
        if key == "has":
            self._listed.append(read_text(rest))
        elif key == "imports":
            self._listed += read_words(rest)
        elif key == "shared" and not self._shared[1]:
            self._shared = _shared_ladder(rest)
        elif key == "left":
            self._block = replace(block, is_left=True)
        elif key == "cause":
            self._block = replace(block, cause=syntax.in_full(read_text(rest), self._path))
        elif key == "renamed" and len(words := rest.split(" -> ")) == 2:
            old, now = (syntax.in_full(read_word(word), self._path) for word in words)
            self._block = replace(block, renamed={**block.renamed, old: now})
        else:
            raise ShapeError("this line is not understood, or stands twice")

    def _rung(self, line: _Line) -> Rung:
        self.at = line.number
        call, answer, note = read_rung(line.text, line.texts_below())
        return Rung(self._names.expanded(call), FITTED + self._names.expanded(answer), note)

    def _take_a_fitted_rung(self, rung: Rung) -> None:
        if self._tests:
            raise ShapeError("a rung that follows a test has to be indented under it")
        if rung.note.startswith(FROM):
            self._last_test = syntax.whole_test(rung.note.removeprefix(FROM), self._last_test)
            rung = rung._replace(note=FROM + self._last_test)
        self._fitted.append(rung)

    def _take_a_test(self, line: _Line, spelled: str) -> None:
        test = self._last_test = test_name(syntax.whole_test(spelled, self._last_test))
        if test in self._tests:
            raise ShapeError("this test stands twice")
        rungs = map(self._rung, line.below)
        self._tests[test] = tuple(
            CallInTest(*rung[:2], syntax.turn_in(rung.note)) for rung in rungs
        )
        self.at = line.number

    def _declaration(self, kind: str, own: Notes) -> Declaration | None:
        if "s" not in own.values:
            return None
        members = tuple(self._listed) if kind == CLASS else own.words("p")
        uses = syntax.with_named_members(own.words("u"), members if own.word("c") else ())
        return Declaration(
            kind,
            members,
            own.words("b"),
            own.word("s"),
            uses,
            syntax.whole_sketch(own.word("k")),
            own.word("c"),
        )

    def _entry(self, ref: str, own: Notes, of_fitted: Notes, of_tested: Notes) -> Entry | None:
        (ladder, vector), header = self._shared, self._header
        # Rungs without their notes would be compared by other rules, and notes alone by none.
        for rungs, part, letter in (
            (vector, own, "a"),
            (self._fitted, of_fitted, "r"),
            (self._tests, of_tested, "t"),
        ):
            if bool(rungs) != (letter in part.values):
                raise ShapeError(f"the rungs of this block and its `{MARK}` line do not match")
        if not (vector or self._fitted or self._tests):
            return None
        if not re.fullmatch("[0-9]{1,2}", arity := own.word("a", "0")):
            raise ShapeError("`a=` is not a number of arguments")
        language, floats = own.word("l", PYTHON), own.words("f")
        fitted = self._fitted_ladder(of_fitted, own.word("c")) if self._fitted else None
        entry = Entry(
            ref,
            language,
            int(arity),
            ladder,
            vector,
            own.word("d", DETERMINISTIC),
            python=own.word("v", header.python if language == PYTHON else ""),
            fitted=fitted,
            float_digests=dict(zip(floats[::2], floats[1::2])),
            tested=self._tested(of_tested, own.word("c")) if self._tests else None,
            system=own.word("o", header.system if language == PYTHON else ""),
        )
        return replace(entry, determinism_detail=own.word("w", syntax.usual_detail(entry)))

    def _fitted_ladder(self, notes: Notes, code: str) -> Fitted:
        (reached, lines), rating = notes.pair("r") or (0, 0), notes.pair("m")
        return Fitted(
            calls=tuple(rung.call for rung in self._fitted),
            answers=tuple(rung.answer for rung in self._fitted),
            fields=notes.fields,
            code=notes.word("c", code),
            effects=notes.words("e"),
            lines=lines,
            reached=reached,
            expired="x" in notes.values,
            origins={rung.call: rung.note for rung in self._fitted if rung.note},
            to_upgrade=notes.words("v"),
            rating=Rating(*rating, *(notes.pair("h") or ())) if rating else None,
            unreached=notes.unreached("n"),
        )

    def _tested(self, notes: Notes, code: str) -> Tested:
        digests, number = notes.words("t"), len(self._tests)
        data = [syntax.without_dittos(notes.values.get(letter, ""), number) for letter in "di"]
        if {len(digests), *map(len, data)} != {number}:
            raise ShapeError(f"the tests of this block and its `{MARK}` line do not match")
        tests = {
            name: PinnedTest(
                digest, calls, DataFiles(*(data_lists.read_mention(it, self._lists) for it in both))
            )
            for (name, calls), digest, *both in zip(self._tests.items(), digests, *data)
        }
        return Tested(
            tests,
            notes.word("c", code),
            notes.word("g"),
            notes.fields,
            notes.words("e"),
            notes.unreached("n"),
        )


def _shared_ladder(text: str) -> tuple[str, tuple[str, ...]]:
    ladder, *words = text.split(" ")
    vector: list[str] = []
    for word in words:
        run = _RUN_OF_ANSWERS.fullmatch(word)
        if not run or not codes.is_shared(read_word(run[1])):
            raise ShapeError(f"`{word[:40]}` is not an answer of the shared ladder")
        vector += [read_word(run[1])] * int(run[2] or 1)
    if not vector:
        raise ShapeError("the shared ladder has no answers")
    return read_word(ladder), tuple(vector)


def _refusal(kind: str | None, text: str) -> Refusal:
    kinds = {known.value: known for known in RefusalKind}
    return Refusal(text, kinds.get(kind or "", RefusalKind.OTHER))


def _reason(name: str, found: re.Match[str], line: _Line) -> Reason:
    pairs = (text.partition(": ") for text in line.texts_below())
    details = {key: read_text(text) for key, _, text in pairs}
    was = details.pop(syntax.FORMERLY, name)
    if not details.keys() <= {*syntax.PARTS_OF_AN_EXAMPLE}:
        raise ShapeError("a line under this reason is not understood")
    example = Example(**{"call": "", "was": "", "now": "", **details}) if details else None
    return Reason(read_text(found[3]), read_word(found[2]), read_word(found[1]), example, was)
