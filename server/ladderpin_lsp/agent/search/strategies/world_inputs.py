"""Puts in the world what a call looked for there: a file, a reply, the rows of a table."""

from __future__ import annotations

import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from ....model.calls import WORLD, Call, Ref, Value
from ...integrations import frameworks
from ...integrations.common import sql_tables
from ...integrations.common.columns import Column
from ...objects.names import Names
from ...world.environment import stand_in_for
from ...world.journal import ENV, FILE, FOLDER, INPUT, PROCESS, REPLY, ROW, TABLES, Want
from ...world.world import World
from ..seeds.clues import Clues, texts_named
from ..trials import Ending, Trial

Scene = tuple[Call, ...]

_FULL_OFFERS, _MOST_OFFERS = 2, 30
"""For one want at one line. After the full offers, only the one that worked best is made."""
_ROWS, _MOST_TABLES, _MOST_FIELDS = 3, 3, 6
_MOST_CALLS = 12
_ARCHIVES = (("ZipFile", "zip"), ("tarfile", "tar_gz"))
_LIST_A_FOLDER = {"glob", "rglob", "iterdir", "listdir", "scandir", "walk", "is_dir", "isdir"}


def put(kind: str, /, *args: Value, **kwargs: Value) -> Call:
    return Call(f"{WORLD}.{kind}", args, kwargs)


def kind_of(call: Call) -> str:
    return call.path.partition(".")[2]


