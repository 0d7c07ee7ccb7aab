"""Finds a project's Django settings, and points what they name at the world."""

from __future__ import annotations

import ast
import os
import posixpath
import re
import sys
from typing import Any, NamedTuple

from .....model.reads import text_to_search
from ....analysis import import_paths
from ....sandbox import known_calls
from ....world.world import World
from ...common.project_files import first_match

VARIABLE = "DJANGO_SETTINGS_MODULE"
_NAMED = rf"""{VARIABLE}["'\]]*\s*[,=]\s*["']?([\w.]+)"""
_CONFIGURATIONS = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
_IMPORTS_DJANGO = re.compile(r"^\s*(from|import) (django|rest_framework)", re.MULTILINE)
_BASE_APPS = ["django.contrib.contenttypes", "django.contrib.auth"]
_FILES = "django.core.files.storage.FileSystemStorage"
_STATIC_FILES = "django.contrib.staticfiles.storage.StaticFilesStorage"
_MAIL = "django.core.mail.backends.locmem.EmailBackend"
_TASKS = "django.tasks.backends.dummy.DummyBackend"
_TASKS_IN_THIS_PROCESS = (".ImmediateBackend", ".DummyBackend")
_QUICK_HASHER = "django.contrib.auth.hashers.MD5PasswordHasher"
_FOR_REQUESTS_OF_OURS = {
    "SESSION_ENGINE": "django.contrib.sessions.backends.cache",
    "ALLOWED_HOSTS": ["*"],
    "DEBUG_PROPAGATE_EXCEPTIONS": True,
    "SECURE_SSL_REDIRECT": False,
}
"""Tests keep the project's own, which they may assert on."""


class Plan(NamedTuple):
    module: str = ""
    folder: str = ""
    """The module of the settings, and the folder that it is imported from."""
    apps: tuple[str, ...] = ()
    """Without a module: the reusable apps that the file is part of."""


def plan_for(world: World, path: str) -> Plan | None:
    """None if the file has nothing to do with Django."""
    root = world.stage.root
    if not _may_need_django(root, path):
        return None
    return find(world, path) or _for_an_app_alone(root, path)


def _may_need_django(root: str, path: str) -> bool:
    """Not if the file only imports parts of the standard library that compute."""
    try:
        nodes = list(ast.walk(ast.parse(text_to_search(os.path.join(root, path)).lstrip("\ufeff"))))
    except (SyntaxError, ValueError):
        return True
    modules = [e.name for node in nodes if isinstance(node, ast.Import) for e in node.names]
    modules += ["." * n.level + (n.module or "") for n in nodes if isinstance(n, ast.ImportFrom)]
    return not {each.partition(".")[0] for each in modules} <= {
        *known_calls.STATELESS,
        "__future__",
    }


def find(world: World, path: str) -> Plan | None:
    root, folders = world.stage.root, [posixpath.dirname(path)]
    while folders[-1]:
        folders.append(posixpath.dirname(folders[-1]))
    beside = sorted(each for each in os.listdir(root) if os.path.isdir(os.path.join(root, each)))
    files = [posixpath.join(each, "manage.py") for each in folders]
    files += [*_CONFIGURATIONS, *(f"{each}/wsgi.py" for each in beside)]
    files += [f"{each}/manage.py" for each in beside if not each.startswith(("example", "demo"))]
    for file in files:
        if named := first_match(world, file, _NAMED):
            folder = posixpath.dirname(file) if file.endswith("manage.py") else ""
            candidates = [folder, posixpath.join(folder, "src")]
            for each in candidates:
                if import_paths.find_module(named[1], [each], _exists_in(root)):
                    return Plan(named[1], each)
    return None


def _exists_in(root: str) -> import_paths.Exists:
    return lambda path: os.path.isfile(os.path.join(root, path))


