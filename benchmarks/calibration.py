"""Whether a function's rating tells how many fresh edits its rungs catch.

.venv/bin/python benchmarks/calibration.py [--edits N] [PACKAGE ...]

These edits are of kinds that neither choose rungs nor rate them.
"""

from __future__ import annotations

import argparse
import ast
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from libraries import with_a_cache_of_its_own
from reach import DEFS, LIBRARIES, Library, nodes_to_edit

_BANDS = ((0.9, "90% or more"), (0.7, "70 to 89%"), (0.4, "40 to 69%"), (0.0, "Under 40%"))
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE}
_MIRRORED |= {ast.Add: ast.FloorDiv, ast.Sub: ast.Mult, ast.Mult: ast.FloorDiv}


class Edit(NamedTuple):
    ref: str
    node: ast.AST
    field: str
    value: object


class Trial(NamedTuple):
    rated: float
    caught: bool


def fresh_edits(ref: str, function: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[Edit]:
    nodes = nodes_to_edit([function])
    stored = (e.id for e in nodes if isinstance(e, ast.Name) and isinstance(e.ctx, ast.Store))
    local = list(dict.fromkeys([*(each.arg for each in function.args.args), *stored]))
    for node in nodes:
        if isinstance(node, ast.Compare) and type(node.ops[0]) in _MIRRORED:
            yield Edit(ref, node, "ops", [_MIRRORED[type(node.ops[0])](), *node.ops[1:]])
        elif isinstance(node, ast.BinOp) and type(node.op) in _MIRRORED:
            yield Edit(ref, node, "op", _MIRRORED[type(node.op)]())
        elif isinstance(node, ast.Constant) and type(node.value) is int:
            yield Edit(ref, node, "value", node.value * 2 + 3)
        elif isinstance(node, ast.Constant) and type(node.value) is str:
            yield Edit(ref, node, "value", node.value + "~")
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in local[1:]:
            yield Edit(ref, node, "id", local[local.index(node.id) - 1])


def edits_of_a_file(path: str, tree: ast.Module) -> Iterator[Edit]:
    for top in tree.body:
        if isinstance(top, DEFS):
            yield from fresh_edits(f"{path}::{top.name}", top)
        elif isinstance(top, ast.ClassDef):
            for each in (each for each in top.body if isinstance(each, DEFS)):
                yield from fresh_edits(f"{path}::{top.name}.{each.name}", each)


def trials(library: Library, edits: int) -> Iterator[Trial]:
    strengths = {each["ref"]: each["strength"] for each in library.outcomes()}
    rated = {ref: e["caught"] / e["edits"] for ref, e in strengths.items() if e and e["edits"]}
    paths = sorted({ref.partition("::")[0] for ref in rated})
    trees = {path: ast.parse((library.root / path).read_bytes()) for path in paths}
    possible = [e for path in paths for e in edits_of_a_file(path, trees[path]) if e.ref in rated]
    for ref, node, field, value in random.Random(library.package).sample(possible, edits):
        file = library.root / (path := ref.partition("::")[0])
        source, original = file.read_bytes(), getattr(node, field)
        setattr(node, field, value)
        file.write_text(ast.unparse(trees[path]), "utf-8")
        (outcome,) = (each for each in library.outcomes(path) if each["ref"] == ref)
        yield Trial(rated[ref], outcome["state"] == "changed" or outcome["broken"])
        setattr(node, field, original)
        file.write_bytes(source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=list(LIBRARIES)[:5])
    parser.add_argument("--edits", type=int, default=60)
    arguments, bands = parser.parse_args(), defaultdict(list)
    for package in arguments.packages:
        with tempfile.TemporaryDirectory() as scratch, with_a_cache_of_its_own():
            library = Library(package, Path(scratch))
            library.run("pin", package)
            for each in trials(library, arguments.edits):
                bands[next(name for least, name in _BANDS if each.rated >= least)].append(each)
    print("| Rated | Mean rating | Fresh edits caught |")
    for name in (name for _, name in _BANDS if bands[name]):
        found = bands[name]
        mean, caught = sum(e.rated for e in found) / len(found), sum(e.caught for e in found)
        print(f"| {name} | {mean:.0%} | {caught} of {len(found)}, {caught / len(found):.0%} |")


if __name__ == "__main__":
    main()
