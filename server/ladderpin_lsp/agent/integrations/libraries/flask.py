"""Views of Flask, reached through their URLs. Any other call runs inside the application."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ...objects.adapter import Adapter
from ...objects.names import Names
from ...objects.target import Target
from ...world.journal import Record
from ..common import applications, bodies, clients, routes, sql_tables, wsgi
from ..common.columns import KEY, Column, shape_for
from ..common.entrances import runs_the_code_of
from ..common.routes import Slot
from ..common.view_source import ViewSource
from ..framework import Framework, NotOurs

_VARIABLE = re.compile(r"<(?:(\w+)[^:>]*:)?(\w+)>")
_CONVERTERS = {"float": "float", "uuid": "UUID"}
_WTFORMS = {
    "Integer": "int",
    "Float": "float",
    "Decimal": "Decimal",
    "Boolean": "bool",
    "Date": "date",
}
_STOCK_HEADERS = r"(allow|date): .*|vary: Cookie|set-cookie: session=.*"
_STOCK_PAGES = (
    b"<!doctype html>\n<html lang=en>",
    b'<!doctype html public "-//w3c//dtd html 3.2 final//en">\n<title>',
)
_USER_TABLES = ("user", "users")


def _of_a_response(it: Any) -> Record:
    it.direct_passthrough = False
    return _response(it.status_code, it.headers, it.get_data())


def _response(status: int, headers: Any, content: bytes) -> Record:
    # The tag of a file that it sends is made from the file's real path.
    stock = _STOCK_HEADERS + ("|etag: .*" if "content-disposition" in headers else "")
    # Werkzeug's own pages say no more than their status, in words that change with its version.
    is_stock = status >= 300 and content.lower().startswith(_STOCK_PAGES)
    return routes.response(status, headers.items(), b"" if is_stock else content, stock)


def _listen_to_clients(module: Any) -> None:
    run = module.run_wsgi_app

    def heard(app: Any, environ: Any, buffered: bool = False) -> Any:
        def send(request: Any) -> None:
            heard(app, wsgi.with_another_request(environ, request))

        is_described = bool(clients.LISTENERS) and isinstance(environ, dict)
        sent = (
            wsgi.request_in(environ)._replace(routes=lambda: _routes(app)) if is_described else None
        )
        with clients.hearing(sent, send) as reply:
            reply.handlers = _handlers(app, environ) if is_described else []
            chunks, status, headers = run(app, environ, buffered)
            reply.status = int(status[:3])
            if reply.is_wanted:
                content, whole = clients.peeked(chunks)
                reply.answer = _response(reply.status, headers, content)
                if not buffered:
                    chunks = module.ClosingIterator(whole, getattr(chunks, "close", None))
            return chunks, status, headers

    module.run_wsgi_app = heard


def _handlers(app: Any, environ: dict[str, Any]) -> list[object]:
    with contextlib.suppress(Exception):
        endpoint, _ = app.url_map.bind_to_environ(environ).match()
        return _behind(app.view_functions[endpoint], environ["REQUEST_METHOD"])
    return []


def _behind(view: Any, method: str) -> list[object]:
    if (kind := getattr(view, "view_class", None)) is None:
        return [view]
    return [getattr(kind, method.lower(), kind.dispatch_request), kind]


def _routes(app: Any) -> Iterator[clients.Route]:
    for rule in app.url_map.iter_rules() if hasattr(app, "view_functions") else ():
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
            handlers = _behind(app.view_functions.get(rule.endpoint), method)
            yield clients.Route(method, _VARIABLE.sub(r"{\2}", rule.rule), handlers)


class Flask(Framework):
    module = "flask"
    adapters = (
        Adapter("Response", "werkzeug", plain=_of_a_response, is_at_rest=lambda it: it.is_sequence),
        Adapter("HTTPException", "werkzeug", parts=lambda it: {"code": it.code}),
    )
    _app: Any = None

    def patch(self, module: Any) -> None:
        self._flask = module
        self.world.hooks.when_imported("werkzeug.test", _listen_to_clients)

    def after_import(self, names: Names) -> None:
        if self._app is None and self.setup_error is None:
            self._find_its_application(names)
        for each in list(vars(names.module).values()) if self._app else ():
            if type(each) is self._flask.Blueprint and each not in self._app.blueprints.values():
                # The second is raised once it has served a request.
                with contextlib.suppress(ValueError, AssertionError):
                    self._app.register_blueprint(each)

    def _find_its_application(self, names: Names) -> None:
        try:
            with self.world.guard.forgiving():
                apps = applications.find(self.world, names, self._flask.Flask)
        except (Exception, SystemExit) as error:
            self.setup_error = error
            return
        self._app = apps[0] if apps else self._flask.Flask(names.module.__name__)
        self._app.config.update(PROPAGATE_EXCEPTIONS=True, WTF_CSRF_ENABLED=False, DEBUG=False)
        self._app.jinja_env.globals["csrf_token"] = lambda: "token"

    def surround(self) -> Any:
        return self._app and self._app.test_request_context()

    def request(self, method: str, url: str, options: Mapping[str, Any]) -> object:
        if self._app is None:
            raise NotOurs
        client, (body, headers) = self._app.test_client(), routes.body_of(options)
        if (key := routes.key_of_user(options)) is not None:
            with self.world.unnoticed():
                self._sign_in(client, key)
            self.world.mark()
        before = self._session_of(client)
        answer = _of_a_response(client.open(url, method=method, data=body, headers=headers))
        if (after := self._session_of(client)) != before:
            routes.with_state(answer, "session", after)
        return answer

    def _session_of(self, client: Any) -> dict[str, object]:
        if not self._app.secret_key:
            return {}
        with self.world.unnoticed(), client.session_transaction() as session:
            return {name: each for name, each in session.items() if "csrf" not in name}

    def _sign_in(self, client: Any, key: int) -> None:
        if not any(each.user(key) for each in self.peers):
            for table in filter(self.world.database.columns, _USER_TABLES):
                sql_tables.ensure_row(self.world, table, key)
        with client.session_transaction() as session:
            session.update(_user_id=str(key), _fresh=True, user_id=key)

    def _can_sign_in(self) -> bool:
        in_sql = any(re.search(r"\busers?\b", e[:60]) for e in sql_tables.statements_in(self.world))
        has_users = in_sql or any(each.has_users() for each in self.peers)
        return bool(self._app.secret_key) and (has_users or "flask_login" in sys.modules)

    def entrances(self, target: Target, names: Names) -> list[Target]:
        found = []
        for rule in self._app.url_map.iter_rules() if self._app else ():
            view = self._app.view_functions.get(rule.endpoint)
            for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
                function = getattr(getattr(view, "view_class", None), method.lower(), view)
                if runs_the_code_of(function, target):
                    source = ViewSource([function, target.function], names)
                    place = bodies.JSON if source.words & {"json", "get_json"} else bodies.FORM
                    slots = [*map(_path_slot, _VARIABLE.findall(rule.rule))]
                    slots += source.slots(method, self.peers, place)
                    slots += [routes.a_user()] if self._can_sign_in() else []
                    found.append(
                        routes.route(target, method, _VARIABLE.sub(r"{\2}", rule.rule), slots)
                    )
        return found

    def input_columns(self, kind: type, names: Names) -> list[Column] | None:
        """Those of a form of WTForms."""
        if not ((wtforms := sys.modules.get("wtforms")) and issubclass(kind, wtforms.Form)):
            return None
        members = ((name, getattr(kind, name)) for name in dir(kind) if name[0] != "_")
        fields = [
            (name, each.field_class.__name__)
            for name, each in members
            if hasattr(each, "field_class")
        ]
        return [
            Column(
                name, shape_for(_WTFORMS.get(field.removesuffix("Field"), "str"), name, True), True
            )
            for name, field in fields
            if field not in ("SubmitField", "FileField")
        ]


def _path_slot(variable: tuple[str, str]) -> Slot:
    converter, name = variable
    is_key = converter == "int" or (not converter and name.endswith("id"))
    shape = KEY if is_key else shape_for(_CONVERTERS.get(converter, "str"), name, as_text=True)
    return Slot(routes.PATH, Column(name, shape, required=True))
