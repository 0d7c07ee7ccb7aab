"""`ladderpin diff`, on real repositories."""

import re

import pytest

from support import tools
from support.project import FEE, FEE_EDITED, GLOBBED, SLUG, SLUG_EDITED, TRIPLE

DISPATCH = """
    class Tariff:
        def apply(self, kind, n):
            return getattr(self, f"_for_{kind}")(n)
        def _for_night(self, n):
            return n * 2
    def rate(n: int):
        return Tariff().apply("night", n)
"""
RATE = "def rate(n: int):\n    return n * K\n"
MEMBERS = "import enum\nclass E(enum.IntEnum):\n    A = enum.auto()\n    B = enum.auto()\nK = E.A\n"
ON_IMPORT = {
    "order": (MEMBERS + RATE, "A = enum.auto()\n    B", "B = enum.auto()\n    A"),
    "condition": ("ON = True\nif ON:\n    K = 2\nelse:\n    K = 3\n" + RATE, "True", "False"),
    "global": ("def _load():\n    global K\n    K = 2\n_load()\n" + RATE, "2", "3"),
}
PATTERN = "import re\ndef rate(name: str):\n    return bool(re.fullmatch('[a-z_]+', name))\n"


def outcomes(project, *arguments, expect, **options):
    found = project.json("diff", *arguments, expect=expect, **options)["outcomes"]
    return {each["ref"].removeprefix("src/"): each for each in found}


def snapshot(project):
    return {name: (project.root / name).read_bytes() for name in project.files()}


def test_three_results_are_kept_apart_and_nothing_is_touched(project):
    now = "import os\ndef now(x):\n    return os.cpu_count() + 1\n"
    project.commit({"app.py": FEE + SLUG, "b.py": TRIPLE.replace("(n)", "(n: int)"), "c.py": now})
    project.write({"app.py": FEE_EDITED + SLUG, "c.py": now.replace("1", "2")})
    project.write({"b.py": "def triple(n: int):\n    return n + n + n\n"}).git("add", "src/b.py")
    before = snapshot(project)
    found = outcomes(project, expect=1)
    assert snapshot(project) == before
    states = {ref: each["state"] for ref, each in found.items()}
    assert states == {"app.py::fee": "changed", "b.py::triple": "held", "c.py::now": "unprobeable"}
    assert found["app.py::fee"]["detail"] == "fee(73519) was 7351, now 0"
    assert "inputs; they reached every edited line" in found["b.py::triple"]["detail"]
    assert "the machine" in found["c.py::now"]["detail"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(
            {"app.py": "RATES = {'eu': 20, 'uk': 5}\ndef rate(place):\n    return RATES[place]\n"},
            {"app.py": "RATES = {'eu': 20, 'uk': 6}\ndef rate(place):\n    return RATES[place]\n"},
            id="table",
        ),
        pytest.param(
            {
                "fees.py": FEE,
                "app.py": "from fees import fee\ndef rate(n: int):\n    return n + fee(n)\n",
            },
            {"fees.py": FEE_EDITED},
            id="helper in another file",
        ),
        *(
            pytest.param({"app.py": source}, {"app.py": source.replace(old, new)}, id=name)
            for name, (source, old, new) in ON_IMPORT.items()
        ),
        pytest.param(
            {"app.py": GLOBBED, "rates/eu.txt": "20"}, {"rates/eu.txt": "21"}, id="globbed data"
        ),
        pytest.param(
            {"app.py": DISPATCH},
            {"app.py": DISPATCH.replace("n * 2", "n * 3")},
            id="method found by getattr",
        ),
        pytest.param(
            {"app.py": PATTERN},
            {"app.py": PATTERN.replace("z_]", "z_~]")},
            id="one more character in a pattern",
        ),
        pytest.param(
            {"app.py": "async def rate(n: int):\n    return n\n"},
            {"app.py": "async def rate(n: int):\n    return min(n, 90_000)\n"},
            id="async",
        ),
        pytest.param(
            {"app.py": "def rate(text: str):\n    yield from text.split(',')\n"},
            {"app.py": "def rate(text: str):\n    yield from filter(None, text.split(','))\n"},
            id="generator",
        ),
    ],
)
def test_a_change_is_found_and_gets_a_test(project, old, new):
    report = project.commit(old).write(new).json("diff", "--evidence", expect=1)
    (card,) = (each for each in report["cards"] if each["ref"] == "src/app.py::rate")
    assert (card["status"], card["regression"]["status"]) == ("supported", "generated")


def test_wording_and_wrong_types_are_not_findings(project):
    old = """
        def greet(name: str):
            if not name:
                raise ValueError("empty")
            return "Hi " + name
    """
    new = old.replace("empty", "a name is needed").replace('"Hi " + name', 'f"Hi {name}"')
    assert outcomes(project.commit(old).write(new), expect=0)["app.py::greet"]["state"] == "held"


def test_items_of_the_wrong_shape_are_not_findings(project):
    old = """
        from itertools import chain, repeat, starmap
        def expand(items):
            return list(chain.from_iterable(repeat(item, times) for item, times in items))
    """
    project.write({"../README.md": "```python\nexpand([('a', 2)])\n```\n"})
    new = old.replace("repeat(item, times) for item, times in items", "starmap(repeat, items)")
    new = new.replace("list(chain.from_iterable(", "iter(chain.from_iterable(")
    project.commit(old.replace("list(chain", "iter(chain")).write(new)
    assert outcomes(project, expect=0)["app.py::expand"]["state"] == "held"


