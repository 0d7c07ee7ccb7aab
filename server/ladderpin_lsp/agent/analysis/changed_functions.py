"""Lists the functions of a file that may answer otherwise in two trees."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from ...model.functions import Fingerprint, Kind, Site
from ...model.protocol.analysis import ChangedFunctions, ChangedFunctionsRequest
from ...syntax.bindings import Module
from .declared_classes import declared_classes
from .imports import imports_of
from .ingredients import Ingredients
from .outside.import_effects import imported_for_effect
from .sources import Sources, Unreadable
from .survey import other_binding, sites_in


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
    def read(sources: Sources, of: Module | None) -> dict[str, Ingredients]:
        if of is None:
            return {}
        sites = {**_classes_among(pinned_classes, sources, of), **sites_in(sources, of)}.items()
        return {name: Ingredients(sources, of, site, request.changed_data) for name, site in sites}

    pinned_classes: list[str] = []
    if module and old.exists(request.path) and old.read[request.path] != new.read[request.path]:
        pinned_classes += declared_classes(old, old.compiled(request.path))
    now = read(new, module)
    touches = {name: function.touched_by(request.touched) for name, function in now.items()}
    imports = list(imports_of(new, module)) if module else []
    is_same = all(old.exists(path) == bool(digest) for path, digest in new.read.items())
    if is_same and old.read == new.read and not any(touches.values()):
        return ChangedFunctions()
    earlier = old.compiled(request.path) if old.exists(request.path) else None
    before = read(old, earlier)
    for name, its_touches in touches.items():
        for touch in its_touches:
            now[name].add_an_edit(touch.cause, touch.digest, before.get(name))
    if module is None or earlier is None:
        return ChangedFunctions(_fingerprints(before), _fingerprints(now))
    in_both = [name for name in now if name in before]
    kept = tuple(now[name].site for name in in_both)
    for_effect = imported_for_effect(old, earlier) ^ imported_for_effect(new, module)
    for name in in_both:
        if for_effect:
            now[name].add_an_edit(module.path, " ".join(sorted(for_effect)), before[name])
        if now[name].deep == before[name].deep:
            del now[name], before[name]
        else:
            now[name].add_edits_between_statements(before[name])
    return ChangedFunctions(
        _fingerprints(before),
        _fingerprints(now),
        is_imported_otherwise=earlier.text != module.text or imports != [*imports_of(old, earlier)],
        imported_files=tuple(sorted({each.path for each in imports if each.path})),
        kept=kept,
    )


def _classes_among(names: list[str], sources: Sources, module: Module) -> dict[str, Site]:
    """A class that has gained a method is still the class that it was."""
    sites = (other_binding(sources, module, name) for name in names)
    return {site.name: site for site in sites if site and site.kind is Kind.VALUE}


def _fingerprints(functions: dict[str, Ingredients]) -> dict[str, Fingerprint]:
    return {name: function.fingerprint() for name, function in functions.items()}
