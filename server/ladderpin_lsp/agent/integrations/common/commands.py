"""What command-line libraries have in common: words for the search to fill in, and an exit."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Callable, NamedTuple

from ....model.answers.tree import EXIT
from ....model.calls import COMMAND, Call, Script, Value
from ....model.entrances import is_a_program
from ...objects.target import Target
from ...objects.type_hints import Shape
from ...world.journal import Record
from .columns import Column, like, one_of, shape_for
from .entrances import entrance

USAGE_ERROR = 2
FILE = "file"


class Argument(NamedTuple):
    column: Column
    flag: str = ""
    """Such as `--count`. Empty for one that goes by its position."""
    takes_a_value: bool = True


def argument(
    name: str,
    flag: str,
    kind: str,
    required: bool,
    choices: Sequence[object] = (),
    many: bool = False,
) -> Argument:
    if kind == "bool":
        return Argument(Column(name, one_of(True)), flag, takes_a_value=False)
    shape = like("notes.txt", "data") if kind == FILE else shape_for(kind, name, as_text=True)
    shape = one_of(*map(str, choices)) if choices else shape
    return Argument(Column(name, Shape("list", (shape,)) if many else shape, required), flag)


def word(text: str) -> Argument:
    """The name of a subcommand."""
    return Argument(Column("command", one_of(text), required=True))


def command(target: Target, program: str, arguments: Sequence[Argument]) -> list[Target]:
    def script_for(values: Mapping[int, Value]) -> Script:
        words: list[str] = []
        for number, value in values.items():
            given = arguments[number]
            for each in value if isinstance(value, list) else [value]:
                words += [given.flag] if given.flag else []
                words += [_word(each)] if given.takes_a_value else []
        return Script(Call(program, tuple(words)), access=COMMAND)

    columns = [argument.column for argument in arguments]
    return [entrance(target, columns, script_for)] if is_a_program(program) else []


def _word(value: object) -> str:
    """A rung is one line of text."""
    return "".join(each for each in str(value) if each.isprintable())


def exit_of(run: Callable[[], object]) -> Record:
    """As the shell would see it, if `run` were the entry point of a program."""
    try:
        code = run()
    except SystemExit as leaving:
        code = leaving.code
        if not (code is None or isinstance(code, int)):
            print(code, file=sys.stderr)
            code = 1
    return Record(EXIT, code=int(code) if isinstance(code, int) else 0)