def test_lines_that_no_input_reached_are_told(project):
    old = "import zlib\ndef f(text: str):\n    return len(text)\n"
    guard = "    if zlib.crc32(text.encode('utf-8', 'replace')) == 5:\n        return -1\n"
    project.commit(old).write(old.replace("    return", guard + "    return"))
    assert "reached 1 of 2 edited lines" in outcomes(project, expect=0)["app.py::f"]["detail"]


def test_a_revision_and_paths(project):
    project.commit({"app.py": SLUG, "b.py": FEE}).commit(
        {"app.py": SLUG_EDITED, "b.py": FEE_EDITED}
    )
    assert "No function differs" in project.run("diff").stdout
    assert list(outcomes(project, "HEAD~1", "src/b.py", expect=1)) == ["b.py::fee"]


def test_a_side_effect_that_grew_is_a_look(project, outside):
    write = f"    open({str(outside / 'ledger')!r}, 'w').close()\n"
    project.commit(FEE).write(FEE.replace("    return", write + "    return"))
    assert "grew a side effect" in outcomes(project, expect=0)["app.py::fee"]["detail"]


def test_no_repository_or_revision(project, tmp_path):
    done = project.write(FEE).run("diff", expect=2, GIT_CEILING_DIRECTORIES=str(tmp_path))
    assert "not a git repository" in done.stderr
    assert "no revision nowhere" in project.commit().json("diff", "nowhere", expect=2)["error"]


def test_without_fork_and_on_the_oldest_python(project):
    project.commit(FEE).write(FEE_EDITED)
    flags = ("--python", tools.python("3.9"), "--evidence")
    (card,) = project.json("diff", *flags, expect=1, LADDERPIN_START_METHOD="spawn")["cards"]
    assert card["runtime"]["python"].startswith("3.9.")
    assert card["regression"]["status"] == "generated"


def test_a_sequence_of_calls_and_a_dropped_copy_are_found(project):
    source = """
        class Recent:
            def __init__(self):
                self._items = {}
            def put(self, key: str) -> None:
                self._items[key] = True
                if len(self._items) > 3:
                    del self._items[next(iter(self._items))]
            def has(self, key: str) -> bool:
                return key in self._items
        def names(given: list[str]):
            return list(given)
        """
    project.commit(source).write(source.replace("> 3", "> 4").replace("list(given)", "given"))
    found = outcomes(project, "--seconds", "30", expect=1)
    assert found["app.py::Recent.put"]["detail"].count("x.put(") == 4
    assert found["app.py::names"]["detail"].endswith("was separate, now shared with argument 1")


def test_any_type_is_meant_where_the_edit_asks_about_types(project):
    source = """
        class Tags:
            def __init__(self, tags: list[str]):
                self.tags = set(tags)
            def __eq__(self, other):
                return self.tags == (other.tags if type(other) is Tags else set(other))
        def cell(n):
            return "%d" % (n + 0)
        def pick(rows: list[int], at: int, *more, **options):
            return rows[at]
        """
    edited = (
        source.replace("else set(other))", "else hasattr(other, '__iter__') and set(other))")
        .replace('return "%d"', 'return str(n) if isinstance(n, bool) else "%d"')
        .replace("rows[at]", "rows[int(at) if isinstance(at, str) else at]")
    )
    found = outcomes(project.commit(source).write(edited), "--seconds", "10", expect=1)
    assert found["app.py::Tags.__eq__"]["detail"].endswith("raised TypeError, now False")
    assert re.match(r"cell\((True|False)\) was '[01]', now", found["app.py::cell"]["detail"])
    assert "raised TypeError, now" in found["app.py::pick"]["detail"]


def test_the_end_of_a_long_answer_and_an_object_of_a_subclass_are_reached(project):
    source = """
        def table():
            return [0] * 9000 + [11]
        class Price:
            rate = 1
            def __init__(self, net: int, parts: int = 1, label: str = ""):
                self.net = net
            def gross(self):
                return self.net * self.rate
        class Luxury(Price):
            rate = 3
        """
    edited = source.replace("11", "12").replace("* self.rate", "* self.rate ** 2")
    found = outcomes(project.commit(source).write(edited), expect=1)
    assert found["app.py::table"]["state"] == "changed"
    assert "Luxury(" in found["app.py::Price.gross"]["detail"]


def test_a_sequence_that_differs_for_another_method_does_not_accuse_this_one(project):
    source = """
        class Recent:
            def __init__(self):
                self._items = {}
            def __setitem__(self, key: str, value: int) -> None:
                self._items[key] = value
                if len(self._items) > 3:
                    del self._items[next(iter(self._items))]
            def has(self, key: str) -> bool:
                return key in self._items
            def kind(self) -> str:
                return "re" + "cent"
        """
    edited = source.replace("> 3", "> 4").replace('"re" + "cent"', '"recent"')
    found = outcomes(project.commit(source).write(edited), "--seconds", "5", expect=1)
    assert found["app.py::Recent.__setitem__"]["state"] == "changed"
    for other in (found["app.py::Recent.kind"], found["app.py::Recent.__init__"]):
        assert other["state"] == "held", other["detail"]
    assert "runs of calls were not compared" in found["app.py::Recent.__init__"]["detail"]
