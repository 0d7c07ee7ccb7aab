"""What a check says when the code, or a test, has been edited."""

from support.suites import (
    POINTS,
    POINTS_CHANGE,
    POINTS_PROJECT,
    POINTS_TESTS,
    TESTS,
    edit,
    kept,
    not_held,
    pin_with_tests,
    verdicts,
)


def test_an_answer_counts_whether_or_not_the_test_asserts_it(project):
    pin_with_tests(project, POINTS_PROJECT)
    assert kept(project) == {"points": {"test_a_regular": ["points(Card(visits=7)) -> 21"]}}
    assert verdicts(project, PYTHONHASHSEED="9") == {"points": ("held", "")}
    edit(project, "app.py", "* 3", "* 4")
    outcome = project.check()["app.py::points"]
    assert outcome["detail"].startswith(POINTS_CHANGE)
    assert outcome["test"] == "tests/test_app.py::test_a_regular"

    (card,) = project.json("check", "--evidence", expect=1)["cards"]
    assert (card["status"], card["claim"]) == ("supported", POINTS_CHANGE)
    assert card["witness"]["test"] == outcome["test"]
    assert card["replay"] == {"attempts": 3, "matches": 3, "note": ""}

    project.run("accept", "--all", "--reason", "more points")
    assert kept(project)["points"] == {"test_a_regular": ["points(Card(visits=7)) -> 28"]}
    assert not_held(project) == {}


def test_editing_renaming_or_deleting_a_test_is_no_change(project):
    pin_with_tests(project, POINTS_PROJECT)
    pinned = project.pin_files
    for old, new in (
        ("visits = 7", "visits = 8"),
        ('"regular"', '"forged"'),
        ("> 0", "< 0"),
        ("test_a_regular", "test_a_visitor"),
    ):
        project.write(POINTS_PROJECT)
        edit(project, TESTS, old, new)
        assert project.report()["exit"] == 0, new
        assert verdicts(project)["points"][0] in ("held", "expired")
    assert project.pin_files == pinned

    assert "ladderpin update" in project.run("check").stdout
    project.run("update")
    assert list(kept(project)["points"]) == ["test_a_visitor"]
    assert project.accepted == {}
    project.run("check", "--strict")

    project.write({TESTS: None})
    assert "`test_a_visitor`, which is gone" in verdicts(project)["points"][1]


def test_another_test_in_the_file_does_not_hide_a_change(project):
    pin_with_tests(project, POINTS_PROJECT)
    more = "import os\n\ndef helper():\n    return 1\n\ndef test_more():\n    assert helper()\n\n"
    edit(project, TESTS, "def test_a_regular", f"{more}# A comment.\ndef test_a_regular")
    edit(project, "app.py", "* 3", "* 4")
    assert verdicts(project)["points"][1].startswith(POINTS_CHANGE)

    # With its own test edited too, nobody can tell whose doing it is.
    edit(project, TESTS, "> 0", "> 1")
    state, detail = verdicts(project)["points"]
    assert state == "expired" and "its test was edited as well" in detail
    assert "takes a reason" in project.run("update").stdout
    project.run("update", "--reason", "more points")
    assert kept(project)["points"] == {"test_a_regular": ["points(Card(visits=7)) -> 28"]}


MAILER = {
    "app.py": """\
        import logging

        GREETING = "Hello"

        def deliver(address, text):
            raise NotImplementedError

        def clean(address):
            return address.strip()

        def welcome(address):
            deliver(clean(address), GREETING)
        """,
    TESTS: """\
        import app

        def test_welcome(monkeypatch):
            sent = []
            monkeypatch.setattr(app, "deliver", lambda *args: sent.append(args))
            app.welcome(" ada ")
            assert sent == [
                ("ada", "Hello"),
            ]
        """,
}


def test_a_failing_test_blames_the_edited_functions_that_it_ran(project):
    pin_with_tests(project, MAILER)
    failure = '`test_welcome` now fails: `assert sent == [("ada", "Hello")]`'
    edit(project, "app.py", "GREETING)", "GREETING.upper())", "raise Not", "assert 1; raise Not")
    found = not_held(project)
    assert list(found) == ["welcome"] and found["welcome"][1].startswith(failure)

    project.write(MAILER)
    edit(project, "app.py", '"Hello"', '"Hi"')
    assert not_held(project)["welcome"][1].startswith(failure)

    # Where an answer has moved, a harmless edit beside it is not blamed.
    project.write(MAILER)
    edit(project, "app.py", "strip()", "lstrip()", "    deliver(cl", "    pass\n    deliver(cl")
    found = not_held(project)
    assert list(found) == ["clean"] and "`test_welcome` now fails" in found["clean"][1]

    # Once that is accepted, the test that nobody has mended blames no later edit.
    project.run("accept", "--all", "--reason", "keep the end")
    assert "changed" not in {state for state, _ in verdicts(project).values()}


COUNTER = {
    "app.py": """\
        class Counter:
            def __init__(self, seal):
                assert seal.is_valid()
                self._count = 0

            def add(self):
                self._count += 1

            def value(self):
                return self._count

        def doubled(n):
            return n * 2

        def report(counter):
            counter.add()
            return doubled(counter.value()) + doubled(3)
        """,
    TESTS: """\
        from app import Counter, report

        class Seal:
            def is_valid(self):
                return True

        def test_report():
            assert report(Counter(Seal())) == 8

        def test_counting():
            counter = Counter(Seal())
            for _ in range(2):
                counter.add()
                counter.value()
        """,
}


