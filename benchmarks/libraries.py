"""Libraries from PyPI for the benchmarks, each installed once into an environment of its own."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

CACHE = Path(__file__).resolve().parent.parent / ".cache" / "benchmarks"
LADDERPIN = str(Path(sys.executable).with_name("ladderpin"))


@contextlib.contextmanager
def with_a_cache_of_its_own() -> Iterator[None]:
    """So that no earlier run helps this one, and the user's cache is left alone."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LADDERPIN_CACHE_DIR"] = folder
        yield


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


def source_release(requirement: str, target: Path) -> None:
    """Unpacks it as its developers have it, with its tests."""
    folder = CACHE / f"source-{requirement}"
    if not list(folder.glob("*.tar.gz")):
        name = requirement.partition("==")[0]
        download = ["download", "--quiet", "--no-deps", "--no-binary", name, "-d", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", *download, requirement], check=True)
    (archive,) = folder.glob("*.tar.gz")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        shutil.unpack_archive(archive, scratch, filter="data")
        next(Path(scratch).iterdir()).rename(target)


def commit_everything(root: Path) -> None:
    """Makes a repository of it, so that an edit has a baseline to be searched against."""
    who = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    for words in (["init"], ["add", "--all"], [*who, "commit", "--allow-empty", "-m", "Pin"]):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)


def copy_package(requirement: str, package: str, target: Path) -> Path:
    """Returns the environment, which holds its dependencies."""
    folder = environment(requirement)
    (source,) = folder.glob(f"lib/*/site-packages/{package}")
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__", "tests"))
    return folder
