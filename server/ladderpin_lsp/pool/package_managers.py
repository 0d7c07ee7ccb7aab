"""Finds the environment that Poetry, pipenv, hatch or pdm keeps for a project, without them."""

from __future__ import annotations

import base64
import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def environments_of(project: Path) -> Iterator[tuple[Path, str]]:
    """Gives each folder that may hold one, with the name of its manager."""
    for name, marks, find in (
        ("Poetry", ["pyproject.toml"], _of_poetry),
        ("pipenv", ["Pipfile", "pyproject.toml"], _of_pipenv),
        ("hatch", ["pyproject.toml"], _of_hatch),
        ("pdm", [".pdm-python"], _of_pdm),
    ):
        if any((project / mark).is_file() for mark in marks):
            yield from ((folder, name) for folder in find(project))


def named_by(entry: Path) -> Path:
    """A `.venv` may be a file that holds the path of the environment (PEP 832)."""
    if entry.name == ".venv" and (path := _text_of(entry)):
        return Path(os.path.normpath(entry.parent / path))
    return entry


def is_a_uv_workspace(folder: Path) -> bool:
    return _setting(folder / "pyproject.toml", "tool", "uv", "workspace") is not None


def _of_poetry(project: Path) -> list[Path]:
    settings = os.getenv("POETRY_CONFIG_DIR") or platformdirs.user_config_dir(
        "pypoetry", appauthor=False, roaming=True
    )

    def configured(variable: str, *keys: str) -> Any:
        files = project / "poetry.toml", Path(settings, "config.toml")
        return os.getenv(variable) or next(filter(None, (_setting(f, *keys) for f in files)), None)

    cache = configured("POETRY_CACHE_DIR", "cache-dir")
    cache = cache or platformdirs.user_cache_dir("pypoetry", appauthor=False)
    place = (
        configured("POETRY_VIRTUALENVS_PATH", "virtualenvs", "path") or "{cache-dir}/virtualenvs"
    )
    folder = Path(str(place).replace("{cache-dir}", str(cache))).expanduser()
    found = sorted(folder.glob(f"*-{_short_hash(os.path.normcase(project))}-py*"), reverse=True)

    def is_in_use(environment: Path) -> bool:
        """There is one for each version of Python that `poetry env use` was given."""
        name, _, version = environment.name.rpartition("-py")
        return bool(_setting(folder / "envs.toml", name, "minor") == version)

    return sorted(found, key=is_in_use, reverse=True)


def _of_pipenv(project: Path) -> list[Path]:
    usual = f"{os.getenv('XDG_DATA_HOME', '~/.local/share')}/virtualenvs"
    home = os.getenv("WORKON_HOME") or ("~/.virtualenvs" if os.name == "nt" else usual)
    notes = sorted(Path(os.path.expandvars(home)).expanduser().glob("*/.project"))
    return [note.parent for note in notes if Path(_text_of(note)) == project]


def _of_hatch(project: Path) -> list[Path]:
    """The default environment comes first, and then any other, such as that of `hatch test`."""
    default = "envs", "default", "path"
    named = _setting(project / "hatch.toml", *default)
    if named := named or _setting(project / "pyproject.toml", "tool", "hatch", *default):
        return [project / str(named)]
    settings = Path(
        os.getenv("HATCH_CONFIG")
        or platformdirs.user_config_path("hatch", appauthor=False) / "config.toml"
    )
    data = os.getenv("HATCH_DATA_DIR") or _setting(settings, "dirs", "data")
    usual = Path(data or platformdirs.user_data_dir("hatch", appauthor=False), "env", "virtual")
    place = os.path.expandvars(_setting(settings, "dirs", "env", "virtual") or usual)
    spelled = str(project).casefold() if sys.platform in ("win32", "darwin") else str(project)
    found = (project / os.path.expanduser(place)).glob(f"*/{_short_hash(spelled)}/*")
    return sorted(
        (folder for folder in found if not folder.name.endswith("-build")),
        key=lambda folder: (
            folder.name != folder.parents[1].name,
            "test" not in folder.name,
            folder,
        ),
    )


def _of_pdm(project: Path) -> list[Path]:
    """It notes the path of the interpreter."""
    python = project / _text_of(project / ".pdm-python")
    return [python.parent.parent, python.parent]


def _short_hash(path: str) -> str:
    """Poetry and hatch tell two projects of one name apart by this."""
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:8]


def _text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig").strip()
    except (OSError, ValueError):
        return ""


def _setting(file: Path, *keys: str) -> Any:
    """None unless that TOML file has it. Another tool's broken file is no reason for us to stop."""
    text = _text_of(file)
    try:
        found: Any = tomllib.loads(text) if keys[-1] in text else None
    except (ValueError, RecursionError):
        return None
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found
