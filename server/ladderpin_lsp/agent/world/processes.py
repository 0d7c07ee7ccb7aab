"""Records the programs that a call starts. How each ends is part of the rung."""

from __future__ import annotations

import errno
import io
import os
import shlex
import sys
from typing import Any, NamedTuple

from ...model.effects import RUN
from . import patching
from .disk import fail
from .files import as_text
from .journal import PROCESS
from .network import encoded
from .part import Part, Stage

_PIPE, _STDOUT = -1, -2
_ASK_ABOUT_THE_MACHINE = ("ctypes", "platform", "uuid")
"""What these start, usually once in a process, is no effect of the project's."""


class ProgramExit(NamedTuple):
    code: int | None
    """None if the program is not installed."""
    stdout: bytes = b""
    stderr: bytes = b""


class Processes(Part):
    def __init__(self, stage: Stage, hooks: patching.ImportHooks) -> None:
        super().__init__(stage)
        self._endings: list[ProgramExit] = []
        patching.replace(os, "system", self._system)
        hooks.when_imported("subprocess", self._hold_subprocess)
        hooks.when_imported("shutil", lambda it: patching.replace(it, "which", self._which))
        hooks.when_imported("webbrowser", lambda it: patching.replace(it, "open", self._browse))
        hooks.when_imported("asyncio.subprocess", self._hold_asyncio)

    def put_ending(self, code: int | None, stdout: object = "", stderr: object = "") -> None:
        self.touch()
        self._endings.append(ProgramExit(code, encoded(stdout), encoded(stderr)))

    def start(self, command: Any, details: dict[str, object]) -> ProgramExit:
        """Endings come in order, and the last is repeated. `details` may still be added to."""
        if isinstance(command, (str, bytes, os.PathLike)):
            line = os.fsdecode(command)
        else:
            line = shlex.join(map(os.fsdecode, command))
        if self.stage.callers.by_way_of(_ASK_ABOUT_THE_MACHINE):
            return ProgramExit(0)
        self.record(line.replace(sys.executable, "python"), RUN, details)
        self.want(PROCESS)
        if not self._endings:
            return ProgramExit(0)
        return self._endings.pop(0) if len(self._endings) > 1 else self._endings[0]

    def reset(self) -> None:
        self._endings = []

    def _system(self, command: Any) -> int:
        code = self.start(command, {}).code
        return (127 if code is None else code) << 8

    def _which(self, cmd: Any, *_: object, **__: object) -> str | None:
        self.want(PROCESS)
        missing = self._endings and self._endings[0].code is None
        return None if missing else f"/usr/bin/{os.path.basename(cmd)}"

    def _browse(self, url: str, *_: object, **__: object) -> bool:
        return self.start(["browser", url], {}).code == 0

    def _hold_subprocess(self, subprocess: Any) -> None:
        """The class stays, since libraries extend it and `run` is built on it."""
        processes = self

        def begin(process: Any, args: Any, *_: Any, **options: Any) -> None:
            process.args, process.returncode, process.pid = args, None, 4242
            process._fake = fake = _Process(processes, args, options)
            process.stdin, process.stdout, process.stderr = fake.stdin, fake.stdout, fake.stderr

        def wait(process: Any, timeout: Any = None) -> Any:
            process.returncode = process._fake.finish()
            return process.returncode

        def communicate(process: Any, input: Any = None, timeout: Any = None) -> Any:
            if input and process.stdin:
                process.stdin.write(input)
            wait(process)
            return tuple(each and each.read() for each in (process.stdout, process.stderr))

        members = {"__init__": begin, "wait": wait, "poll": wait, "communicate": communicate}
        for name, member in members.items():
            setattr(subprocess.Popen, name, member)
        for name in ("send_signal", "terminate", "kill", "__del__"):
            setattr(subprocess.Popen, name, lambda *_: None)

    def _hold_asyncio(self, module: Any) -> None:
        async def with_a_shell(cmd: Any, **options: Any) -> _AsyncProcess:
            return _AsyncProcess(_Process(self, cmd, {**options, "shell": True}))

        async def without_one(*words: Any, **options: Any) -> _AsyncProcess:
            return await with_a_shell(words, **options)

        for holder in (module, sys.modules["asyncio"]):
            vars(holder).update(
                create_subprocess_shell=with_a_shell, create_subprocess_exec=without_one
            )


class _Typed(io.BytesIO):
    def close(self) -> None:
        """What was written is read after the code has closed it."""


class _Process:
    def __init__(self, processes: Processes, command: Any, options: dict[str, Any]) -> None:
        self._details: dict[str, object] = {}
        if options.get("cwd"):
            self._details["cwd"] = os.fsdecode(options["cwd"])
        if added := {k: v for k, v in (options.get("env") or {}).items() if os.getenv(k) != v}:
            self._details["env"] = added
        if hasattr(options.get("stdin"), "read"):
            self._details["input"] = as_text(encoded(options["stdin"].read()))
        if isinstance(command, (str, bytes)) and not options.get("shell"):
            # All of it is then the name of the program.
            command = [command]
        self._ending = code, stdout, stderr = processes.start(command, self._details)
        if code is None:
            raise fail(errno.ENOENT)
        is_text = any(map(options.get, ("text", "universal_newlines", "encoding", "errors")))

        def pipe(name: str, content: io.BytesIO) -> Any:
            given: Any = options.get(name)
            if name != "stdin" and hasattr(given, "write"):
                getattr(given, "buffer", given).write(content.getvalue())
            if given != _PIPE:
                return None
            return io.TextIOWrapper(content, "utf-8", write_through=True) if is_text else content

        self._typed = _Typed()
        joined = stdout + stderr if options.get("stderr") == _STDOUT else stdout
        self.stdin = pipe("stdin", self._typed)
        self.stdout = pipe("stdout", io.BytesIO(joined))
        self.stderr = pipe("stderr", io.BytesIO(stderr))

    def finish(self) -> int | None:
        if typed := self._typed.getvalue():
            self._details["input"] = as_text(typed)
        return self._ending.code


class _AsyncProcess:
    def __init__(self, process: _Process) -> None:
        self._process = process
        self.returncode: int | None = None

    async def wait(self) -> int | None:
        self.returncode = self._process.finish()
        return self.returncode

    async def communicate(self, input: bytes | None = None) -> tuple[Any, ...]:
        process = self._process
        if input and process.stdin:
            process.stdin.write(input)
        await self.wait()
        return tuple(each and each.read() for each in (process.stdout, process.stderr))
