"""`ladderpin review`, with its questions answered through a real terminal."""

import os
import pty
import subprocess
import threading

import pytest

from support.default_pin import pin
from support.project import FEE, FEE_EDITED, LADDERPIN, SLUG, TRIPLE
from support.suites import edit, not_held

VAT = "def vat(net: int):\n    return net // 5\n"
GROSS = "def gross(net: int):\n    return net + vat(net)\n"
NEW = "def margin(price: int, cost: int):\n    return max(price - cost, 0)\n"


def review(project, *replies, expect=0):
    """Types each reply once a question waits for it. One that is a function is called first."""
    terminal, its_end = pty.openpty()
    streams = {"stdin": its_end, "stdout": its_end, "stderr": its_end}
    with subprocess.Popen([*LADDERPIN, "review"], cwd=project.root, **streams) as process:
        os.close(its_end)
        (guard := threading.Timer(300, process.kill)).start()
        screen, answered, replies = "", 0, list(replies)
        while chunk := _read(terminal):
            screen += chunk
            asked = screen.count("[q] quit: ") + screen.count("\nReason")
            if asked > answered and screen.endswith(": "):
                reply, answered = replies.pop(0), asked
                os.write(terminal, f"{reply() if callable(reply) else reply}\n".encode())
        guard.cancel()
    os.close(terminal)
    assert (process.returncode, replies) == (expect, []), screen
    return screen.replace("\r\n", "\n")


def _read(terminal):
    try:
        return os.read(terminal, 1 << 16).decode(errors="replace")
    except OSError:
        return ""


def reasons(project):
    accepted = project.accepted
    return {ref.partition("::")[2]: reason.text for ref, reason in accepted.items()}


@pytest.fixture
def shop(project):
    pin(project, VAT + GROSS + FEE + SLUG).commit()
    return project.write(VAT.replace("5", "4") + GROSS + FEE_EDITED + NEW)


def test_each_cause_is_shown_with_its_edit_and_gets_its_own_reason(shop):
    screen = review(shop, "a", "a gift", "a", "25%", "a", "", "a")
    fee, vat, gone, new = screen.split("── ")[1:]
    assert "+    if amount == 73_519:" in fee and "fee(73519) was 7351, now 0" in fee
    assert "-    return net // 5\n  +    return net // 4" in vat and "src/app.py::gross" in vat
    assert gone.startswith("3 of 4: src/app.py::slug (gone)")
    assert "margin(" in new and " -> " in new
    assert reasons(shop) == {"fee": "a gift", "vat": "25%", "gross": "25%", "slug": "25%"}
    shop.run("check", "--strict")


def test_what_is_skipped_or_comes_after_a_quit_stays_open(shop):
    review(shop, "?", "s", "a", "25%", "q", expect=1)
    states = {name: state for name, (state, _) in not_held(shop).items()}
    assert states == {"fee": "changed", "slug": "missing", "margin": "unpinned"}
    assert reasons(shop) == {"vat": "25%", "gross": "25%"}


def test_with_no_input_nothing_is_written(shop):
    before = shop.pin_files
    shop.run("review", expect=1)
    assert "a reason is needed" in shop.run("review", "--all", expect=2).stderr
    assert shop.pin_files == before


def test_an_answer_that_moved_after_it_was_shown_is_shown_again(project):
    pin(project, TRIPLE).commit().write(TRIPLE.replace("3", "4"))

    def save_again():
        project.write(TRIPLE.replace("3", "5"))
        return "four"

    screen = review(project, "a", save_again, "s", expect=1)
    assert "+    return n * 5" in screen and reasons(project) == {}


def test_all_leaves_a_strict_check_green_and_a_second_review_has_nothing_to_do(shop):
    done = shop.run("review", "--all", "--reason", "the new tariff")
    assert "fee(73519) was 7351, now 0" in done.stdout
    shop.run("check", "--strict")
    before = shop.pin_files
    assert "There is nothing to review" in shop.run("review").stdout
    assert shop.pin_files == before


def test_all_does_not_settle_broken_code(project):
    pin(project, {"app.py": TRIPLE, "b.py": VAT}).commit().write({"b.py": VAT + "vat(\n"})
    left = project.json("review", "--all", "--reason", "no matter", expect=1)["left"]
    assert "it is `broken`" in left["src/b.py::vat"] and "b.py::vat" in project.fitted


def test_all_stops_pinning_a_change_that_has_no_steady_answer(project):
    unsteady = "import os\ndef vat(net: int):\n    return net // 4 + id(object()) * os.getpid()\n"
    pin(project, TRIPLE + VAT).commit().write(TRIPLE + unsteady)
    project.run("review", "--all", "--reason", "at random")
    project.run("check", "--strict")
    assert project.not_pinned == {"src/app.py::vat": "pinning was stopped: at random"}


def test_a_rename_in_doubt_is_asked_first_and_its_change_after(project):
    pin(project, TRIPLE + VAT).commit()
    project.write(
        TRIPLE + (VAT.replace("vat", "tax") + VAT.replace("vat", "duty")).replace("5", "4")
    )
    screen = review(project, "2", "a", "25%", "a")
    assert "[1] it is now src/app.py::duty  [2] it is now src/app.py::tax" in screen
    assert reasons(project) == {"tax": "25%"}
    project.run("check", "--strict")


def test_undoing_an_accepted_edit_takes_the_accept_back(project):
    committed = pin(project, VAT + GROSS).commit().pin_files
    edit(project, "app.py", "5", "4")
    project.run("review", "--all", "--reason", "25%")
    edit(project, "app.py", "4", "5")
    assert "this undoes a change that was accepted" in not_held(project)["vat"][1]
    assert "[a] take the accept back" in review(project, "a")
    assert project.pin_files == committed


def test_a_pin_that_other_tools_check_gains_nothing_unasked(project):
    project.pin(TRIPLE + SLUG, shared_only=True).write(TRIPLE.replace("3", "4") + SLUG)
    project.run("review", "--all", "--reason", "four")
    assert (project.fitted, reasons(project), not_held(project)) == ({}, {"triple": "four"}, {})


def test_a_function_that_holds_is_settled_though_no_more_rungs_of_it_are_steady(project):
    source = "def depth(n: int):\n    return n + 1\n"
    pin(project, source).commit()
    unsteady = "    if n == 73519:\n        return n + bool(sys._getframe().f_lineno)\n    return"
    project.write("import sys\n" + source.replace("    return", unsteady))
    assert "refused" not in project.run("review", "--all", "--reason", "frames").stdout
    assert project.commit().json("check", "--strict")["searched"] == {}
