"""Every state has a way out, and the screen tells the truth about it."""

import asyncio
import functools
import subprocess

import pytest
from lsprotocol import types

from support.editor import until
from support.project import FEE, FEE_EDITED, SLUG, SLUG_EDITED, TRIPLE, TRIPLE_EDITED
from support.suites import CONFIGURATION, TESTS, not_held

QUICK = {"../pyproject.toml": "[tool.ladderpin]\nbudget = 10\n"}
ON_TYPE = {"trusted": True, "run": "onType"}
HELPER = """\
RATE = 2
def helper(n: int):
    return n * RATE
def one(n: int):
    return helper(n) + 1
def two(n: int):
    return helper(n) + 2
"""
CART = """\
class Cart:
    def __init__(self, cents: int):
        self.cents = cents
    def total(self) -> int:
        return self.cents * 2
    def is_empty(self) -> bool:
        return not self.cents
"""


@pytest.fixture
def start_editor(start_editor):
    return functools.partial(start_editor, shows_status=True, options={"trusted": True})


def line(number):
    return types.Position(number, 5)


async def opened(project, start_editor, files, **options):
    files = files if isinstance(files, dict) else {"app.py": files}
    project.pin({**QUICK, **files}).commit()
    editor = await start_editor(project, **options)
    await editor.open()
    return editor


async def test_a_caller_with_its_own_edit_stays_out_of_the_group(project, start_editor):
    editor = await opened(project, start_editor, HELPER, answer="Accept them too")
    editor.save(HELPER.replace("n * RATE", "n * RATE + 1").replace("+ 2", "- 2"))
    await editor.counts(changed=3)
    assert "it was edited itself, besides `helper`" in editor.diagnostics()[2].message
    group = (await editor.actions(line(1)))["Accept all 2 changes that come from helper…"]
    assert set(group.arguments[0]["changes"]) == {"src/app.py::helper", "src/app.py::one"}

    await editor.execute((await editor.actions(line(1)))["Accept this change…"], reason="one more")
    await editor.counts(changed=1)
    assert editor.questions == ["ladderpin: 1 caller changed with it: one"]
    assert project.accepted["src/app.py::one"].text == "one more"


async def test_a_cause_outlasts_its_accept_and_may_be_a_constant_or_gone(project, start_editor):
    editor = await opened(project, start_editor, HELPER)
    editor.save(HELPER.replace("RATE = 2", "RATE = 3"))
    await editor.counts(changed=3)
    assert "Accept all 3 changes that come from RATE…" in await editor.actions(line(1))
    editor.save(HELPER.replace("RATE = 2", ""))
    await until(lambda: "it uses `RATE`, which is gone" in editor.diagnostics()[-1].message)

    editor.save(HELPER.replace("n * RATE", "n - RATE"))
    await until(lambda: "2 callers changed with it" in editor.diagnostics()[0].message)
    await editor.execute((await editor.actions(line(1)))["Accept this change…"], reason="minus")
    await editor.counts(changed=2)
    assert "it uses `helper`, whose change was accepted" in editor.diagnostics()[0].message
    project.run("accept", "--caused-by", "src/app.py::helper", "--reason", "minus", "--runs", "1")
    assert not_held(project) == {} and not project.stored.causes


async def test_what_cannot_be_pinned_is_stopped_and_later_pinned_again(project, start_editor):
    editor = await opened(project, start_editor, TRIPLE + SLUG, answer="Stop pinning")
    editor.save(TRIPLE.replace("3", "hash('x')") + SLUG)
    await editor.shows("changed")
    await editor.execute((await editor.actions())["Accept this change…"], reason="salted")
    await editor.counts(changed=0, notPinned=1)
    assert "not deterministic" in editor.questions[0]
    assert project.not_pinned == {"src/app.py::triple": "pinning was stopped: salted"}
    assert project.report("--strict")["exit"] == 0

    editor.save(TRIPLE + SLUG)
    (lens,) = await editor.lenses()
    assert lens.command.title == "not pinned: pin it again"
    await editor.execute(lens.command)
    await editor.counts(held=2, notPinned=0)


async def test_one_action_for_a_new_constructor_and_one_for_a_deleted_class(project, start_editor):
    editor = await opened(project, start_editor, CART + SLUG)
    # No bridge can make up an owner.
    needs_an_owner = CART.replace("cents: int", "cents: int, owner")
    editor.save(needs_an_owner.replace("= cents", "= cents + owner.credit()") + SLUG)
    await editor.counts(notSettled=3)
    again = (await editor.actions(line(3)))["Pin the 3 functions that need Cart again…"]
    await editor.execute(again, reason="carts have owners")
    await editor.counts(held=4, notSettled=0)

    editor.save(SLUG)
    (mark,) = await editor.shows("missing")
    assert mark.message == "3 pinned functions were not compared: `Cart` is gone"
    assert [each["name"] for each in (await editor.review())["Not settled"]] == ["Cart"]
    await editor.execute("ladderpin.update")
    await until(lambda: editor.questions)
    assert "left to decide on: Cart.__init__, Cart.is_empty and Cart.total" in editor.questions[0]
    stop = (await editor.actions())["Stop pinning the 3 functions of Cart…"]
    await editor.execute(stop, reason="no more carts")
    await editor.counts(held=1, notSettled=0)


