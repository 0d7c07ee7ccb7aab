"""What git has of a pin: its files at a commit, its last commit, and the sides of a merge."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from ...model.errors import LadderpinError
from ...model.pin import Pin, folder_of
from ...pinfile import store
from ...pinfile.folder.files import is_ours
from ...pinfile.formats import MAIN, Files
from .git import commit_of, commits_of, git, ignores_any, names_in
from .locate import real

Sides = tuple[Files, Files, Files]
"""The base, the user's own, and the other."""


def _pathspecs(path: Path) -> tuple[str, ...]:
    return "--", path.name, folder_of(path).name


def _files(path: Path, blobs: Mapping[str, str]) -> dict[str, bytes]:
    """`blobs` are by their paths from the pin's own folder."""
    inside = f"{folder_of(path).name}/"
    wanted = {name.removeprefix(inside): blobs[name] for name in blobs if name.startswith(inside)}
    wanted = {name: blob for name, blob in wanted.items() if is_ours(name)}
    wanted.update({MAIN: blobs[path.name]} if path.name in blobs else {})
    asked = "".join(f"{blob}\n" for blob in wanted.values()).encode()
    printed, files, at = git(path.parent, "cat-file", "--batch", stdin=asked), {}, 0
    for name in wanted:
        start = printed.index(b"\n", at) + 1
        size = printed[at:start].split()[-1]
        if not size.isdigit():
            raise LadderpinError(f"git lacks the content of {name or path.name}")
        files[name], at = printed[start : start + int(size)], start + int(size) + 1
    return files


def files_at(commit: str, path: Path) -> Files:
    """Empty if that commit has no such pin. `path` is no link."""
    listed = git(path.parent, "--literal-pathspecs", "ls-tree", "-rz", commit, *_pathspecs(path))
    lines = (line.partition("\t") for line in names_in(listed))
    return _files(path, {name: about.split()[2] for about, _, name in lines})


def pin_at(commit: str, pin_path: Path) -> Pin:
    """Gives an empty one, if that commit has none that can be read."""
    with contextlib.suppress(LadderpinError):
        return store.parse(real(pin_path), files_at(commit, real(pin_path)))
    return Pin({}, {}, {})


def last_commit_of(pin_path: Path) -> str:
    """Empty if it was never committed, or if there is no repository."""
    path = real(pin_path)
    with contextlib.suppress(LadderpinError):
        return "".join(commits_of([path, folder_of(path)], 1))
    return ""


def is_partly_ignored(pin_path: Path) -> bool:
    """Says whether git would take the JSON file, and leave out some of the folder."""
    path = real(pin_path)
    files = [str(file.relative_to(path.parent)) for file in folder_of(path).rglob("*.pin")]
    return ignores_any(path.parent, files) and not ignores_any(path.parent, [path.name])


def sides_of_a_merge(path: Path) -> Sides | None:
    """None unless git is in a merge, a rebase or the like. It may have been added already."""
    with contextlib.suppress(LadderpinError):
        if commits := _commits_being_merged(path.parent):
            base, ours, theirs = (files_at(it, path) if it else {} for it in commits)
            return base, ours, theirs
        return _sides_in_the_index(path)
    return None


def _commits_being_merged(folder: Path) -> tuple[str, str, str] | None:
    def known(name: str) -> str:
        with contextlib.suppress(LadderpinError):
            return commit_of(folder, name)
        return ""

    if known("MERGE_HEAD"):
        with contextlib.suppress(LadderpinError):
            base = git(folder, "merge-base", "HEAD", "MERGE_HEAD").decode().strip()
            return base, "HEAD", "MERGE_HEAD"
        return "", "HEAD", "MERGE_HEAD"
    # Git may leave REBASE_HEAD behind when a rebase is over.
    states = git(folder, "rev-parse", "--git-path", "rebase-merge", "--git-path", "rebase-apply")
    is_rebasing = any((folder / os.fsdecode(line)).is_dir() for line in states.splitlines())
    if is_rebasing and known("REBASE_HEAD"):
        return known("REBASE_HEAD^"), "REBASE_HEAD", "HEAD"
    if known("CHERRY_PICK_HEAD"):
        return known("CHERRY_PICK_HEAD^"), "HEAD", "CHERRY_PICK_HEAD"
    return None


def _sides_in_the_index(path: Path) -> Sides | None:
    """After a stash, a squash or a revert, only the index tells. It has merged the other files."""
    listed = git(path.parent, "--literal-pathspecs", "ls-files", "-z", "--stage", *_pathspecs(path))
    stages: list[dict[str, str]] = [{}, {}, {}, {}]
    for about, _, name in (line.partition("\t") for line in names_in(listed)):
        _, blob, stage = about.split()
        stages[int(stage)][name] = blob
    if not any(stages[1:]):
        return None
    base, ours, theirs = (_files(path, {**stages[0], **stage}) for stage in stages[1:])
    return base, ours, theirs
