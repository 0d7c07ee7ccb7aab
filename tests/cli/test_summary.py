"""The behaviour summary for a pull request."""

import re

import pytest
from markdown_it import MarkdownIt

from ladderpin_lsp.model.pin import Example
from support import default_pin
from support.project import FEE, FEE_EDITED, INVOICE, MEAN, SLUG, SLUG_EDITED, TRIPLE
from support.suites import POINTS, POINTS_TESTS, TESTS, edit

NO_GATE = "--no-determinism-check"
REASON = "see <img src=x> [here](http://x) @all `#1` | *now*\n# soon"


def test_what_changed_was_renamed_and_gained_or_lost_protection(project):
    project.pin(SLUG + FEE + INVOICE + MEAN, NO_GATE).commit()
    assert "records no change" in project.run("summary").stdout
    project.write(SLUG + FEE.replace("fee", "toll") + INVOICE.replace("190", "210") + TRIPLE)
    project.run("accept", "--all", "--reason", REASON, NO_GATE)
    project.run("update", "--prune", "--reason", "nobody used it", NO_GATE)
    project.write("raise SystemExit('the summary ran my code')").commit()
    text = project.run("summary", "HEAD^").stdout
    assert "1 changed, 1 lost protection, 1 renamed or moved, 1 gained protection" in text
    assert "`['totals']['vat']` was `190`, now `210`" in text
    assert "`src/app.py::fee` is now `src/app.py::toll`" in text
    assert (
        "`src/app.py::mean`: `it is gone`\n  - Reason (`stopped pinning`): `nobody used it`" in text
    )
    tokens = [e for block in MarkdownIt().parse(text) for e in block.children or ()]
    assert " ".join(REASON.split()) in [e.content for e in tokens if e.type == "code_inline"]
    assert {each.type for each in tokens} == {"text", "code_inline", "strong_open", "strong_close"}
    assert list(project.json("summary", "HEAD^")["gained"]) == ["src/app.py::triple"]


def test_shared_rungs_name_their_input_and_an_overwrite_is_called_one(project):
    text = project.pin(SLUG).commit().pin(SLUG_EDITED).run("summary").stdout
    assert "`slug('Hello, World!')`: was `'hello,-world!'`, now `'hello,_world!'`" in text
    assert "Overwritten by `ladderpin pin`, with no reason" in text


def test_an_answer_that_was_edited_by_hand_has_no_reason(project):
    project.pin(FEE).commit()
    project.pin_file().write_text(project.pin_file().read_text().replace("-> 0", "-> 1"))
    assert "No reason was given" in project.run("summary").stdout


@pytest.mark.parametrize(
    ("revision", "code", "words"), [("HEAD", 0, "1 gained"), ("no", 2, "knows no")]
)
def test_a_revision_without_the_pin_and_one_that_is_unknown(project, revision, code, words):
    done = project.commit({"app.py": SLUG}).pin().run("summary", revision, expect=code)
    assert words in done.stdout + done.stderr


def test_a_rung_is_followed_across_a_new_parameter(project):
    default_pin.pin(project, FEE).commit()
    project.write("def fee(amount: int, parts: int) -> int:\n    return amount * parts\n")
    project.run("review", "--all", "--reason", "any share")
    assert "`fee(3, 10)`: was `0`, now `30`" in project.run("summary").stdout


def test_rungs_that_were_replaced_are_shown_on_both_sides(project):
    default_pin.pin(project, "def fee(*, amount: int) -> int:\n    return amount // 10\n").commit()
    project.write("def fee(*, amount: str) -> int:\n    return len(amount.strip())\n").run("pin")
    (change,) = project.json("summary")["changed"]
    text = project.run("summary").stdout
    assert "`fee(amount=3)`, which is no longer pinned, gave `0`" in text
    new = re.search(r"`(fee\(amount='(\w+)'\))`, which was not pinned, now gives `(\d+)`", text)
    assert len(new[2]) == int(new[3]) == int(change["new_rungs"][new[1]])


def test_the_example_of_a_reason_is_shown(project):
    default_pin.pin(project, FEE).commit()
    example = Example("fee(73519)", "7351", "0")
    project.change_pin(
        lambda _, it: it.give_reason("src/app.py::fee", "a gift", "", example=example)
    )
    assert (
        "`fee(73519)`: was `7351`, now `0`\n  - Reason: `a gift`" in project.run("summary").stdout
    )


def test_an_accept_keeps_an_example_only_if_no_rung_shows_the_change(project):
    source = POINTS.replace("card.visits * 3", "map(int, [card.visits])") + FEE
    tests = POINTS_TESTS.replace("points(card) > 0", "list(points(card)) == [7]")
    default_pin.pin(project, {"app.py": source, TESTS: tests}).commit()
    edit(project, "app.py", "map(int,", "map(str,", "// 10", "// 5")
    project.run("accept", "--all", "--reason", "as text")
    assert project.accepted["src/app.py::fee"].example is None
    assert project.accepted["src/app.py::points"].example == Example(
        "test_a_regular", "passes", "fails"
    )
    assert "`test_a_regular`: was `passes`, now `fails`" in project.run("summary").stdout


def test_an_input_that_the_search_found_has_both_its_answers(project):
    default_pin.pin(project, FEE).commit()
    project.write(FEE_EDITED).run("review", "--all", "--reason", "a gift")
    assert "`fee(73519)`: was `7351`, now `0`" in project.run("summary").stdout