def test_another_input_is_no_comparison_even_if_it_looks_the_same(project):
    pin_with_tests(project, COUNTER)
    assert kept(project)["Counter.value"] == {
        "test_counting": ["Counter().value() -> 1", "Counter().value() -> 2  # time 2"],
        "test_report": ["Counter().value() -> 1  # inner"],
    }
    before = "    counter.add()\n    return doubled(counter.value()) + doubled(3)"
    edit(
        project,
        "app.py",
        before,
        "    n = counter.value()\n    counter.add()\n    return doubled(n + 4)",
    )
    assert not_held(project) == {}
    assert "no longer given that input" in verdicts(project)["Counter.value"][1]

    project.write(COUNTER)
    edit(project, "app.py", "+= 1", "= 1")
    differing = project.check()["app.py::Counter.value"]["differing"]
    under_tests = [(each["call"], each["was"], each["now"]) for each in differing if each["test"]]
    assert under_tests == [("Counter().value()", "F:2", "F:1")]


def test_a_data_file_is_part_of_its_test(project):
    files = {
        "app.py": "def total(file):\n    return len(file.read_text())\n",
        "../tests/data/a.rows": "abc",
        TESTS: """\
            import pathlib
            from app import total

            def test_total():
                assert total(pathlib.Path(__file__).parent / "data" / "a.rows") == 3
            """,
    }
    pin_with_tests(project, files)
    rungs = kept(project)["total"]["test_total"]
    assert rungs == ["total(Path('/world/project/tests/data/a.rows')) -> 3"]
    project.write({"../tests/data/a.rows": "abcd"})
    assert project.report()["exit"] == 0


def test_many_data_files_are_listed_once_and_each_still_counts(project):
    conftest = """\
        import pathlib
        CASES = [each.read_text() for each in pathlib.Path(__file__).parent.glob("data/*")]
        """
    data = {f"../tests/data/case{number}.txt": "" for number in range(6)}
    tests = POINTS_TESTS + "\ndef test_another(card):\n    card.visits = 2\n    points(card)\n"
    pin_with_tests(
        project, {"app.py": POINTS, TESTS: tests, "../tests/conftest.py": conftest, **data}
    )
    assert len(kept(project)["points"]) == 2
    assert project.pin_text.count("case5.txt") == 1
    edit(project, "app.py", "* 3", "* 4")
    assert verdicts(project)["points"][0] == "changed"
    project.write({"../tests/data/case5.txt": "edited"})
    assert verdicts(project)["points"][0] == "expired"

    project.write({"../tests/data/case6.txt": ""}).run("update", "--reason", "more cases")
    (listed,) = (data.decode() for name, data in project.pin_files.items() if ".list" in name)
    assert "tests/data/case6.txt" in listed
    assert verdicts(project) == {"points": ("held", "")}


def test_code_that_runs_on_import_or_in_a_shared_fixture_counts(project):
    files = {
        "app.py": """\
            class Plugin:
                def __init_subclass__(cls):
                    cls.key = cls.manifest()["name"].lower()

            def connect(vault):
                return {"user": vault.open("x7")[::-1], "port": 5000}
            """,
        TESTS: """\
            import pytest
            from app import Plugin, connect

            class Csv(Plugin):
                manifest = staticmethod(lambda: {"name": "Csv"})

            class Vault:
                def open(self, key):
                    return {"x7": "ada"}[key]

            @pytest.fixture(scope="session")
            def connection():
                return connect(Vault())

            def test_key(connection):
                assert Csv.key == "csv"
            """,
    }
    pin_with_tests(project, files)
    expected = "connect(Vault()) -> {'port': 5000, 'user': 'ada'}  # set-up"
    assert kept(project)["connect"] == {"test_key": [expected]}
    edit(project, "app.py", "lower", "upper")
    found = not_held(project)
    assert list(found) == ["Plugin.__init_subclass__"]
    assert '`assert Csv.key == "csv"`' in found["Plugin.__init_subclass__"][1]


def test_a_test_that_hangs_or_needs_a_service_after_an_edit(project):
    pin_with_tests(project, POINTS_PROJECT)
    edit(
        project,
        "app.py",
        "    return card",
        "    while card.visits:\n        pass\n    return card",
    )
    assert "`test_a_regular` now fails: it did not finish" in not_held(project)["points"][1]

    project.write(POINTS_PROJECT)
    run = "    __import__('subprocess').run(['notify'])\n"
    edit(project, "app.py", "    return card", f"{run}    return card")
    state, detail = not_held(project)["points"]
    assert state == "unprobeable" and "it runs `notify` (src/app.py:6)" in detail


def test_diff_puts_the_tests_of_the_revision_to_the_edit(project):
    project.commit(POINTS_PROJECT)
    edit(project, "app.py", "* 3", "* 4")
    found = project.json("diff", expect=1)
    assert found["outcomes"][0]["detail"].startswith(POINTS_CHANGE)
    assert [(each["status"], each["claim"]) for each in found["cards"]] == [
        ("supported", POINTS_CHANGE)
    ]
    assert project.json("diff", "--no-tests")["summary"].get("changed") is None
    edit(project, "app.py", "card.visits * 4", "3 * card.visits")
    (outcome,) = project.json("diff")["outcomes"]
    assert outcome["state"] == "held" and "no difference in 1 test" in outcome["detail"]
