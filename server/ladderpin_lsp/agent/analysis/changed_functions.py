"""Lists the functions of a file that may answer otherwise in two trees."""

from __future__ import annotations

import contextlib
import fnmatch
import posixpath
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from ...model.functions import Fingerprint, Site
from ...model.protocol.analysis import ChangedFunctions, ChangedFunctionsRequest
from ...model.source import digest_of_text
from ...syntax import fingerprint
from ...syntax.bindings import DEFS, Module
from .dependencies import Dependencies
from .edits import nodes_of
from .import_effects import imported_for_effect, key_of
from .imports import imports_of
from .sources import Sources, Unreadable
from .survey import sites_in


def changed_functions(request: ChangedFunctionsRequest) -> ChangedFunctions:
    old, new, path = Sources(request.old), Sources(request.new), request.path
    try:
        now = new.compiled(path) if new.exists(path) else None
    except Unreadable as error:
        return _unreadable_now(error, old, new, path)
    try:
        return _compared(request, old, new, now)
    except Unreadable as error:
        return ChangedFunctions(error=f"at that revision {error}", error_line=error.line)
    except RecursionError:
        return ChangedFunctions(error="is too deeply nested to compare")


def _unreadable_now(error: Unreadable, old: Sources, new: Sources, path: str) -> ChangedFunctions:
    if old.exists(path) and old.read[path] == new.read[path]:
        return ChangedFunctions()
    found = ChangedFunctions(error=str(error), error_line=error.line, is_invalid=error.is_invalid)
    with contextlib.suppress(Unreadable):
        kept = tuple(sites_in(old, old.compiled(path)).values())
        return replace(found, parsed_before=True, kept=kept)
    return found


def _compared(
    request: ChangedFunctionsRequest, old: Sources, new: Sources, module: Module | None
) -> ChangedFunctions:
    def fingerprints(
        sources: Sources, of: Module | None, touched: Collection[str]
    ) -> dict[str, Fingerprint]:
        if of is None:
            return {}
        sites = sites_in(sources, of).items()
        return {
            name: _fingerprint(sources, of, e, request.changed_data, touched) for name, e in sites
        }

    now = fingerprints(new, module, frozenset(request.touched))
    imports = list(imports_of(new, module)) if module else []
    is_same = all(old.exists(path) == bool(digest) for path, digest in new.read.items())
    if is_same and old.read == new.read:
        if not any(key.rpartition(" ")[0] in new.read for key in request.touched):
            return ChangedFunctions()
    earlier = old.compiled(request.path) if old.exists(request.path) else None
    before = fingerprints(old, earlier, ())
    if module is None or earlier is None:
        return ChangedFunctions(before, now)
    kept = tuple(each.site for name, each in now.items() if name in before)
    if imported_for_effect(old, earlier) != imported_for_effect(new, module):
        now = {name: replace(each, deep=each.deep + "+") for name, each in now.items()}
    alike = {name for name in now if name in before and now[name].deep == before[name].deep}
    before, now = ({k: v for k, v in each.items() if k not in alike} for each in (before, now))
    return ChangedFunctions(
        before,
        now,
        is_imported_otherwise=earlier.text != module.text or imports != [*imports_of(old, earlier)],
        imported_files=tuple(sorted({each.path for each in imports if each.path})),
        kept=kept,
    )


def _fingerprint(
    sources: Sources, module: Module, site: Site, data: Sequence[str], touched: Collection[str]
) -> Fingerprint:
    dependencies = Dependencies(sources, module, site.name)
    parts = dependencies.all_parts()
    digests = {fingerprint.of_statement(node) for _, node in parts} | dependencies.libraries
    # The order of fields, of members and of assignments matters, and that of functions does not.
    ordered = sorted(
        (p for p in parts if not isinstance(p[1], DEFS)), key=lambda p: (p[0].path, p[1].lineno)
    )
    digests.add("".join(fingerprint.of_statement(node) for _, node in ordered))
    by_owner: dict[str, list[str]] = defaultdict(list)
    for its_module, node in parts:
        owner = dependencies.owners.get(node, its_module.path)
        by_owner[owner].append(fingerprint.of_statement(node))
    if data:
        texts = (getattr(each, "value", None) for _, part in parts for each in nodes_of(part))
        words = {posixpath.basename(each) for each in texts if isinstance(each, str)}
        for path in data:
            name = posixpath.basename(path)
            globbed = any(fnmatch.fnmatch(name, each) for each in words if "*." in each)
            if globbed or words & {*path.split("/")[-2:], name.partition(".")[0]}:
                sources.exists(path)
                digests.add(sources.read[path])
                by_owner[path].append(sources.read[path])
    if touched:
        digests.update(key for key in map(key_of, parts) if key in touched)
    own = [
        fingerprint.of_statement(n)
        for m, n in parts
        if m is module and n.end_lineno == site.last_line
    ]
    return Fingerprint(
        site,
        digest_of_text("".join(sorted(own))),
        digest_of_text("".join(sorted(digests))),
        tuple(sorted(dependencies.uses)),
        dependencies.effect_kinds,
        dependencies.ambient_at_import,
        dependencies.uses_sets,
        {owner: digest_of_text("".join(sorted(e)))[:16] for owner, e in by_owner.items()},
    )
