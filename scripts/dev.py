"""Sets up `.venv` if need be, then runs the demo or the checks.

python3 scripts/dev.py demo
python3 scripts/dev.py quick
python3 scripts/dev.py test [PYTEST ARGUMENTS]
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
BIN = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    print("$", Path(command[0]).name, *command[1:], flush=True)
    if status := subprocess.run(command, cwd=cwd).returncode:
        sys.exit(status)


def set_up(target: str) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + target.encode()).hexdigest()
    done = ENVIRONMENT / f"installed-{wanted[:12]}"
    if not done.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        run(BIN / "python", "-m", "pip", "install", "--quiet", "--editable", target)
        done.touch()


def lint_extension() -> None:
    npm = shutil.which("npm") or sys.exit("The checks need Node and npm on PATH.")
    run(npm, "ci", "--no-audit", "--no-fund", cwd=ROOT / "vscode-extension")
    run(npm, "run", "lint", cwd=ROOT / "vscode-extension")


def set_up_tools() -> None:
    if sys.version_info < (3, 11):
        sys.exit("ladderpin-lsp runs on Python 3.9, but its test tools need 3.11 or later.")
    set_up(".[dev]")


def lint_python() -> None:
    run(BIN / "ruff", "check")
    run(BIN / "ruff", "format", "--check")
    run(BIN / "lint-imports", "--no-logo")


def test(arguments: list[str]) -> None:
    set_up_tools()
    if not arguments:
        lint_python()
        run(BIN / "mypy")
        lint_extension()
    # The tests start the tool thousands of times, and forbid it to write bytecode.
    run(BIN / "python", "-m", "compileall", "-q", "server")
    # Many tests wait for an editor or a timeout, so one worker more than cores keeps them busy.
    workers = f"--numprocesses={(os.cpu_count() or 1) + 1}"
    run(BIN / "pytest", workers, "--dist=worksteal", "-ra", *arguments)


def main() -> None:
    command, *arguments = sys.argv[1:] or [""]
    if command == "demo":
        set_up(".")
        run(BIN / "python", "scripts/demo.py")
    elif command == "quick":
        set_up_tools()
        lint_python()
        test(["--quiet", "tests/unit"])
    elif command == "test":
        test(arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
