"""pin, accept and update."""

import json

import pytest

from support.project import PIN, SLUG, SLUG_EDITED, TRIPLE, TRIPLE_EDITED

REF = "src/app.py::triple"
TWO_PARAMETERS = "def triple(n, k):\n    return n * k\n"


def test_an_empty_pin_is_refused(project):
    done = project.write("import os\ndef cores():\n    return os.cpu_count()\n").run(
        "pin", expect=2
    )
    assert "the machine" in done.stderr
    assert not project.pin_path.exists()


def test_every_function_and_method_is_pinned_or_has_a_reason(project):
    project.pin(
        TRIPLE + "class Cart:\n    def total(self): pass\ndef save(p):\n    open(p)\n",
        shared_only=True,
    )
    assert project.not_pinned == {
        "src/app.py::Cart.total": "the shared ladder cannot run it: it is a method",
        "src/app.py::save": "the shared ladder cannot run it: it calls `open()`",
    }
    assert "Cart.total: the shared ladder cannot" in project.run("show").stdout
    assert json.loads(project.run("show", "--json").stdout)["entries"][0]["ref"] == REF


def test_pinning_an_unchanged_tree_leaves_the_bytes_alone(project):
    project.pin(TRIPLE + SLUG).edit_pin(lambda pin: pin.update(created="long ago"))
    before = project.pin_files
    assert "unchanged" in project.run("pin").stdout
    project.run("pin", "--no-determinism-check")
    project.run("update")
    assert project.pin_files == before


def test_pinning_again_keeps_reasons_and_names_what_it_swallowed(project):
    project.pin(TRIPLE + SLUG).write(TRIPLE_EDITED + SLUG)
    project.run("accept", "--all", "--reason", "four now")
    said = project.write(TRIPLE_EDITED + SLUG_EDITED).run("pin").stdout
    assert "overwritten  src/app.py::slug" in said and "ladderpin accept" in said
    assert project.accepted[REF].text == "four now"
    assert set(project.states().values()) == {"held"}


def test_pinning_again_keeps_what_holds_or_cannot_be_seen(project):
    project.pin({"app.py": TRIPLE, "broken.py": SLUG, "gone.py": TRIPLE_EDITED})
    project.write({"app.py": "triple = lambda n: n * 3", "broken.py": "def (", "gone.py": None})
    assert "dropped      src/gone.py::triple" in project.run("pin").stdout
    assert set(project.entries) == {"app.py::triple", "broken.py::slug"}


def test_pinning_again_loses_no_function_that_only_runs_imported(project):
    project.pin(TRIPLE + SLUG).write("K = abs(3)\n" + TRIPLE.replace("3", "K") + SLUG)
    assert f"kept         {REF}" in project.run("pin", "--shared-only").stdout
    project.write("K = abs(4)\n" + TRIPLE.replace("3", "K") + SLUG)
    assert f"overwritten  {REF}" in project.run("pin").stdout
    assert project.states()["app.py::triple"] == "held"


def test_pinning_again_names_a_new_signature(project):
    assert (
        f"overwritten  {REF}"
        in project.pin(TRIPLE, shared_only=True).write(TWO_PARAMETERS).run("pin").stdout
    )


def test_a_near_miss_of_a_ref_gets_a_suggestion(project):
    done = project.pin(TRIPLE).run("accept", "--ref", "triple", "--reason", "x", expect=1)
    assert f"did you mean {REF}?" in done.stdout


def test_accept_records_the_reason_and_keeps_earlier_ones(project):
    project.pin(TRIPLE)
    for source, reason in ((TRIPLE_EDITED, "first"), (TRIPLE, "second")):
        project.write(source).run("accept", PIN, "src", "--ref", REF, "--reason", reason)
        assert project.states() == {"app.py::triple": "held"}
    assert project.accepted[REF].text == "second"
    assert [each.text for each in project.stored.reasons[REF]] == ["first", "second"]
    shown = project.run("show").stdout
    assert shown.index("first") < shown.index("second")


def test_accept_rewrites_the_determinism_verdict(project):
    project.pin(TRIPLE, shared_only=True).write(TRIPLE_EDITED)
    done = project.run("accept", "--all", "--reason", "x", "--no-determinism-check")
    assert project.entries["app.py::triple"].determinism == "unchecked"
    assert "not a pass" in done.stdout


@pytest.mark.parametrize(
    "flags", [["--all"], ["--all", "--reason", " \t"], ["--reason", "x"], ["--all", "--ref", REF]]
)
def test_accept_needs_a_target_and_a_reason(project, flags):
    project.pin(TRIPLE).write(TRIPLE_EDITED).run("accept", *flags, expect=2)
    assert project.states() == {"app.py::triple": "changed"}