class Scenery:
    def __init__(
        self, world: World, names: Names, clues: Clues, learnt: dict[Want, Scene], fills_all: bool
    ) -> None:
        """`learnt` is shared by a module's functions: what last made a call of one return.

        With `fills_all`, rows get their optional fields too, which a template or a schema may show.
        """
        self._fills_all = fills_all
        self._world = world
        self._names = names
        self._clues = clues
        self._learnt = learnt
        self._offered = Counter[tuple[str, str]]()

    def needed(self, trial: Trial) -> Scene:
        """Its scene, without what the call never looked for."""
        wants = trial.done.journal.wants
        kinds = {each.kind for each in wants}
        paths = {each.name for each in wants if each.kind in (FILE, FOLDER)}

        def is_wanted(call: Call) -> bool:
            kind = kind_of(call)
            if kind in (FILE, FOLDER):
                return any(_is_related(str(call.args[0]), each) for each in paths)
            if kind == ENV:
                return Want(ENV, call.args[0]) in wants
            return (ROW if kind == TABLES else kind) in kinds

        return tuple(filter(is_wanted, trial.inputs.world))

    def offers(self, trial: Trial) -> Iterator[tuple[Want, Scene]]:
        """Additions to its scene, for the first few things that it did not find."""
        scene = trial.inputs.world
        wants = {k: v for k, v in trial.done.journal.wants.items() if _is_the_codes(k, trial)}
        error = trial.done.error
        if type(error).__name__ == "OperationalError" and "no such table" in str(error):
            wants = {Want(TABLES): ""}
        unmet = [(want, place) for want, place in wants.items() if not self._meets(scene, want)]
        for want, place in unmet[:3] if len(scene) < _MOST_CALLS else ():
            key = want.kind, place + (want.name if want.kind in (ROW, ENV) else "")
            self._offered[key] += 1
            if self._offered[key] <= _MOST_OFFERS or want.kind == TABLES:
                known = [self._learnt[want]] if want in self._learnt else []
                every = itertools.chain(known, self._scenes_for(want, trial))
                most = None if self._offered[key] <= _FULL_OFFERS else 1
                yield from ((want, each) for each in itertools.islice(every, most))

    def learn(self, want: Want, addition: Scene, trial: Trial) -> None:
        if trial.ending is Ending.RETURNED and want.kind != ROW:
            self._learnt.setdefault(want, addition)

    def _meets(self, scene: Scene, want: Want) -> bool:
        same = [each for each in scene if kind_of(each) == want.kind]
        if want.kind == ROW:
            tables = {self._table_in(each) for each in same}
            return want.name in tables or len(tables) >= _MOST_TABLES
        if want.kind in (FILE, FOLDER):
            paths = (str(each.args[0]) for each in scene if kind_of(each) in (FILE, FOLDER))
            return any(f"{each}/".startswith(f"{want.name}/") for each in paths)
        return any(want.kind != ENV or each.args[0] == want.name for each in same)

    def _table_in(self, row: Call) -> str:
        if type(row.args[0]) is str:
            return row.args[0]
        model = self._names.resolve(row.args[0].path)
        return next(filter(None, (each.table_of(model) for each in frameworks.in_use())), "")

    def _scenes_for(self, want: Want, trial: Trial) -> Iterator[Scene]:
        if self._world.portable_target(f"{want.name}/") != f"{want.name}/":
            # A rung would have to name a folder of this machine.
            return
        words = [each for each in self._clues.constants if type(each) is str and 0 < len(each) < 12]
        if want.kind == FILE:
            yield from ((put(FILE, want.name, each),) for each in self._contents(want.name))
            lists = not posixpath.splitext(want.name)[1] or self._clues.names & _LIST_A_FOLDER
            if lists and want.name not in trial.done.journal.opened:
                yield from self._scenes_for(Want(FOLDER, want.name), trial)
            elif folder := posixpath.dirname(want.name):
                yield (put(FOLDER, folder),)
        elif want.kind == FOLDER:
            endings = re.findall(r"\.\w+$", "\n".join(words), re.MULTILINE)
            files = ["a.txt", "sub/b.txt", *(f"c{each}" for each in dict.fromkeys(endings))]
            yield tuple(put(FILE, f"{want.name}/{each}", "one\n") for each in files[:4])
            yield (put(FOLDER, want.name),)
        elif want.kind == REPLY:
            numbers = [
                each for each in self._clues.constants if type(each) is int and 200 < each < 600
            ]
            yield from ((put(REPLY, 200, e),) for e in [*self._archives()[:1], self._record()])
            yield from ((put(REPLY, each),) for each in dict.fromkeys([*numbers, 404, 500, None]))
            yield (put(REPLY, 200, self._lines()),)
            yield put(REPLY, 503), put(REPLY, 200, self._record())
        elif want.kind == PROCESS:
            yield (put(PROCESS, 0, self._lines()),)
            complaints = dict.fromkeys(["failed", *self._clues.sought[:4], *words[:3]])
            yield from ((put(PROCESS, 1, each, each),) for each in complaints)
            yield (put(PROCESS, None),)
        elif want.kind == INPUT:
            for each in dict.fromkeys(["abc", "1", "y", "n", "", *words[:6]]):
                yield (put(INPUT, each, "2", "y", "abc"),)
        elif want.kind == ENV:
            values = dict.fromkeys([stand_in_for(want.name), "1", "", *words[:4]])
            yield from ((put(ENV, want.name, each),) for each in values if each != want.name)
        elif want.kind == TABLES and sql_tables.statements_in(self._world):
            yield (put(TABLES),)
        elif want.kind == ROW and (rows := self._rows(want.name)):
            yield rows

    def _record(self) -> dict[str, Value]:
        """A field holds a number, unless its name says what kind of text it is."""
        return {
            key: next(texts_named(key), number + 3)
            for number, key in enumerate(self._clues.keys[:8] or ["a", "b"])
        }

    def _lines(self) -> str:
        """Lines that start with, and are parted by, the marks that the code looks for."""
        constants = dict.fromkeys((*self._clues.constants, *self._clues.distant))
        marks = [c for c in constants if type(c) is str and re.fullmatch(r"[^\w\r\n]{1,3}", c)][:3]
        lines = [f"a{mark}1" for mark in marks] or ["one two", "3"]
        lines += [f"{first}b{second}2" for first, second in itertools.permutations(marks, 2)]
        return "\n".join([*lines, "", " Last "]) + "\n"

    def _contents(self, name: str) -> list[Value]:
        record = self._record()
        keys = list(record)
        rows = [keys, *([str(n + row) for n in range(len(keys))] for row in (3, 1))]
        by_format: dict[str, Value] = {
            "json": record,
            "csv": "".join(",".join(each) + "\n" for each in rows),
            "yaml|yml": "".join(f"{key}: {each!r}\n" for key, each in record.items()),
            "toml": "".join(f"{key} = {each!r}\n" for key, each in record.items()),
            "ini|cfg|configparser": f"[{keys[0]}]\n" + "".join(f"{key} = abc\n" for key in keys),
        }
        said = " ".join([name, *self._clues.names]).lower()
        fitting = [text for words, text in by_format.items() if re.search(rf"\b({words})", said)]
        return [*self._archives(), *fitting, self._lines(), ""]

    def _archives(self) -> list[Value]:
        """With a member for each name of a file that the code holds."""
        texts = (e for e in (*self._clues.constants, *self._clues.distant) if type(e) is str)
        named = [each for each in texts if re.fullmatch(r"[A-Z-]{4,}|\w+\.[a-z]{2,4}", each)]
        members = {"top/": "", **{f"top/{each}": "a: 1\n" for each in [*named[:3], "a.txt"]}}
        kinds = [kind for word, kind in _ARCHIVES if word in self._clues.names]
        return [put(kind, each) for kind in kinds for each in (members, {"a.txt": "one"}, {})]

    def _rows(self, table: str) -> Scene:
        owner: Value = table
        columns = sql_tables.columns(self._world, table)
        for framework in frameworks.in_use():
            model = framework.model_of(table)
            if model and (path := self._names.path_of(model)):
                owner, columns = Ref(path), framework.columns(model, self._names) or []
        if not self._world.database.columns(table):
            columns = self._columns_once_created(table)
        return self._rows_with(owner, columns)

    def rows_of(self, model: type) -> Scene:
        """Three of a model, which differ in the fields that this function may care about."""
        table = next(filter(None, (each.table_of(model) for each in frameworks.in_use())), "")
        if not (table and (path := self._names.path_of(model))):
            return ()
        return self._rows_with(Ref(path), frameworks.columns_of(model, self._names) or [])

    def _rows_with(self, owner: Value, columns: list[Column]) -> Scene:
        named = (column for column in columns if column.can_be_a_keyword)
        wanted = (column for column in named if self._fills_all or self._matters(column))
        chosen = sorted(wanted, key=self._rank)[:_MOST_FIELDS]
        return tuple(
            put(ROW, owner, **{e.name: _example(e, row, n) for n, e in enumerate(chosen)})
            for row in range(_ROWS)
        )

    def _columns_once_created(self, table: str) -> list[Column]:
        self._world.begin()
        try:
            sql_tables.create(self._world)
            return sql_tables.columns(self._world, table)
        finally:
            self._world.reset()

    def _is_named(self, column: Column) -> bool:
        clues, name = self._clues, column.name.removesuffix("_id")
        texts = " ".join(each for each in (*clues.constants, *clues.distant) if type(each) is str)
        return name in (*clues.names, *clues.keywords) or name in texts

    def _matters(self, column: Column) -> bool:
        is_a_switch = column.shape.kind == "literal" or type(column.shape.parts[0]) is bool
        return column.required or column.is_reference or self._is_named(column) or is_a_switch

    def _rank(self, column: Column) -> tuple[bool, ...]:
        return not self._is_named(column), not column.is_reference, not self._matters(column)


def _is_the_codes(want: Want, trial: Trial) -> bool:
    """A library's search for its templates or its settings is no want of the function's."""
    if want.kind not in (FILE, FOLDER) or want.name in trial.done.journal.own_files:
        return True
    error = trial.done.error
    missing = str(error.filename) if isinstance(error, OSError) else ""
    return posixpath.basename(want.name) in trial.text + missing


def _example(column: Column, row: int, place: int) -> Value:
    """Neighbouring fields differ, so that using one for the other shows."""
    examples = column.shape.parts
    return examples[(row + (0 if column.is_reference else place)) % len(examples)]


def _is_related(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")
