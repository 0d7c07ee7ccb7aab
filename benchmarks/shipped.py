"""Score `ladderpin diff` on the changes and refactors in shipped.json, from pairs of releases.
The cases are model-labelled; each change has a witness that --check-labels evaluates."""

from __future__ import annotations

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from libraries import CACHE, LADDERPIN, environment

HERE = Path(__file__).resolve().parent
CROSSHAIR = "crosshair-tool==0.0.117"
Case = dict[str, str]
Result = tuple[str, str, float]  # state, detail, seconds

WITNESS = """import importlib, sys
names = vars(importlib.import_module(sys.argv[1]))
try: print(ascii(eval(sys.argv[2], names)))
except Exception as error: print("raises", type(error).__name__)
"""
# Each release has its own classes, which CrossHair would report as a difference. So exceptions
# are compared by name, the library's objects by repr, and `self` takes the class of each side.
HARNESS = """import functools, importlib, inspect, typing
def load(side):
    owner = importlib.import_module(side + "_{module}")
    *classes, name = "{name}".split(".")
    for part in classes: owner = getattr(owner, part)
    found = vars(owner)[name]
    if isinstance(found, classmethod): found = getattr(owner, name)
    method = bool(classes) and isinstance(found, (property, type(load)))
    return found.fget if isinstance(found, property) else getattr(owner, name), method and owner
def call(function, owner, args, kwargs):
    if owner: args[0].__class__ = owner
    try:
        value = function(*args, **kwargs)
        if isinstance(value, typing.Iterator): return "yields", list(value)
        return repr(value) if type(value).__module__[:4] in ("old_", "new_") else value
    except Exception as error: return "raises", type(error).__name__
    finally:
        if owner: args[0].__class__ = OLD[1]
OLD, NEW = load("old"), load("new")
def old(*args, **kwargs): return call(*OLD, args, kwargs)
def new(*args, **kwargs): return call(*NEW, args, kwargs)
if OLD[1]: OLD[0].__annotations__["self"] = OLD[1]
for side in old, new: functools.update_wrapper(side, OLD[0], ["__annotations__"], [])
"""


def run(*command: str | Path, cwd: Path = HERE) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True)


def release(name: str, version: str) -> Path:
    """The folder that holds one release, installed on first use."""
    target = CACHE / f"{name}=={version}"
    if not target.exists():
        options = ["--quiet", "--disable-pip-version-check", "--no-compile", "--no-deps"]
        run(sys.executable, "-m", "pip", "install", *options, "--target", target, target.name)
    return target


def copy(source: Path, target: Path) -> None:
    """Copy a package or a lone module with fresh timestamps, leaving out its tests."""
    if source.is_file():
        shutil.copy(source, target)
    else:
        skip = shutil.ignore_patterns("test", "tests", "__pycache__")
        shutil.copytree(source, target, ignore=skip, copy_function=shutil.copy)


def module(case: Case) -> str:
    return case["ref"].split(".py::")[0].removesuffix("/__init__").replace("/", ".")


def check_label(case: Case) -> bool:
    """Whether the witness tells the two releases apart."""
    command = [sys.executable, "-B", "-c", WITNESS, module(case), case["witness"]]
    folders = [release(case["distribution"], case[side]) for side in ("old", "new")]
    old, new = (run(*command, cwd=folder).strip() for folder in folders)
    print("ok   " if old != new else "AGREE", case["ref"], old, "->", new)
    return old != new


