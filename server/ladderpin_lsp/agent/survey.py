"""Lists the functions of one file, and plans how to run those that are asked for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from ..model.messages import Kind, Plan, Site, Survey, SurveyRequest
from ..model.refs import ref_of
from ..model.source import split_lines
from . import fidelity
from .reach import Reach
from .scope import DEFS, Binding, Module, statements
from .shared_ladder import Lifter
from .sources import Sources, Unreadable, syntax_fault

_MOST_HOPS = 8


def survey(request: SurveyRequest) -> Survey:
    sources = Sources(request.tree)
    try:
        module = sources.module(request.path)
        if request.names or request.plan_all:
            _compile(module)
    except Unreadable as error:
        return Survey(error=str(error), error_line=error.line, read=sources.read)
    lines = split_lines(module.text)
    sites = {site.name: site for site in _definitions(module.tree.body, lines, "")}
    for name in request.names:
        if name not in sites and (site := _other_binding(sources, module, name, lines)):
            sites[name] = site
        elif name in sites and not isinstance(_last_binding(module, name), (*DEFS, type(None))):
            # The `def` is not what the name ends up meaning, so its signature says nothing.
            sites[name] = replace(sites[name], fewest=0, most=None)
    planned = [
        name
        for name, site in sites.items()
        if site.kind is not Kind.METHOD and (request.plan_all or name in request.names)
    ]
    plans = {}
    if planned:
        lifter = Lifter(module.path, module.tree)
        plans = {n: _plan(sources, module, lifter, n, n in request.names) for n in planned}
    return Survey(tuple(sites.values()), plans, read=sources.read)


def _compile(module: Module) -> None:
    """Some errors, such as a `return` outside a function, pass the parser."""
    try:
        compile(module.text, module.path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise syntax_fault(error) from None


def _plan(sources: Sources, module: Module, lifter: Lifter, name: str, pinned: bool) -> Plan:
    try:
        lifted, not_lifted = lifter.lift(name)
        if lifted is None and not pinned:
            return Plan(not_lifted=not_lifted)
        unfaithful = fidelity.doubt(sources, module, name, lifted) if lifted else ""
        reach = Reach(sources, module, name)
    except (RecursionError, SyntaxError, ValueError):
        return Plan(not_lifted="its source is too deeply nested or too unusual to lift")
    # Lifted source sees only JSON values and pure modules, whatever its method calls are named.
    effect = reach.effect if lifted is None or unfaithful else ""
    return Plan(lifted, not_lifted, unfaithful, effect, reach.ambient, reach.uses_sets)


def _definitions(body: list[ast.stmt], lines: list[str], prefix: str) -> Iterator[Site]:
    for node, conditional in statements(body):
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, lines, f"{prefix}{node.name}.")
        elif isinstance(node, DEFS):
            kind = Kind.METHOD if prefix else Kind.CONDITIONAL if conditional else Kind.FUNCTION
            site = _site(prefix + node.name, kind, node, lines)
            arguments = node.args
            arity = len(arguments.posonlyargs) + len(arguments.args)
            most = None if arguments.vararg else arity
            if None in arguments.kw_defaults:
                most = -1
            site = replace(site, arity=arity)
            if node.decorator_list or conditional:
                yield site
            else:
                yield replace(site, fewest=arity - len(arguments.defaults), most=most)


def _last_binding(module: Module, name: str) -> ast.stmt | None:
    bindings = module.bindings.get(name)
    return bindings[-1].node if bindings else None


def _other_binding(sources: Sources, module: Module, name: str, lines: list[str]) -> Site | None:
    bindings = module.bindings.get(name) or _stars_with(sources, module, name)
    if not bindings:
        return None
    if not all(each.target for each in bindings):
        return _site(name, Kind.VALUE, bindings[-1].node, lines)
    site = _site(name, Kind.IMPORT, bindings[-1].node, lines)
    return replace(site, leads_to=_origin(sources, module, name))


def _stars_with(sources: Sources, module: Module, name: str) -> list[Binding]:
    return [
        star
        for star in module.stars
        if star.target
        and sources.imported(module, star.target)
        and sources.may_export(module, star.target, name)
    ]


def _origin(sources: Sources, module: Module, name: str) -> str:
    """Follow a name through the project's imports, as long as there is only one way to go."""
    for _ in range(_MOST_HOPS):
        bindings = module.bindings.get(name) or _stars_with(sources, module, name)
        if bindings and not any(each.target for each in bindings):
            return ref_of(module.path, name)
        target = bindings[0].target if len(bindings) == 1 else None
        if target is None or (exporter := sources.imported(module, target)) is None:
            break
        module, name = exporter, name if target.attribute == "*" else target.attribute
    return ""


def _site(name: str, kind: Kind, node: ast.stmt, lines: list[str]) -> Site:
    last = node.end_lineno or node.lineno
    word = re.compile(rf"(?<!\w){re.escape(name.rpartition('.')[2])}(?!\w)")
    # `ast` counts columns in UTF-8 bytes.
    start = len(lines[node.lineno - 1].encode()[: node.col_offset].decode(errors="ignore"))
    for number in range(node.lineno, last + 1):
        if found := word.search(lines[number - 1], start if number == node.lineno else 0):
            return Site(name, kind, number, found.start(), last)
    return Site(name, kind, node.lineno, start, last)
