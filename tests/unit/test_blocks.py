"""The text of a pin file: it holds anything, reads well, and says what is wrong with it."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ladderpin_lsp.model.errors import PinError
from ladderpin_lsp.model.outline import Declaration, ModuleOutline
from ladderpin_lsp.model.pin import DETERMINISTIC, REPLAYED, Entry, Example, Fitted, Reason
from ladderpin_lsp.model.protocol.suite import INNER, CallInTest, DataFiles
from ladderpin_lsp.model.refusals import Refusal, RefusalKind
from ladderpin_lsp.model.strength import Rating
from ladderpin_lsp.model.tested import OUTDATED, PinnedTest
from ladderpin_lsp.model.tested import Tested as UnderTests
from ladderpin_lsp.pinfile.contents import Block, Contents, Header
from ladderpin_lsp.pinfile.draft import in_order
from ladderpin_lsp.pinfile.folder.files import name_for
from ladderpin_lsp.pinfile.formats import MAIN, Stored
from support.project import REPOSITORY

PATH, REF, FILE = Path("behaviour.pin.json"), "app.py::f", "app.py.pin"
HEADER = Header(is_full=True, lists_methods=True, lists_classes=True)


def files_of(blocks):
    return Stored(PATH, {}, may_be_blank=True).changes_for(Contents(HEADER, blocks))


def entry(rungs=(), **parts):
    calls, answers = [call for call, _ in rungs], [f"F:{answer}" for _, answer in rungs]
    fitted = Fitted(tuple(calls), tuple(answers)) if rungs else None
    return Entry(REF, "python", 0, "", (), DETERMINISTIC, REPLAYED, **{"fitted": fitted, **parts})


TRAPS = [
    "$it",
    "$rows",
    "world.row(A); ",
    " but ",
    " -> ",
    "  # given",
    "test: ",
    "~",
    "end",
    "\n",
    "\r",
    "<<<<<<< ",
    "%2C",
]
PIECES = [*"()[]{}'\", |^", ", ", "; ", "a=1", "b=2", "c: 3", "Cart(size=1, tax=2, kind=3, to=4)"]
pieces = st.sampled_from([*TRAPS, *PIECES, "'a text that is long enough to get a name'"])
texts = st.lists(pieces | st.characters(), max_size=14).map("".join)
texts = texts.filter(
    lambda text: text == text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
)
filled = texts.filter(bool)
words = st.lists(texts, max_size=3).map(tuple)
fields = st.dictionaries(texts, words, max_size=3)
data_files = st.lists(
    filled.map(lambda name: f"data/{name.encode('utf-8', 'replace').hex()}+ ,"), max_size=4
)


@st.composite
def blocks(draw):
    repeated = draw(filled) * draw(st.integers(1, 20))
    long = st.tuples(filled, st.sampled_from(["", repeated])).map(", ".join)
    rungs = draw(st.dictionaries(long, long, min_size=1, max_size=4))
    origins = st.sampled_from(["given", "example"]) | filled.map(lambda it: f"from t.py::{it}")
    fitted = Fitted(
        tuple(rungs),
        tuple(f"F:{answer}" for answer in rungs.values()),
        draw(fields),
        draw(texts),
        draw(words),
        origins={call: draw(origins) for call in list(rungs)[1:]},
        rating=draw(st.none() | st.just(Rating(1, 2))),
        unreached=draw(st.sampled_from([None, {}, {3: "ab12"}])),
    )
    calls = st.builds(CallInTest, long, long.map("F:".__add__), st.sampled_from([1, 2, INNER]))
    data = st.builds(DataFiles, data_files.map(tuple), data_files.map(tuple))
    tests = st.builds(PinnedTest, texts, st.lists(calls, max_size=2).map(tuple), data)
    names = texts.map("tests/test_a.py::".__add__)
    tested = UnderTests(
        draw(st.dictionaries(names, tests, min_size=1, max_size=3)), fields=draw(fields)
    )
    example = st.none() | st.builds(Example, filled, texts, texts, texts, texts)
    return Block(
        entry=entry(fitted=fitted, tested=draw(st.sampled_from([None, tested]))),
        reasons=tuple(draw(st.lists(st.builds(Reason, texts, texts, texts, example), max_size=2))),
        cause=draw(st.sampled_from(["", "app.py::g", "other.py::g"])),
        declaration=Declaration("def", ("a", "b"), (), "shape", ("b", ".a"), "-" * 9 + "x", "code"),
    )


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(blocks(), texts)
def test_whatever_a_block_holds_is_read_back(block, why):
    written = {
        "app.py": Block(module=ModuleOutline("code", ("os.path", "re"), ("yaml",))),
        REF: block,
        "app.py::g": Block(refusal=Refusal(why, RefusalKind.STOPPED), is_left=True),
    }
    files = files_of(written)
    assert Stored(PATH, files).contents.blocks == written
    with_crlf = {name: data.replace(b"\n", b"\r\n") for name, data in files.items()}
    assert Stored(PATH, with_crlf).contents.blocks == written
    assert all(line == line.rstrip() for line in files[FILE].decode().split("\n"))


@pytest.mark.parametrize("name", ["format1/behaviour", "format1/shop", "format2/behaviour"])
def test_an_earlier_pin_is_whole_in_format_3(name):
    old = Stored(PATH, {MAIN: (REPOSITORY / f"tests/data/{name}.pin.json").read_bytes()})
    new = Stored(PATH, old.changes_for(old.contents))
    assert new.is_a_folder and new.contents.blocks == old.contents.blocks
    assert new.changes_for(new.contents) == {}


def test_rows_that_rungs_share_are_named_once():
    rows = "world.row(Check, name='Nightly backup', period=86400); world.row(Check, name='b')"
    request = "POST /checks/1/pause/ form={'reason': 'holidays'}"
    rungs = [(f"{rows}; {request} user={user!r}", "200") for user in ("owner", "other", "staff")]
    lines = files_of({REF: Block(entry(rungs))})[FILE].decode().splitlines()
    assert lines[:3] == ["def f", f"  $rows = {rows}", f"  $rows; {request} user='owner' -> 200"]


def test_an_object_shows_only_what_sets_it_apart():
    usual = "kind='nightly backup', owner='ada@example.org', period=86400, size={}"
    rungs = [(f"f({size})", f"Job({usual.format(size)})") for size in (1, 2, 3)]
    assert files_of({REF: Block(entry(rungs))})[FILE].decode().splitlines()[1:4] == [
        f"  $Job = {usual.format(1)}",
        "  f(1) -> Job($Job)",
        "  f(2) -> Job($Job but size=2)",
    ]


def test_a_test_that_failed_at_an_accept_says_so():
    tested = UnderTests({"t.py::test_f": PinnedTest(OUTDATED, ())})
    blocks = {REF: Block(entry([("f(1)", "2")], tested=tested))}
    files = files_of(blocks)
    assert "  test (failing): t.py::test_f" in files[FILE].decode().splitlines()
    assert Stored(PATH, files).contents.blocks == blocks


SOUND = "def f\n  f(1) -> 2\n  test: t.py::test_f\n  ~ | r=1/1 | t=ab12\n\nend\n"
DAMAGE = [
    ("end\n", "", 4, "cut short"),
    ("f(1) -> 2", "f(1)", 2, "not CALL -> ANSWER"),
    ("  f(1) -> 2\n", "", 3, "do not match"),
    ("  ~ | r=1/1 | t=ab12\n", "", 3, "do not match"),
    ("t=ab12", "t=ab12,cd34", 4, "do not match"),
    ("def f", "fed f", 1, "starts with `def`"),
    ("t.py::", "../t.py::", 3, "outside the project"),
    ("t=ab12", "t=ab12 d=../secret", 4, "outside the project"),
    ("\nend", "\ndef f\n\nend", 6, "two blocks"),
    ("  f(1)", "=======\n  f(1)", 2, "merge-conflict markers"),
]


@pytest.mark.parametrize(("old", "new", "line", "cause"), DAMAGE)
def test_a_damaged_file_is_named_with_its_line(old, new, line, cause):
    files = {MAIN: b'{"ladderpin": 3, "format": 3}', FILE: SOUND.encode()}
    assert Stored(PATH, files).contents.blocks[REF].entry.size == 2
    with pytest.raises(PinError, match=f"behaviour.pin/app.py.pin:{line}: .*{cause}"):
        Stored(PATH, {**files, FILE: SOUND.replace(old, new).encode()})


def test_a_long_list_of_data_files_is_one_file_and_a_pin_opens_without_it():
    data = DataFiles(tuple(f"tests/data/{number}.txt" for number in range(5)))
    tests = {f"t.py::test_{name}": PinnedTest("ab12", (), data) for name in "ab"}
    files = files_of({REF: Block(entry(tested=UnderTests(tests)))})
    (name,) = (name for name in files if b"tests/data/3.txt" in files[name])
    assert name.endswith(".list") and files.pop(name)
    kept = Stored(PATH, files).contents.blocks[REF].entry.tested.tests
    assert [test.data_files.own for test in kept.values()] == [(), ()]


@pytest.mark.parametrize(
    "path", ["../a.py", "a/../../b.py", "/a.py", "C:/a.py", ".git/a.py", "a%2E.py"]
)
def test_no_source_path_leads_out_of_the_folder(path):
    assert not {"", ".", "..", ".git", "C:"} & {*name_for(path).split("/")}
    blocks = {path: Block(module=ModuleOutline("code"))}
    assert Stored(PATH, files_of(blocks)).contents.blocks == blocks


def test_a_new_block_follows_its_neighbour_in_the_code_and_no_other_moves():
    earlier, code = ["a::x", "a::y", "b::x"], ["a::first", "a::y", "a::new", "a::x", "b::x"]
    assert in_order({*code, "a"}, earlier, code) == [
        "a",
        "a::first",
        "a::x",
        "a::y",
        "a::new",
        "b::x",
    ]
