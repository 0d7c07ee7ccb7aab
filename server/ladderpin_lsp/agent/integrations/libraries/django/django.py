"""Django: it is set up before the import, on the world's database, and views are reached by URL."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .....model.calls import Call, Ref, Script, Value
from .....model.effects import SENT
from ....objects.names import Names, Unbound
from ....objects.target import Target
from ....world.journal import Act, Record
from ....world.part import Stage
from ...common import commands, handlers, routes
from ...common.columns import Column
from ...common.entrances import INSERT, by_keyword
from ...framework import Framework, NotOurs
from ..argparse.commands import ways_through
from . import client, forms, one_thread, settings, templates, urls, values
from .models import Models
from .rehearsal import rehearse

_MANAGE = "manage.py"
_OF_A_MAIL = ("cc", "bcc", "reply_to", "extra_headers", "alternatives", "attachments")
_OF_A_TASK = ("backend", "priority", "queue_name", "run_after")
_COMMON_OPTIONS = (
    "verbosity",
    "settings",
    "pythonpath",
    "traceback",
    "no_color",
    "force_color",
    "skip_checks",
)


class Django(Framework):
    module = "django"
    has_state = True
    adapters = values.ADAPTERS
    _models: Models | None = None
    _plan: settings.Plan | None = None
    _handler: Any = None

    def patch(self, module: Any) -> None:
        hooks = self.world.hooks
        hooks.when_imported("django.conf", functools.partial(_redirect_settings, self.stage))
        hooks.when_imported("django.urls.resolvers", self._note_lookups)
        hooks.when_imported("django.contrib.auth", _sign_in_as_asked)
        hooks.when_imported("django.test.client", client.listen)
        if not self.stage.runs_tests:
            hooks.when_imported("asgiref.sync", one_thread.keep_to_this_thread)
        hooks.when_imported("django.core.mail.backends.locmem", self._record_mail)
        hooks.when_imported(
            "django.tasks.signals", lambda it: it.task_enqueued.connect(self._record_task)
        )
        hooks.when_imported(
            "django.middleware.csrf",
            lambda it: setattr(it, "_get_new_csrf_string", lambda: "a" * 32),
        )

    def _note_lookups(self, module: Any) -> None:
        reverse = module.URLResolver._reverse_with_prefix

        def noting(*args: Any, **kwargs: Any) -> Any:
            self.stage.journal.looked_up_a_route = True
            return reverse(*args, **kwargs)

        module.URLResolver._reverse_with_prefix = noting

    def _record_mail(self, module: Any) -> None:
        into_the_outbox = module.EmailBackend.send_messages

        def send_messages(backend: Any, messages: Any) -> int:
            for each in messages:
                parts = {"from": each.from_email, "subject": each.subject, "body": each.body}
                parts.update({k: v for k in _OF_A_MAIL if (v := getattr(each, k, None))})
                if (mailer := getattr(backend, "alias", None)) not in (None, "default"):
                    parts["using"] = mailer
                self._record_sent(f"mail to {', '.join(each.to)}", parts)
            return int(
                into_the_outbox(backend, messages) if self.stage.runs_tests else len(messages)
            )

        module.EmailBackend.send_messages = send_messages

    def _record_task(self, task_result: Any, **_: object) -> None:
        task = task_result.task
        parts = {"args": task_result.args, "kwargs": task_result.kwargs}
        parts.update({name: getattr(task, name) for name in _OF_A_TASK})
        self._record_sent(f"task {task.name}", parts)

    def _record_sent(self, target: str, parts: object) -> None:
        """Under a test it has no line, which would say that the test needs a real service."""
        if self.stage.runs_tests:
            self.stage.journal.acts.append(Act(target, SENT, parts))
        else:
            self.record(target, SENT, parts)

    def before_import(self, path: str) -> None:
        if not importlib.util.find_spec("django"):
            return
        with self.world.guard.unnoted():
            plan = settings.plan_for(self.world, path)
        if self._models is None and self._configure(plan):
            importlib.import_module("django").setup()
            self._models, self._plan = Models(self.world), plan
            self._models.create_tables()
        self.is_set_up = self._models is not None and plan == self._plan

    def _configure(self, plan: settings.Plan | None) -> bool:
        """False if there is nothing to set up. The project's `setup` and `env` come first."""
        if "django.conf" in sys.modules and sys.modules["django.conf"].settings.configured:
            return True
        if plan and plan.module:
            settings.put_on_the_path(self.stage.root, plan.folder)
            os.environ.setdefault(settings.VARIABLE, plan.module)
        elif plan and settings.VARIABLE not in os.environ:
            importlib.import_module("django.conf").settings.configure(**settings.alone(plan.apps))
            return True
        return settings.VARIABLE in os.environ

    def warm_up(self) -> None:
        if self._models is not None:
            rehearse(self._models)

    def after_import(self, names: Names) -> None:
        if self._models is None:
            return
        from django.db import models

        each: Any
        for each in list(vars(names.module).values()):
            if isinstance(each, type) and names.is_own(each):
                if issubclass(each, models.Model) and vars(each)["_meta"].abstract:
                    self._models.add_concrete(each)
        self._models.create_tables()

    def follow_templates(self) -> None:
        follow = functools.partial(templates.follow, self.stage)
        self.world.hooks.when_imported("django.template.base", follow)

    def open_routes(self, names: Names) -> None:
        if self._models is None:
            return
        from django.conf import settings as configured
        from django.core.handlers.base import BaseHandler
        from django.urls import get_resolver

        if getattr(configured, "ROOT_URLCONF", None):
            _ = get_resolver().url_patterns
            handler = BaseHandler()
            handler.load_middleware()
            self._handler = handler
            self._models.create_tables()

    def warm_up_routes(self) -> None:
        if self._handler is not None:
            from django.urls import get_resolver

            with contextlib.suppress(Exception):
                _ = get_resolver().reverse_dict

    def reset(self) -> None:
        if self._models is None:
            return
        if self.world.database in self.stage.touched:
            from django.db import connections

            for each in connections.all():
                # A call that was cut short may have left a transaction open.
                if each.in_atomic_block or each.needs_rollback:
                    each.connection.close()
                    del connections[each.alias]
            if kinds := sys.modules.get("django.contrib.contenttypes.models"):
                kinds.ContentType.objects.clear_cache()
        if caches := sys.modules.get("django.core.cache.backends.locmem"):
            for each in (*caches._caches.values(), *caches._expire_info.values()):
                each.clear()
        if self in self.stage.touched and (tasks := sys.modules.get("django.tasks")):
            for backend in tasks.task_backends.all(initialized_only=True):
                getattr(backend, "results", []).clear()

    def helpers(self) -> Mapping[str, Any]:
        return {
            "request": lambda method, url, **options: self._plain_request(method, url, options),
            "user": lambda name: self._user({"user": name}),
            "submit": _submit,
            "run_task": lambda task, /, **arguments: task.call(**arguments),
            "objects": self._objects,
            "thing": lambda: self._models and self._models.thing(),
            "field": lambda field: self._models and self._models.attached(field),
        }

    def _user(self, options: Mapping[str, Any]) -> Any:
        from django.apps import apps

        key = routes.key_of_user(options)
        if self._models is None or not apps.is_installed("django.contrib.auth"):
            return None
        from django.contrib.auth import get_user_model, models

        with self.world.unnoticed():
            if key is None:
                return models.AnonymousUser()
            user, asked = self._models.row(get_user_model(), key), options[routes.USER]
            if asked.startswith(routes.WHO_MAY):
                # Where Django's own backend keeps the permissions that it has looked up.
                user._perm_cache = set(asked.removeprefix(routes.WHO_MAY).split())
            elif asked.startswith(routes.MEMBER_OF):
                user.groups.get_or_create(name=asked.removeprefix(routes.MEMBER_OF))
            return user

    def _request(self, method: str, url: str, options: Mapping[str, Any]) -> Any:
        from django.test.client import RequestFactory

        if (
            method not in ("GET", *routes.WITH_A_BODY, "DELETE", "HEAD", "OPTIONS")
            or url[:1] != "/"
        ):
            raise Unbound
        body, headers = routes.body_of(options)
        kind = headers.pop("content-type", "application/octet-stream")
        headers.setdefault("host", "example.com")
        meta = {f"HTTP_{name.upper().replace('-', '_')}": each for name, each in headers.items()}
        request = RequestFactory().generic(method, url, body, kind, **meta)
        request._dont_enforce_csrf_checks = True
        user = request.META[client.USER_IN_THE_ENVIRONMENT] = self._user(options)
        if options.get(routes.USER) and "rest_framework.request" in sys.modules:
            from rest_framework.test import force_authenticate

            force_authenticate(request, user)
        return request

    def _plain_request(self, method: str, url: str, options: Mapping[str, Any]) -> Any:
        """As the usual middleware would hand it to a view."""
        from django.contrib.messages.storage.cookie import CookieStorage

        request = self._request(method, url, options)
        request.user, request.session = request.META[client.USER_IN_THE_ENVIRONMENT], {}
        request._messages = CookieStorage(request)
        return request

    def request(self, method: str, url: str, options: Mapping[str, Any]) -> object:
        if self._handler is None:
            raise NotOurs
        request = self._request(method, url, options)
        self.world.mark()
        try:
            answer = values.of_a_response(self._handler.get_response(request))
        finally:
            if match := request.resolver_match:
                handlers.mark_as_run(client.handlers_of(match.func, method), self.stage.root)
        queued = getattr(getattr(request, "_messages", None), "_queued_messages", ())
        if queued:
            routes.with_state(answer, "messages", [str(each) for each in queued])
        if getattr(session := getattr(request, "session", None), "modified", False):
            routes.with_state(answer, "session", dict(session or {}))
        return answer

    def run(self, names: Names, program: str, words: list[str]) -> object:
        if program != _MANAGE or not words or self._models is None:
            raise NotOurs
        from django.core import management

        if words[0] != names.module.__name__.rpartition(".")[2]:
            raise Unbound

        def main() -> object:
            try:
                management.call_command(names.module.Command(), *words[1:])
            except management.CommandError as error:
                return error.returncode
            return 0

        return commands.exit_of(main)

    def entrances(self, target: Target, names: Names) -> list[Target]:
        if self._models is None:
            return []
        from django.core.management import BaseCommand
        from django.forms import BaseForm

        owner: Any = target.owner or object
        if issubclass(owner, BaseCommand) and owner.__name__ == "Command":
            name = names.module.__name__.rpartition(".")[2]
            ways = ways_through(owner().create_parser(_MANAGE, name), _COMMON_OPTIONS)
            return [
                each
                for way in ways
                for each in commands.command(target, _MANAGE, [commands.word(name), *way])
            ]
        if issubclass(owner, BaseForm) and (path := names.path_of(owner)):
            return [
                by_keyword(
                    target, self.input_columns(owner, names) or [], "world.submit", Ref(path)
                )
            ]
        if target.is_a_class and (columns := self.columns(owner, names)):
            return [by_keyword(target, columns, INSERT, Ref(target.path))]
        tasks = sys.modules.get("django.tasks")
        if tasks and isinstance(vars(names.module).get(target.path), tasks.Task):
            return [replace(target, script_for=functools.partial(_as_a_worker, target.path))]
        return list(urls.entrances(target, names, self.peers)) if self._handler else []

    def instances(self, kind: type, names: Names) -> list[Value]:
        if self._models is None or not (path := names.path_of(kind)):
            return []
        from django.db import models

        is_ours = issubclass(kind, (models.Manager, models.QuerySet))
        return [Call("world.objects", (Ref(path),))] if is_ours else []

    def put_to_use(self, kind: type, made: Value) -> Value:
        if self._models is not None and hasattr(kind, "set_attributes_from_name"):
            return Call("world.field", (made,))
        has_rows = self._models is not None and hasattr(kind, "get_or_create")
        return Call("world.objects", (made,)) if has_rows else made

    def _objects(self, kind: Any) -> Any:
        """A manager or a query set of that class, on the first model that has one, or the spare."""
        from django.db import models

        assert self._models
        if isinstance(kind, models.QuerySet):
            return self._objects(type(kind))
        if not isinstance(kind, type):
            kind.model = self._models.spare
            return kind
        is_manager = issubclass(kind, models.Manager)
        for model in filter(self._models.concrete, self._models.every()):
            for manager in model._meta.managers:
                if isinstance(manager, kind):
                    return manager
                if not is_manager and isinstance(rows := manager.get_queryset(), kind):
                    return rows
        if not is_manager:
            return kind(self._models.spare)
        return self._objects(kind())

    def columns(self, kind: type, names: Names) -> list[Column] | None:
        model = self._models and self._models.concrete(kind)
        return self._models.columns(model) if self._models and model else None

    def input_columns(self, kind: type, names: Names) -> list[Column] | None:
        fields = getattr(kind, "base_fields", None)
        if not isinstance(fields, dict):
            return None
        return [forms.column_of(name, each) for name, each in sorted(fields.items())]

    def table_of(self, model: Any) -> str:
        found = self._models and self._models.concrete(model)
        return str(found._meta.db_table) if found else ""

    def model_of(self, table: str) -> type | None:
        every = self._models.every() if self._models else []
        return next((e for e in every if not e._meta.proxy and self.table_of(e) == table), None)

    def validate(self, row: Any) -> None:
        row.full_clean()

    def add_row(self, model: Any, fields: dict[str, Any]) -> object:
        assert self._models
        return self._models.add_row(self._models.concrete(model), fields)


