"""Whatever our parsers are given, they read it or refuse it in their own words."""

import ast
import contextlib
import dataclasses
import json
import tempfile
from pathlib import Path
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from ladderpin_lsp.agent.analysis.incremental_parse import reparse
from ladderpin_lsp.evidence.manifest import MANIFEST, Manifest, Record
from ladderpin_lsp.model import calls
from ladderpin_lsp.model.answers.codes import ARROW
from ladderpin_lsp.model.errors import LadderpinError, PinError
from ladderpin_lsp.model.protocol import wire
from ladderpin_lsp.pinfile.contents import pin_of
from ladderpin_lsp.pinfile.draft import Draft
from ladderpin_lsp.pinfile.formats import MAIN, Stored
from support.project import REPOSITORY

fuzz = settings(max_examples=300, derandomize=True, deadline=None, database=None)
PATH = Path("behaviour.pin.json")
EARLIER = [{MAIN: (REPOSITORY / f"tests/data/format{n}" / PATH).read_bytes()} for n in (1, 2)]
PINS = [*EARLIER, *(it.changes_for(it.contents) for it in (Stored(PATH, e) for e in EARLIER))]
RECORD = {each.name: "tests/a.py::f" for each in dataclasses.fields(Record)}
MANIFEST_BYTES = json.dumps({"format": 1, "findings": {"ab12": RECORD}}).encode()
MESSAGES = wire.MESSAGES