def ladderpin(tool: str, case: Case) -> Result:
    """Run the tool on one function, with the old release as HEAD."""
    name, package, file = case["distribution"], case["package"], case["ref"].split("::")[0]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        copy(release(name, case["old"]) / package, root / package)
        for step in ("init -q", "add -f .", "commit -q --no-gpg-sign -m old", "rm -qr ."):
            run(*git, *step.split(), cwd=root)
        copy(release(name, case["new"]) / package, root / package)
        (root / "pyproject.toml").write_text(f"[tool.ladderpin]\ninclude = [{case['ref']!r}]\n")
        run(*git, "add", "-f", ".", cwd=root)
        start = time.monotonic()
        command = [tool, "diff", "HEAD", file, "--json"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        seconds = time.monotonic() - start
    if done.returncode > 1:
        sys.exit(f"no report for {file}:\n{done.stdout}{done.stderr}")
    rows = json.loads(done.stdout)["outcomes"]
    return (rows[0]["state"], rows[0]["detail"], seconds) if rows else ("unlisted", "", seconds)


def crosshair(case: Case) -> Result:
    """Run diffbehavior for 20 s of CPU time, with the releases renamed to old_* and new_*."""
    program = environment(CROSSHAIR) / "bin" / "crosshair"
    package = case["package"]
    # The package's name in an import, at the head of a dotted name, or in an import by string.
    mention = re.compile(rf"(?:(?<=from )|(?<=import )){package}\b|(?<![\w.]){package}(?=\.[\w%])")
    with tempfile.TemporaryDirectory() as folder:
        for side in ("old", "new"):
            target = Path(folder, f"{side}_{package}")
            copy(release(case["distribution"], case[side]) / package, target)
            for file in target.rglob("*.py"):
                file.write_text(mention.sub(target.name, file.read_text("utf-8")), "utf-8")
        harness = HARNESS.format(module=module(case), name=case["ref"].split("::")[1])
        Path(folder, "harness.py").write_text(harness)
        command = [str(program), "diffbehavior", "harness.old", "harness.new"]
        command += ["--exception_equivalence=SAME_TYPE", "--per_condition_timeout=20"]
        start = time.monotonic()
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
        except subprocess.TimeoutExpired:
            return "timeout", "", time.monotonic() - start
    seconds = time.monotonic() - start
    # An argument that is unequal to its own copy is printed as a difference with two like sides.
    report = re.sub(r" at 0x\w+", "", done.stdout)
    for given, old, new in re.findall(r"(?m)^Given: (.*)\n.*? : (.*)\n.*? : (.*)", report):
        if old != new:
            return "changed", f"{given} {old} -> {new}", seconds
    if report.startswith(("Given: ", "No differences found")):
        return "held", "", seconds
    return "error", done.stderr.strip().rpartition("\n")[2], seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default=LADDERPIN)
    parser.add_argument("--crosshair", action="store_true", help="also run CrossHair")
    parser.add_argument("--only", default="", metavar="TEXT", help="part of a distribution or ref")
    parser.add_argument("--first", type=int, metavar="N", help="only N changes and N refactors")
    parser.add_argument("--check-labels", action="store_true", help="only evaluate the witnesses")
    parser.add_argument("--held-out", action="store_true", help="the cases that were not studied")
    args = parser.parse_args()
    file = HERE / ("shipped-held-out.json" if args.held_out else "shipped.json")
    cases: list[Case] = json.loads(file.read_text("utf-8"))
    cases = [case for case in cases if args.only in f"{case['distribution']} {case['ref']}"]
    changes, refactors = ([e for e in cases if e["kind"] == k] for k in ("change", "refactor"))
    cases = changes[: args.first] + refactors[: args.first]
    cases = cases or parser.error(f"no case matches {args.only!r}")
    if args.check_labels:
        return int(sum(not check_label(case) for case in cases if case["kind"] == "change") > 0)
    tool = str(Path(shutil.which(args.tool) or parser.error(f"cannot run {args.tool}")).absolute())
    rows: list[dict[str, Result]] = []
    for case in cases:
        row = {"ladderpin": ladderpin(tool, case)}
        if args.crosshair:
            row["crosshair"] = crosshair(case)
        rows.append(row)
        cells = (f"{name}: {state} {detail}".strip() for name, (state, detail, _) in row.items())
        print(f"{case['kind']:8} {case['ref']}", *cells, sep=" | ", flush=True)
    kinds = [case["kind"] for case in cases]
    for name in rows[0]:
        flagged = [kind for kind, row in zip(kinds, rows) if row[name][0] == "changed"]
        found, false = (f"{flagged.count(k)}/{kinds.count(k)}" for k in ("change", "refactor"))
        median = statistics.median([row[name][2] for row in rows if row[name][2]] or [0.0])
        print(f"{name}: {found} changes found, {false} false alarms, median {median:.2f} s")
    return 0


if __name__ == "__main__":
    sys.exit(main())
