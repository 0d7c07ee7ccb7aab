"""The settings. A bad one gets a message and its default."""

from __future__ import annotations

from typing import Any, Callable

from ...model.frozen import frozen

SECTION = "ladderpin"
ON_SAVE, ON_TYPE, OFF = "onSave", "onType", "off"


@frozen
class Settings:
    run: str = ON_SAVE
    pin: str = ""
    interpreter: str = ""
    default_interpreter: str = ""
    assay: str = ""
    timeout: float | None = None
    shared_only: bool = False
    tests: bool = True
    code_lens: bool = True
    held_lens: bool = False
    diff: bool = True
    scan: bool = False


_Rule = tuple[str, str, Callable[[Any], bool]]


def _text(field: str) -> _Rule:
    return field, "a string", lambda value: isinstance(value, str) and "\0" not in value


def _switch(field: str) -> _Rule:
    return field, "true or false", lambda value: isinstance(value, bool)


RULES: dict[str, _Rule] = {
    "run": ("run", "onSave, onType or off", lambda value: value in (ON_SAVE, ON_TYPE, OFF)),
    "pin": _text("pin"),
    "interpreter": _text("interpreter"),
    "defaultInterpreter": _text("default_interpreter"),
    "assay": _text("assay"),
    "timeout": (
        "timeout",
        "a number of seconds above zero",
        lambda value: type(value) in (int, float) and 0 < value <= 1e6,
    ),
    "sharedOnly": _switch("shared_only"),
    "tests": _switch("tests"),
    "codeLens": _switch("code_lens"),
    "heldLens": _switch("held_lens"),
    "diff": _switch("diff"),
    "scan": _switch("scan"),
}


def read(*layers: Any) -> tuple[Settings, list[str]]:
    """Later layers win. Each may be the section itself, or hold it under its name."""
    values, problems = {}, []
    for layer in layers:
        section = layer.get(SECTION, layer) if isinstance(layer, dict) else None
        for name, value in section.items() if isinstance(section, dict) else ():
            if name not in RULES or value is None or value == "":
                continue
            field, expected, is_valid = RULES[name]
            if is_valid(value):
                values[field] = value
            else:
                problems.append(f"the setting `{name}` must be {expected}, so {value!r} is ignored")
    return Settings(**values), problems