def _redirect_settings(stage: Stage, conf: Any) -> None:
    load, configure = conf.Settings.__init__, conf.LazySettings.configure

    def load_and_redirect(loaded: Any, *args: Any, **kwargs: Any) -> None:
        load(loaded, *args, **kwargs)
        settings.redirect(loaded, stage.runs_tests)

    def configure_and_redirect(lazy: Any, *args: Any, **kwargs: Any) -> None:
        configure(lazy, *args, **kwargs)
        settings.redirect(lazy._wrapped, stage.runs_tests)

    conf.Settings.__init__, conf.LazySettings.configure = load_and_redirect, configure_and_redirect


def _sign_in_as_asked(auth: Any) -> None:
    from_the_session = auth.get_user

    def get_user(request: Any) -> Any:
        asked = getattr(request, "META", {}).get(client.USER_IN_THE_ENVIRONMENT)
        return asked if isinstance(asked, auth.get_user_model()) else from_the_session(request)

    async def aget_user(request: Any) -> Any:
        asked = getattr(request, "META", {}).get(client.USER_IN_THE_ENVIRONMENT)
        return asked if isinstance(asked, auth.get_user_model()) else await from_it_later(request)

    from_it_later: Any = getattr(auth, "aget_user", None)
    vars(auth).update(get_user=get_user, **({"aget_user": aget_user} if from_it_later else {}))


def _as_a_worker(task: str, arguments: Mapping[str, Value]) -> Script:
    return Script(Call("world.run_task", (Ref(task),), dict(arguments)))


def _submit(kind: Any, /, **data: Any) -> Record:
    """What a view does with a form: it is checked, and saved if it is valid and can be."""
    from django.db import IntegrityError, transaction

    data, files = forms.apart_from_files(data)
    form = kind(data=data, **({"files": files} if files else {}))
    if not form.is_valid():
        found = {
            name: [each.code for each in errors] for name, errors in form.errors.as_data().items()
        }
        return Record("Invalid", errors=found)
    if hasattr(form, "save"):
        # The view may have to add a field first, such as the owner.
        with contextlib.suppress(IntegrityError, TypeError), transaction.atomic():
            form.save()
    return Record("Valid", cleaned_data=form.cleaned_data)
