"""Windows CPython under Wine, with ladderpin's dependencies and a link to its source."""

import contextlib
import os
import shutil
import subprocess
import sys

from . import tools
from .project import REPOSITORY

# Wine 8 lacks calls that Python 3.12 needs.
VERSION = "3.11"
FOR_PROJECTS = ("pandas", "tzdata")


def path(local):
    return "Z:" + str(local).replace("/", "\\")


def _variables(folder):
    return {
        "WINEPREFIX": str(folder / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe=d;mscoree=d;mshtml=d",
    }


def _quietly(*command, folder):
    """Wine's services outlive the command, and would keep a pipe open."""
    null = subprocess.DEVNULL
    environment = {**os.environ, **_variables(folder)}
    subprocess.run(command, env=environment, stdin=null, stdout=null, stderr=null, check=True)


def _install(folder):
    python = folder / "python"
    tools.micromamba(python, "--platform", "win-64", "--override-channels", f"python={VERSION}")
    # On a disk that tells case, it hides `Lib`.
    shutil.rmtree(python / "lib", ignore_errors=True)
    site = python / "Lib" / "site-packages"
    wheels = ("--platform", "win_amd64", "--python-version", VERSION, "--only-binary", ":all:")
    tools.pip_install(sys.executable, "--target", site, *wheels, *tools.DEPENDENCIES, *FOR_PROJECTS)
    _quietly("wine", "wineboot", "-i", folder=folder)
    _quietly("wine", "winecfg", "-v", "win10", folder=folder)


def set_up():
    """Options for `Project.run`, in which `tool` is Python itself."""
    tools.from_debian(["wine"], "wine", "wine64")
    folder = tools.cached("windows", _install)
    link = folder / "python" / "Lib" / "site-packages" / "ladderpin.pth"
    link.write_text(path(REPOSITORY / "server"))
    # Started here, its services hold none of a test's pipes. A running one refuses a second.
    with contextlib.suppress(subprocess.CalledProcessError):
        _quietly("wineserver", "--persistent=30", folder=folder)
    _quietly("wine", "cmd", "/c", "exit", folder=folder)
    return {"tool": ("wine", str(folder / "python" / "python.exe")), **_variables(folder)}
