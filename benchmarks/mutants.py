"""Breaks the logic that decides, one token at a time in a copy, and lists what the tests miss.

.venv/bin/python benchmarks/mutants.py [FILE[:LINE] ...]
"""

from __future__ import annotations

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from reach import edits_in

ROOT = Path(__file__).resolve().parent.parent
GATE = (
    "fitted or local_path or witness or look_from or (two_answers and (has or javascript)) "
    "or (only_here and (computed or import))"
)
OF_THE_GATE = ["tests/cli/test_gate.py", "tests/external/test_other_languages.py", "-k", GATE]
TESTS = {
    "verdicts/compare.py": ["tests/unit/test_verdict_rules.py"],
    "verdicts/acceptance.py": ["tests/unit/test_verdict_rules.py"],
    "cli/output/streams.py": ["tests/unit/test_verdict_rules.py"],
    "engine/commands/accept.py": [
        "tests/cli/test_pin_accept_update.py",
        "tests/cli/test_fitted_upkeep.py",
        "-k",
        "accept or ref",
    ],
    "engine/commands/plans/accept.py": ["tests/unit/test_plans.py"],
    "engine/commands/plans/pin.py": ["tests/unit/test_plans.py"],
    "engine/commands/plans/update.py": ["tests/unit/test_plans.py"],
    "engine/pinning/gate.py": OF_THE_GATE,
    "engine/pinning/shared_gate.py": OF_THE_GATE,
}


def passes(copy: Path, tests: list[str]) -> bool:
    variables = {"PYTHONPATH": str(copy / "server"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "pytest", "-x", *tests]
    done = subprocess.run(command, cwd=copy, env=os.environ | variables, capture_output=True)
    return done.returncode == 0


def mutate(copy: Path, name: str, lines: list[str]) -> None:
    file = copy / "server" / "ladderpin_lsp" / name
    source, caught, total = file.read_text("utf-8"), 0, 0
    tree = ast.parse(source)
    assert passes(copy, TESTS[name]), "the tests fail as they are"
    for node, field, value in edits_in(tree):
        line = getattr(node, "lineno", 0)
        # Wording decides nothing.
        if isinstance(value, str) or (lines and str(line) not in lines):
            continue
        original, before = getattr(node, field), ast.unparse(node)
        setattr(node, field, value)
        file.write_text(ast.unparse(tree), "utf-8")
        total += 1
        if passes(copy, TESTS[name]):
            print(f"missed {name}:{line}: {before} -> {ast.unparse(node)}", flush=True)
        else:
            caught += 1
        setattr(node, field, original)
    file.write_text(source, "utf-8")
    print(f"{name}: {caught} of {total} caught", flush=True)


def main() -> None:
    wanted = [each.partition(":") for each in sys.argv[1:] or TESTS]
    with tempfile.TemporaryDirectory() as scratch:
        for folder in ("server", "tests"):
            shutil.copytree(ROOT / folder, Path(scratch, folder))
        shutil.copy(ROOT / "pyproject.toml", scratch)
        for name in dict.fromkeys(name for name, _, _ in wanted):
            mutate(Path(scratch), name, [line for each, _, line in wanted if each == name and line])


if __name__ == "__main__":
    main()
