"""Questions to git. None of them writes to the repository."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path

from ...model.errors import LadderpinError
from ...model.pin import is_part_of
from .locate import real

_QUIET = ("core.hooksPath=" + os.devnull, "core.fsmonitor=false", "core.splitIndex=false")
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
"""They hold for the top of one repository, and would mislead git in a subfolder or a submodule."""
_RECENT_COMMITS = 100


def git(folder: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
    settings = [word for each in _QUIET for word in ("-c", each)]
    variables = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    variables.update({"GIT_INDEX_FILE": str(index)} if index else {})
    inherited = {name: each for name, each in os.environ.items() if name not in _SET_FOR_HOOKS}
    try:
        done = subprocess.run(
            ["git", *settings, *arguments],
            cwd=folder,
            env={**inherited, **variables},
            input=stdin,
            capture_output=True,
        )
    except OSError as error:
        raise LadderpinError(f"git cannot be run: {error.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise LadderpinError(f"{folder}: {said.removeprefix('fatal: ')}")
    return done.stdout


def names_in(output: bytes) -> list[str]:
    """Of a command that was given `-z`."""
    return [os.fsdecode(each) for each in output.split(b"\0") if each]


def nearest_repository(folder: Path) -> Path | None:
    """Its top, found without asking git."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def top_of(root: Path) -> Path:
    """The top of the project's repository, or else the root itself."""
    top = nearest_repository(root)
    return root if top is None or is_a_home(top) else top


def is_a_home(top: Path) -> bool:
    """A repository of dotfiles covers a whole home, which is no part of any project."""
    return str(top) == os.path.expanduser("~")


def submodules_of(top: Path) -> list[str]:
    """Those that are checked out."""
    listed = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    if (top / ".gitmodules").is_file():
        with contextlib.suppress(LadderpinError):
            paths = (each.partition("\n")[2] for each in names_in(git(top, *listed)))
            below = (each for each in paths if top in (top / each).resolve().parents)
            return [each for each in below if (top / each / ".git").exists()]
    return []


def ignores_any(folder: Path, paths: list[str]) -> bool:
    """Whether git would ignore one of these, if it were there."""
    with contextlib.suppress(LadderpinError):
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        return bool(git(folder, "check-ignore", "-z", "--stdin", stdin=names))
    return False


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


def require_a_base(folder: Path, revision: str) -> None:
    try:
        commit_of(folder, revision)
    except LadderpinError as error:
        raise LadderpinError(f"--base: {error}; a shallow clone has to reach back to it") from None


def head_log(folder: Path) -> Path:
    """A file that is written whenever HEAD moves."""
    return folder / os.fsdecode(git(folder, "rev-parse", "--git-path", "logs/HEAD").strip())


def fork_point(folder: Path, commit: str) -> str:
    """Gives the last commit that it shares with HEAD, or itself if the clone has none."""
    with contextlib.suppress(LadderpinError):
        return git(folder, "merge-base", commit, "HEAD").decode().strip()
    return commit


def commits_of(files: Sequence[Path], most: int) -> list[str]:
    """Lists those that changed any of these files of one folder, the latest first."""
    names = (f":(literal){file.name}" for file in files)
    return git(files[0].parent, "log", f"-{most}", "--format=%H", "--", *names).decode().split()


def latest_edits(folder: Path) -> dict[str, int]:
    """Ranks the files below a folder by their last edit, from 0 for those not yet committed."""
    ranks: dict[str, int] = {}
    with contextlib.suppress(LadderpinError):
        edited = git(folder, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
        asked = ("log", f"-{_RECENT_COMMITS}", "-z", "--format=%x01", "--name-only", "--relative")
        commits = git(folder, *asked, "--no-renames", "--", ".").split(b"\1")[1:]
        for rank, names in enumerate([edited, *commits]):
            ranks = {**dict.fromkeys(names_in(names.lstrip(b"\0\n")), rank), **ranks}
    return ranks


def content_at(commit: str, file: Path, folder: Path | None = None) -> bytes:
    """`folder` is one above the file that is sure to exist."""
    path = file.relative_to(folder or file.parent).as_posix()
    return git(folder or file.parent, "cat-file", "blob", f"{commit}:./{path}")


def edited_since(folder: Path, commit: str, paths: Collection[str]) -> set[str]:
    """Gives those of these files that differ from the commit."""
    return set(names_in(git(folder, "diff", "-z", "--name-only", "--relative", commit))) & {*paths}


def added_since(folder: Path, commit: str) -> list[str]:
    """Files below the folder, tracked or not, but for those that are ignored."""
    added = ("diff", "--no-ext-diff", "--name-only", "--relative", "--diff-filter=A", "-z", commit)
    found = git(folder, *added) + git(folder, "ls-files", "-z", "--others", "--exclude-standard")
    return names_in(found)


def differs_from(folder: Path, commit: str, pin_path: Path) -> bool:
    """Whether a tracked file of the folder's repository is not as that commit has it.

    The files of the pin do not count.
    """
    top = top_level(folder)
    names = names_in(git(top, "diff", "--no-ext-diff", "--name-only", "-z", commit, "--"))
    return not all(is_part_of(pin_path, top / name) for name in names)
