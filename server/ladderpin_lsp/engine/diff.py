"""Compares the working tree with a revision, by searching for calls on which they disagree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..agent.fitted.performing import abridge
from ..agent.hunting.shrinking import METHOD
from ..evidence.cards import claim
from ..model.findings import CHANGE, SUPPORTED, Finding
from ..model.hunts import Hunted, HuntRequest, Outline, OutlineRequest, Print, Sight
from ..model.messages import FITTED, Answer, Run, Tree
from ..model.outcomes import BrokenFile, Function, Observation, Outcome, Verdict
from ..model.pin import DETERMINISTIC, Entry, Fitted
from ..model.refs import PYTHON, name_of, path_of, ref_of
from ..model.text import count
from ..probing.pool import in_parallel
from ..probing.process import AgentLost
from .files import is_support_file, python_files
from .revision import Revision
from .witnessing import Claim, Witness

SECONDS = 2.0
_Fields = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Pair:
    """Two versions of one function."""

    old_ref: str
    ref: str
    old: Print
    new: Print


@dataclass(frozen=True)
class Compared:
    outcomes: tuple[Outcome, ...]
    findings: tuple[Finding, ...]
    plain: Mapping[str, Finding] = field(default_factory=dict)
    """Where a finding was shrunk, the more realistic call that it started from."""


def diff(witness: Witness, revision: Revision, seconds: float) -> Compared:
    project = witness.project
    paths = python_files(project) | python_files(replace(project, root=revision.root))
    differ = Differ(witness, revision)
    pairs, settled = differ.pairs(paths)
    compared = differ.compare(pairs, seconds)
    order = list(Verdict).index
    outcomes = sorted((*settled, *compared.outcomes), key=lambda e: (order(e.verdict), e.ref))
    return Compared(tuple(outcomes), compared.findings)


def outline(witness: Witness, old: Tree, path: str, data: tuple[str, ...] = ()) -> Outline:
    request = OutlineRequest(old, witness.tree, path, data)
    try:
        return witness.prober.pool.ask(request, Outline, 240, witness.task)
    except AgentLost as error:
        return Outline(error=f"could not be read: {error}")


class Differ:
    def __init__(self, witness: Witness, revision: Revision) -> None:
        self._witness = witness
        self._revision = revision
        self._old = Tree(str(revision.root), stands_for=witness.tree.root)

    def pairs(self, paths: Iterable[str]) -> tuple[list[Pair], list[Outcome]]:
        """The functions that differ, and the outcomes of those that only one version has."""
        witness, data = self._witness, self._revision.changed_data()
        config = witness.config
        wanted = sorted(p for p in paths if not is_support_file(p) and not config.excludes_file(p))

        outlines = in_parallel(
            lambda path: outline(witness, self._old, path, data),
            wanted,
            witness.task,
            "Reading files",
        )
        old: dict[str, Print] = {}
        new: dict[str, Print] = {}
        settled = []
        for path, found in zip(wanted, outlines):
            for prints, into in ((found.old, old), (found.new, new)):
                refs = ((ref_of(path, name), each) for name, each in prints.items())
                into.update((ref, each) for ref, each in refs if not config.leaves_out(ref))
            if found.error:
                broken, detail = BrokenFile(found.error, found.error_line), f"{path} {found.error}"
                settled.append(
                    Outcome(ref_of(path, "*"), Verdict.UNPROBEABLE, detail, broken=broken)
                )
        gone, came = [r for r in old if r not in new], [r for r in new if r not in old]
        left, arrived = Counter(map(name_of, gone)), Counter(map(name_of, came))
        homes = {
            name_of(ref): ref for ref in came if left[name_of(ref)] == arrived[name_of(ref)] == 1
        }
        moves = {ref: homes[name_of(ref)] for ref in gone if name_of(ref) in homes}
        settled += [Outcome(r, Verdict.MISSING, "it is gone") for r in gone if r not in moves]
        settled += [
            Outcome(
                ref, Verdict.UNPINNED, "it is new", function=Function(ref, PYTHON, new[ref].site)
            )
            for ref in came
            if ref not in moves.values()
        ]
        matched = [(ref, to) for ref in old if (to := moves.get(ref, ref)) in new]
        pairs = [Pair(ref, to, old[ref], new[to]) for ref, to in matched]
        return [each for each in pairs if each.old.deep != each.new.deep], settled

    def compare(
        self, pairs: Sequence[Pair], seconds: float, fields: _Fields | None = None
    ) -> Compared:
        """`fields` says what to read of each class, where a pin has settled that."""
        witness, known = self._witness, dict(fields or {})

        def hunt(pair: Pair) -> Hunted:
            if grown := sorted(set(pair.new.effects) - set(pair.old.effects)):
                return Hunted(failure=f"it grew a side effect: {pair.new.effects[grown[0]]}")
            if reads := pair.new.ambient_at_import or pair.old.ambient_at_import:
                return Hunted(failure=f"it is not deterministic: {reads}")
            now = witness.search_request(witness.tree, path_of(pair.ref))
            before = witness.search_request(self._old, path_of(pair.old_ref))
            return witness.hunt(HuntRequest(name_of(pair.ref), now, before, seconds, known))

        hunts = in_parallel(hunt, pairs, witness.task, "Comparing")
        best: dict[str, Finding] = {}
        shown: dict[str, Finding] = {}
        for rank in range(3):
            leads = [
                (pair, hunted.leads[rank])
                for pair, hunted in zip(pairs, hunts)
                if len(hunted.leads) > rank
                and (pair.ref not in best or best[pair.ref].status != SUPPORTED)
            ]
            claims = [self._claim(pair, lead.shrunk, lead.call, known) for pair, lead in leads]
            plain = [(p, lead) for p, lead in leads if lead.plain and lead.call != lead.shrunk]
            claims += [self._claim(pair, lead.call, lead.call, known) for pair, lead in plain]
            for index, each in enumerate(witness.replayed(claims)):
                if index < len(leads) and (each.status == SUPPORTED or each.ref not in best):
                    best[each.ref] = each
                elif each.status == SUPPORTED:
                    shown[each.ref] = each
                    if best[each.ref].status != SUPPORTED:
                        best[each.ref] = each
        outcomes = [
            _outcome(pair, hunted, shown.get(pair.ref) or best.get(pair.ref))
            for pair, hunted in zip(pairs, hunts)
        ]
        return Compared(tuple(outcomes), tuple(witness.with_tests(list(best.values()))), shown)

    def _claim(self, pair: Pair, call: str, first: str, fields: _Fields) -> Claim:
        site, against = pair.new.site, self._revision.label
        finding = Finding(
            CHANGE, pair.ref, site.line, call, Sight(), against=against, first=first, method=METHOD
        )
        old = self._old, path_of(pair.old_ref)
        return Claim(finding, site, pair.old.uses_sets or pair.new.uses_sets, old, fields)


def _outcome(pair: Pair, hunted: Hunted, finding: Finding | None) -> Outcome:
    function = Function(pair.ref, PYTHON, pair.new.site)
    outcome = Outcome(pair.old_ref, Verdict.UNPROBEABLE, hunted.failure, function=function)
    if finding and finding.status == SUPPORTED:
        was, now = finding.was[len(FITTED) :], finding.now.answer
        rung = Fitted((finding.call,), (FITTED + abridge(was),), {}, "", (), 0, 0)
        entry = Entry(pair.old_ref, PYTHON, 0, "", (), DETERMINISTIC, fitted=rung)
        seen = Observation(Run(), fitted=Run((Answer(FITTED + abridge(now), now),)))
        return replace(
            outcome, verdict=Verdict.CHANGED, detail=claim(finding), entry=entry, observation=seen
        )
    if finding:
        return replace(outcome, detail=f"{finding.call} seemed to differ, but {finding.doubt}")
    if hunted.failure:
        return replace(outcome, verdict=Verdict.ARITY) if hunted.unbound else outcome
    if not hunted.edited:
        reach = "what differs is a table, a signature or other code outside its body"
    elif hunted.reached == hunted.edited:
        reach = "they reached every edited line"
    else:
        reach = f"they reached {hunted.reached} of {count(hunted.edited, 'edited line')}"
    detail = f"no difference in {count(hunted.inputs, 'input')}; {reach}"
    return replace(outcome, verdict=Verdict.HELD, detail=detail)