@pytest.mark.parametrize(
    ("source", "why"),
    [
        (TRIPLE, "`held`"),
        ("", "`missing`"),
        (TWO_PARAMETERS, "`signature`"),
        ("import absent\ndef triple(n):\n    absent.go(n)\n", "`broken`"),
        ("def triple(n):\n    return list(set(n))\n", "not deterministic"),
        ("def triple(n):\n    return triple(n) if n == 2 else n\n", "without an answer"),
    ],
)
def test_accept_refuses_the_rest_by_name(project, source, why):
    before = project.pin(TRIPLE, shared_only=True).pin_files
    said = project.write(source).run("accept", "--ref", REF, "--reason", "x", expect=1).stdout
    assert REF in said and why in said
    assert project.pin_files == before


def test_a_refusal_fails_the_run_even_beside_a_success(project):
    project.pin(TRIPLE).write(TRIPLE_EDITED)
    done = project.run(
        "accept", "--ref", REF, "src/a.py::typo", "--reason", "x", "--json", expect=1
    )
    result = json.loads(done.stdout)
    assert [each["ref"] for each in result["done"]] == [REF]
    assert list(result["refused"]) == ["src/a.py::typo"]


def test_accept_follows_a_move(project):
    project.pin(TRIPLE).write({"app.py": None, "new.py": TRIPLE_EDITED})
    done = project.run("accept", "--ref", "src/new.py::triple", "--reason", "moved and changed")
    assert f"moved from {REF}" in done.stdout
    assert project.accepted["src/new.py::triple"].was == REF
    assert project.states() == {"new.py::triple": "held"}


def test_accepting_an_answer_that_cannot_be_compared_unpins_the_function(project):
    project.pin(TRIPLE + SLUG, shared_only=True).write("def triple(n):\n    return {n}\n" + SLUG)
    assert "no longer pinned" in project.run("accept", "--all", "--reason", "a set").stdout
    assert project.states() == {"app.py::slug": "held"}


def test_update_adds_what_is_new_and_never_touches_a_change(project):
    project.pin(TRIPLE).write(
        TRIPLE_EDITED + SLUG + "def pipe():\n    __import__('os').mkfifo('a')\n"
    )
    project.run("update", "--prune", "--reason", "tidy")
    assert project.states() == {"app.py::triple": "changed", "app.py::slug": "held"}
    assert project.entries["app.py::slug"].determinism == "deterministic"
    assert "accept it" in project.run("update", "--ref", REF, "--reason", "x", expect=1).stdout


def test_update_pins_a_function_that_has_become_pinnable(project):
    project.pin("def triple(n):\n    return 0\n" + SLUG, shared_only=True).write(TRIPLE + SLUG).run(
        "update"
    )
    assert project.states()["app.py::triple"] == "held"
    assert project.not_pinned == {}


def test_update_repins_arity_and_expired_only_with_a_reason(project):
    project.pin(SLUG + TRIPLE, shared_only=True).edit_pin(
        lambda pin: pin["entries"][0].update(ladder="cross1/v2/x")
    )
    assert "takes a reason" in project.write(SLUG + TWO_PARAMETERS).run("update").stdout
    assert project.states() == {"app.py::slug": "expired", "app.py::triple": "arity"}
    project.run("update", "--reason", "new signature")
    assert set(project.states().values()) == {"held"}
    assert project.accepted[REF].text == "new signature"


def test_update_prunes_only_when_told_and_with_a_reason(project):
    project.pin({"app.py": TRIPLE, "effect.py": SLUG, "kept.py": TRIPLE_EDITED})
    project.write(
        {
            "app.py": None,
            "effect.py": SLUG.replace("    return", "    open('log', 'w')\n    return"),
        }
    )
    project.run("update", "--reason", "not enough")
    project.run("update", "--prune", expect=2)
    assert len(project.entries) == 3
    project.run("update", "--prune", "--reason", "retired")
    assert project.states() == {"kept.py::triple": "held"}
    assert project.accepted[REF].action == "pruned"


def test_update_never_empties_a_pin(project):
    project.pin(TRIPLE).write("").run("update", "--prune", "--reason", "x", expect=2)
    assert list(project.entries) == ["app.py::triple"]


def test_update_follows_a_move_but_does_not_guess_at_an_ambiguous_one(project):
    project.pin(TRIPLE).write({"app.py": None, "a.py": TRIPLE, "b.py": TRIPLE_EDITED})
    project.run("update", "--prune", "--reason", "x")
    assert list(project.entries) == ["app.py::triple"]
    project.run("update", "--ref", "src/b.py::triple")
    project.run("update")
    assert project.states() == {"a.py::triple": "held", "b.py::triple": "held"}
