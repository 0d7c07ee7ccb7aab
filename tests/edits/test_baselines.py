"""`check` searches an edit, against the version that is right for it."""

from textwrap import indent

import pytest

from support.default_pin import pin
from support.project import FEE, FEE_EDITED, TRIPLE, Project
from support.suites import edit, not_held, verdicts

WITNESS = "fee(73519) was 7351, now 0"
HARMLESS = FEE.replace("amount // 10", "divmod(amount, 10)[0]")
BILL = "def bill(amount: int) -> int:\n    return amount + fee(amount)\n"
GIFTS = "GIFTS = (5,)\ndef fee(amount: int) -> int:\n    return 0 if amount in GIFTS else amount\n"


def test_a_witness_fails_the_check_and_is_a_rung_once_it_is_accepted(project):
    commit = pin(project, FEE).commit().git("rev-parse", "--short=7", "HEAD").strip()
    assert not_held(project.write(FEE_EDITED), "--no-search") == {}
    found = project.check()["app.py::fee"]
    assert found["detail"] == f"{WITNESS} (against {commit}; no pinned rung has this input)"
    assert (found["call"], found["was"], found["now"]) == ("fee(73519)", "F:7351", "F:0")
    assert project.check("--no-cache")["app.py::fee"] == found
    project.run("accept", "--all", "--reason", "a gift")
    assert verdicts(project) == {"fee": ("held", "")}
    assert "fee(73519) was 0, now 7351" in not_held(project.write(FEE), "--no-search")["fee"][1]


def test_a_method_of_a_nested_class_is_searched(project):
    def nested(source):
        return "class Shop:\n    class Fees:\n        @staticmethod\n" + indent(source, " " * 8)

    pin(project, nested(FEE)).commit().write(nested(FEE_EDITED))
    assert WITNESS in project.check()["app.py::Shop.Fees.fee"]["detail"]


def test_a_harmless_edit_says_what_was_tried_and_touches_nothing(project):
    pin(project, FEE).commit().write(HARMLESS)
    before = {name: (project.root / name).read_bytes() for name in project.files()}
    report = project.report("--fail-on", "changed,unsearched")
    assert (report["exit"], report["unsearched"]) == (0, {})
    assert "they reached every edited line" in report["searched"]["src/app.py::fee"]
    assert {name: (project.root / name).read_bytes() for name in project.files()} == before


def test_an_edit_with_no_baseline_is_listed_first_and_can_fail_the_run(project):
    pin(project, {"a.py": TRIPLE, "app.py": FEE}).write(FEE_EDITED)
    lines = project.run("check", "--strict").stdout.splitlines()
    assert lines[0].split() == ["held", "src/app.py::fee"]
    assert "edited, and not searched: there is no git commit" in lines[1]
    assert "src/app.py::fee" in project.run("check", "-q", "--fail-on=unsearched", expect=1).stdout


def test_a_pin_that_is_not_committed_blames_nothing_from_before_it(project):
    source = GIFTS + FEE.replace("fee", "toll")
    project.commit(source).write(source.replace("(5,)", "(5, 73_519)"))
    assert not_held(pin(project, {})) == {}
    edit(project, "app.py", "    return amount //", "    amount %= 73_519\n    return amount //")
    assert list(not_held(project)) == ["toll"]


def test_a_base_searches_what_the_pin_has_noted_and_nothing_earlier(project):
    pin(project, {"app.py": FEE, "old.py": FEE.replace("fee", "toll")}).commit()
    project.commit({"old.py": FEE_EDITED.replace("fee", "toll")}).git("branch", "base")
    project.write(FEE_EDITED)
    project.restore_pin({})
    pin(project, {}).commit()
    assert not_held(project) == {}
    assert list(not_held(project, "--base", "base")) == ["fee"]
    project.run("review", "--all", "--base", "base", "--reason", "a gift")
    assert not_held(project.commit(), "--base", "base") == {}


def test_what_a_base_gained_since_the_branch_left_it_is_no_edit(project):
    pin(project, FEE).commit().git("switch", "--quiet", "--create", "work")
    project.commit(HARMLESS).git("switch", "--quiet", "main")
    project.commit(FEE_EDITED).git("switch", "--quiet", "work")
    assert not_held(project, "--base", "main") == {}
    assert "--base: git knows no revision" in project.report("--base", "nowhere")["error"]


def test_a_shallow_clone_says_that_it_lacks_the_pinned_version(project, tmp_path):
    pin(project, FEE).commit().commit(FEE_EDITED)
    clone = Project(tmp_path / "clone")
    clone.git("clone", "--quiet", "--depth", "1", project.root.as_uri(), ".")
    assert clone.report()["unsearched"] == {
        "src/app.py::fee": "git lacks the version that was pinned"
    }


