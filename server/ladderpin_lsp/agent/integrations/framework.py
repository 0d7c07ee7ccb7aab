"""What the adapter of a framework can teach. It uses the project's own copy of the library."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from ...model.calls import Value
from ..objects.adapter import Adapter
from ..objects.names import Names
from ..objects.target import Target
from ..world.part import Part
from ..world.world import World
from .common.columns import Column


class NotOurs(Exception):
    """The request or the command is for another framework."""


class Framework(Part):
    module = ""
    """It is in use once the project has imported this."""
    adapters: tuple[Adapter, ...] = ()
    has_state = False
    """Whether `reset` is needed after every call."""
    has_routes_by_module = False
    """Whether `open_routes` is needed for each module, in a process that serves several."""
    setup_error: BaseException | None = None
    """What stopped the project's application from being made."""
    is_set_up = False
    """Whether `before_import` did work that is worth keeping from one save to the next."""

    def __init__(self, world: World) -> None:
        super().__init__(world.stage)
        self.world = world
        self.peers: list[Framework] = []
        """All that are in use, this one among them."""

    # Setting it up.

    def patch(self, module: Any) -> None:
        """Just after the library is imported."""

    def before_import(self, path: str) -> None:
        """Before the module at `path` is imported, whether the library is in use or not."""

    def warm_up(self) -> None:
        """In a process that stays, after `before_import`: pays for what every call needs."""

    def after_import(self, names: Names) -> None:
        pass

    def open_routes(self, names: Names) -> None:
        """Finds the application, before the first request."""

    def warm_up_routes(self) -> None:
        """In a process that stays, after `open_routes`: pays for what looking them up needs."""

    # Making a call.

    def helpers(self) -> Mapping[str, Any]:
        """What a rung may call as `world.NAME`."""
        return {}

    def surround(self) -> AbstractContextManager[object] | None:
        """What a plain call runs inside."""
        return None

    def request(self, method: str, url: str, options: Mapping[str, Any]) -> object:
        raise NotOurs

    def run(self, names: Names, program: str, words: list[str]) -> object:
        raise NotOurs

    # Finding calls.

    def entrances(self, target: Target, names: Names) -> list[Target]:
        """The ways in which the framework's own callers reach a function."""
        return []

    def follow_templates(self) -> None:
        """From now on the journal is to have the parts that a call shows, once this is in use."""

    def instances(self, kind: type, names: Names) -> list[Value]:
        """Objects of a class, besides those that its constructor makes."""
        return []

    def put_to_use(self, kind: type, made: Value) -> Value:
        """An object that its constructor made, as the framework would go on to set it up."""
        return made

    def columns(self, kind: type, names: Names) -> list[Column] | None:
        """The fields of a model, which a call then gives by name."""
        return None

    def input_columns(self, kind: type, names: Names) -> list[Column] | None:
        """The fields of a form or a schema, as a request would give them."""
        return None

    # Rows.

    def table_of(self, model: Any) -> str:
        return ""

    def model_of(self, table: str) -> type | None:
        return None

    def user(self, key: int) -> object:
        """The row of a user, if it has a model for them."""
        return None

    def has_users(self) -> bool:
        return False

    def validate(self, row: Any) -> None:
        """Raises if a row breaks what its model declares, where saving it does not check that."""

    def forget_rows(self) -> None:
        """Rows were changed behind its back, so what it has kept of them is out of date."""

    def add_row(self, model: Any, fields: dict[str, Any]) -> object:
        """Required fields that are left out are filled in, and the rows that they refer to."""
        raise NotImplementedError
