"""Models of `pydantic`, valid and invalid, and settings that never see a real variable."""

from __future__ import annotations

import enum
import inspect
import os
from typing import Any

from ...sandbox.world.environment import stand_in_for
from .. import type_hints
from ..adapters.adapter import Adapter
from ..columns import Column, shape_for, within
from ..names import Names
from ..target import Target
from . import json_schema
from .entrances import by_keyword, runs_the_code_of
from .framework import Framework

_BOUNDS = ("gt", "ge", "lt", "le", "min_length", "max_length", "multiple_of")
_TEXT_TYPES = {"Email": "email", "Url": "url", "Secret": "password"}
_BY_TYPE = {"int": "30", "float": "0.5", "bool": "0", "list": "[]", "dict": "{}", "set": "[]"}


def problems(errors: Any) -> list[tuple[str, str]]:
    """Where each is and of which kind, without its wording."""
    return sorted((".".join(map(str, each["loc"])), each["type"]) for each in errors)


def _members(model: Any) -> list[str]:
    kind = type(model)
    fields = getattr(kind, "model_fields", None) or getattr(kind, "__fields__", ())
    extra = getattr(model, "__pydantic_extra__", None) or ()
    return [*fields, *getattr(kind, "model_computed_fields", ()), *extra]


class Pydantic(Framework):
    module = "pydantic"
    adapters = (
        Adapter(
            "ValidationError", "pydantic_core", parts=lambda it: {"errors": problems(it.errors())}
        ),
        Adapter("BaseModel", "pydantic", members=_members),
        Adapter("Url", "pydantic", ("_BaseUrl", "_BaseMultiHostUrl"), plain=str),
        Adapter("Url", "pydantic_core", ("Url", "MultiHostUrl"), plain=str),
        Adapter("Secret", "pydantic", ("_SecretBase",), content=lambda it: it.get_secret_value()),
    )

    def columns(self, kind: type, names: Names) -> list[Column] | None:
        if not isinstance(fields := getattr(kind, "model_fields", None), dict):
            return None
        found = [_column(name, each, names) for name, each in fields.items()]
        # What settings are not given, they take from the environment.
        are_settings = hasattr(kind, "settings_customise_sources")
        return [each._replace(required=False) for each in found] if are_settings else found

    def input_columns(self, kind: type, names: Names) -> list[Column] | None:
        if not hasattr(kind, "model_json_schema"):
            return None
        schema = kind.model_json_schema()
        return json_schema.columns_of(schema, schema)

    def entrances(self, target: Target, names: Names) -> list[Target]:
        """A validator runs when a model is made."""
        owner: Any = target.owner
        decorators = getattr(owner, "__pydantic_decorators__", None)
        if decorators is None or not (path := names.path_of(owner)):
            return []
        groups = ("validators", "root_validators", "field_validators", "model_validators")
        functions = (each.func for name in groups for each in getattr(decorators, name).values())
        if target.path == "model_post_init" or any(runs_the_code_of(f, target) for f in functions):
            return [by_keyword(target, self.columns(owner, names) or [], path)]
        return []


def _column(name: str, field: Any, names: Names) -> Column:
    shape = type_hints.shape_of(field.annotation, names)
    text = next((k for word, k in _TEXT_TYPES.items() if word in str(field.annotation)), "")
    if text or shape.kind in ("str", "int"):
        shape = shape_for("str" if text else shape.kind, text or name)
    bounds = [getattr(each, bound, None) for each in field.metadata for bound in _BOUNDS]
    limits: list[Any] = [each for each in bounds if type(each) in (int, float)]
    shape = within(shape, limits)
    alias = field.validation_alias if isinstance(field.validation_alias, str) else field.alias
    return Column(alias or name, shape, field.is_required(), tuple(limits))


class PydanticSettings(Framework):
    module = "pydantic_settings"

    def patch(self, module: Any) -> None:
        initialise = module.BaseSettings.__init__

        def with_stand_ins(settings: Any, /, **given: Any) -> None:
            kind = type(settings)
            for name, field in kind.model_fields.items():
                alias = field.validation_alias if isinstance(field.validation_alias, str) else ""
                variable = alias or kind.model_config.get("env_prefix", "") + name
                is_set = any(each.lower() == variable.lower() for each in os.environ)
                if field.is_required() and name not in given and not is_set:
                    os.environ[variable] = _stand_in(variable, field.annotation)
            initialise(settings, **given)

        vars(with_stand_ins)["__signature__"] = inspect.signature(initialise)
        module.BaseSettings.__init__ = with_stand_ins


def _stand_in(variable: str, annotation: Any) -> str:
    origin = getattr(annotation, "__origin__", annotation)
    name = getattr(origin, "__name__", "")
    if isinstance(origin, type) and issubclass(origin, enum.Enum):
        return str(next(iter(origin)).value)
    if "Literal" in str(origin):
        return str(annotation.__args__[0])
    if name.endswith("Dsn"):
        scheme = name.removesuffix("Dsn").lower().replace("postgres", "postgresql")
        return f"{scheme}://user@service.example.com/0"
    if hasattr(origin, "model_fields"):
        return "{}"
    suffix = "_URL" if "Url" in name else "_EMAIL" if "Email" in name else ""
    return _BY_TYPE.get(name) or stand_in_for(variable + suffix)
