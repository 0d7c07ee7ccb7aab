"""Hears the commands that tests run with the `CliRunner` of click or of typer."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, Callable
from urllib.parse import quote

from ....model.answers.tree import EXIT
from ....model.effects import STDERR, STDOUT
from ....model.entrances import is_a_program
from ...world.journal import Record
from ..common import clients
from ..common.clients import CommandLine, Route
from ..common.commands import USAGE_ERROR

_MOST_CHOICES = 6


def listen(module: Any, as_a_command: Callable[[Any], Any] = lambda it: it) -> None:
    invoke = module.CliRunner.invoke

    def heard(runner: Any, /, *given: Any, **options: Any) -> Any:
        named = dict(zip(("cli", "args", "input"), given))
        named.update((k, options.pop(k)) for k in ("cli", "app", "args", "input") if k in options)
        program = named.get("cli", named.get("app"))

        def run(words: Any, typed: Any) -> Any:
            message, chain = None, []
            with contextlib.suppress(Exception):
                listed = shlex.split(words) if isinstance(words, str) else [*map(str, words or ())]
                chain = _chain(as_a_command(program), listed)
                message = _described(chain, listed, typed)
            with clients.hearing(message, lambda it: run(*_words_and_input(it))) as reply:
                reply.handlers = [command.callback for command in reversed(chain)]
                result = invoke(runner, program, words, typed, *given[3:], **options)
                reply.status = result.exit_code
                if not isinstance(result.exception, SystemExit):
                    reply.error = result.exception
                reply.answer = Record(EXIT, code=result.exit_code)
                reply.printed = _printed(result) if result.exit_code != USAGE_ERROR else {}
                return result

        return run(named.get("args"), named.get("input"))

    module.CliRunner.invoke = heard


def _words_and_input(message: Any) -> tuple[list[str], str | None]:
    return list(message.words), message.typed


def _chain(top: Any, words: Sequence[str]) -> list[Any]:
    """Gives the program, and each subcommand that the words name."""
    chain = [top]
    for word in words:
        if below := getattr(chain[-1], "commands", {}).get(word):
            chain.append(below)
    return chain


def _described(chain: Sequence[Any], words: Sequence[str], typed: object) -> CommandLine | None:
    """Help is left out, since it is made of docstrings."""
    if "--help" in words or not (typed is None or isinstance(typed, str)):
        return None
    name = chain[0].name if is_a_program(chain[0].name or "") else "main"
    options = tuple(_options_of(chain[-1]))
    return CommandLine(name, tuple(words), typed, options, lambda: _routes(chain[0]))


def chains_from(top: Any) -> Iterator[list[Any]]:
    """Gives each command that can be run, after the groups above it."""
    below = getattr(top, "commands", {})
    if not below or getattr(top, "invoke_without_command", False):
        yield [top]
    for each in below.values():
        yield from ([top, *chain] for chain in chains_from(each))


def _routes(top: Any) -> Iterator[Route]:
    for chain in chains_from(top):
        words = [word for command in chain for word in (command.name, *_needed_by(command))]
        yield Route("", "/".join(["", *words[1:]]), [e.callback for e in reversed(chain)])


def _needed_by(command: Any) -> Iterator[str]:
    for parameter in (each for each in command.params if each.required):
        if parameter.param_type_name == "option":
            yield max(parameter.opts, key=len)
        choices = [getattr(e, "name", e) for e in getattr(parameter.type, "choices", ())]
        yield quote(str(choices[0]), safe="") if choices else f"{{{parameter.name}}}"


def _options_of(command: Any) -> Iterator[tuple[str, ...]]:
    for option in (each for each in command.params if each.param_type_name == "option"):
        flag, kind = max(option.opts, key=len), getattr(option, "type", None)
        if "completion" in flag or flag == "--version":
            continue
        if option.is_flag or option.count:
            yield from ((word,) for word in (flag, *option.secondary_opts))
        elif choices := list(getattr(kind, "choices", ()))[:_MOST_CHOICES]:
            yield from ((flag, str(getattr(choice, "name", choice))) for choice in choices)
        else:
            yield flag, "1" if str(getattr(kind, "name", "")).startswith(("int", "float")) else "a"


def _printed(result: Any) -> dict[str, str]:
    """Before click 8.2, a runner has both streams in one unless it is told otherwise."""
    streams = {STDOUT: result.stdout_bytes, STDERR: result.stderr_bytes}
    return {
        name: content.decode(errors="replace").replace("\r\n", "\n")
        for name, content in streams.items()
        if content
    }
