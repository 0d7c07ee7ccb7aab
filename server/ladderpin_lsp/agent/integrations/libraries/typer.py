"""Commands of `typer`, which are those of click by another spelling."""

from __future__ import annotations

import contextlib
import enum
import typing
from typing import Any

from ...objects.names import Names
from ..common import commands
from . import click_runner
from .click import Click

_KINDS = {"int": "int", "float": "float", "UUID": "UUID", "datetime": "date", "Path": commands.FILE}


class Typer(Click):
    module = "typer"

    def patch(self, module: Any) -> None:
        self.library = module
        self._made: dict[int, Any] = {}
        self.world.hooks.when_imported(
            "typer.testing", lambda it: click_runner.listen(it, module.main.get_command)
        )

    def is_a_program(self, thing: Any) -> bool:
        return issubclass(type(thing), self.library.Typer)

    def programs(self, names: Names) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for module in (names.module, *names.own_modules()):
            for each in filter(self.is_a_program, list(vars(module).values())):
                # One without a command cannot be run.
                with contextlib.suppress(RuntimeError, AssertionError):
                    if id(each) not in self._made:
                        self._made[id(each)] = self.library.main.get_command(each)
                    made = self._made[id(each)]
                    found.setdefault(made.name or module.__name__.rpartition(".")[2], made)
        return found

    def type_of(self, parameter: Any) -> tuple[str, list[object], object]:
        if hasattr(parameter, "type"):
            return super().type_of(parameter)
        hint = parameter.type_descriptor.annotation
        hint = next(iter(typing.get_args(hint)), hint)
        is_choice = isinstance(hint, type) and issubclass(hint, enum.Enum)
        choices = [each.value for each in hint] if is_choice else []
        return _KINDS.get(getattr(hint, "__name__", ""), "str"), choices, parameter
