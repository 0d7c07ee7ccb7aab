"""Questions to git. None of them writes to the repository."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from ...model.errors import LadderpinError
from .locate import real

_QUIET = ("core.hooksPath=" + os.devnull, "core.fsmonitor=false", "core.splitIndex=false")


def git(folder: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
    settings = [word for each in _QUIET for word in ("-c", each)]
    variables = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    variables.update({"GIT_INDEX_FILE": str(index)} if index else {})
    try:
        done = subprocess.run(
            ["git", *settings, *arguments],
            cwd=folder,
            env={**os.environ, **variables},
            input=stdin,
            capture_output=True,
        )
    except OSError as error:
        raise LadderpinError(f"git cannot be run: {error.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise LadderpinError(f"{folder}: {said.removeprefix('fatal: ')}")
    return done.stdout


def top_level(folder: Path) -> Path:
    return real(os.fsdecode(git(folder, "rev-parse", "--show-toplevel").rstrip(b"\r\n")))


def commit_of(folder: Path, revision: str) -> str:
    top_level(folder)
    try:
        asked = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return git(folder, *asked).decode().strip()
    except LadderpinError:
        hint = "; the repository may have no commit yet" if revision == "HEAD" else ""
        raise LadderpinError(f"git knows no revision {revision}{hint}") from None


def head_log(folder: Path) -> Path:
    """A file that is written whenever HEAD moves."""
    return folder / os.fsdecode(git(folder, "rev-parse", "--git-path", "logs/HEAD").strip())


def has_edits(folder: Path) -> bool:
    """Whether a tracked file below the folder differs from HEAD."""
    return bool(git(folder, "status", "--porcelain", "--untracked-files=no", "--", "."))


def ignored_by_git(root: Path) -> tuple[str, ...]:
    command = [
        "git",
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ]
    try:
        done = subprocess.run(
            command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return ()
    # Git lists "./" when the root is itself ignored by a repository further up.
    found = (os.fsdecode(each) for each in done.stdout.split(b"\0") if each not in (b"", b"./"))
    # Bytecode is readable anyway, and comes and goes with every test run.
    return tuple(each for each in found if not each.endswith(("__pycache__/", ".pyc")))


def last_commit_of(file: Path) -> str:
    """Empty if it was never committed."""
    return next(iter(commits_of(file, 1)), "")


def commits_of(file: Path, most: int) -> list[str]:
    """The latest first."""
    found = git(file.parent, "log", f"-{most}", "--format=%H", "--", f":(literal){file.name}")
    return found.decode().split()


def content_at(commit: str, file: Path) -> bytes:
    return git(file.parent, "cat-file", "blob", f"{commit}:./{file.name}")


def added_since(folder: Path, commit: str) -> list[str]:
    """Files below the folder, tracked or not, but for those that are ignored."""
    added = ("diff", "--no-ext-diff", "--name-only", "--relative", "--diff-filter=A", "-z", commit)
    found = git(folder, *added) + git(folder, "ls-files", "-z", "--others", "--exclude-standard")
    return [os.fsdecode(each) for each in found.split(b"\0") if each]


def differs_from(folder: Path, commit: str) -> bool:
    """Whether a tracked file below the folder is not as that commit has it."""
    return bool(git(folder, "diff", "--no-ext-diff", "--name-only", commit, "--", "."))
