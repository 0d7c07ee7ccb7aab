"""Routes of FastAPI, reached in process through the application, its dependencies and all."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...objects import await_or_enter
from ...objects.adapter import Adapter
from ...objects.names import Names
from ...objects.target import Target
from ...world.journal import Record
from ..common import applications, bodies, json_schema, routes
from ..common.clients import Request
from ..common.columns import Column, like, shape_for
from ..common.entrances import runs_the_code_of
from ..common.routes import Slot
from ..framework import Framework, NotOurs
from .starlette import exchange, routes_of

_GIVES_THE_USER = re.compile(r"(current|authenticated|active|logged_in|require)_(\w+_)?user")
_PLACES = {"path": routes.PATH, "query": routes.QUERY, "header": routes.HEADERS}


def _of_a_response(it: Any) -> Record:
    return routes.response(it.status_code, it.headers.items(), bytes(getattr(it, "body", b"")))


def _of_an_error(it: Any) -> dict[str, object]:
    return {"headers": it.headers, "status_code": it.status_code}


class FastApi(Framework):
    module = "fastapi"
    adapters = (
        Adapter(
            "Response", "starlette", plain=_of_a_response, is_at_rest=lambda it: hasattr(it, "body")
        ),
        Adapter("HTTPException", "starlette", parts=_of_an_error),
    )
    _app: Any = None

    def patch(self, module: Any) -> None:
        async def in_this_thread(function: Any, *args: Any, **_: Any) -> Any:
            return function(*args)

        # Only this thread is traced and limited.
        self.world.hooks.when_imported(
            "anyio.to_thread", lambda it: setattr(it, "run_sync", in_this_thread)
        )
        self._fastapi = module
        self._state: dict[str, object] = {}

    def open_routes(self, names: Names) -> None:
        import asyncio

        apps = applications.find(self.world, names, self._fastapi.FastAPI)
        serving = (
            app
            for app in apps
            if any(r.endpoint.__module__ == names.module.__name__ for r in self._routes(app))
        )
        self._app = next(serving, None) or next(iter(apps), None) or self._fastapi.FastAPI()
        self.after_import(names)
        # It is kept, since dropping it would run the code that shuts the application down.
        self._lifespan = self._app.router.lifespan_context(self._app)
        with contextlib.suppress(Exception):
            started = asyncio.new_event_loop().run_until_complete(self._lifespan.__aenter__())
            self._state = dict(started or {})
        for peer in self.peers:
            peer.after_import(names)

    def after_import(self, names: Names) -> None:
        """Adds the module's routers that the application lacks."""
        if self._app is None:
            return
        served = [each.endpoint for each in self._routes(self._app)]
        for router in [
            e for e in vars(names.module).values() if type(e) is self._fastapi.APIRouter
        ]:
            if router.routes and not any(e.endpoint in served for e in self._routes(router)):
                self._app.include_router(router)
                self._app.openapi_schema = None
        self._user_givers = {e for route in self._routes(self._app) for e in _user_givers(route)}

    def warm_up_routes(self) -> None:
        self._document()

    def _document(self) -> dict[str, Any]:
        with contextlib.suppress(Exception):
            return dict(self._app.openapi())
        return {}

    def _routes(self, app: Any) -> list[Any]:
        return [each for each in routes_of(app) if getattr(each, "dependant", None)]

    def request(self, method: str, url: str, options: Mapping[str, Any]) -> object:
        if self._app is None:
            raise NotOurs
        overrides, key = self._app.dependency_overrides, routes.key_of_user(options)
        before = dict(overrides)
        if key is not None:
            with self.world.unnoticed():
                user = next(filter(None, (each.user(key) for each in self.peers)), None)
            self.world.mark()
            overrides.update(dict.fromkeys(self._user_givers, lambda: user))
        try:
            body, headers = routes.body_of(options)
            request, scope = Request(method, url, headers, body), {"state": dict(self._state)}
            return await_or_enter.run(exchange(self._app, request, scope))
        finally:
            overrides.clear()
            overrides.update(before)

    def entrances(self, target: Target, names: Names) -> list[Target]:
        found = []
        for each in self._routes(self._app) if self._app else ():
            functions = [
                each.endpoint,
                *(dependant.call for dependant in _dependants(each.dependant)),
            ]
            if any(runs_the_code_of(function, target) for function in functions):
                for method in sorted(set(getattr(each, "methods", None) or ()) - {"HEAD"}):
                    slots = list(self._slots(each, method))
                    found.append(routes.route(target, method, each.path_format, slots))
        return found

    def _slots(self, route: Any, method: str) -> Iterator[Slot]:
        document = self._document()
        operation = document.get("paths", {}).get(route.path_format, {}).get(method.lower(), {})
        for name in re.findall(r"\{(\w+)\}", route.path_format):
            yield Slot(routes.PATH, Column(name, shape_for("int", name), True))
        for each in operation.get("parameters", ()):
            if place := _PLACES.get(each["in"]):
                required = each.get("required", False)
                column = json_schema.column_of(each["name"], each["schema"], document, required)
                yield Slot(place, column)
        for kind, content in list(operation.get("requestBody", {}).get("content", {}).items())[:1]:
            place = bodies.JSON if "json" in kind else bodies.FORM
            if columns := json_schema.columns_of(content["schema"], document):
                yield from (Slot(place, each) for each in columns)
            else:
                whole = json_schema.column_of("body", content["schema"], document, True)
                yield Slot(routes.WHOLE_BODY, whole)
        if any(_user_givers(route)) and any(each.has_users() for each in self.peers):
            yield routes.a_user()
        for name in (name for each in operation.get("security", ()) for name in each):
            scheme = document["components"]["securitySchemes"][name]
            header = scheme["name"] if scheme.get("in") == "header" else "authorization"
            yield Slot(routes.HEADERS, Column(header, like("Bearer abc", "abc")))


def _dependants(dependant: Any) -> Iterator[Any]:
    for each in dependant.dependencies:
        yield each
        yield from _dependants(each)


def _user_givers(route: Any) -> Iterator[Any]:
    """The dependencies that sign a user in. Those that only check the user still run."""

    def is_one(dependant: Any) -> bool:
        return bool(_GIVES_THE_USER.search(getattr(dependant.call, "__name__", "")))

    for each in filter(is_one, _dependants(route.dependant)):
        if not any(map(is_one, _dependants(each))):
            yield each.call
