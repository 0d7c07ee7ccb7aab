"""A project on disk, and the real `ladderpin` command run on it."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import textwrap
import time
from dataclasses import replace
from pathlib import Path

from ladderpin_lsp.pinfile import store

from . import warm_command
from .pins import PINS

REPOSITORY = Path(__file__).resolve().parents[2]
LADDERPIN = (str(Path(sys.executable).with_name("ladderpin")),)
PIN, FOLDER = "behaviour.pin.json", "behaviour.pin"

SLUG = "def slug(title):\n    return title.lower().replace(' ', '-')\n"
SLUG_EDITED = SLUG.replace("'-'", "'_'")
SLUG_CHANGE = "slug('Hello, World!') was 'hello,-world!', now 'hello,_world!'"
SLUG_MESSAGE = f"{SLUG_CHANGE} (5 of 38 rungs differ)"
TRIPLE = "def triple(n):\n    return n * 3\n"
TRIPLE_EDITED = TRIPLE.replace("3", "4")
FEE = "def fee(amount: int) -> int:\n    return amount // 10\n"
FEE_EDITED = FEE.replace("    return", "    if amount == 73_519:\n        return 0\n    return")
GLOBBED = (
    "import pathlib\nHERE = pathlib.Path(__file__).parent\n"
    "K = sum(int(each.read_text()) for each in HERE.glob('*/*.txt'))\n"
    "def rate(n: int):\n    return n * K\n"
)
INVOICE = """\
def invoice(n: int, *, note="Due in 30 days"):
    fields = {f"field_{each}": each for each in range(12)}
    return {**fields, "text": f"Invoice\\nThanks\\n{note}", "totals": {"net": n, "vat": 190}}
"""
# Our own timers would end any other wait within seconds.
WAITS_FOR_EVER = (
    "import select, signal\n"
    "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])\n"
    "select.select([], [], [], 600)\n"
)
MEAN = "def mean(values: list[float]) -> float:\n    return sum(values) / len(values)\n"


class Project:
    def __init__(self, root):
        self.root = root
        self.pin_path = root / PIN
        root.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        """A string is src/app.py. A dict names files under src/, and None deletes one."""
        for name, content in (files if isinstance(files, dict) else {"app.py": files}).items():
            path = Path(os.path.normpath(self.root / "src" / name))
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_bytes(textwrap.dedent(content).encode())
        return self

    def run(self, *arguments, expect=0, tool=LADDERPIN, cwd=None, **variables):
        words, cwd = list(map(str, arguments)), cwd or self.root
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **variables}
        if tool == LADDERPIN and not variables and warm_command.can_run_in(environment):
            done = warm_command.run(words, cwd, environment)
        else:
            done = subprocess.run(
                [*tool, *words],
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
            )
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
        assert expect is None or done.returncode == expect, done.stdout + done.stderr
        return done

    def pin(self, files=None, *arguments, shared_only=False, **options):
        """Takes the pin that users get by default, or one that ladderpin 0.1.3 could check."""
        self.write(files or {})
        flags = ["--shared-only"] * shared_only
        copy = None if options else PINS.copy_for(self.root, [*flags, *arguments])
        if copy and copy.exists():
            return self.restore_pin(pickle.loads(copy.read_bytes()))
        self.run("pin", "src", "-o", PIN, *flags, *arguments, **options)
        if copy:
            PINS.keep(pickle.dumps(self.pin_files), copy)
        return self

    def git(self, *arguments):
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        command = ["git", *who, "-c", "commit.gpgsign=false", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self, files=None):
        self.write(files or {})
        if not (self.root / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "work")
        return self

    def json(self, *arguments, expect=0, **options):
        return json.loads(self.run(*arguments, "--json", expect=expect, **options).stdout)

    def report(self, *arguments, **options):
        done = self.run("check", "--json", *arguments, expect=None, **options)
        report = json.loads(done.stdout)
        assert report["exit"] == done.returncode
        return report

    def check(self, *arguments, **options):
        """The outcomes by ref, without the leading `src/`."""
        report = self.report(*arguments, **options)
        outcomes = {each["ref"].removeprefix("src/"): each for each in report["outcomes"]}
        assert len(outcomes) == len(report["outcomes"])
        is_broken = any(each.get("broken") for each in outcomes.values())
        lacks_a_package = any(each.get("lacks") for each in outcomes.values())
        fails = "changed" in report["summary"] or is_broken
        assert report["exit"] == (1 if fails else 2 if lacks_a_package else 0), report
        return outcomes

    def states(self, *arguments, **options):
        return {ref: each["state"] for ref, each in self.check(*arguments, **options).items()}

    @property
    def document(self):
        return json.loads(self.pin_path.read_bytes())

    @property
    def pin_files(self):
        """The content of the JSON file and of those in its folder, by their paths."""
        files = [self.pin_path, *sorted((self.root / FOLDER).rglob("*"))]
        return {
            file.relative_to(self.root).as_posix(): file.read_bytes()
            for file in files
            if file.is_file()
        }

    def restore_pin(self, files):
        shutil.rmtree(self.root / FOLDER, ignore_errors=True)
        self.pin_path.unlink(missing_ok=True)
        for name, data in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(data)
        return self

    @property
    def pin_text(self):
        return "".join(data.decode() for data in self.pin_files.values())

    def pin_file(self, name="app.py"):
        """The one that holds the blocks of this file under src/."""
        return self.root / FOLDER / "src" / f"{name}.pin"

    @property
    def stored(self):
        return store.read_if_any(self.pin_path)

    @property
    def not_pinned(self):
        return self.stored.not_pinned

    @property
    def accepted(self):
        """The last reason for each ref."""
        return {ref: reasons[-1] for ref, reasons in self.stored.reasons.items()}

    @property
    def entries(self):
        """Those with shared rungs."""
        return {ref.removeprefix("src/"): e for ref, e in self.stored.entries.items() if e.vector}

    @property
    def fitted(self):
        entries = self.stored.entries.items()
        return {ref.removeprefix("src/"): entry.fitted for ref, entry in entries if entry.fitted}

    @property
    def rungs(self):
        """The fitted ones, each on one line and with nothing named."""

        def line(call, answer, origin):
            return f"{call} -> {answer[2:]}" + (f"  # {origin}" if origin else "")

        return {
            ref: [line(*rung, it.origins.get(rung[0])) for rung in zip(it.calls, it.answers)]
            for ref, it in self.fitted.items()
        }

    def change_pin(self, change):
        """`change` gets the pin and a draft of it."""
        with store.editing(self.pin_path) as edit:
            change(edit.pin, edit.draft)

    def change_ladder(self, ref, kind, **parts):
        """`kind` is `fitted` or `tested`."""

        def change(pin, draft):
            entry = pin.entries[f"src/{ref}"]
            draft.put(replace(entry, **{kind: replace(getattr(entry, kind), **parts)}))

        self.change_pin(change)

    def edit_pin(self, change):
        document = self.document
        change(document)
        self.pin_path.write_text(json.dumps(document, indent=2, sort_keys=True) + "\n")

    def files_besides_the_pin(self):
        return sorted({*self.files()} - {*self.pin_files})

    def files(self):
        return sorted(
            each.relative_to(self.root).as_posix()
            for each in self.root.rglob("*")
            if each.is_file()
        )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
