"""Lists the functions of one file, with the facts about those that are asked for."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...model.functions import FunctionFacts, Kind, Site
from ...model.outline import ModuleOutline
from ...model.protocol.analysis import MOST_EDITED_FIRST, Survey, SurveyRequest
from ...model.source import split_lines
from ...syntax import bodies, fingerprint, statements
from ...syntax.bindings import DEFS, Binding, Definition, Module, dotted, functions_in, once
from ..sandbox.known_calls import OWN_PLACE
from ..shared_ladder import Lifter
from . import lifting_doubts
from .assigned import assigned_functions
from .declared_classes import declared_classes
from .dependencies import Dependencies
from .imports import imports_of, optional_packages
from .outline import all_statements, definitions_in, other_statements, outline_of
from .resolution import may_export, origin_of
from .sources import Sources, Unreadable

_WORD = re.compile(r"\w+")


def survey(request: SurveyRequest) -> Survey:
    sources = Sources(request.tree)
    try:
        module = sources.module(request.path)
        if request.names or request.all_facts or request.seen:
            sources.compiled(request.path)
    except Unreadable as error:
        return Survey(
            error=str(error), error_line=error.line, is_invalid=error.is_invalid, read=sources.read
        )
    sites = sites_in(sources, module)
    edited = (
        name for name, site in sites.items() if request.seen.get(name, site.text) != site.text
    )
    names = dict.fromkeys([*request.names, *itertools.islice(edited, MOST_EDITED_FIRST)])
    for name in names:
        if name not in sites and (site := other_binding(sources, module, name)):
            sites[name] = site
        elif name in sites and not isinstance(_last_binding(module, name), (*DEFS, type(None))):
            # The `def` is not what the name ends up meaning, so its signature says nothing.
            sites[name] = replace(sites[name], fewest=0, most=None)
    wanted = [name for name in sites if request.all_facts or name in names]
    facts = {}
    if wanted:
        nodes = definitions_in(module)
        lifter = Lifter(module.path, module.tree)
        facts = {n: _facts_of(sources, module, lifter, n, nodes.get(n, [])) for n in wanted}
        for name, node in assigned_functions(sources, module).items():
            if name in facts and name not in nodes:
                facts[name] = replace(facts[name], code=fingerprint.of_tables([node]))
        for name in facts.keys() - nodes.keys():
            if isinstance(its_class := _last_binding(module, name), ast.ClassDef):
                facts[name] = replace(facts[name], code=fingerprint.of_class(its_class))
    imports = list(imports_of(sources, module)) if request.shapes else []
    outside = tuple(sorted({each.name for each in imports if not each.path}))
    optional = optional_packages(sources, module) if request.shapes else ()
    return Survey(
        tuple(sites.values()),
        facts,
        read=sources.read,
        skeleton=_split(module)[0],
        bodies=_split(module)[1],
        outline=outline_of(module, request.shapes),
        module=ModuleOutline(other_statements(module), outside, optional)
        if request.shapes
        else None,
        whole=all_statements(module) if request.shapes else "",
        imported_files=tuple(sorted({each.path for each in imports if each.path})),
    )


@once
def _split(module: Module) -> tuple[int, str]:
    return bodies.split(module.tree, split_lines(module.text))


def sites_in(sources: Sources, module: Module) -> dict[str, Site]:
    sites = dict(_defined_sites(module))
    others: dict[Kind, Mapping[str, ast.stmt]] = {
        Kind.ASSIGNED: assigned_functions(sources, module),
        Kind.CLASS: declared_classes(sources, module),
    }
    lines = split_lines(module.text) if any(others.values()) else []
    for kind, nodes in others.items():
        for name, node in nodes.items():
            text = fingerprint.of_lines(node, lines)
            sites.setdefault(name, Site(name, kind, *_place(name, node, lines), text=text))
    return sites


@once
def _defined_sites(module: Module) -> dict[str, Site]:
    return {site.name: site for site in _definitions(module, split_lines(module.text))}


def _facts_of(
    sources: Sources,
    module: Module,
    lifter: Lifter,
    name: str,
    nodes: list[Definition],
) -> FunctionFacts:
    try:
        lifted, not_lifted = (None, "it is a method") if "." in name else lifter.lift(name)
        unfaithful = lifting_doubts.doubt(sources, module, name, lifted) if lifted else ""
        dependencies = Dependencies(sources, module, name)
        code = fingerprint.of_function(nodes)
        its_statements = statements.spelled(nodes)
    except (RecursionError, SyntaxError, ValueError):
        return FunctionFacts(not_lifted="its source is too deeply nested or too unusual to lift")
    return FunctionFacts(
        lifted=lifted,
        not_lifted=not_lifted,
        unfaithful=unfaithful,
        # Lifted source sees only JSON values and pure modules, whatever its methods are named.
        effects=dependencies.effects if lifted is None or unfaithful else {},
        effect_kinds=dependencies.effect_kinds if lifted is None or unfaithful else {},
        ambient=dependencies.ambient,
        ambient_at_import=dependencies.ambient_at_import,
        sets=dependencies.sets,
        code=code,
        tables=fingerprint.of_tables(node for _, node in dependencies.parts),
        uses=tuple(sorted(dependencies.uses)),
        stateless=dependencies.stateless,
        knows_its_place=any(each.startswith(OWN_PLACE) for each in dependencies.libraries),
        reads_code=dependencies.reads_code,
        statements=its_statements,
    )


def _definitions(module: Module, lines: list[str]) -> Iterator[Site]:
    for name, node, conditional in functions_in(module.tree.body):
        if any(dotted(each)[-1:] in (["setter"], ["deleter"]) for each in node.decorator_list):
            continue
        kind = Kind.METHOD if "." in name else Kind.CONDITIONAL if conditional else Kind.FUNCTION
        arguments = node.args
        arity = len(arguments.posonlyargs) + len(arguments.args)
        most = -1 if None in arguments.kw_defaults else None if arguments.vararg else arity
        text = fingerprint.of_lines(node, lines)
        signed = not (node.decorator_list or conditional)
        binding = (arity - len(arguments.defaults), most) if signed else (0, None)
        yield Site(name, kind, *_place(name, node, lines), arity, *binding, text=text)


def _last_binding(module: Module, name: str) -> ast.stmt | None:
    bindings = module.bindings.get(name)
    return bindings[-1].node if bindings else None


def other_binding(sources: Sources, module: Module, name: str) -> Site | None:
    bindings = module.bindings.get(name) or _stars_with(sources, module, name)
    if not bindings:
        return None
    lines = split_lines(module.text)
    if not all(each.target for each in bindings):
        return Site(name, Kind.VALUE, *_place(name, bindings[-1].node, lines))
    site = Site(name, Kind.IMPORT, *_place(name, bindings[-1].node, lines))
    return replace(site, leads_to=origin_of(sources, module, name))


def _stars_with(sources: Sources, module: Module, name: str) -> list[Binding]:
    return [
        star
        for star in module.stars
        if star.target
        and sources.imported(module, star.target)
        and may_export(sources, module, star.target, name)
    ]


def _place(name: str, node: ast.stmt, lines: list[str]) -> tuple[int, int, int]:
    """The line and column of the name, and the last line."""
    last = node.end_lineno or node.lineno
    word = name.rpartition(".")[2]
    # `ast` counts columns in UTF-8 bytes.
    start = len(lines[node.lineno - 1].encode()[: node.col_offset].decode(errors="ignore"))
    for number in range(node.lineno, last + 1):
        for found in _WORD.finditer(lines[number - 1], start if number == node.lineno else 0):
            if found[0] == word:
                return number, found.start(), last
    return node.lineno, start, last
