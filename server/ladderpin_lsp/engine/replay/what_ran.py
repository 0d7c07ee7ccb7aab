"""Gathers, for each changed function, the code that its rungs ran and which of that was edited."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence

from ...model.errors import LadderpinError
from ...model.outcomes import Outcome, Verdict
from ...model.outline import is_file, last_word
from ...model.paths import PYTEST_CONFIGURATIONS, is_test_data
from ...model.reads import files_in
from ...model.refs import is_within, path_of
from ...syntax.shapes import word_of
from ...verdicts.causes import Edits, was_edited
from ...verdicts.compare import rungs_of
from ...verdicts.reach import declarations_of
from ...verdicts.renames.following import Following
from ..inventory.edit_ages import ages_of
from ..inventory.inventory import Inventory
from ..inventory.outlines import outline_in, with_shapes
from ..project import git


def edits_behind(inventory: Inventory, outcomes: Sequence[Outcome]) -> Edits:
    changed = [outcome for outcome in outcomes if outcome.verdict is Verdict.CHANGED]
    pin, renames = inventory.pin, inventory.following.renames
    if not changed or not pin.outline:
        return Edits()
    unedited = [outcome for outcome in changed if not was_edited(outcome, inventory.facts)]
    reached = _reached_by(inventory, unedited) if unedited else {}
    used = {ref for outcome in changed for ref in inventory.facts_of(outcome.current_ref).uses}
    suspects = used.union(*reached.values())
    near = [outcome for outcome in outcomes if outcome.current_ref in suspects]
    has_its_own_code = {
        outcome.current_ref
        for outcome in near
        if outcome.entry and outcome.observation and outcome.entry.has_a_fingerprint
    }
    pinned = {renames.now(ref): ref for ref in pin.outline}
    asked = (suspects - has_its_own_code) & pinned.keys()
    paths = set(map(path_of, asked))
    now = outline_in(with_shapes(inventory.agents, inventory.tree, paths, inventory.task))
    following = Following(pin.outline, now, renames)
    lost = [
        ref
        for ref in pinned.keys() - inventory.following.new.keys()
        if inventory.sees(path_of(ref)) and ref not in inventory.functions
    ]
    edited = {ref for ref in asked if ref in now and not following.is_only_renamed(pinned[ref])}
    edited |= _edited_data(inventory, [name for name in suspects if is_file(name)])
    functions = {outcome.current_ref for outcome in near if was_edited(outcome, inventory.facts)}
    return Edits(
        edited=edited,
        ages=ages_of(inventory, edited | functions),
        gone={ref: _among(lost, ref, inventory.following) for ref in used} if lost else {},
        accepted={outcome.current_ref: pin.causes.get(outcome.ref, "") for outcome in changed},
        reached=reached,
    )


def _is_data(path: str) -> bool:
    is_of_the_tests = is_test_data(path) or path in PYTEST_CONFIGURATIONS
    return not (path.endswith(".py") or is_of_the_tests) and is_within(path, ".")


def _edited_data(inventory: Inventory, paths: Sequence[str]) -> set[str]:
    """Gives the templates and other files that differ from the pin's last commit."""
    with contextlib.suppress(LadderpinError):
        if paths and (commit := inventory.last_commit_of_the_pin):
            return git.edited_since(inventory.project.root, commit, paths)
    return set()


def _among(lost: Sequence[str], ref: str, following: Following) -> list[str]:
    """Those that a function names, and that nothing else of the same name has replaced."""
    words = set(map(word_of, following.new[ref].uses)) if ref in following.new else set()
    named = [each for each in lost if last_word(each) in words]
    declared = set(map(last_word, following.new)) if named else set()
    return [each for each in named if last_word(each) not in declared]


def _reached_by(inventory: Inventory, outcomes: Sequence[Outcome]) -> dict[str, set[str]]:
    """For each, the functions that ran, and the constants and classes that those can have read."""
    declarations = declarations_of(inventory.pin, inventory.following.renames)
    found = {}
    for outcome in outcomes:
        ref, seen = outcome.current_ref, outcome.observation
        facts, rungs = inventory.facts_of(ref), [e for e in rungs_of(outcome) if e.differs]
        assert seen and outcome.entry
        ran, is_complete = {ref}, True
        if seen.fitted:
            ran.update(seen.fitted.ran.refs)
            is_complete = not seen.fitted.ran.has_gaps
        for run in (
            seen.tests.runs[e.test] for e in rungs if seen.tests and e.test in seen.tests.runs
        ):
            ran.update(run.ran)
        ran.update(name for run in (seen.tests.blamed_by if seen.tests else ()) for name in run.ran)
        # Nothing follows the shared ladder, which can only run what the function names.
        if not is_complete or any(rung.index < len(outcome.entry.vector) for rung in rungs):
            ran.update(facts.uses)
        texts = (rung.call + rung.pinned + rung.current.code for rung in rungs)
        words = set(re.findall(r"\w+", " ".join(texts)))
        files = {path for read in seen.reads for path in files_in(read)}
        uses_a_library = not facts.stateless or any(rung.test for rung in rungs)
        found[ref] = declarations.reached(ran, facts.uses, words, files, uses_a_library) - {ref}
        found[ref].update(filter(_is_data, files))
    return found
