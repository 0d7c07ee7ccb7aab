"""Models of `pydantic`, valid and invalid, and settings that never see a real variable."""

from __future__ import annotations

import enum
import inspect
import os
from typing import Any, NamedTuple

from ...objects import type_hints
from ...objects.adapter import Adapter
from ...objects.names import Names
from ...objects.target import Target
from ...world.environment import stand_in_for
from ..common import json_schema
from ..common.columns import Column, shape_for, within
from ..common.entrances import by_keyword, runs_the_code_of
from ..framework import Framework

_BOUNDS = ("gt", "ge", "lt", "le", "min_length", "max_length", "multiple_of")
_GROUPS_OF_VALIDATORS = ("validators", "root_validators", "field_validators", "model_validators")
_TEXT_TYPES = {"Email": "email", "Url": "url", "Secret": "password"}
_BY_TYPE = {"int": "30", "float": "0.5", "bool": "0", "list": "[]", "dict": "{}", "set": "[]"}


def problems(errors: Any) -> list[tuple[str, str]]:
    """Where each is and of which kind, without its wording."""
    return sorted((".".join(map(str, each["loc"])), each["type"]) for each in errors)


def _members(model: Any) -> list[str]:
    kind = type(model)
    if _is_of_version_1(kind):
        return list({**kind.__fields__, **dict.fromkeys(model.__fields_set__)})
    # Before 2.6, only an instance can list its computed fields.
    computed = getattr(kind, "model_computed_fields", ())
    computed = model.model_computed_fields if isinstance(computed, property) else computed
    return [*getattr(kind, "model_fields", ()), *computed, *(model.model_extra or ())]


def _is_of_version_1(kind: Any) -> bool:
    """Says whether it is a model of pydantic 1, or of the copy that 2 has as `pydantic.v1`."""
    return not hasattr(kind, "model_fields") and hasattr(kind, "__post_root_validators__")


class _Field(NamedTuple):
    """A field of a model, in terms that suit both major versions."""

    name: str
    alias: str
    annotation: Any
    is_required: bool
    constraints: list[Any]
    """Objects that may have attributes such as `max_length`."""


def _fields_of(kind: Any) -> list[_Field] | None:
    if _is_of_version_1(kind):
        return [_field_of_version_1(field) for field in kind.__fields__.values()]
    if not isinstance(fields := getattr(kind, "model_fields", None), dict):
        return None
    return [_field(name, field) for name, field in fields.items()]


def _field(name: str, field: Any) -> _Field:
    alias = field.validation_alias if isinstance(field.validation_alias, str) else field.alias
    return _Field(name, alias or name, field.annotation, field.is_required(), field.metadata)


def _field_of_version_1(field: Any) -> _Field:
    """Reads a field, whose bounds may be on a subclass of its type, as `conint` makes one."""
    annotation = field.outer_type_
    constraints = [field.field_info, annotation]
    if getattr(annotation, "__name__", "").startswith("Constrained"):
        bases = annotation.__mro__
        annotation = next(base for base in bases if not base.__name__.startswith("Constrained"))
    return _Field(field.name, field.alias, annotation, field.required is True, constraints)


def _validators_of(kind: Any) -> list[Any]:
    if _is_of_version_1(kind):
        of_fields = (check.func for checks in kind.__validators__.values() for check in checks)
        after = (function for _, function in kind.__post_root_validators__)
        return [*of_fields, *kind.__pre_root_validators__, *after]
    decorators = getattr(kind, "__pydantic_decorators__", None)
    groups = (getattr(decorators, name, {}) for name in _GROUPS_OF_VALIDATORS)
    return [decorator.func for group in groups for decorator in group.values()]


def _of_an_error(error: Any) -> dict[str, object]:
    return {"errors": problems(error.errors())}