texts = st.text(st.characters(), max_size=12) | st.sampled_from(
    ["a -> b", "a.py::f", "../a", "'\\"]
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


@st.composite
def spliced(draw, data):
    start = draw(st.integers(0, len(data)))
    return data[:start] + draw(st.binary(max_size=6)) + data[start + draw(st.integers(0, 40)) :]


@st.composite
def reshaped(draw, data):
    """Valid JSON, with one value replaced or removed."""
    document = owner = json.loads(data)
    while True:
        key = draw(st.sampled_from(list(owner) if type(owner) is dict else range(len(owner))))
        if type(owner[key]) not in (dict, list) or not owner[key] or not draw(st.integers(0, 4)):
            break
        owner = owner[key]
    if draw(st.integers(0, 4)):
        owner[key] = draw(json_values)
    else:
        del owner[key]
    return json.dumps(document).encode()


def damaged(data):
    return spliced(data) | reshaped(data)


@st.composite
def with_other_lines(draw, data):
    """As a hand or a merge may leave a file: with a line lost, doubled, moved or indented."""
    lines = data.split(b"\n")
    places = st.integers(0, len(lines) - 2)
    line = lines.pop(draw(places)) if draw(st.booleans()) else lines[draw(places)]
    if draw(st.integers(0, 3)):
        lines.insert(draw(places), b" " * draw(st.integers(0, 3)) + line)
    return b"\n".join(lines)


@st.composite
def damaged_pins(draw):
    files = draw(st.sampled_from(PINS))
    name = draw(st.sampled_from(sorted(files)))
    data = files[name]
    return {**files, name: draw(spliced(data) | (with_other_lines if name else reshaped)(data))}


@settings(fuzz, max_examples=1500)
@given(damaged_pins())
def test_a_pin_that_opens_can_be_edited_and_opened_again(files):
    try:
        stored = Stored(PATH, files)
    except PinError as error:
        assert error.cause and (error.line or error.path == PATH or ".list" in error.path.name)
        return
    draft = Draft(stored.contents)
    for ref in pin_of(stored.contents).entries:
        draft.give_reason(ref, "why", was=ref)
    written = {**files, **stored.changes_for(draft.contents())}
    again = Stored(PATH, {name: data for name, data in written.items() if data is not None})
    assert pin_of(again.contents).entries == pin_of(stored.contents).entries


@fuzz
@given(damaged(MANIFEST_BYTES))
def test_a_manifest_never_names_a_file_outside(data):
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(LadderpinError):
        root = Path(folder).resolve()
        (root / "tests").mkdir()
        (root / MANIFEST).write_bytes(data)
        manifest = Manifest(root)
        for key, record in manifest.records.items():
            assert (root / record.file).resolve().is_relative_to(root)
            assert not manifest.is_bound(key)


names = st.sampled_from(["f", "Cart", "timezone.utc"])
atoms = st.none() | st.booleans() | st.integers() | st.floats() | texts | st.binary(max_size=6)
values = st.recursive(
    atoms | st.builds(calls.Ref, names) | st.sets(st.integers() | texts, min_size=1, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(texts, inner, max_size=3)
        | st.builds(calls.Call, names, st.tuples(inner), st.fixed_dictionaries({"k": inner}))
    ),
    max_leaves=8,
)


@fuzz
@given(values, st.booleans())
def test_a_call_has_one_spelling_on_one_line(value, method):
    call = calls.Call("f", (value,))
    script = calls.Script(call, calls.Call("Cart"), (call,)) if method else calls.Script(call)
    spelled = calls.spell_script(script)
    assert calls.spell_script(calls.parse_script(spelled)) == spelled
    assert spelled.isprintable() and ARROW not in spelled


TOKENS = "f x . ( ) [ ] { } , : ; = * ** - 1 1j 'a' f'{x}' lambda for in if ... __class__ \0 \ud800"


@settings(fuzz, max_examples=1500)
@given(st.lists(st.sampled_from(TOKENS.split(" ")), max_size=6), st.sampled_from(["{}", "f({})"]))
def test_any_text_is_plain_data_or_refused(tokens, form):
    with contextlib.suppress(calls.Unsupported):
        script = calls.parse_script(form.format(" ".join(tokens)))
        plain = (*calls.ATOMS, list, tuple, set, dict, calls.Ref, calls.Call)
        assert all(type(each) in plain for each in calls.walk([script.call, script.receiver]))


PIECES = (
    *(
        "a = 1",
        "b = 2; c = 3",
        "def f():\n    return 1",
        "    return 2",
        "@f",
        "@(\n f)\nclass C: pass",
    ),
    *(
        "if a:\n    pass",
        "else:\n    pass",
        "s = '''",
        "'''",
        "d = (",
        "1)",
        "e = 1 \\",
        "# no",
        "",
    ),
)


@settings(fuzz, max_examples=1500)
@given(st.data())
def test_parsing_only_the_edit_gives_the_same_tree(data):
    whole = [each for each in PIECES if each[:1] in ("a", "b", "#", "") or "\n" in each[5:]]
    old = "\n".join(data.draw(st.lists(st.sampled_from(whole), max_size=7))).replace("else", "if b")
    lines, at = old.split("\n"), data.draw(st.integers(0, old.count("\n")))
    lines[at : at + data.draw(st.integers(0, 2))] = data.draw(
        st.lists(st.sampled_from(PIECES), max_size=2)
    )
    if again := reparse(old, ast.parse(old), new := "\n".join(lines)):
        both = (again, ast.parse(new))
        assert len({ast.dump(each, include_attributes=True) for each in both}) == 1


def of_type(hint):
    origin, parts = getattr(hint, "__origin__", None), get_args(hint)
    if dataclasses.is_dataclass(hint):
        return st.builds(hint, **{f.name: of_type(f.type) for f in dataclasses.fields(hint)})
    if origin is tuple:
        return st.lists(of_type(parts[0]), max_size=2).map(tuple)
    if origin is dict:
        return st.dictionaries(st.text(max_size=3), of_type(parts[1]), max_size=2)
    if parts:
        return st.none() | of_type(parts[0])
    return st.floats(allow_nan=False) if hint is float else st.from_type(hint)


@fuzz
@given(st.sampled_from(MESSAGES).flatmap(of_type), st.data())
def test_a_message_survives_the_wire_and_a_damaged_one_is_refused_or_whole(message, data):
    line = wire.encode(message)
    assert wire.decode(line) == message and line.count(b"\n") == 1
    with contextlib.suppress(wire.WireError):
        assert type(wire.decode(data.draw(damaged(line)))) in MESSAGES
