"""Code lenses and code actions. Both come from one list, so every lens is also an action."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from ..model.outcomes import Outcome, Verdict
from ..model.pin import DETERMINISTIC
from ..model.refs import name_of
from ..model.text import count, printable
from ..verdicts import phrases
from ..verdicts.acceptance import ACCEPTABLE
from ..verdicts.compare import answers_digest, rungs_of
from . import diagnostics
from .documents import Document
from .positions import Ruler
from .view import View
from .watch import Watch
from .workspace import Workspace

ACCEPT = "ladderpin.accept"
ACCEPT_ALL = "ladderpin.acceptAll"
SHOW_RUNG = "ladderpin.showRung"
UPDATE = "ladderpin.update"
CHECK = "ladderpin.check"
PIN = "ladderpin.pin"


@dataclass(frozen=True)
class Offer:
    title: str
    lens: str
    """Its shorter title as a lens; empty if it is only an action."""
    command: str
    argument: dict[str, Any]

    def as_command(self, title: str) -> types.Command:
        return types.Command(
            title=printable(title), command=self.command, arguments=[self.argument]
        )


def offers(watch: Watch, outcome: Outcome) -> list[Offer]:
    """An argument has a `prompt` when its command needs a reason."""
    verdict, name = outcome.verdict, name_of(outcome.current_ref)
    target = {"pin": watch.folder.uri_of(watch.pin_path), "ref": outcome.ref}
    asking = {**target, "prompt": printable(diagnostics.message(outcome))}
    if verdict in ACCEPTABLE:
        accept = {**asking, "digest": answers_digest(outcome)}
        tally = f"{verdict.value}: {phrases.tally(rungs_of(outcome))}"
        return [
            Offer("Accept this change…", "Accept…", ACCEPT, accept),
            Offer("View differing rungs", tally, SHOW_RUNG, target),
        ]
    if verdict is Verdict.HELD and outcome.entry:
        lens = f"held: {count(len(outcome.entry.vector), 'rung')}"
        lens += ", determinism unchecked" * (outcome.entry.determinism != DETERMINISTIC)
        moved = Offer(f"Move the pin of {name} here", "Move its pin here", UPDATE, target)
        return [
            *[moved] * bool(outcome.moved_to),
            Offer("View pinned rungs", lens, SHOW_RUNG, target),
        ]
    if verdict is Verdict.UNPINNED:
        return [Offer(f"Add {name} to the pin", "unpinned: add to the pin", UPDATE, target)]
    if verdict in (Verdict.ARITY, Verdict.EXPIRED):
        return [Offer(f"Pin {name} again…", f"{verdict.value}: pin again…", UPDATE, asking)]
    if outcome.renamed_to:
        return [Offer(f"Carry the pin over to {name_of(outcome.renamed_to)}", "", UPDATE, target)]
    if verdict is Verdict.AMBIGUOUS:
        return [
            Offer(f"Pin {ref} as a new function", "", UPDATE, {**target, "ref": ref})
            for ref in outcome.candidates
        ]
    prune = Offer(f"Remove {name} from the pin…", "", UPDATE, {**asking, "prune": True})
    if verdict is Verdict.MISSING:
        return [prune]
    again = Offer("Check again", f"{verdict.value}: check again", CHECK, {"pin": target["pin"]})
    return [again] if outcome.broken else [prune, again]


def _placed(view: View) -> Iterator[tuple[Outcome, types.Range]]:
    for outcome in view.outcomes:
        if outcome.function and (where := view.ruler.name(outcome.function)):
            yield outcome, where
        elif outcome.verdict is Verdict.MISSING:
            yield outcome, view.ruler.span(1)


def lenses(views: list[View]) -> list[types.CodeLens]:
    found = []
    for view in views:
        for outcome, where in _placed(view) if view.watch.folder.settings.code_lens else ():
            # The offer that states the verdict is the last as an action and the first as a lens.
            for index, offer in enumerate(
                o for o in reversed(offers(view.watch, outcome)) if o.lens
            ):
                caveat = f" ({view.caveat})" if view.caveat and index == 0 else ""
                found.append(types.CodeLens(where, offer.as_command(offer.lens + caveat)))
    return found


def actions(
    workspace: Workspace, document: Document, params: types.CodeActionParams
) -> list[types.CodeAction]:
    only = params.context.only
    if only and not any(kind in ("", types.CodeActionKind.QuickFix) for kind in only):
        return []
    # A light bulb on every line of every pinned function would be noise.
    invoked = params.context.trigger_kind != types.CodeActionTriggerKind.Automatic
    start, end = params.range.start.line, params.range.end.line
    found: list[tuple[Offer, types.Range | None]] = []
    views = workspace.views(document)
    for view in views:
        changed_here = False
        for outcome, where in _placed(view):
            site = outcome.function.site if outcome.function and invoked else None
            if start <= where.end.line + (site.last_line - site.line if site else 0) and (
                where.start.line <= end
            ):
                changed_here |= outcome.verdict in ACCEPTABLE
                if invoked or outcome.verdict is not Verdict.HELD or outcome.moved_to:
                    found += [(offer, where) for offer in offers(view.watch, outcome)]
        if changed_here:
            found += [(offer, None) for offer in _accept_all(view)]
    if watch := workspace.watches.get(document.file):
        ruler = Ruler(document, workspace.client.encoding, ())
        for outcome, where in diagnostics.homeless_in_pin(watch, ruler):
            if start <= where.start.line <= end:
                found += [(offer, where) for offer in offers(watch, outcome)]
    folder = workspace.folder_of(document.path)
    if invoked and folder and not any(each.folder is folder for each in workspace.watches.values()):
        found.append((Offer("Pin this project with ladderpin", "", PIN, {"uri": folder.uri}), None))
    ours = [each for each in params.context.diagnostics if each.source == diagnostics.SOURCE]
    return [
        types.CodeAction(
            title=printable(offer.title),
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[each for each in ours if each.range == where] or None,
            command=offer.as_command(offer.title),
        )
        for offer, where in found
    ]


def _accept_all(view: View) -> Iterator[Offer]:
    result, covered = view.watch.result, 1
    everywhere = result.report.outcomes if result and not view.watch.busy else ()
    for place, outcomes in (("this file", view.outcomes), ("the project", everywhere)):
        changed = [each for each in outcomes if each.verdict in ACCEPTABLE]
        if len(changed) > covered:
            covered = len(changed)
            argument = {
                "pin": view.watch.folder.uri_of(view.watch.pin_path),
                "changes": {each.ref: answers_digest(each) for each in changed},
                "prompt": printable(", ".join(name_of(each.current_ref) for each in changed)),
            }
            yield Offer(f"Accept all {covered} changes in {place}…", "", ACCEPT_ALL, argument)
