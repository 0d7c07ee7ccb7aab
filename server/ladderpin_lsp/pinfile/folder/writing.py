"""Spells the blocks of one source file as the text of its pin file."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping

from ...model.answers.codes import FITTED, text_of
from ...model.outline import CLASS, FUNCTION, is_file
from ...model.pin import DETERMINISTIC, FROM, Entry, Fitted, Reason
from ...model.refs import PYTHON, name_of, path_of
from ...model.refusals import RefusalKind
from ...model.tested import OUTDATED, Tested
from ..contents import Block, Header
from . import data_lists, layout, repeats, syntax
from .layout import INDENT
from .notes import Notes, members_shown_in, notes, write_line, write_unreached
from .rungs import Rung, write_rung
from .words import write_text, write_word, write_words


def write_file(blocks: Iterable[tuple[str, Block]], header: Header) -> str:
    texts = (_block_text(name, block, header) for name, block in blocks)
    return "\n\n".join([*texts, syntax.END]) + "\n"


def _block_text(name: str, block: Block, header: Header) -> str:
    kind = block.declaration.kind if block.declaration else FUNCTION
    title = syntax.MODULE if is_file(name) else f"{kind} {write_text(name_of(name))}"
    groups = _rungs_by_test(block.entry) if block.entry else {}
    shown = members_shown_in(FITTED + rung.answer for rungs in groups.values() for rung in rungs)
    lines = [
        *_rung_lines(groups, block.entry.tested if block.entry else None),
        *_other_lines(name, block),
        *(line for reason in block.reasons for line in _reason_lines(name, reason)),
        write_line([_declaration_notes(block, header), *_ladder_notes(block)], shown),
    ]
    return "\n".join([title, *(INDENT + line for line in lines if line != "~")])


def _rung_lines(groups: Mapping[str, list[Rung]], tested: Tested | None) -> Iterator[str]:
    texts = [text for rungs in groups.values() for rung in rungs for text in rung[:2]]
    definitions, short = repeats.with_names(texts)
    for name, text in definitions.items():
        first, *rest = layout.split(text) if len(text) > layout.LONGEST_LINE else [text]
        yield from (f"{name} = {first}", *(INDENT + line for line in rest))
    remaining, last_test = iter(short), ""
    for test, rungs in groups.items():
        if test and tested:
            title = syntax.FAILING_TEST if tested.tests[test].code == OUTDATED else syntax.TEST
            yield f"{title}: {write_text(syntax.after_another_test(test, last_test))}"
            last_test = test
        for _, _, note in rungs:
            if note.startswith(FROM):
                origin = note.removeprefix(FROM)
                note, last_test = FROM + syntax.after_another_test(origin, last_test), origin
            lines = write_rung(Rung(next(remaining), next(remaining), note))
            yield from (INDENT * bool(test) + line for line in lines)


def _rungs_by_test(entry: Entry) -> dict[str, list[Rung]]:
    """The fitted ones come first, under no test."""
    fitted = entry.fitted or Fitted((), ())
    pairs = zip(fitted.calls, map(text_of, fitted.answers))
    groups = {"": [Rung(call, answer, fitted.origins.get(call, "")) for call, answer in pairs]}
    for name, test in entry.tested.tests.items() if entry.tested else ():
        groups[name] = [
            Rung(call.call, text_of(call.answer), syntax.note_of_a_turn(call.turn))
            for call in test.calls
        ]
    return groups


def _other_lines(name: str, block: Block) -> Iterator[str]:
    entry, refusal, path = block.entry, block.refusal, path_of(name)
    if entry and entry.vector:
        runs = ((code, len(list(same))) for code, same in itertools.groupby(entry.vector))
        codes = (
            write_word(code, keeping=",:") + (f"^{times}" if times > 1 else "")
            for code, times in runs
        )
        yield f"shared: {write_word(entry.ladder)} {' '.join(codes)}"
    if refusal:
        kind = "" if refusal.kind is RefusalKind.OTHER else f" ({refusal.kind.value})"
        yield f"not pinned{kind}: {write_text(refusal.text)}"
    if block.is_left:
        yield "left: its search is still to come"
    if block.cause:
        yield f"cause: {write_text(syntax.within(block.cause, path))}"
    for names in block.renamed.items():
        old, now = (write_word(syntax.within(name, path), keeping=":") for name in names)
        yield f"renamed: {old} -> {now}"
    if block.declaration and block.declaration.kind == CLASS:
        yield from (f"has: {write_text(member)}" for member in block.declaration.members)
    if block.module:
        for _, imports in itertools.groupby(block.module.imports, lambda it: it.split(".")[0]):
            yield f"imports: {write_words(imports)}"


def _reason_lines(name: str, reason: Reason) -> Iterator[str]:
    when = write_word(reason.when, keeping=":").replace("(", "%28").replace(")", "%29")
    yield f"{write_word(reason.action)} ({when}): {write_text(reason.text)}"
    example = vars(reason.example) if reason.example else {}
    details = {key: example[key] for key in syntax.PARTS_OF_AN_EXAMPLE if example.get(key)}
    if reason.was not in ("", name):
        details[syntax.FORMERLY] = reason.was
    yield from (f"{INDENT}{key}: {write_text(text)}" for key, text in details.items())


def _unless(text: str, usual: str = "") -> str | None:
    return None if text == usual else write_word(text)


def _declaration_notes(block: Block, header: Header) -> Notes:
    found: dict[str, str | None] = {}
    if module := block.module:
        found.update(c=write_word(module.code), o=write_words(module.optional) or None)
    if declaration := block.declaration:
        found.update(
            c=_unless(declaration.code),
            s=write_word(declaration.shape),
            k=_unless(syntax.short_sketch(declaration.sketch)),
            p=None if declaration.kind == CLASS else write_words(declaration.members) or None,
            b=write_words(declaration.bases) or None,
            u=write_words(syntax.with_numbered_members(declaration)) or None,
        )
    if entry := block.entry:
        is_python = entry.language == PYTHON
        found.update(
            a=str(entry.arity) if entry.vector else None,
            f=write_words(text for pair in entry.float_digests.items() for text in pair) or None,
            l=_unless(entry.language, PYTHON),
            v=_unless(entry.python, header.python if is_python else ""),
            o=_unless(entry.system, header.system if is_python else ""),
            d=_unless(entry.determinism, DETERMINISTIC),
            w=_unless(entry.determinism_detail, syntax.usual_detail(entry)),
        )
    return notes(None, **found)


def _ladder_notes(block: Block) -> Iterator[Notes]:
    code = block.declaration.code if block.declaration else ""
    fitted, tested = (block.entry.fitted, block.entry.tested) if block.entry else (None, None)
    yield _fitted_notes(fitted, code) if fitted else notes()
    yield _tested_notes(tested, code) if tested else notes()


def _fitted_notes(fitted: Fitted, code: str) -> Notes:
    return notes(
        fitted.fields,
        c=_unless(fitted.code, code),
        r=f"{fitted.reached}/{fitted.lines}",
        m=f"{fitted.rating.caught}/{fitted.rating.edits}" if fitted.rating else None,
        h=f"{rating.shown}/{rating.parts}" if (rating := fitted.rating) and rating.parts else None,
        n=write_unreached(fitted.unreached),
        e=write_words(fitted.effects) or None,
        x="" if fitted.expired else None,
        v=write_words(fitted.to_upgrade) or None,
    )


def _tested_notes(tested: Tested, code: str) -> Notes:
    def data(which: str) -> str | None:
        lists = (getattr(test.data_files, which) for test in tested.tests.values())
        mentions = list(map(data_lists.write_mention, lists))
        return syntax.with_dittos(mentions) if any(mentions) else None

    return notes(
        tested.fields,
        c=_unless(tested.code, code),
        t=write_words(test.code for test in tested.tests.values()),
        g=_unless(tested.tables),
        n=write_unreached(tested.unreached),
        e=write_words(tested.effects) or None,
        d=data("own"),
        i=data("on_import"),
    )
