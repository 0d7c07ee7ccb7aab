"""What differs between two versions of a function, its helpers and its tables."""

from __future__ import annotations

import ast
import difflib
import fnmatch
import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...model.calls import spell
from ...model.functions import Fingerprint, Site
from ...model.protocol.analysis import ChangedFunctions, ChangedFunctionsRequest
from ...model.source import digest_of_text
from ...syntax import fingerprint
from ...syntax.bindings import DEFS, Module, own_nodes
from ...syntax.fingerprint import BLOCKS, canonical, is_prose
from .dependencies import Dependencies, Part
from .sources import Sources, Unreadable
from .survey import sites_in

_NEVER_TRACED = (ast.Try, ast.Global, ast.Nonlocal, ast.Pass)


class Edits(NamedTuple):
    lines: dict[str, tuple[tuple[int, ...], ...]]
    constants: tuple[str, ...]


def _nodes(part: ast.stmt) -> Iterator[ast.AST]:
    return ast.walk(part) if isinstance(part, DEFS) else own_nodes(part)


def _fingerprint(sources: Sources, module: Module, site: Site, data: Sequence[str]) -> Fingerprint:
    dependencies = Dependencies(sources, module, site.name)
    parts = dependencies.all_parts()
    digests = {fingerprint.of_statement(node) for _, node in parts} | dependencies.libraries
    # The order of fields, of members and of assignments matters, and that of functions does not.
    ordered = sorted(
        (p for p in parts if not isinstance(p[1], DEFS)), key=lambda p: (p[0].path, p[1].lineno)
    )
    digests.add("".join(fingerprint.of_statement(node) for _, node in ordered))
    if data:
        texts = (getattr(each, "value", None) for _, part in parts for each in _nodes(part))
        words = {posixpath.basename(each) for each in texts if isinstance(each, str)}
        for path in data:
            name = posixpath.basename(path)
            globbed = any(fnmatch.fnmatch(name, each) for each in words if "*." in each)
            if globbed or words & {*path.split("/")[-2:], name.partition(".")[0]}:
                sources.exists(path)
                digests.add(sources.read[path])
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
    )


def changed_functions(request: ChangedFunctionsRequest) -> ChangedFunctions:
    old, new = Sources(request.old), Sources(request.new)

    def fingerprints(sources: Sources) -> dict[str, Fingerprint]:
        if not sources.exists(request.path):
            return {}
        module = sources.compiled(request.path)
        return {
            site.name: _fingerprint(sources, module, site, request.changed_data)
            for site in sites_in(module).values()
        }

    which = ""
    try:
        now = fingerprints(new)
        if all(old.exists(path) == bool(digest) for path, digest in new.read.items()):
            if old.read == new.read:
                return ChangedFunctions()
        which = "at that revision "
        before = fingerprints(old)
    except Unreadable as error:
        old.exists(request.path)
        same = old.read[request.path] == new.read[request.path]
        return (
            ChangedFunctions()
            if same
            else ChangedFunctions(error=f"{which}{error}", error_line=error.line)
        )
    except RecursionError:
        return ChangedFunctions(error="is too deeply nested to compare")
    alike = {name for name in now if name in before and now[name].deep == before[name].deep}
    before, now = ({k: v for k, v in each.items() if k not in alike} for each in (before, now))
    return ChangedFunctions(before, now)


def _statements(parts: list[Part]) -> Iterator[tuple[Module, ast.stmt, bool]]:
    """Each with whether it runs in a call."""
    for module, part in parts:
        for node in ast.walk(part) if isinstance(part, DEFS) else [part]:
            if isinstance(node, ast.stmt) and not is_prose(node):
                yield module, node, node is not part and not isinstance(node, _NEVER_TRACED)


def edits(versions: Sequence[tuple[Sources, str, str]]) -> list[Edits]:
    """For each of two versions, given as sources, a path and a name, what the other lacks."""
    both = [
        Dependencies(sources, sources.module(path), name).all_parts()
        for sources, path, name in versions
    ]
    own = [
        [part for part in mine if fingerprint.of_statement(part[1]) not in others]
        for mine, theirs in (both, both[::-1])
        for others in [{fingerprint.of_statement(node) for _, node in theirs}]
    ]
    found = []
    for mine, theirs in (own, own[::-1]):
        others = Counter(canonical(node, BLOCKS, False) for _, node, _ in _statements(theirs))
        known = Counter(each for _, part in theirs for each in _constants(_nodes(part)))
        lines: dict[str, tuple[tuple[int, ...], ...]] = {}
        constants: list[str] = []
        for module, node, in_call in _statements(mine):
            key = canonical(node, BLOCKS, False)
            others[key] -= 1
            if others[key] >= 0:
                continue
            if not isinstance(node, ast.Raise):
                constants += _constants(own_nodes(node))
            if in_call:
                last = max(getattr(each, "lineno", 0) for each in own_nodes(node))
                lines[module.path] = (*lines.get(module.path, ()), (node.lineno, last))
        # In a long table, the entries that were edited are the ones that the other version lacks.
        ranked = sorted(dict.fromkeys(constants), key=lambda each: each in known)
        pieces = _inserted([each for each in ranked[:8] if each not in known], list(known))
        found.append(Edits(lines, (*pieces[:8], *ranked[:40])))
    return found


def _inserted(texts: list[str], earlier: list[str]) -> list[str]:
    """The characters that an edit put into a string, such as a pattern or a set of letters."""
    found: list[str] = []
    for text in (each for each in texts if 6 < len(each) < 600):
        for twin in difflib.get_close_matches(text, earlier[:300], 1):
            steps = difflib.SequenceMatcher(None, twin, text, autojunk=False).get_opcodes()
            found += [c for step, _, _, i, j in steps if step != "equal" for c in text[i:j][:3]]
    return [spell(each) for each in dict.fromkeys(found)]


def _constants(nodes: Iterator[ast.AST]) -> list[str]:
    values = (each.value for each in nodes if isinstance(each, ast.Constant))
    return [spell(each) for each in values if type(each) in (int, float, str, bytes)]
