"""Searches functions for crashes on inputs of the right type."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..agent.hunting.shrinking import METHOD
from ..model.errors import LadderpinError
from ..model.findings import CRASH, PRECONDITION, Finding
from ..model.hunts import Hunted, HuntRequest, Sight
from ..model.outcomes import Function
from ..model.refs import PYTHON, name_of, path_of
from ..probing.pool import in_parallel
from .files import is_support_file
from .inventory import Inventory
from .witnessing import Claim, Witness


@dataclass(frozen=True)
class Scanned:
    findings: tuple[Finding, ...]
    searched: tuple[str, ...]
    not_searched: dict[str, str]


def path_of_module(name: str, folders: Sequence[Path]) -> Path:
    """A dotted name as a file or package of the project. Nothing is imported to find it."""
    parts = name.split(".")
    for folder in (base / each for base in folders for each in ("", "src")):
        stem = folder.joinpath(*parts)
        for found in (stem, stem.with_name(stem.name + ".py")):
            if all(map(str.isidentifier, parts)) and found.exists():
                return found
    raise LadderpinError(f"{name} is neither a path nor a module of the project")


def scan(
    witness: Witness, inventory: Inventory, seconds: float, refs: Sequence[str] | None = None
) -> Scanned:
    functions = [
        function
        for ref, function in sorted(inventory.functions.items())
        if (refs is None or ref in refs) and function.language == PYTHON
        if not is_support_file(path_of(ref)) and not witness.config.leaves_out(ref)
    ]
    inventory.need_plans(each.ref for each in functions)

    def hunt(function: Function) -> Hunted:
        search = witness.search_request(witness.tree, path_of(function.ref))
        return witness.hunt(HuntRequest(name_of(function.ref), search, None, seconds))

    hunts = list(zip(functions, in_parallel(hunt, functions, witness.task, "Searching")))
    claims = []
    for function, hunted in hunts:
        ref, site = function.ref, function.site
        for lead in hunted.leads:
            kind = PRECONDITION if lead.deliberate else CRASH
            finding = Finding(
                kind, ref, site.line, lead.shrunk, Sight(), first=lead.call, method=METHOD
            )
            claims.append(Claim(finding, site, inventory.plan(ref).uses_sets))
    findings = [each for each in witness.replayed(claims) if each.now.error]
    broken = {path: each.cause for path, each in inventory.broken.items()}
    return Scanned(
        tuple(witness.with_tests(findings)),
        tuple(function.ref for function, hunted in hunts if not hunted.failure),
        {
            **broken,
            **{function.ref: hunted.failure for function, hunted in hunts if hunted.failure},
        },
    )
