"""A function that parses the command line with `argparse`, run by its arguments."""

from __future__ import annotations

import contextlib
import inspect
import sys
from collections.abc import Iterator
from typing import Any

from ....objects import await_or_enter
from ....objects.names import Names
from ....objects.target import Target, parameters_of
from ...common import commands
from ...common.commands import Argument
from ...common.view_source import ViewSource
from ...framework import Framework, NotOurs

_PARSES = {"parse_args", "parse_known_args", "parse_intermixed_args"}
_SUBCOMMANDS = "A..."
_KINDS = {"int": "int", "float": "float", "Path": commands.FILE, "FileType": commands.FILE}


class _Parsing(BaseException):
    """Ends the function as soon as it has built its parser."""


class Argparse(Framework):
    module = "argparse"

    def patch(self, module: Any) -> None:
        self._parser = module.ArgumentParser
        # Its usage and its errors are worded anew in each version of Python.
        self._parser.error = lambda *_: sys.exit(commands.USAGE_ERROR)

    def run(self, names: Names, program: str, words: list[str]) -> object:
        function = vars(names.module).get(program)
        if not (inspect.isfunction(function) and names.is_own(function)):
            raise NotOurs
        before, sys.argv = sys.argv, [program, *words]
        required = [each for each in parameters_of(function) if each.default is each.empty]
        returned: list[object] = []

        def main() -> object:
            result = function(*[words][: len(required)])
            returned.append(await_or_enter.settled(result, await_or_enter.manner_of(result)))
            return returned[0]

        try:
            ended = commands.exit_of(main)
        finally:
            sys.argv = before
        # One that only parses hands its result on.
        return returned[0] if returned and not isinstance(returned[0], (int, type(None))) else ended

    def entrances(self, target: Target, names: Names) -> list[Target]:
        required = [each for each in target.parameters if each.default is each.empty]
        if target.owner or not target.function or len(required) > 1:
            return []
        if ViewSource([target.function], names).words.isdisjoint(_PARSES):
            return []
        parser = self._parser_of(target, names)
        ways = ways_through(parser) if parser else ()
        return [each for way in ways for each in commands.command(target, target.name, way)]

    def _parser_of(self, target: Target, names: Names) -> Any:
        def stop(parser: Any, *_: object, **__: object) -> None:
            raise _Parsing(parser)

        real, self._parser.parse_known_args = self._parser.parse_known_args, stop
        self.world.begin()
        try:
            with self.world.guard.forgiving(), contextlib.suppress(Exception):
                self.run(names, target.name, [])
        except _Parsing as stopped:
            return stopped.args[0]
        finally:
            self._parser.parse_known_args = real
            self.world.reset()
        return None


def ways_through(parser: Any, left_out: tuple[str, ...] = ()) -> Iterator[list[Argument]]:
    """Its arguments, once for each subcommand."""
    actions = [
        each
        for each in parser._actions
        if type(each).__name__ not in ("_HelpAction", "_VersionAction")
        and each.dest not in left_out
    ]
    branches: Any = next((each.choices for each in actions if each.nargs == _SUBCOMMANDS), {})
    own = [_argument(each) for each in actions if each.nargs != _SUBCOMMANDS]
    own.sort(key=lambda each: not each.flag)
    if not branches:
        yield own
    for name, branch in branches.items():
        yield from ([*own, commands.word(name), *rest] for rest in ways_through(branch))


def _argument(action: Any) -> Argument:
    named = getattr(action.type, "__name__", type(action.type).__name__)
    kind = "bool" if action.nargs == 0 else _KINDS.get(named, "str")
    flag = max(action.option_strings, key=len, default="")
    many = not flag and action.nargs in ("+", "*")
    return commands.argument(
        action.dest, flag, kind, action.required, list(action.choices or ())[:12], many
    )
