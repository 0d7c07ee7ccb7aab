"""Commands of `click`, run by their arguments."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from ...importing import by_path
from ...objects.names import Names
from ...objects.target import Target
from ..common import commands, project_files
from ..common.commands import Argument
from ..common.entrances import runs_the_code_of
from ..framework import Framework, NotOurs
from . import click_runner

_KINDS = {"integer": "int", "float": "float", "uuid": "UUID", "datetime": "date"}
_KINDS.update(dict.fromkeys(("path", "file", "filename", "directory"), commands.FILE))


class Click(Framework):
    module = "click"
    has_routes_by_module = True
    _known_before: set[str] | None = None
    """The programs that were there before `open_routes` looked for more."""

    def patch(self, module: Any) -> None:
        self.library = module
        self.world.hooks.when_imported("click.testing", click_runner.listen)

    def open_routes(self, names: Names) -> None:
        """Imports the groups that this module's commands are added to from elsewhere."""
        if not any(map(self.is_a_program, list(vars(names.module).values()))):
            return
        self._known_before = set(self.programs(names))
        for path in project_files.nearest(self.world, r"\.add_(?:command|typer)\(", names):
            with contextlib.suppress(Exception, SystemExit):
                by_path.import_file(os.path.dirname(names.root), path)

    def is_a_program(self, thing: Any) -> bool:
        return issubclass(type(thing), self.library.Command) and bool(thing.name)

    def programs(self, names: Names) -> dict[str, Any]:
        """By name. Those of the module itself come first, and then the groups around them."""
        found: dict[str, Any] = {}
        for module in (names.module, *names.own_modules()):
            for each in filter(self.is_a_program, list(vars(module).values())):
                found.setdefault(each.name, each)
        return found

    def run(self, names: Names, program: str, words: list[str]) -> object:
        if (found := self.programs(names).get(program)) is None:
            raise NotOurs
        if self._known_before is not None and program not in self._known_before:
            self.stage.journal.looked_up_a_route = True

        def main() -> object:
            try:
                with found.make_context(program, list(words)) as context:
                    found.invoke(context)
            except Exception as error:
                return _exit_code(error)
            return 0

        return commands.exit_of(main)

    def entrances(self, target: Target, names: Names) -> list[Target]:
        ways = [
            (program, chain)
            for program, top in self.programs(names).items()
            for chain in click_runner.chains_from(top)
            if any(runs_the_code_of(each.callback, target) for each in chain)
        ]
        # A subcommand may need what its group has set up.
        longest = max((len(chain) for _, chain in ways), default=0)
        return [
            entrance
            for program, chain in ways
            if len(chain) == longest
            for entrance in commands.command(target, program, list(self._arguments(chain)))
        ]

    def _arguments(self, chain: list[Any]) -> Iterator[Argument]:
        for each in chain:
            if each is not chain[0]:
                yield commands.word(each.name)
            taken = [p for p in each.params if p.expose_value and "completion" not in p.name]
            for parameter in sorted(taken, key=lambda p: p.param_type_name == "argument"):
                yield self._argument(parameter)

    def _argument(self, parameter: Any) -> Argument:
        kind, choices, holder = self.type_of(parameter)
        flag = max(parameter.opts, key=len) if parameter.param_type_name == "option" else ""
        if getattr(parameter, "is_flag", False) or getattr(parameter, "count", False):
            kind = "bool"
            flag = next(iter(parameter.secondary_opts), flag) if parameter.default is True else flag
        required = parameter.required or bool(getattr(parameter, "prompt", None))
        many = parameter.multiple or parameter.nargs != 1
        made = commands.argument(parameter.name, flag, kind, required, choices, many)
        bounds = (getattr(holder, name, None) for name in ("min", "max"))
        limits = tuple(each for each in bounds if isinstance(each, (int, float)))
        return made._replace(column=made.column._replace(limits=limits))

    def type_of(self, parameter: Any) -> tuple[str, list[object], object]:
        """Its kind, its choices, and the object that has its `min` and `max`."""
        kind = parameter.type
        choices = [getattr(each, "name", each) for each in getattr(kind, "choices", ())]
        return _KINDS.get(kind.name.removesuffix(" range"), "str"), choices, kind


def _exit_code(error: Any) -> object:
    """By name, since typer has classes of its own. How a wrong use is worded is not kept."""
    classes = {each.__name__ for each in type(error).__mro__}
    if classes.isdisjoint(("Exit", "Abort", "ClickException")):
        raise error
    if "ClickException" in classes and classes.isdisjoint(("UsageError", "FileError")):
        with contextlib.suppress(AttributeError):
            error.show()
    return getattr(error, "exit_code", 1)