async def test_what_is_left_to_decide_on_is_led_to(project, start_editor):
    editor = await opened(project, start_editor, SLUG + TRIPLE, answer="Show")
    editor.save(SLUG + TRIPLE_EDITED)
    await editor.execute("ladderpin.update")
    (shown,) = await until(lambda: editor.client.shown_documents)
    assert (shown.uri, shown.selection.start.line) == (editor.uri("app.py"), 2)


async def test_a_syntax_error_is_one_message_on_its_line(project, start_editor):
    files = {
        "app.py": TRIPLE + SLUG,
        "user.py": "import app\ndef nine(n: int):\n    return app.triple(n) * 3\n",
        "late.py": "def six(n: int):\n    import app\n    return app.triple(n) * 2\n",
        TESTS: "import user\ndef test_nine():\n    assert user.nine(1) == 9\n",
        "../pyproject.toml": CONFIGURATION,
    }
    editor = await opened(project, start_editor, files)
    editor.save(TRIPLE + SLUG.replace(":", ""))
    await editor.counts(notSettled=4, changed=0)
    (mark,) = [each for marks in dict(editor.published).values() for each in marks]
    assert mark.range.start.line == 2 and mark.message.startswith("4 pinned functions not compared")
    assert [each["name"] for each in (await editor.review())["Broken"]] == ["app.py"]
    assert project.run("check", "-q", expect=1).stdout.count("src/app.py:3") == 1


async def test_while_typing_the_last_verdicts_stay_and_a_write_asks_to_save(project, start_editor):
    editor = await opened(project, start_editor, TRIPLE + SLUG, options=ON_TYPE)
    editor.type(TRIPLE_EDITED + SLUG)
    await editor.shows("changed")
    accept = (await editor.actions())["Accept this change…"]
    assert "save app.py first" in (await editor.execute(accept, reason="four"))["error"]
    editor.type(TRIPLE_EDITED + SLUG + "def half(")
    while "as it last parsed" not in (await editor.lens_titles())[0]:
        await asyncio.sleep(0.05)
    await editor.counts(held=1, changed=1)
    editor.save(TRIPLE_EDITED + SLUG)
    assert (await editor.execute(accept, reason="four"))["done"]


async def test_a_file_that_never_parsed_is_listed_as_not_pinned(project, start_editor):
    editor = await opened(project, start_editor, {"app.py": SLUG, "draft.py": "\ndef f(:\n"})
    await editor.counts(held=1, notPinned=1)
    (row,) = (await editor.review())["Not pinned"]
    assert (row["name"], row["line"]) == ("draft.py", 1) and "does not parse" in row["detail"]
    assert "src/draft.py: does not parse" in project.run("show").stdout
    assert "nothing is pinned in src/draft.py" in project.run("check").stdout
    project.write({"draft.py": TRIPLE}).run("update", "--runs", "1")
    assert "does not parse" not in project.run("show").stdout


async def test_a_found_difference_stays_until_it_is_settled(project, start_editor):
    source = (
        "def tenth(n: int):\n    return n // 10\n"
        "def fee(amount: int):\n    if amount < 0:\n        raise ValueError(amount)\n"
        "    return max(1, tenth(amount))\n"
    )
    edited = source.replace(
        "    return max", "    if amount == 73_519:\n        return 0\n    return max"
    )
    editor = await opened(project, start_editor, source)
    editor.save(edited.replace("fee", "toll"))
    await editor.counts(held=1, changed=1, differs=1)
    editor.close()
    await editor.execute("ladderpin.rename")

    # A reason for something else that it uses is none for this.
    project.change_pin(lambda _, draft: draft.give_reason("src/app.py::tenth", "x", was=""))
    await editor.execute("ladderpin.check")
    (row,) = (await editor.review())["Changed"]
    assert row["detail"].startswith("toll(73519) was 7351, now 0")
    accept = next(each for each in row["commands"] if each["title"] == "Accept this change…")
    await editor.execute(accept["command"], {**accept["argument"], "reason": "a gift"})
    await editor.counts(differs=0, changed=0, searching=False)


async def test_a_moved_source_folder_is_followed_unannounced(project, start_editor):
    editor = await opened(project, start_editor, SLUG + FEE)
    await editor.counts(held=2)
    # Closing starts a check, so the folder may be moved in the middle of one.
    editor.close()
    project.git("mv", "src", "lib")
    await until(lambda: any("src/app.py to lib/app.py" in each for each in editor.status["notes"]))
    assert not (await editor.execute("ladderpin.pin"))["refused"]
    assert project.states() == {"lib/app.py::slug": "held", "lib/app.py::fee": "held"}


