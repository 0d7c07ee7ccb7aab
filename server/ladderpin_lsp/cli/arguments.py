"""The flags of the command line."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import NoReturn

from .. import __version__
from ..engine.session import RUNS
from ..model.errors import LadderpinError
from ..model.outcomes import BROKEN, MOVED, UNSEARCHED, Verdict
from ..model.pin import DEFAULT_NAME

_EXIT_CODES = """\
exit codes:
  0  nothing pinned changed or broke
  1  something changed, broke or crashed, a test failed, or a ref was refused; see --fail-on
  2  the run settled nothing"""
_LOOKS = tuple(each.value for each in Verdict if each.is_look)
_FAILURES = (Verdict.CHANGED.value, BROKEN, MOVED, UNSEARCHED, *_LOOKS, "signature")


class UsageError(LadderpinError):
    def __init__(self, message: str, usage: str) -> None:
        super().__init__(message)
        self.usage = usage


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message, self.format_usage())


def _seconds(text: str) -> float:
    try:
        if math.isfinite(value := float(text)) and value > 0:
            return min(value, 1e6)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above zero")


def _runs(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1000")
    return int(text)


def _failures(text: str) -> tuple[str, ...]:
    names = tuple(each.strip() for each in text.split(","))
    if unknown := [each for each in names if each not in _FAILURES]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(_FAILURES)}")
    return names


def _commands() -> tuple[_Parser, dict[str, _Parser]]:
    top = _Parser(
        prog="ladderpin",
        description="Pin what your functions answer, and find out when an answer moves.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"ladderpin-lsp {__version__}")
    group = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands = {
        name: group.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )
        for name, purpose in (
            ("pin", "record what each function answers now"),
            ("check", "compare the code with the pin"),
            ("review", "go through what changed, is new or is gone, and settle it in the pin"),
            ("accept", "write an intended change into the pin, with a reason"),
            ("update", "pin new functions, and follow moves, renames and new signatures"),
            ("strengthen", "search longer for rungs, where those of a function catch little"),
            ("rename", "say what a name became, where that cannot be told from the code"),
            ("show", "list what the pin holds, the weakest first, and what it leaves out"),
            ("summary", "print what the pin has recorded since a git revision, as Markdown"),
            ("diff", "search for inputs on which the working tree and a git revision disagree"),
            ("scan", "search for inputs of the right type that crash a function"),
            ("verify", "run the saved tests of findings"),
            ("merge", "merge a pin that git left in conflict, or act as its merge driver"),
            ("export", "write the shared rungs as a file that ladderpin 0.1.3 can check"),
            ("doctor", "say how the project is run, what stands in the way, and what to do"),
        )
    }
    pin, check, review, accept, update, strengthen, rename, *others = commands.values()
    show, summary, diff, scan, verify, merge, export, doctor = others
    export.add_argument("-o", "--out", required=True, metavar="FILE", help="the file to write")
    doctor.add_argument("paths", nargs="*", metavar="PATHS", help="default: as for `check`")
    doctor.set_defaults(assay=None, shared_only=False)
    _add_interpreter(doctor)
    summary.add_argument("revision", nargs="?", default="HEAD", metavar="REV", help="default: HEAD")
    rename.add_argument("old", metavar="OLD", help="such as Cart, Cart.total or cart.py::fee(vat)")
    rename.add_argument("new", nargs="?", default="", metavar="NEW", help="what it is now")
    rename.add_argument("--removed", action="store_true", help="it was not renamed, but removed")
    rename.set_defaults(paths=[], assay=None, shared_only=False)
    _add_interpreter(rename)
    for name, placeholder in (("base", "%%O"), ("ours", "%%A"), ("theirs", "%%B")):
        merge.add_argument(
            name, nargs="?", type=Path, metavar=name.upper(), help=f"git's {placeholder}"
        )
    pin_help = f"default: the nearest {DEFAULT_NAME}"
    pin.add_argument("-o", "--out", dest="pin", metavar="PIN", help=pin_help)
    pin.add_argument("--phases", action="store_true", help="print what each phase cost and gained")
    for command in (rename, summary, merge, doctor):
        command.add_argument("--pin", metavar="PIN", help=pin_help)
    for command in commands.values():
        if command in (check, review, accept, update, strengthen, show, export):
            command.add_argument("pin", nargs="?", metavar="PIN", help=pin_help)
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    for command in (pin, check, review, accept, update):
        _add_probing(command)
    for command in (check, review, accept, update):
        choice = command.add_mutually_exclusive_group().add_argument
        choice("--no-search", action="store_true", help="only replay the pinned rungs")
        choice(
            "--base",
            dest="base_revision",
            metavar="REV",
            help="search the edits since this revision, and not since the pinned version",
        )
    check.add_argument(
        "--all-rungs", action="store_true", help="go on after the first difference of each caller"
    )
    strengthen.add_argument("paths", nargs="*", metavar="PATHS", help="default: the pinned paths")
    strengthen.set_defaults(assay=None, shared_only=False)
    _add_interpreter(strengthen)
    for command in (pin, review, accept, update, strengthen):
        command.add_argument(
            "--no-determinism-check", action="store_true", help="mark entries `unchecked` instead"
        )
        command.add_argument(
            "--runs", type=_runs, default=RUNS, metavar="N", help="new interpreters for that check"
        )
    for command in (pin, check, review, accept, update, strengthen):
        command.add_argument(
            "--no-cache", action="store_true", help="use no earlier results, and keep none"
        )
    for command in (check, diff, scan):
        add = command.add_argument
        add("-q", "--quiet", action="store_true", help="leave out what needs no attention")
        add("--evidence", action="store_true", help="print a card for each finding")
        add("--save-artifacts", action="store_true", help="also save each finding as a test")
    for command in (check, diff):
        command.add_argument("--strict", action="store_true", help="fail on anything not settled")
        command.add_argument(
            "--fail-on",
            type=_failures,
            default=_FAILURES[:2],
            metavar="LIST",
            help=f"what fails the run (changed,broken); also {', '.join(_FAILURES[2:])}",
        )
    _add_searching(diff, scan, verify)
    for command in (pin, check, review, accept, update, strengthen, rename, diff, doctor):
        choice = command.add_mutually_exclusive_group().add_argument
        choice("--no-tests", action="store_true", help="run none of the project's own tests")
        if command in (pin, update, diff):
            choice("--tests", action="append", metavar="PATH", help="watch only the tests there")
    accept.add_argument(
        "--retire-tests", action="store_true", help="drop saved tests that want the old answers"
    )
    check.add_argument(
        "--format",
        choices=("text", "github", "sarif"),
        default="text",
        help="how to print the report (text)",
    )
    for command in (accept, update, strengthen):
        command.add_argument(
            "--ref", action="extend", nargs="+", default=[], help="a function, as FILE::NAME"
        )
    for command in (accept, update):
        command.add_argument("--reason", metavar="TEXT", help="why; it is kept in the pin")
        command.add_argument(
            "--caused-by",
            action="append",
            default=[],
            metavar="REF",
            help="all that comes from this one edit or deletion",
        )
    update.add_argument(
        "--call",
        action="append",
        default=[],
        metavar="TEXT",
        help="add this call as a rung of --ref",
    )
    review.add_argument("--all", action="store_true", help="settle it all, with no questions")
    review.add_argument("--reason", metavar="TEXT", help="why; it is kept in the pin")
    accept.add_argument("--all", action="store_true", help="accept every change")
    update.add_argument(
        "--prune", action="store_true", help="stop pinning those named, or all that cannot be run"
    )
    purpose = "tell a coding assistant, as its turn ends, what it has changed"
    commands["hook"] = group.add_parser(
        "hook", help=purpose, description=f"{purpose.capitalize()}."
    )
    _add_hook(commands["hook"])
    return top, commands


def _add_hook(hook: _Parser) -> None:
    add = hook.add_argument
    add("folders", nargs="*", metavar="FOLDERS", help="default: those of the event on stdin")
    add("--python", metavar="PATH", help="default: the project's virtual environment")
    add("--no-tests", action="store_true", help="run none of the project's own tests")


def _add_searching(diff: _Parser, scan: _Parser, verify: _Parser) -> None:
    diff.add_argument("words", nargs="*", metavar="[REV] PATHS", help="default: HEAD, and all")
    scan.add_argument("paths", nargs="*", metavar="PATHS", help="or dotted names of modules")
    for command, what in ((diff, "edit"), (scan, "function")):
        command.add_argument(
            "--seconds",
            type=_seconds,
            default=2.0,
            metavar="N",
            help=f"the work for each {what}, in units of about a second (2)",
        )
    verify.add_argument("ids", nargs="*", metavar="ID", help="of a finding, from its card")
    mode = verify.add_mutually_exclusive_group().add_argument
    mode("--ci", action="store_true", help="run every saved test, and write nothing")
    mode("--rebind", action="store_true", help="bind a test that was edited on purpose")
    mode("--drop", action="store_true", help="remove a test and its record")
    for command in (diff, scan, verify):
        _add_interpreter(command)
        command.set_defaults(assay=None, shared_only=False)


def _add_interpreter(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--root", metavar="DIR", help="what refs are relative to")
    add("--python", metavar="PATH", help="default: the project's virtual environment")
    add("--timeout", type=_seconds, metavar="SECONDS", help="for one function (60)")


def _add_probing(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("paths", nargs="*", metavar="PATHS", help="default: the pinned paths, else src, else .")
    add(
        "--assay",
        metavar="COMMAND",
        help="take vectors from `COMMAND bundle PATHS`, within --timeout",
    )
    add("--shared-only", action="store_true", help="import no module of the project")
    _add_interpreter(command)


def parse(argv: list[str]) -> argparse.Namespace:
    top, commands = _commands()
    if not argv or argv[0] not in commands:
        return top.parse_args(argv)
    command = commands[argv[0]]
    arguments = command.parse_intermixed_args(argv[1:], argparse.Namespace(command=argv[0]))
    if hasattr(arguments, "ref"):
        # `--ref` takes several values, so it also swallows a PIN or PATHS that follow it.
        refs = arguments.ref[:1] + [each for each in arguments.ref[1:] if "::" in each]
        for stray in (each for each in arguments.ref if each not in refs):
            if arguments.pin is None:
                arguments.pin = stray
            else:
                arguments.paths.append(stray)
        arguments.ref = refs
    if argv[0] == "accept" and bool(arguments.ref or arguments.caused_by) == arguments.all:
        command.error("name the functions with --ref, or give --all")
    if argv[0] == "review" and arguments.json and not arguments.all:
        command.error("--json leaves no room for questions, so it needs --all")
    if argv[0] == "rename" and bool(arguments.new) == arguments.removed:
        command.error("give the new name, or --removed")
    if argv[0] == "merge" and arguments.base and not arguments.theirs:
        command.error("give BASE, OURS and THEIRS, or none of them")
    if argv[0] == "verify" and not (arguments.ids or arguments.ci):
        command.error("name a finding by its id, or give --ci")
    if getattr(arguments, "save_artifacts", False):
        arguments.evidence = True
    return arguments
