"""Lists the edits that may move a function from outside, each with the subjects that it touches."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ....model.protocol.analysis import ImportEffects, ImportEffectsRequest, Touch
from ....model.source import digest_of_text
from ....syntax import sql
from ..sources import Sources, Unreadable
from . import subjects, templates
from .classes import edited_fields
from .import_effects import edited_import_effects
from .routes import edited_routes
from .settings import edited_settings
from .subjects import Edit, Version

_IN_SOURCE = (edited_routes, edited_settings, edited_fields)
"""Each gives what one version of a file has, and the other lacks."""


def touches(request: ImportEffectsRequest) -> ImportEffects:
    old, new = Sources(request.old), Sources(request.new)
    source = [path for path in request.paths if path.endswith(".py")]
    edits = [*edited_import_effects(old, new, source), *edited_import_effects(new, old, source)]
    for path in request.paths:
        edits += _in_source(old, new, path) if path in source else _in_data(new, path)
        edits += _in_tables(old, new, path) if path.endswith((".py", ".sql")) else []
    by_cause: dict[str, list[Edit]] = {}
    for edit in (edit for edit in edits if edit.subjects):
        by_cause.setdefault(edit.cause, []).append(edit)
    pages = templates.Templates(request.new)
    return ImportEffects(
        tuple(
            Touch(
                cause,
                digest_of_text("".join(sorted(edit.digest for edit in its_edits))),
                tuple(sorted(pages.with_their_users(s for e in its_edits for s in e.subjects))),
            )
            for cause, its_edits in sorted(by_cause.items())
        )
    )


def _in_source(old: Sources, new: Sources, path: str) -> list[Edit]:
    found: list[Edit] = []
    with contextlib.suppress(Unreadable, RecursionError):
        before, now = Version(old, old.module(path)), Version(new, new.module(path))
        for find in _IN_SOURCE:
            found += [*find(before, now), *find(now, before)]
    return found


def _in_data(new: Sources, path: str) -> list[Edit]:
    new.exists(path)
    return [Edit(path, new.read[path], templates.names_of(path))]


def _in_tables(old: Sources, new: Sources, path: str) -> Iterator[Edit]:
    """Ties an edited `CREATE TABLE` to the queries that name its table."""
    texts = old.text_to_search(path), new.text_to_search(path)
    before, now = ({" ".join(e.split()) for e in sql.creations_in(text)} for text in texts)
    for creation in sorted(before ^ now):
        yield Edit(path, creation, [subjects.table(sql.table_of(creation))])
