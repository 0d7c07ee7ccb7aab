"""`--assay`: the real Python binary, and a test prober that runs JavaScript under Node."""

import shlex
import sys

import pytest

from support.javascript import MAKE_SLUG, js_prober
from support.project import PIN, SLUG, SLUG_EDITED, TRIPLE
from support.tools import ASSAY

PYTHON_SLUG = SLUG.replace("slug", "make_slug")


@pytest.fixture
def node(tmp_path):
    return "--assay", js_prober(tmp_path)


def test_the_python_binary_gives_the_same_pin_and_verdicts(project):
    ours = project.pin(SLUG + TRIPLE, shared_only=True).entries
    project.restore_pin({})
    assert project.pin({}, "--assay", ASSAY, shared_only=True).entries == ours
    project.write(SLUG_EDITED + TRIPLE + "triple = print\n")
    states = project.states("--assay", ASSAY)
    assert states == {"app.py::slug": "changed", "app.py::triple": "unprobeable"}
    project.run("accept", "--all", "--reason", "x", "--assay", ASSAY)
    assert project.states()["app.py::slug"] == "held"


def test_a_javascript_tree_is_pinned_checked_and_accepted(project, node):
    project.pin({"app.mjs": MAKE_SLUG}, *node, shared_only=True)
    entry = project.entries["app.mjs::makeSlug"]
    assert (entry.language, entry.determinism) == ("javascript", "unchecked")
    assert project.states(*node) == {"app.mjs::makeSlug": "held"}
    project.write({"app.mjs": "// slugs\n" + MAKE_SLUG.replace("'-'", "'_'")})
    outcome = project.check(*node)["app.mjs::makeSlug"]
    assert outcome["detail"].startswith('makeSlug("Hello, World!") was "hello,-world!"')
    assert outcome["line"] == 2
    project.run("accept", "--all", "--reason", "underscores", *node)
    assert project.states(*node) == {"app.mjs::makeSlug": "held"}
    assert project.write({"app.mjs": "export {"}).states(*node) == {
        "app.mjs::makeSlug": "unprobeable"
    }


def test_a_javascript_function_with_two_answers_is_refused(project, node):
    project.pin(
        {"app.mjs": MAKE_SLUG + "export const roll = (n) => Math.random();"},
        *node,
        shared_only=True,
    )
    assert "not deterministic" in project.not_pinned["src/app.mjs::roll"]


@pytest.mark.parametrize(("separator", "state"), [("'-'", "held"), ("'+'", "changed")])
def test_a_port_is_checked_against_the_python_answers(project, node, separator, state):
    project.pin(PYTHON_SLUG).write({"../web/app.mjs": MAKE_SLUG.replace("'-'", separator)})
    (outcome,) = project.check(PIN, "web", *node).values()
    assert (outcome["state"], outcome["moved_to"]) == (state, "web/app.mjs::makeSlug")
    project.write({"app.py": None})
    assert project.states(PIN, "src", "web", *node) == {"app.py::make_slug": state}


def test_within_one_language_the_two_spellings_are_two_names(project):
    """Only its code can make it a rename."""
    project.pin(PYTHON_SLUG).write({"app.py": None, "b.py": TRIPLE.replace("triple", "makeSlug")})
    assert project.states()["app.py::make_slug"] == "missing"
    project.write({"b.py": SLUG_EDITED.replace("slug", "makeSlug")})
    assert project.states()["app.py::make_slug"] == "changed"


def test_without_its_prober_a_language_is_never_missing_or_held(project, node):
    project.pin({"app.mjs": MAKE_SLUG}, *node)
    assert "needs an assay command" in project.run("check", expect=2).stderr
    project.pin(TRIPLE)
    assert project.states() == {"app.mjs::makeSlug": "unprobeable", "app.py::triple": "held"}


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("""print('{"assay_bundle": 2, "records": []}')""", "schema version is 2"),
        ("""print('{"assay_bundle": 1, "error": "no paths"}')""", "no paths"),
        ("""print('{"assay_bundle": 1, "language": "go"}')""", "`records` is missing"),
        ("raise SystemExit('out of licences')", "out of licences"),
        ("import time; time.sleep(600)", "did not finish within 3 s"),
    ],
)
def test_anything_but_a_bundle_is_refused(project, program, cause):
    command = shlex.join([sys.executable, "-c", program])
    done = project.pin(TRIPLE).run("check", "--assay", command, "--timeout", "3", expect=2)
    assert cause in done.stderr
