"""The frameworks of this process. A new one is a file in `libraries`, and a line below."""

from __future__ import annotations

import functools
from typing import Any

from ...model.refusals import Refusal, RefusalKind
from ..objects import adapters
from ..objects.names import Names
from ..objects.stand_ins import StandIns
from ..world.world import World
from .common.columns import Column
from .framework import Framework
from .libraries.argparse.commands import Argparse
from .libraries.attrs import Attrs
from .libraries.click import Click
from .libraries.django.django import Django
from .libraries.django.rest import RestFramework
from .libraries.fastapi import FastApi
from .libraries.flask import Flask
from .libraries.httpx import Httpx
from .libraries.jinja import Jinja
from .libraries.numpy.random import NumpyRandom
from .libraries.pydantic import Pydantic, PydanticSettings
from .libraries.requests import Requests
from .libraries.sqlalchemy import SqlAlchemy
from .libraries.starlette import Starlette
from .libraries.time_machine import TimeMachine
from .libraries.typer import Typer
from .libraries.urllib.client import Urllib
from .versions import UnsupportedVersion, VersionCheck

_KINDS: tuple[type[Framework], ...] = (
    *(Django, RestFramework, FastApi, Starlette, Flask, Typer, Click, Argparse),
    *(SqlAlchemy, Pydantic, PydanticSettings, Attrs, Requests, Httpx, Urllib, NumpyRandom),
    *(TimeMachine, Jinja),
)


class _Installed:
    def __init__(self, world: World) -> None:
        self.world = world
        self.every = [kind(world) for kind in _KINDS]
        self.in_use: list[Framework] = []
        self.stand_ins = StandIns(world.stage)
        self.opened_for: set[str] = set()
        world.add(self.stand_ins)
        VersionCheck(world).install()
        for each in self.every:
            world.hooks.when_imported(each.module, functools.partial(self._take_into_use, each))

    def _take_into_use(self, framework: Framework, module: Any) -> None:
        if framework not in self.in_use:
            framework.patch(module)
            adapters.add(framework.adapters)
            self.world.add(framework, always=framework.has_state)
            self.in_use = [e for e in self.every if e is framework or e in self.in_use]
            for each in self.in_use:
                each.peers = self.in_use


_installed: list[_Installed] = []


def install(world: World | None) -> None:
    """Before anything of the project's, or any library, is imported."""
    if world:
        _installed.append(_Installed(world))


def world() -> World | None:
    return _installed[0].world if _installed else None


def every() -> list[Framework]:
    return _installed[0].every if _installed else []


def in_use() -> list[Framework]:
    return _installed[0].in_use if _installed else []


def columns_of(kind: type, names: Names) -> list[Column] | None:
    found = (each.columns(kind, names) for each in in_use())
    return next((each for each in found if each is not None), None)


def stand_ins() -> StandIns:
    return _installed[0].stand_ins


def open_routes(names: Names) -> None:
    """An application is found once. What a module has of its own is found once for each."""
    if not _installed or names.module.__name__ in (installed := _installed[0]).opened_for:
        return
    to_open = [e for e in installed.in_use if e.has_routes_by_module or not installed.opened_for]
    installed.opened_for.add(names.module.__name__)
    if not to_open:
        return
    with installed.world.setting_up(), installed.world.guard.forgiving():
        for framework in to_open:
            try:
                framework.open_routes(names)
            except (Exception, SystemExit) as error:
                framework.setup_error = error
            # The application may have caught the error, and gone on without the library.
            if why := installed.world.journal.unsupported:
                framework.setup_error = UnsupportedVersion(why)


def is_set_up() -> bool:
    """Whether a framework has loaded the project as a whole, as Django does."""
    return any(framework.is_set_up for framework in in_use())


def warm_up_routes() -> None:
    for framework in in_use():
        framework.warm_up_routes()


def setup_error() -> BaseException | None:
    errors = [framework.setup_error for framework in in_use() if framework.setup_error]
    unsupported = (error for error in errors if isinstance(error, UnsupportedVersion))
    return next(unsupported, errors[0] if errors else None)


def unsupported_in_the_application() -> Refusal | None:
    """Gives the reason why no request can count, if the application needs such a library."""
    error = setup_error()
    is_unsupported = isinstance(error, UnsupportedVersion)
    return Refusal(str(error), RefusalKind.UNSUPPORTED) if is_unsupported else None