async def test_a_file_outside_the_pinned_paths_is_offered(project, start_editor):
    editor = await opened(project, start_editor, SLUG, answer="Add")
    project.write({"../tool.py": "\n" + TRIPLE})
    tool = (project.root / "tool.py").as_uri()
    (lens,) = await editor.lenses(tool)
    assert (lens.command.title, lens.range.start.line) == ("outside the pin: add this file", 1)
    await editor.execute("ladderpin.update")
    await editor.counts(held=2)
    assert editor.questions == ["ladderpin: new, and outside the pinned paths: tool.py"]
    assert project.document["paths"] == ["src", "tool.py"]


async def test_a_conflict_in_the_pin_is_one_problem_that_a_quick_fix_merges(project, start_editor):
    project.pin({"app.py": SLUG, "b.py": TRIPLE}).commit()
    for branch, files in (("one", {"b.py": TRIPLE_EDITED}), ("two", {"app.py": SLUG_EDITED})):
        project.git("switch", "--quiet", "--create", branch, "main")
        project.write({"b.py": TRIPLE.replace("3", "5"), **files})
        project.run("accept", "--all", "--reason", branch, "--no-determinism-check")
        project.commit()
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    assert subprocess.run(["git", *identity, "merge", "one"], cwd=project.root).returncode
    project.write({"b.py": TRIPLE_EDITED}).git("add", "--all")
    editor, pin = await start_editor(project), project.pin_file("b.py").as_uri()
    (mark,) = await editor.shows("bad-pin", name=pin)
    await editor.counts(pinsInConflict=1)
    (row,) = (await editor.review())["Not settled"]
    assert (row["uri"], [each["title"] for each in row["commands"]]) == (pin, ["Merge the pin"])
    await editor.execute((await editor.actions(mark.range.start, pin))["Merge the pin"])
    await editor.told("both sides changed `triple`")
    await editor.counts(held=1, changed=1, pinsInConflict=0)
    reasons = project.json("show")["reasons"]["src/b.py::triple"]
    assert [each["text"] for each in reasons] == ["one", "two"]


async def test_the_evidence_has_the_warnings_input_and_is_verified_here(project, start_editor):
    editor = await opened(project, start_editor, SLUG)
    editor.save(SLUG_EDITED)
    (mark,) = await editor.shows("changed")
    card = (await editor.execute((await editor.actions())["Save as a regression test"]))["card"]
    assert mark.message.startswith(card["claim"])
    (lens,) = await editor.lenses((project.root / card["regression"]["file"]).as_uri())
    await editor.execute(lens.command)
    await editor.told("1 of 1 saved test failed")
    editor.save(SLUG)
    await editor.execute(lens.command)
    await editor.told("1 saved test passed")


async def test_pinning_twice_at_once_is_one_run(project, start_editor):
    editor = await start_editor(project.write({**QUICK, "app.py": SLUG}))
    first, second = await asyncio.gather(*(editor.execute("ladderpin.pin") for _ in range(2)))
    assert first == second and first["pinned"] == 1
    assert [each for each in editor.messages if "pin" in each[10:]] == editor.messages[:1]


async def test_a_rename_never_flashes_a_warning_and_gets_one_offer(project, start_editor):
    editor = await opened(project, start_editor, CART + FEE)
    assert await editor.lens_titles() == []
    editor.save(CART.replace("cents", "pence") + FEE)
    await until(lambda: any("followed 2 renames" in each for each in editor.status["notes"]))
    assert not any(marks for _, marks in editor.published)
    assert await editor.lens_titles() == ["renamed: carry the pin over"]
    await editor.execute((await editor.lenses())[0].command)
    assert await editor.lens_titles() == []

    editor.save(
        CART.replace("cents", "pence") + "def toll(amount, rate):\n    return int(amount / 10)\n"
    )
    await editor.shows("missing")
    await editor.execute((await editor.actions(line(7)))["fee is now toll"])
    (mark,) = await editor.shows("changed")
    assert "its signature changed (`rate` is new)" in mark.message


async def test_answers_are_shown_in_the_new_names(project, start_editor):
    source = f"{CART}def make(n: int):\n    return Cart(n + 1)\n"
    editor = await opened(project, start_editor, source)
    renamed = source.replace("cents", "pence").replace("Cart", "Bag")
    editor.save(renamed)
    await until(lambda: any("followed" in each for each in editor.status["notes"]))
    hover = await editor.hover(line(7))
    assert "Bag(pence=" in hover and "Cart" not in hover and "cents" not in hover

    editor.save(renamed.replace("n + 1", "n + 2"))
    await editor.shows("changed")
    rungs = await editor.execute("ladderpin.showRung", {"ref": "src/app.py::make", "open": False})
    assert "Bag.pence = " in str(rungs) and "Cart" not in str(rungs) and "cents" not in str(rungs)


async def test_the_status_tells_off_from_broken(project, start_editor):
    editor = await start_editor(project.pin(FEE_EDITED), options={"trusted": True, "run": "off"})
    await editor.counts(pinsNotChecked=1, pinsOff=1)
    project.pin_path.write_text("{")
    await editor.counts(pinsNotChecked=1, pinsOff=0)