def test_an_edit_to_a_constant_is_named_and_outlasts_a_write_to_the_pin(project):
    pin(project, GIFTS).commit().write(GIFTS.replace("(5,)", "(5, 73_519)") + TRIPLE)
    found = project.check()["app.py::fee"]
    assert found["cause"] == "src/app.py::GIFTS" and found["call"] == "fee(73519)"
    project.run("update")
    assert "fee(73519) was 73519, now 0" in not_held(project.commit())["fee"][1]


def test_the_users_of_one_edit_share_its_budget(project):
    users = "".join(f"def f{n}(n: int):\n    return n * K + {n}\n" for n in range(12))
    pin(project, "K = 6\n" + users).commit().write("K = 2 * 3\n" + users)
    assert len(project.report()["searched"]) == 4


def test_an_accepted_helper_neither_accuses_an_edited_caller_nor_hides_its_bug(project):
    pin(project, FEE + BILL).commit().write(FEE_EDITED + BILL)
    project.run("update", "--ref", "src/app.py::fee", "--call", "fee(73519)", "--no-search")
    project.run("accept", "--all", "--reason", "a gift")
    edit(project, "app.py", "amount + fee(amount)", "fee(amount) + amount")
    assert not_held(project) == {}
    assert "the change to `fee`" in project.report()["unsearched"]["src/app.py::bill"]
    edit(project, "app.py", "fee(amount) + amount", "fee(amount) + amount + (amount == 73_519)")
    assert "bill(73519) was 80870, now 73520" in not_held(project)["bill"][1]


def test_a_function_that_the_pin_could_not_hold_is_searched_and_can_be_accepted(project):
    source = "import os\n" + FEE.replace("// 10", "// 10 + os.cpu_count()")
    pin(project, FEE + TRIPLE)
    project.run("update", "--prune", "--ref", "src/app.py::fee", "--reason", "not now")
    assert not_held(project.commit().write(FEE_EDITED + TRIPLE)) == {}
    project.pin_file().write_text(project.pin_file().read_text().replace(" (stopped)", ""))
    project.commit(FEE + TRIPLE).write(source + TRIPLE)
    assert "the machine" in project.report()["unsearched"]["src/app.py::fee"]
    assert not_held(project.write(FEE_EDITED + TRIPLE)) == {"fee": ("changed", WITNESS)}
    project.run("accept", "--all", "--reason", "a gift")
    assert "fee(73519) -> 0  # given" in project.rungs["app.py::fee"]


HOST = """
    def _host(url: str):
        return url.split('/')[0]
    def home(url: str) -> str:
        return 'https://' + _host(url)
    """
AS_A_PAIR = ("url.split('/')[0]", "url.partition('/')", "+ _host(url)", "+ _host(url)[0]")


def test_a_private_helper_refactored_with_its_caller_needs_no_reason(project):
    edit(pin(project, HOST).commit(), "app.py", *AS_A_PAIR)
    ((state, detail),) = not_held(project).values()
    assert state == "expired" and "edited along with `home`, in which nothing changed" in detail
    project.run("update")
    project.run("check", "--strict")
    assert project.accepted == {}
    assert project.commit().report("--base", "HEAD^")["exit"] == 0


def test_an_inlined_helper_goes_without_a_reason(project):
    inlined = "def home(url: str) -> str:\n    return 'https://' + url.split('/')[0]\n"
    pin(project, HOST).commit().write(inlined).run("update")
    assert verdicts(project) == {"home": ("held", "")}


@pytest.mark.parametrize(
    ("more", "edits"),
    [
        ("def is_set(url: str):\n        return _host(url) is not None\n", AS_A_PAIR),
        ("WAYS = {'host': _host}\n", AS_A_PAIR),
        ("", (*AS_A_PAIR, "'https://' +", "('ftp://' if url == 'ftp.org' else 'https://') +")),
    ],
    ids=["an unedited caller", "a table", "a caller that differs"],
)
def test_a_private_helper_is_changed_unless_every_caller_hides_it(project, more, edits):
    edit(pin(project, HOST + more).commit(), "app.py", *edits)
    assert not_held(project)["_host"][0] == "changed"


def test_of_two_edits_that_ran_the_one_that_matters_is_the_cause(project):
    total = "def total(n: int):\n    return fee(n) + triple(n)\n"
    pin(project, FEE + TRIPLE + total).commit().write(HARMLESS + TRIPLE.replace("3", "4") + total)
    assert project.check("--no-search")["app.py::total"]["cause"] == ""
    assert project.check()["app.py::total"]["cause"] == "src/app.py::triple"
