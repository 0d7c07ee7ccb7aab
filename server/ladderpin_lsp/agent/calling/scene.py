"""Sets the world up as a rung asks, and takes a request or a command to the code behind it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from typing import Any

from ...model.calls import COMMAND, REQUEST, WORLD, Call, Script, spell
from ..integrations import frameworks, versions
from ..integrations.common import sql_tables
from ..integrations.framework import NotOurs
from ..objects.names import Names, Unbound
from ..world.journal import ROW
from ..world.network import encoded
from ..world.tables import Rows
from ..world.world import World
from . import archives


class Scene:
    def __init__(self, world: World, names: Names) -> None:
        self.world = world
        self._names = names
        self._surroundings = contextlib.ExitStack()
        self._rows: dict[str, tuple[dict[str, Rows], int]] = {}
        ours = {
            "file": lambda name, content="": world.files.put_file(name, encoded(content)),
            "folder": world.files.put_folder,
            "reply": world.network.put_reply,
            "process": world.processes.put_ending,
            "input": world.streams.type,
            "env": os.environ.__setitem__,
            "row": self._row,
            "insert": self._insert,
            "zip": archives.as_zip,
            "tar_gz": archives.as_tar_gz,
            "tables": lambda: sql_tables.create(world),
        }
        helpers = {k: v for each in frameworks.in_use() for k, v in each.helpers().items()}
        names.helpers = {
            **names.helpers,
            **{f"{WORLD}.{name}": each for name, each in {**helpers, **ours}.items()},
            **frameworks.stand_ins().names(),
        }

    def expect(self, script: Script) -> None:
        """Before the call, since finding an application means importing more of the project."""
        if script.access == REQUEST:
            frameworks.open_routes(self._names)

    def arrange(self, script: Script) -> None:
        if script.access != REQUEST:
            for framework in frameworks.in_use():
                if context := framework.surround():
                    self._surroundings.enter_context(context)
        if script.world:
            with self.world.unnoticed():
                self._put(script.world)

    def _put(self, calls: tuple[Call, ...]) -> None:
        """Many calls start from the same rows, so those are made only once."""
        world, key = self.world, spell(calls)
        if key in self._rows:
            rows, world.journal.steady_uses = self._rows[key]
            return world.database.load(rows)
        for call in calls:
            self._names.build(call)
        only_rows = set(world.stage.touched) <= {world.database, world.clock}
        if only_rows and all(each.path == f"{WORLD}.{ROW}" for each in calls):
            self._rows[key] = world.database.snapshot(), world.journal.steady_uses

    def strike(self) -> None:
        with contextlib.suppress(Exception):
            self._surroundings.close()

    def start_again(self) -> None:
        self.strike()
        self.world.begin(self.world.stage.attempt)

    def send(self, script: Script, options: Mapping[str, Any]) -> object:
        call = script.call
        if script.access == REQUEST and (refusal := frameworks.unsupported_in_the_application()):
            versions.refuse(self.world, refusal.text)
        for framework in frameworks.in_use():
            with contextlib.suppress(NotOurs):
                if script.access == COMMAND:
                    return framework.run(self._names, call.path, list(call.args))
                return framework.request(call.path, call.args[0], options)
        if script.access == REQUEST and (error := frameworks.setup_error()):
            raise ImportError from error
        raise Unbound

    def _insert(self, model: Any, /, **fields: Any) -> None:
        """Its answer is the rows that were written, or what was wrong with them."""
        row = self._row(model, **fields)
        for framework in frameworks.in_use():
            if framework.table_of(model):
                framework.validate(row)

    def _row(self, model: Any, /, **fields: Any) -> object:
        with self.world.unnoticed():
            if isinstance(model, str):
                sql_tables.add_row(self.world, model, fields)
                return None
            for framework in frameworks.in_use():
                if framework.table_of(model):
                    return framework.add_row(model, fields)
        raise Unbound
