"""Vectors from an outside prober: any command that prints an assay bundle."""

from __future__ import annotations

import json
import os
import shlex
import shutil
from dataclasses import replace
from typing import Any

from ..model.errors import ProberError
from ..model.frozen import frozen
from ..model.pin import Entry
from ..model.protocol.common import CommandRequest, CommandResult
from ..model.refs import name_of, path_of, ref_of
from ..model.text import shorten
from ..pinfile.shapes import ShapeError, expect, optional
from ..pinfile.single_file.reading import read_entry
from ..pool.pool import Pool
from ..pool.process import AgentLate, AgentLost
from ..pool.task import Task
from .project.locate import Project, relative

SCHEMA = 1
DEFAULT_SECONDS = 900.0


@frozen
class Bundle:
    language: str
    records: dict[str, Entry]
    skipped: dict[str, str]
    unloadable: dict[str, str]


def split_command(command: str, base: str) -> tuple[str, ...]:
    """The words of a command. It runs in the root, so files named from `base` are made absolute."""
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        raise ProberError(f"cannot read the assay command {command!r}: {error}") from None
    if not words:
        raise ProberError("the assay command is blank")
    program, *rest = (word.strip('"') if os.name == "nt" else word for word in words)
    program = os.path.join(base, program) if os.path.dirname(program) else program
    files = [os.path.join(base, w) if os.path.isfile(os.path.join(base, w)) else w for w in rest]
    return (shutil.which(program) or program, *files)


def collect(
    command: tuple[str, ...],
    project: Project,
    pool: Pool,
    seconds: float | None,
    task: Task,
    variables: dict[str, str] | None = None,
) -> Bundle:
    name, seconds = f"`{shlex.join(command)} bundle`", seconds or DEFAULT_SECONDS
    request = CommandRequest(
        (*command, "bundle", *(os.path.normpath(project.root / path) for path in project.paths)),
        str(project.root),
        {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUTF8": "1", **(variables or {})},
    )
    try:
        result = pool.ask(request, CommandResult, seconds, task)
    except AgentLate:
        raise ProberError(f"{name} did not finish within {seconds:g} s") from None
    except AgentLost as error:
        raise ProberError(f"{name}: {error}") from None
    if result.not_started:
        raise ProberError(f"cannot run the assay command {command[0]}: {result.not_started}")
    try:
        document = json.loads(result.stdout.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        said = shorten((result.stderr.strip().splitlines() or ["nothing on stderr"])[-1], 300)
        raise ProberError(f"{name} exited {result.status} without a bundle: {said}") from None
    try:
        return _read(document, project)
    except ShapeError as error:
        raise ProberError(f"{name} printed no usable bundle: {error}") from None


def _read(document: Any, project: Project) -> Bundle:
    _check_schema(expect(document, dict, "its output").get("assay_bundle"), "assay_bundle")
    _check_schema(document.get("assay_probe", SCHEMA), "assay_probe")
    if document.get("error"):
        raise ShapeError(f"it reports an error: {document['error']}")
    language = expect(document.get("language"), str, "`language`")

    def portable(text: object) -> str:
        return str(text).replace(os.path.join(project.root, ""), "")

    def local(path: str) -> str:
        found = relative(project.root / path, project.root)
        if found is None:
            raise ShapeError(f"{path} is outside the root")
        return found

    def local_ref(ref: str) -> str:
        return ref_of(local(path_of(ref)), name_of(ref))

    census = optional(document, "census", dict)
    skipped = {local_ref(r): portable(w) for r, w in optional(census, "skipped_refs", dict).items()}
    records = {}
    for item in expect(document.get("records"), list, "`records`"):
        _check_schema(expect(item, dict, "a record").get("assay_probe", SCHEMA), "assay_probe")
        ref = local_ref(expect(item.get("ref"), str, "the `ref` of a record"))
        if item.get("error"):
            skipped[ref] = portable(item["error"])
            continue
        try:
            records[ref] = replace(read_entry(item, language), ref=ref)
        except ShapeError as error:
            skipped[ref] = f"its record is malformed: {portable(error)}"
    unloadable = optional(census, "unloadable_paths", dict)
    return Bundle(
        language, records, skipped, {local(p): portable(w) for p, w in unloadable.items()}
    )


def _check_schema(found: object, key: str) -> None:
    if found != SCHEMA:
        raise ShapeError(f"its `{key}` schema version is {found}, and this release reads {SCHEMA}")