class Pydantic(Framework):
    module = "pydantic"
    adapters = (
        Adapter("ValidationError", "pydantic_core", parts=_of_an_error),
        Adapter("ValidationError", "pydantic", parts=_of_an_error),
        Adapter("BaseModel", "pydantic", members=_members),
        Adapter("Url", "pydantic", ("AnyUrl", "PostgresDsn", "MongoDsn", "NatsDsn"), plain=str),
        Adapter("Url", "pydantic_core", ("Url", "MultiHostUrl"), plain=str),
        *(
            Adapter(name, "pydantic", content=lambda it: it.get_secret_value())
            for name in ("Secret", "SecretStr", "SecretBytes")
        ),
    )

    def patch(self, module: Any) -> None:
        for name in ("pydantic.env_settings", "pydantic.v1.env_settings"):
            self.world.hooks.when_imported(name, _patch_settings_of_version_1)

    def columns(self, kind: type, names: Names) -> list[Column] | None:
        if (fields := _fields_of(kind)) is None:
            return None
        found = [_column(field, names) for field in fields]
        # What settings are not given, they take from the environment.
        are_settings = any(base.__name__ == "BaseSettings" for base in kind.__mro__)
        return [each._replace(required=False) for each in found] if are_settings else found

    def input_columns(self, kind: Any, names: Names) -> list[Column] | None:
        if _fields_of(kind) is None:
            return None
        schema = kind.schema() if _is_of_version_1(kind) else kind.model_json_schema()
        return json_schema.columns_of(schema, schema)

    def entrances(self, target: Target, names: Names) -> list[Target]:
        """A validator runs when a model is made."""
        owner: Any = target.owner
        is_validated = hasattr(owner, "__pydantic_decorators__") or _is_of_version_1(owner)
        if not (is_validated and (path := names.path_of(owner))):
            return []
        functions = _validators_of(owner)
        is_always_run = target.is_a_class or target.path == "model_post_init"
        if is_always_run or any(runs_the_code_of(f, target) for f in functions):
            return [by_keyword(target, self.columns(owner, names) or [], path)]
        return []


def _column(field: _Field, names: Names) -> Column:
    shape = type_hints.shape_of(field.annotation, names)
    text = next((k for word, k in _TEXT_TYPES.items() if word in str(field.annotation)), "")
    if text or shape.kind in ("str", "int"):
        shape = shape_for("str" if text else shape.kind, text or field.name)
    bounds = [getattr(holder, bound, None) for holder in field.constraints for bound in _BOUNDS]
    limits: list[Any] = [each for each in bounds if type(each) in (int, float)]
    shape = within(shape, limits)
    return Column(field.alias, shape, field.is_required, tuple(limits))


class PydanticSettings(Framework):
    module = "pydantic_settings"

    def patch(self, module: Any) -> None:
        _supply_required_settings(module.BaseSettings)


def _patch_settings_of_version_1(module: Any) -> None:
    """Patches `BaseSettings`. pydantic 2 keeps a module of this name that only raises."""
    if "BaseSettings" in vars(module):
        _supply_required_settings(module.BaseSettings)


def _supply_required_settings(base: Any) -> None:
    initialise = base.__init__

    def with_stand_ins(settings: Any, /, *args: Any, **given: Any) -> None:
        kind = type(settings)
        for field in _fields_of(kind) or ():
            variable = _variable_of(kind, field.name)
            is_set = any(name.lower() == variable.lower() for name in os.environ)
            if field.is_required and field.name not in given and not is_set:
                os.environ[variable] = _stand_in(variable, field.annotation)
        initialise(settings, *args, **given)

    vars(with_stand_ins)["__signature__"] = inspect.signature(initialise)
    base.__init__ = with_stand_ins


def _variable_of(kind: Any, name: str) -> str:
    if _is_of_version_1(kind):
        return str(min(kind.__fields__[name].field_info.extra["env_names"]))
    alias = kind.model_fields[name].validation_alias
    return alias if isinstance(alias, str) else kind.model_config.get("env_prefix", "") + name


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
    if _fields_of(origin) is not None:
        return "{}"
    suffix = "_URL" if "Url" in name else "_EMAIL" if "Email" in name else ""
    return _BY_TYPE.get(name) or stand_in_for(variable + suffix)
