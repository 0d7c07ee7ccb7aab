"""Django's models: their tables, and rows that need only the fields that matter."""

from __future__ import annotations

import contextlib
import datetime
import re
from typing import Any

from .....model.calls import Unsupported, Value
from ....objects.literals import literal
from ....objects.names import Unbound
from ....world.world import World
from ...common.columns import KEY, USERS, Column, filler, one_of, shape_for

APP_LABEL = "world"
_KINDS = {
    "Integer": "int",
    "Auto": "int",
    "Boolean": "bool",
    "Float": "float",
    "Decimal": "Decimal",
    "DateTime": "datetime",
    "Date": "date",
    "Time": "time",
    "Duration": "timedelta",
    "UUID": "UUID",
    "JSON": "dict",
    "Binary": "bytes",
}
_BOUNDS = ("min_length", "max_length", "min_value", "max_value")
_HUGE = 1 << 30
_OF_DJANGO_ITSELF = ("django_session", "django_content_type", "django_admin_log", "auth_permission")
_A_PLAIN_COLUMN = re.compile(r"""(?:(?<=SELECT )|(?<=DISTINCT )|(?<=, ))"\w+"\."\w+"(, | $)""")


def kind_of(field: Any) -> str:
    """Of a field of a model, a form or a serializer."""
    classes = [each.__name__ for each in type(field).__mro__]
    return next((kind for name in classes for word, kind in _KINDS.items() if word in name), "str")


def named_for(field: Any, name: str) -> str:
    """A name that also says what its class says, such as that it holds an address."""
    return (
        f"{type(field).__name__} {name}"
        if re.search("Email|URL|Slug", type(field).__name__)
        else name
    )


def of_a_query(rows: Any) -> dict[str, object]:
    from django.core.exceptions import EmptyResultSet

    try:
        text, parameters = rows.query.sql_with_params()
    except EmptyResultSet:
        text, parameters = "", ()
    if rows.query.default_cols:
        # A model may gain a field, or have its fields put in another order.
        head, word, rest = text.partition("FROM ")
        text = _A_PLAIN_COLUMN.sub("", head) + f"{rows.model.__name__} {word}{rest}"
    return {"sql": text, "parameters": parameters}


