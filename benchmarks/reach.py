"""How much of a library a pin reaches, how many small edits it catches, and its false alarms.

.venv/bin/python benchmarks/reach.py [--edits N] [PACKAGE ...]
"""

from __future__ import annotations

import argparse
import ast
import json
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from libraries import LADDERPIN, commit_everything, copy_package, with_a_cache_of_its_own

LIBRARIES = {
    "isodate": "isodate==0.7.2",
    "validators": "validators==0.34.0",
    "cachetools": "cachetools==5.5.0",
    "toolz": "toolz==1.0.0",
    "packaging": "packaging==24.2",
    "cookiecutter": "cookiecutter==2.6.0",
}
DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)
SWAPS: dict[type, type] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
}
_NOT_EDITED = {"tests", "migrations"}


def nodes_to_edit(functions: Iterable[ast.FunctionDef | ast.AsyncFunctionDef]) -> list[ast.AST]:
    """Those in their bodies, apart from docstrings and `raise` statements."""
    bodies = [s for f in functions for s in f.body[ast.get_docstring(f) is not None :]]
    nodes = dict.fromkeys(node for statement in bodies for node in ast.walk(statement))
    wording = {each for node in nodes if isinstance(node, ast.Raise) for each in ast.walk(node)}
    return [each for each in nodes if each not in wording]


def edits_in(tree: ast.Module) -> Iterator[tuple[ast.AST, str, object]]:
    """One token each."""
    for node in nodes_to_edit(each for each in ast.walk(tree) if isinstance(each, DEFS)):
        if isinstance(node, ast.Compare):
            yield node, "ops", [SWAPS[type(node.ops[0])](), *node.ops[1:]]
        elif isinstance(node, (ast.BinOp, ast.BoolOp)) and type(node.op) in SWAPS:
            yield node, "op", SWAPS[type(node.op)]()
        elif isinstance(node, ast.Constant) and isinstance(value := node.value, (int, str)):
            other = "~" if isinstance(value, str) else value + 1
            yield node, "value", not value if isinstance(value, bool) else other


def one_edit_at_a_time(folder: Path, seed: str, edits: int) -> Iterator[str]:
    """Makes each random edit, yields words for it, and takes it back."""
    files = (e for e in sorted(folder.rglob("*.py")) if _NOT_EDITED.isdisjoint(e.parts))
    trees = {file: ast.parse(file.read_bytes()) for file in files}
    possible = [(file, *edit) for file, tree in trees.items() for edit in edits_in(tree)]
    for file, node, field, value in random.Random(seed).sample(possible, edits):
        source, original = file.read_bytes(), getattr(node, field)
        setattr(node, field, value)
        file.write_text(ast.unparse(trees[file]), "utf-8")
        yield f"{file.name}:{getattr(node, 'lineno', 0)}: {ast.unparse(node)}"
        setattr(node, field, original)
        file.write_bytes(source)


def rewrite_harmlessly(folder: Path) -> None:
    for file in folder.rglob("*.py"):
        tree = ast.parse(file.read_bytes())
        for function in (each for each in ast.walk(tree) if isinstance(each, DEFS)):
            function.body.append(ast.Pass())
        file.write_text("\n\n" + ast.unparse(tree), "utf-8")


class Library:
    """A copy of one, without its tests."""

    def __init__(self, package: str, root: Path) -> None:
        self.package = package
        self.root = root
        self._environment = copy_package(LIBRARIES[package], package, root / package)

    def run(self, *arguments: str, **variables: str) -> dict[str, Any]:
        command = [LADDERPIN, *arguments, "--json", "--python", str(self._environment)]
        done = subprocess.run(
            command, cwd=self.root, env=os.environ | variables, capture_output=True
        )
        assert done.returncode < 2, done.stderr
        return dict(json.loads(done.stdout))

    def outcomes(self, *arguments: str, **variables: str) -> list[dict[str, Any]]:
        return list(self.run("check", *arguments, **variables)["outcomes"])


def measure(package: str, root: Path, edits: int) -> Counter[str]:
    library = Library(package, root)

    def having(state: str, *flags: str, **variables: str) -> set[str]:
        outcomes = library.outcomes(*flags, **variables)
        return {each["ref"] for each in outcomes if each["state"] == state}

    started = time.monotonic()
    pinned = library.run("pin", package)
    figures = Counter(seconds=round(time.monotonic() - started))
    commit_everything(root)
    held = having("held")
    size = sum(file.stat().st_size for file in (root / "behaviour.pin").rglob("*.pin"))
    figures.update(pinned=len(held), functions=len(held) + pinned["not_pinned"], bytes=size)
    for _ in one_edit_at_a_time(root, package, edits):
        by_rungs = bool(having("changed", "--no-search"))
        figures.update(edits=1, by_rungs=by_rungs, caught=by_rungs or bool(having("changed")))
    rewrite_harmlessly(root)
    still_held = having("held", "--no-search", PYTHONHASHSEED="99", TZ="Asia/Tokyo")
    figures["alarms"] = len(held - still_held)
    return figures


def row(name: str, found: Counter[str]) -> str:
    return (
        f"| {name} | {found['pinned']} of {found['functions']} "
        f"| {found['caught']} of {found['edits']} | {found['by_rungs']} | {found['alarms']} "
        f"| {found['seconds'] / found['functions']:.2f} "
        f"| {found['bytes'] / found['functions'] / 1000:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=list(LIBRARIES))
    parser.add_argument("--edits", type=int, default=30)
    arguments, total = parser.parse_args(), Counter[str]()
    caught = "Edits caught | By the rungs alone | False alarms"
    print(f"| Library | Pinned | {caught} | s a function | kB a function |")
    for package in arguments.packages:
        with tempfile.TemporaryDirectory() as scratch, with_a_cache_of_its_own():
            figures = measure(package, Path(scratch), arguments.edits)
        print(row(LIBRARIES[package].replace("==", " "), figures), flush=True)
        total.update(figures)
    print(row("All", total))


if __name__ == "__main__":
    main()
