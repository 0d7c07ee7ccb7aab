"""Libraries from PyPI for the benchmarks, each installed once into an environment of its own."""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parent.parent / ".cache" / "benchmarks"
LADDERPIN = str(Path(sys.executable).with_name("ladderpin"))


def environment(*requirements: str) -> Path:
    folder = CACHE / f"env-{requirements[0]}"
    if not (folder / "done").exists():
        subprocess.run(
            [sys.executable, "-m", "venv", "--clear", "--without-pip", folder], check=True
        )
        pip = [sys.executable, "-m", "pip", "--python", str(folder / "bin" / "python")]
        subprocess.run([*pip, "install", "--quiet", *requirements], check=True)
        (folder / "done").touch()
    return folder


def copy_package(requirement: str, package: str, target: Path) -> Path:
    """Returns the environment, which holds its dependencies."""
    folder = environment(requirement)
    (source,) = folder.glob(f"lib/*/site-packages/{package}")
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__", "tests"))
    return folder