def _for_an_app_alone(root: str, path: str) -> Plan | None:
    above = import_paths.package_parent(path, _exists_in(root))
    folder, apps = posixpath.dirname(path), []
    while folder != above:
        marks = ("models.py", "apps.py", "models/__init__.py")
        if any(
            _IMPORTS_DJANGO.search(text_to_search(os.path.join(root, folder, each)))
            for each in marks
        ):
            apps.append(import_paths.module_name(f"{folder}/__init__.py", above))
        folder = posixpath.dirname(folder)
    if not (apps or _IMPORTS_DJANGO.search(text_to_search(os.path.join(root, path)))):
        return None
    return Plan(apps=tuple(apps))


def alone(apps: tuple[str, ...]) -> dict[str, Any]:
    """For a reusable app, which has no settings of its own."""
    templates = {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
    return {
        "SECRET_KEY": "stand-in",
        "INSTALLED_APPS": [*_BASE_APPS, *apps],
        "TEMPLATES": [templates],
        "USE_TZ": True,
        "TIME_ZONE": "UTC",
    }


def redirect(settings: Any, for_tests: bool) -> None:
    """Replaces each backend that would reach outside the process with one in the world."""
    release = sys.modules["django"].VERSION[:2]
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": "database.sqlite3"}
    databases = {"default": {}, **settings.DATABASES}
    cache = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
    replaced = {
        "DATABASES": {
            name: {
                **database,
                "ATOMIC_REQUESTS": each.get("ATOMIC_REQUESTS", False),
                # Migrations are slow, and may be written for another database.
                "TEST": {"MIGRATE": False, "MIRROR": each.get("TEST", {}).get("MIRROR")},
            }
            for name, each in databases.items()
        },
        "CACHES": {name: {**cache, "LOCATION": name} for name in settings.CACHES},
        **_mail(settings, release),
        **_storages(settings),
        **_tasks(settings, release),
        "PASSWORD_HASHERS": [_QUICK_HASHER, *(settings.PASSWORD_HASHERS if for_tests else ())],
        "SECRET_KEY": settings.SECRET_KEY or "stand-in",
        "DEBUG": False,
        "LOGGING_CONFIG": None,
        "CELERY_TASK_ALWAYS_EAGER": True,
        **({} if for_tests else _FOR_REQUESTS_OF_OURS),
    }
    if getattr(settings, "COMPRESS_OFFLINE", False):
        # Without `DEBUG`, django-compressor would want the files that a deployment builds.
        replaced["COMPRESS_ENABLED"] = False
    # Assigning one that is deprecated would warn, which a project's tests may treat as an error.
    vars(settings).update(replaced)


def _mail(settings: Any, release: tuple[int, int]) -> dict[str, object]:
    if release >= (6, 1) and hasattr(settings, "MAILERS"):
        return {"MAILERS": {alias: {"BACKEND": _MAIL} for alias in settings.MAILERS}}
    return {"EMAIL_BACKEND": _MAIL}


def _storages(settings: Any) -> dict[str, object]:
    """Covers `STORAGES`, and the two older settings, which override it up to Django 5.0."""
    storages = {
        alias: storage
        if storage.get("BACKEND") == _FILES
        else {"BACKEND": _FILES, "OPTIONS": {"location": alias}}
        for alias, storage in getattr(settings, "STORAGES", {}).items()
    }
    storages.update(default={"BACKEND": _FILES}, staticfiles={"BACKEND": _STATIC_FILES})
    older = {"DEFAULT_FILE_STORAGE": _FILES, "STATICFILES_STORAGE": _STATIC_FILES}
    overridden = {name: backend for name, backend in older.items() if settings.is_overridden(name)}
    return {"STORAGES": storages, **overridden}


def _tasks(settings: Any, release: tuple[int, int]) -> dict[str, object]:
    """Keeps a task for a worker from leaving the process. One that runs at once still does so."""
    if release < (6, 0):
        return {}
    backends = {
        alias: backend
        if str(backend.get("BACKEND")).endswith(_TASKS_IN_THIS_PROCESS)
        else {**backend, "BACKEND": _TASKS, "OPTIONS": {}}
        for alias, backend in settings.TASKS.items()
    }
    return {"TASKS": backends}


def put_on_the_path(root: str, folder: str) -> None:
    if (whole := os.path.normpath(os.path.join(root, folder))) not in sys.path:
        sys.path.insert(0, whole)
