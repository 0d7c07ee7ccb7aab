"""Searches functions for crashes on inputs of the right type."""

from __future__ import annotations

from collections.abc import Sequence

from ...model.findings import CRASH, PRECONDITION, SHRINKING, Finding
from ...model.frozen import frozen
from ...model.functions import Function
from ...model.protocol.run import CallReport
from ...model.protocol.search import FindRequest, FindResult
from ...model.refs import PYTHON, name_of, path_of
from ...pool.pool import in_parallel
from ..findings.confirm import Claim, Confirmer
from ..inventory.inventory import Inventory
from ..project.files import is_never_imported


@frozen
class Scanned:
    findings: tuple[Finding, ...]
    searched: tuple[str, ...]
    not_searched: dict[str, str]
    faults: dict[str, str]
    """Those of `not_searched` that a fault of ours stopped."""


def scan(
    confirmer: Confirmer, inventory: Inventory, seconds: float, refs: Sequence[str] | None = None
) -> Scanned:
    functions = [
        function
        for ref, function in sorted(inventory.functions.items())
        if (refs is None or ref in refs) and function.language == PYTHON
        if not is_never_imported(confirmer.project.root, path_of(ref))
        if not confirmer.config.leaves_out(ref)
    ]
    inventory.need_facts(each.ref for each in functions)

    def find(function: Function) -> FindResult:
        search = confirmer.search_request(confirmer.tree, path_of(function.ref))
        return confirmer.find(FindRequest(name_of(function.ref), search, seconds))

    results = list(zip(functions, in_parallel(find, functions, confirmer.task, "Searching")))
    claims = []
    for function, found in results:
        ref, site = function.ref, function.site
        for suspect in found.suspects:
            kind = PRECONDITION if suspect.deliberate else CRASH
            finding = Finding(
                kind,
                ref,
                site.line,
                suspect.shrunk,
                CallReport(),
                first=suspect.call,
                method=SHRINKING,
            )
            claims.append(Claim(finding, site, inventory.facts_of(ref).uses_sets))
    findings = [each for each in confirmer.replayed(claims) if each.now.error]
    broken = {path: each.cause for path, each in inventory.broken.items()}
    return Scanned(
        tuple(confirmer.with_tests(findings)),
        tuple(function.ref for function, found in results if not found.failure),
        {
            **broken,
            **{function.ref: found.failure for function, found in results if found.failure},
        },
        {function.ref: found.failure for function, found in results if found.is_a_fault},
    )
