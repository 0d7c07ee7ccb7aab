"""The `[tool.ladderpin]` table of the root's pyproject.toml."""

from __future__ import annotations

import fnmatch
import posixpath
import re
import sys
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any

from ...model.answers.compare import TOLERANCE
from ...model.calls import CALL, Unsupported, parse_script
from ...model.errors import LadderpinError
from ...model.frozen import frozen
from ...model.protocol.common import WorldSettings
from ...model.refs import is_within, name_of, path_of
from ...model.text import did_you_mean, shorten

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


_MOST_TOLERANCE = 0.01
_MOST_SECONDS = 1e6
_MODULE_AND_NAME = re.compile(r"\w+(\.\w+)*:\w+")


@frozen
class Config:
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    private: bool = True
    budget: int = 120
    tolerance: float = TOLERANCE
    calls: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    factories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    setup: str = ""
    adapters: tuple[str, ...] = ()
    tests: bool | tuple[str, ...] = True
    """Whether the project's own tests are used, or which of their files and folders."""
    test_seconds: float = 900

    @property
    def world(self) -> WorldSettings:
        return WorldSettings(dict(self.env), self.setup, self.adapters)

    def leaves_out(self, ref: str) -> str:
        """Why a function is not to be pinned, if it is not."""
        if matches(ref, self.exclude):
            return "`exclude` in [tool.ladderpin] covers it"
        if self.include and not matches(ref, self.include):
            return "`include` in [tool.ladderpin] does not cover it"
        parts = name_of(ref).split(".")
        if not self.private and any(each[0] == "_" and not each.endswith("__") for each in parts):
            return "it is private, and [tool.ladderpin] has `private = false`"
        return ""

    def excludes_file(self, path: str) -> bool:
        return matches(f"{path}::", tuple(each for each in self.exclude if "::" not in each))


def matches(ref: str, patterns: tuple[str, ...]) -> bool:
    path = path_of(ref)
    return any(
        fnmatch.fnmatchcase(ref if "::" in each else path, each)
        or is_within(path, each.rstrip("/"))
        for each in patterns
    )


def read_config(root: Path, committed: Mapping[str, str] = {}) -> Config:
    """`committed` is as a `Tree` has it. What `env` says can reach the pin."""
    path = root / "pyproject.toml"
    try:
        text = (committed.get(path.name) or path.read_bytes().decode()).removeprefix("\ufeff")
        # Someone else's broken table is no reason for us to stop.
        tools = tomllib.loads(text).get("tool") if "ladderpin" in text else None
        table = tools.get("ladderpin", {}) if isinstance(tools, dict) else {}
        if not isinstance(table, dict):
            raise ValueError("`ladderpin` under [tool] must be a table: [tool.ladderpin]")
        return Config(**{key: _checked(key, value) for key, value in table.items()})
    except OSError:
        return Config()
    except RecursionError:
        raise LadderpinError(f"{path}: it is nested too deeply") from None
    except ValueError as error:
        raise LadderpinError(f"{path}: {error}") from None


def _checked(key: str, value: Any) -> Any:
    if key in ("include", "exclude"):
        return tuple(_pattern(key, each) for each in _strings(key, value))
    if key == "tests" and isinstance(value, (bool, str, list)):
        return value if isinstance(value, bool) else _strings(key, value) or False
    if key == "test_seconds" and type(value) in (int, float) and 0 < value <= _MOST_SECONDS:
        return value
    if key == "env" and isinstance(value, dict):
        return {name: _variable(name, each) for name, each in value.items()}
    if key == "setup" and isinstance(value, str) and _MODULE_AND_NAME.fullmatch(value):
        return value
    if key == "adapters" and all(map(_MODULE_AND_NAME.fullmatch, _strings(key, value))):
        return _strings(key, value)
    if key in ("calls", "factories") and isinstance(value, dict):
        return {
            _pattern(key, name) if key == "calls" else name: _calls(key, name, each)
            for name, each in value.items()
        }
    if (key == "private" and type(value) is bool) or (
        key == "budget" and type(value) is int and value > 0
    ):
        return value
    if key == "tolerance" and type(value) in (int, float) and 0 <= value <= _MOST_TOLERANCE:
        return float(value)
    expected = {
        "tolerance": f"a number from 0 to {_MOST_TOLERANCE:g}",
        "calls": "a table",
        "factories": "a table",
        "env": "a table",
        "setup": 'a text such as "package.module:function"',
        "adapters": 'a list of texts such as "package.module:ADAPTERS"',
        "tests": "true, false, or a list of files and folders",
        "test_seconds": "a number of seconds above zero",
        "private": "true or false",
        "budget": "a number above zero",
    }
    problem = f"must be {expected[key]}" if key in expected else "is not a known key"
    if key not in expected:
        problem += did_you_mean(key, [*expected, "include", "exclude"])
    raise ValueError(f"`{key}` in [tool.ladderpin] {problem}")


def _pattern(key: str, text: str) -> str:
    """Its path is spelt as a ref's is, since otherwise it would match nothing."""
    path, joint, name = text.rpartition("::") if "::" in text else (text, "", "")
    path = posixpath.normpath(path.replace("\\", "/")) if path else ""
    if not path or not is_within(path, ".") or path == "..":
        raise ValueError(
            f"{text!r} under `{key}` in [tool.ladderpin] must be a path below the root"
        )
    return path + joint + name


def _calls(key: str, name: str, value: Any) -> tuple[str, ...]:
    texts = _strings(f"{key}.{name}", value)
    for text in texts:
        try:
            script = parse_script(text)
            if key == "factories" and (script.receiver or script.world or script.access != CALL):
                raise Unsupported("it is not one plain call")
        except Unsupported as why:
            where = f"for {name} under `{key}` in [tool.ladderpin]"
            raise ValueError(f"{shorten(text, 80)!r} {where} cannot be used: {why}") from None
    return texts


def _variable(name: str, value: Any) -> str:
    if not name or "=" in name or "\0" in name:
        raise ValueError(f"{name!r} in [tool.ladderpin.env] is not the name of a variable")
    if type(value) not in (str, int, float, bool) or "\0" in str(value):
        raise ValueError(f"`{name}` in [tool.ladderpin.env] must be a text, a number or a boolean")
    return str(value).lower() if type(value) is bool else str(value)


def _strings(key: str, value: Any) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(each, str) for each in items):
        raise ValueError(f"`{key}` in [tool.ladderpin] must be a list of strings")
    return tuple(items)