class Models:
    def __init__(self, world: World) -> None:
        from django.db import models

        self._world = world
        self._created: set[type] = set()
        self._concrete: dict[type, Any] = {}
        fields = {"name": models.CharField(max_length=40), "number": models.IntegerField()}
        self.spare = _model("Thing", models.Model, __name__, **fields)
        """For a manager or a field that no model of the project has, and where any row will do."""
        world.database.not_in_answers.update(_OF_DJANGO_ITSELF)

    def every(self) -> list[Any]:
        from django.apps import apps

        return [model for label in list(apps.all_models.values()) for model in label.values()]

    def create_tables(self) -> None:
        """From the models as they are, which is faster than their migrations, and as true."""
        from django.conf import settings
        from django.db import connection

        new = [each for each in self.every() if each not in self._created]
        if not new:
            return
        self._created.update(new)
        with connection.schema_editor(atomic=False) as editor:
            for model in new:
                if not (model._meta.proxy or model._meta.swapped or model._meta.auto_created):
                    # A field that only another database has costs its own table.
                    with contextlib.suppress(Exception):
                        editor.create_model(model)
        for model in new:
            if model._meta.label == "sites.Site":
                model.objects.create(pk=getattr(settings, "SITE_ID", 1), domain="example.com")

    def add_concrete(self, abstract: Any) -> None:
        """An abstract model gets a table through a subclass of the same name."""
        if abstract not in self._concrete:
            with contextlib.suppress(Exception):
                self._concrete[abstract] = _model(abstract.__name__, abstract, abstract.__module__)

    def thing(self) -> Any:
        with self._world.unnoticed():
            return self.add_row(self.spare, {"name": "abc", "number": 3})

    def attached(self, field: Any) -> Any:
        """A field of the project's own, as if it were the `name` of a thing."""
        field.set_attributes_from_name("name")
        field.model = self.spare
        return field

    def concrete(self, model: Any) -> Any:
        """None if it is no model, or has no table."""
        model = self._concrete.get(model, model) if isinstance(model, type) else None
        return model if model in self._created else None

    def columns(self, model: Any) -> list[Column]:
        found = []
        for field in sorted(model._meta.concrete_fields, key=lambda each: each.attname):
            is_set_for_us = getattr(field, "auto_now", False) or getattr(
                field, "auto_now_add", False
            )
            if field.auto_created or is_set_for_us or (field.primary_key and field.has_default()):
                continue
            choices = _choices_of(field)
            shape = shape_for(kind_of(field), named_for(field, field.name))
            if field.is_relation or choices:
                shape = KEY if field.is_relation else one_of(*choices)
            limits = () if choices else limits_of(field)
            found.append(
                Column(field.attname, shape, _is_required(field), limits, field.is_relation)
            )
        return found

    def add_row(self, model: Any, fields: dict[str, Any]) -> Any:
        from django.conf import settings

        known = {name for each in model._meta.concrete_fields for name in (each.name, each.attname)}
        if not set(fields) <= known:
            raise Unbound
        number, values = self._count(model) + 1, dict(fields)
        for field in model._meta.concrete_fields:
            name = field.attname
            if field.name not in values and (_is_required(field) or _has_a_random_key(field)):
                values.setdefault(name, _filler(field, number))
            value = values.get(name)
            if field.is_relation and type(value) is int:
                values[name] = self.row(field.related_model, value).pk
            elif isinstance(value, datetime.datetime) and settings.USE_TZ and not value.tzinfo:
                values[name] = value.replace(tzinfo=datetime.timezone.utc)
        row = model(**values)
        row.save()
        return row

    def _count(self, model: Any) -> int:
        """Without Django, which takes far longer to write the query than SQLite to answer it."""
        from django.db import connection

        query = f"SELECT count(*) FROM {connection.ops.quote_name(model._meta.db_table)}"
        return int(self._world.database.execute(query).fetchone()[0])

    def row(self, model: Any, number: int) -> Any:
        """The row that a key in a rung stands for."""
        from django.conf import settings

        key = model._meta.pk
        values = {
            key.attname: number if key.is_relation else filler(kind_of(key), key.name, number)
        }
        if self._count(model) and (found := list(model._base_manager.filter(**values))):
            return found[0]
        name = next((name for name, each in USERS.items() if each == number), "")
        if name and model._meta.label == settings.AUTH_USER_MODEL:
            wanted = {"username": name, "email": f"{name}@example.com"}
            flags = dict.fromkeys(("is_staff", "is_superuser"), name == "staff")
            there = {each.name for each in model._meta.concrete_fields}
            values.update({k: v for k, v in {**wanted, **flags}.items() if k in there})
        return self.add_row(model, values)


def _choices_of(field: Any) -> list[Value]:
    """Gives those that a rung can spell."""
    found = []
    for value, _ in field.flatchoices:
        with contextlib.suppress(Unsupported):
            found.append(literal(getattr(value, "value", value)))
    return found


def limits_of(field: Any) -> tuple[float, ...]:
    """Gives the bounds on the value or the length of a field of a model, a form or a serializer."""
    bounds = [getattr(field, name, None) for name in _BOUNDS]
    bounds += [getattr(validator, "limit_value", None) for validator in field.validators]
    return tuple(dict.fromkeys(e for e in bounds if isinstance(e, (int, float)) and abs(e) < _HUGE))


def _model(name: str, base: type, module: str, /, **fields: object) -> Any:
    meta = type("Meta", (), {"app_label": APP_LABEL})
    return type(name, (base,), {"__module__": module, "Meta": meta, **fields})


def _has_a_random_key(field: Any) -> bool:
    return bool(field.primary_key) and kind_of(field) == "UUID"


def _is_required(field: Any) -> bool:
    is_set_for_us = getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)
    may_be_empty = field.blank and field.empty_strings_allowed and not field.unique
    return not (
        field.null or field.has_default() or field.auto_created or is_set_for_us or may_be_empty
    )


def _filler(field: Any, number: int) -> object:
    if field.is_relation:
        return number if field.one_to_one else 1
    if field.flatchoices:
        return field.flatchoices[0][0]
    return filler(kind_of(field), field.name, number)
