"""Other Pythons, the reference and real libraries, fetched once into `.cache`."""

import glob
import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import pytest

from .project import REPOSITORY

CACHE = REPOSITORY / ".cache"
DEPENDENCIES = [
    each for each in importlib.metadata.requires("ladderpin-lsp") if "extra" not in each
]


def sh(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cached(name, build):
    folder, done = CACHE / name, CACHE / f"{name}.done"
    CACHE.mkdir(exist_ok=True)
    with filelock.FileLock(CACHE / f"{name}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            done.touch()
    return folder


def pip_install(python, *arguments):
    sh(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", *arguments)


def make_environment(folder, python=sys.executable):
    sh(python, "-m", "venv", "--without-pip", folder)
    return folder / "bin" / "python"


def micromamba(folder, *arguments):
    create = ("create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix", folder)
    sh(program("micromamba"), *create, *arguments)


def conda_forge(name, *packages):
    return cached(name, lambda folder: micromamba(folder, *packages))


def python(version):
    homes = (
        os.environ.get("PYENV_ROOT", "~/.pyenv") + f"/versions/{version}.*",
        f"~/.local/share/uv/python/cpython-{version}.*",
    )
    found = [
        f"{each}/bin/python3" for home in homes for each in glob.glob(os.path.expanduser(home))
    ]
    for candidate in filter(None, [shutil.which(f"python{version}"), *found]):
        ask = [candidate, "-c", "import sys, venv; print(sys.executable)"]
        done = subprocess.run(ask, capture_output=True, text=True)
        if done.returncode == 0:
            return done.stdout.strip()
    return str(conda_forge(f"python-{version}", f"python={version}") / "bin" / "python")


def python_with(name, version, *packages):
    """An environment of that version. It has its own pip, since no one pip runs on them all."""

    def build(folder):
        sh(python(version), "-m", "venv", folder)
        sh(folder / "bin" / "pip", "install", "--quiet", *packages)

    return cached(name, build) / "bin" / "python"


def pytest_on(version):
    return python_with(f"pytest-{version}", version, "pytest")


def reference():
    """ladderpin 0.1.3 in its own environment, as options for `Project.run`."""
    packages = ("ladderpin==0.1.3", "assay-checks==0.6.1", "nondet==0.2.1")
    folder = cached("reference", lambda new: pip_install(make_environment(new), *packages))
    path = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return {"tool": (folder / "bin" / "ladderpin",), "PATH": path}


def library(requirement, package, project):
    """Copy a package from PyPI into a project's src folder."""
    flags = ("--no-compile", "--no-deps", "--target")
    folder = cached(requirement, lambda new: pip_install(sys.executable, *flags, new, requirement))
    shutil.copytree(folder / package, project.root / "src" / package)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


ASSAY = str(Path(sys.executable).with_name("assay"))


def from_debian(names, *packages):
    """The first of these programs that is on PATH, once the packages are installed if need be."""

    def find():
        return next(filter(None, map(shutil.which, names)), None)

    CACHE.mkdir(exist_ok=True)
    with filelock.FileLock(CACHE / "apt.lock"):
        if not find() and shutil.which("apt-get") and os.geteuid() == 0:
            sh("apt-get", "update")
            quietly = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
            sh("apt-get", "install", "--yes", "--no-install-recommends", *packages, env=quietly)
    return find() or pytest.skip(
        f"{names[0]} is not on PATH, and only root can install it with apt"
    )


def chromium():
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return from_debian(names, "chromium-headless-shell", "fonts-dejavu-core")
