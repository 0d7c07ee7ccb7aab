"""What differs between two versions of a function, its helpers and its tables."""

from __future__ import annotations

import ast
import difflib
import fnmatch
import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...model.hunts import Outline, OutlineRequest, Print
from ...model.messages import Site
from ...model.source import digest_of_text
from ..fitted.calls import spell
from ..reach import Reach
from ..scope import DEFS, Module, once, own_nodes, statements
from ..sources import Sources, Unreadable
from ..survey import sites_in
from ..syntax import BLOCKS, canonical, is_prose

Part = tuple[Module, ast.stmt]
_NEVER_TRACED = (ast.Try, ast.Global, ast.Nonlocal, ast.Pass)


class Edits(NamedTuple):
    lines: dict[str, tuple[tuple[int, ...], ...]]
    constants: tuple[str, ...]


@once
def _digest(node: ast.stmt) -> str:
    """Members of a class are parts of their own, as are the statements under a top-level `if`."""
    return digest_of_text(canonical(node, () if isinstance(node, DEFS) else BLOCKS, hints=False))


def _parts(sources: Sources, reach: Reach, name: str) -> list[Part]:
    """What it reaches, and what decides on import which of that exists or what it holds."""
    parts = list(reach.parts)
    reached = {node for _, node in reach.parts}
    for module in dict.fromkeys(module for module, _ in reach.parts):
        tables = {name.partition(".")[0]}.union(
            each
            for each, bindings in module.bindings.items()
            if any(b.node in reached and not isinstance(b.node, DEFS) for b in bindings)
        )
        tables |= {each for each in _globals_of(module) if f"builtins.{each}" in reach.libraries}
        for block, inside, names in _conditions(module):
            if not inside.isdisjoint(reached):
                parts.append((module, block))
                parts += [part for each in names for part in Reach(sources, module, each).parts]
        for mentioned, nodes in _acting_on_import(module):
            parts += [(module, node) for node in nodes if mentioned & tables]
    return list(dict.fromkeys(parts))


@once
def _globals_of(module: Module) -> set[str]:
    nodes = module.import_time_nodes
    return {name for each in nodes if isinstance(each, ast.Global) for name in each.names}


@once
def _conditions(module: Module) -> list[tuple[ast.stmt, set[ast.stmt], list[str]]]:
    """Each top-level block, with the statements in it and the names that its head reads."""
    return [
        (node, inside, [each.id for each in own_nodes(node) if isinstance(each, ast.Name)])
        for node, _ in module.statements
        if len(inside := {each for each, _ in statements([node])}) > 1
    ]


@once
def _acting_on_import(module: Module) -> list[tuple[set[str], list[ast.stmt]]]:
    """Statements that may fill a table without binding its name, with the names they touch."""

    def names_in(nodes: Sequence[ast.AST]) -> set[str]:
        return {n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name)}

    found = []
    for node, _ in module.statements:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        if isinstance(node, (ast.Expr, ast.For)) or any(
            isinstance(each, (ast.Subscript, ast.Attribute)) for each in targets
        ):
            names = names_in([node])
        elif not (names := names_in(getattr(node, "decorator_list", []))):
            continue
        bound = (b.node for each in sorted(names) for b in module.bindings.get(each, ()))
        helpers = [each for each in bound if isinstance(each, DEFS)]
        found.append((names | names_in(helpers), [node, *helpers]))
    return found


def _nodes(part: ast.stmt) -> Iterator[ast.AST]:
    return ast.walk(part) if isinstance(part, DEFS) else own_nodes(part)


def _print(sources: Sources, module: Module, site: Site, data: Sequence[str]) -> Print:
    reach = Reach(sources, module, site.name)
    parts = _parts(sources, reach, site.name)
    digests = {_digest(node) for _, node in parts} | reach.libraries
    # The order of fields, of members and of assignments matters, and that of functions does not.
    ordered = sorted(
        (p for p in parts if not isinstance(p[1], DEFS)), key=lambda p: (p[0].path, p[1].lineno)
    )
    digests.add("".join(_digest(node) for _, node in ordered))
    if data:
        texts = (getattr(each, "value", None) for _, part in parts for each in _nodes(part))
        words = {posixpath.basename(each) for each in texts if isinstance(each, str)}
        for path in data:
            name = posixpath.basename(path)
            globbed = any(fnmatch.fnmatch(name, each) for each in words if "*." in each)
            if globbed or words & {*path.split("/")[-2:], name.partition(".")[0]}:
                sources.exists(path)
                digests.add(sources.read[path])
    own = [_digest(n) for m, n in parts if m is module and n.end_lineno == site.last_line]
    return Print(
        site,
        digest_of_text("".join(sorted(own))),
        digest_of_text("".join(sorted(digests))),
        tuple(sorted(reach.uses)),
        reach.effects,
        reach.ambient_at_import,
        reach.uses_sets,
    )


def outline(request: OutlineRequest) -> Outline:
    old, new = Sources(request.old), Sources(request.new)

    def prints(sources: Sources) -> dict[str, Print]:
        if not sources.exists(request.path):
            return {}
        module = sources.compiled(request.path)
        return {
            site.name: _print(sources, module, site, request.changed_data)
            for site in sites_in(module).values()
        }

    which = ""
    try:
        now = prints(new)
        if all(old.exists(path) == bool(digest) for path, digest in new.read.items()):
            if old.read == new.read:
                return Outline()
        which = "at that revision "
        before = prints(old)
    except Unreadable as error:
        old.exists(request.path)
        same = old.read[request.path] == new.read[request.path]
        return Outline() if same else Outline(error=f"{which}{error}", error_line=error.line)
    except RecursionError:
        return Outline(error="is too deeply nested to compare")
    alike = {name for name in now if name in before and now[name].deep == before[name].deep}
    before, now = ({k: v for k, v in each.items() if k not in alike} for each in (before, now))
    return Outline(before, now)


def _statements(parts: list[Part]) -> Iterator[tuple[Module, ast.stmt, bool]]:
    """Each with whether it runs in a call."""
    for module, part in parts:
        for node in ast.walk(part) if isinstance(part, DEFS) else [part]:
            if isinstance(node, ast.stmt) and not is_prose(node):
                yield module, node, node is not part and not isinstance(node, _NEVER_TRACED)


def edits(versions: Sequence[tuple[Sources, str]], name: str) -> list[Edits]:
    """For each of two versions, given as sources and a path, what the other lacks."""
    both = [
        _parts(sources, Reach(sources, sources.module(path), name), name)
        for sources, path in versions
    ]
    own = [
        [part for part in mine if _digest(part[1]) not in others]
        for mine, theirs in (both, both[::-1])
        for others in [{_digest(node) for _, node in theirs}]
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
