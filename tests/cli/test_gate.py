"""Nothing that can answer two ways gets into a pin."""

import sys

import pytest

from ladderpin_lsp.engine.pinning.machine import Machine
from ladderpin_lsp.model.protocol.common import Hello
from support.project import SLUG, TRIPLE
from support.tools import sh

SET_ORDER = "def letters(text):\n    return ''.join(set(text))\n"
FLAKY = {
    "set order": SET_ORDER,
    "set order behind a method that nondet avoids": """
        def letters(text):
            return list(set(text.replace(',', '')))
        """,
    "set order on inputs that only our ladder has": """
        def letters(text):
            return list(set(text)) if text.startswith('ATTACK') else text * 2
        """,
    "set order on inputs that only nondet has": """
        def letters(items):
            return list(set(items)) if 'gamma' in items else len(items)
        """,
    "a set of two": "def letters(text):\n    return [text, *{'x', 'y'}]\n",
    "an address": "def letters(text):\n    return [text, id(object())]\n",
    "state between calls": """
        SEEN = []
        def letters(text):
            SEEN.append(text)
            return len(SEEN)
        """,
    "a line number": """
        def letters(text):
            try:
                return text + 1
            except TypeError as error:
                return error.__traceback__.tb_lineno
        """,
}


def test_a_local_path_is_one_that_is_deep_enough_to_be_no_accident():
    python = Hello("3.11", (), (), "3.11.7", "cpython")
    assert Machine("/srv/shop", python).shows_in(["x", "see /srv/shop/a.txt"])
    assert not Machine("/srv/shop", python).shows_in(["/srv/other", "10.3.11.7"])
    assert not Machine("/app", python).shows_in(["/app/login"])


def test_with_no_witness_the_pin_says_how_many_runs_agreed(project):
    project.pin(
        TRIPLE + "def once(text):\n    return sorted([*set(text)])\n",
        "--runs",
        "1",
        shared_only=True,
    )
    details = [each.determinism_detail for each in project.entries.values()]
    assert [each.split()[4] for each in details] == ["14", "1"]


def hash_of_a(seed):
    return sh(sys.executable, "-c", "print(hash('a'))", env={"PYTHONHASHSEED": str(seed)}).strip()


def test_a_witness_in_the_first_run_or_the_last_is_enough(project):
    odd = (
        f"def f{n}(x):\n    return [x, hash('a') == {hash_of_a(7919 * n)}]\n" for n in (1, 14, 15)
    )
    project.pin("".join(odd), "--runs", "1", shared_only=True)
    assert list(project.entries) == ["app.py::f15"]


def test_a_witness_is_the_first_rung_with_two_answers(project):
    odd = "def odd(n):\n    return n if n != 7 else hash('a')\n"
    lost = "def lost(n):\n    while n == 2 and hash('a') != PINNED:\n        pass\n    return [n]\n"
    here = hash_of_a(0)
    project.pin(
        f"{TRIPLE}{odd}PINNED = {here}\n{lost}", "--runs", "1", shared_only=True, PYTHONHASHSEED="0"
    )
    said = project.not_pinned
    assert said["src/app.py::odd"].startswith(f"not deterministic: odd(7) gave {here}, then ")
    assert said["src/app.py::lost"].startswith("it could not be replayed: lost(2) did not finish")


def test_a_function_with_two_answers_is_refused(project):
    files = {f"{kind.replace(' ', '_')}.py": source for kind, source in FLAKY.items()}
    project.pin({**files, "ok.py": SLUG}, shared_only=True)
    for name in files:
        why = project.not_pinned[f"src/{name}::letters"]
        assert why.startswith("not deterministic"), name
    assert [each.determinism for each in project.entries.values()] == ["deterministic"]
    before = project.pin_files
    assert project.pin(shared_only=True).pin_files == before


def test_without_the_gate_a_set_order_pin_is_flaky(project):
    project.pin(SET_ORDER, "--no-determinism-check", PYTHONHASHSEED="1", shared_only=True)
    assert project.entries["app.py::letters"].determinism == "unchecked"
    states = [project.states(PYTHONHASHSEED=seed)["app.py::letters"] for seed in "12"]
    assert states == ["held", "changed"]


def test_sets_that_do_not_show_in_the_answer_are_pinned_and_stay_steady(project):
    project.pin(
        "def letters(text):\n    return sorted(set(text.replace(' ', '')))\n", shared_only=True
    )
    assert "nondet found no witness" in project.entries["app.py::letters"].determinism_detail
    for seed in "123":
        assert project.states(PYTHONHASHSEED=seed, TZ="Asia/Tokyo") == {"app.py::letters": "held"}


def test_a_look_from_nondet_is_no_refusal(project):
    project.pin("def rank(text):\n    return {'aeiou': 1, '½': 2}[text]\n", shared_only=True)
    entry = project.entries["app.py::rank"]
    assert entry.determinism == "deterministic"
    assert "nondet got no value" in entry.determinism_detail


def test_a_timeout_is_never_pinned_even_when_it_is_swallowed(project):
    stubborn = """
        def spin(n):
            while n == 7:
                try:
                    sum(range(999))
                except BaseException:
                    pass
            return n * 2
        """
    project.pin({"app.py": stubborn, "ok.py": SLUG}, shared_only=True)
    assert "spin(7) did not finish" in project.not_pinned["src/app.py::spin"]


def test_arguments_are_fresh_for_every_rung(project):
    project.pin("def grow(a, b):\n    a.append(0)\n    return [a, b]\n", shared_only=True)
    assert "V:[[0],[]]" in project.entries["app.py::grow"].vector
    assert project.states() == {"app.py::grow": "held"}


STEADY_FOR_NOW = {
    "the clock": ("import datetime as dt\n", "dt.date.today().year"),
    "the clock, at import": ("import time\nERA = int(time.time()) >> 30\n", "ERA"),
    "the clock, by a computed name": ("import time\n", "int(getattr(time, 'time')()) >> 30"),
    "randomness": ("from random import random\n", "int(random())"),
    "the identity": ("import platform\n", "platform.node()"),
    "its own stack": ("import sys\n", "sys._getframe().f_code.co_name"),
    "a path of this machine": ("", "__file__"),
}


@pytest.mark.parametrize("kind", STEADY_FOR_NOW)
def test_accept_refuses_what_agrees_with_itself_only_here_and_today(project, kind):
    head, value = STEADY_FOR_NOW[kind]
    before = project.pin(TRIPLE, shared_only=True).pin_files
    project.write(f"{head}def triple(n):\n    return [n, {value}]\n")
    assert kind.split(",")[0] in project.run("accept", "--all", "--reason", "x", expect=1).stdout
    assert project.pin_files == before


def test_the_clock_inside_logging_does_not_count(project):
    project.pin(TRIPLE).write("""
        import logging, warnings
        def triple(n):
            logging.getLogger('app').error('called')
            warnings.warn('old')
            return n * 4
        """)
    project.run("accept", "--all", "--reason", "four")
    assert project.entries["app.py::triple"].determinism == "deterministic"


def test_every_report_says_that_unchecked_is_not_a_pass(project):
    project.write({"app.py": TRIPLE, "../pyproject.toml": "[tool.ladderpin]\nbudget = 10\n"})
    assert "not a pass" in project.run("pin", "--no-determinism-check").stdout
    assert "not a pass" in project.run("show").stdout
    for flags in (["-q"], ["--json"], ["--format", "github"], ["--format", "sarif"]):
        assert "not a pass" in project.run("check", *flags).stdout
    project.run("pin", "--runs", "1")
    assert "not a pass" not in project.run("check").stdout


UNSTEADY_METHODS = {
    "Order": ("return ''.join(set('abcdefg'))", "not deterministic: Order().f() gave"),
    "Place": ("return sys.prefix + '/data'", "path of this machine"),
    "Hashed": ("return 1 if hash('a') != LATE else os._exit(0)", "could not be replayed"),
    # It differs only under the seed of the last of the extra runs that sets get.
    "Late": ("return hash('a') == LATE", "not deterministic"),
}


def test_the_gate_of_fitted_rungs(project):
    late = hash_of_a(7919 * 8)
    classes = (
        f"class {n}:\n    def f(self):\n        {b}\n" for n, (b, _) in UNSTEADY_METHODS.items()
    )
    source = f"import os, sys\nLATE = {late}\n" + "".join(classes)
    project.pin({"app.py": source, "ok.py": "def f():\n    return 1\n"})
    assert list(project.fitted) == ["ok.py::f"]
    for name, (_, why) in UNSTEADY_METHODS.items():
        assert why in project.not_pinned[f"src/app.py::{name}.f"]


def test_the_world_is_in_one_time_zone(project):
    source = "import datetime\ndef zone():\n    return datetime.datetime.fromtimestamp(0).hour\n"
    project.pin(source)
    assert project.rungs["app.py::zone"] == ["zone() -> 0"]
    assert project.states(TZ="Asia/Kathmandu") == {"app.py::zone": "held"}


def test_fitted_rungs_get_exactly_the_runs_that_were_asked_for(project):
    source = ""
    for run in (1, 6, 7):
        source += f"def f{run}():\n    return hash('a') == {hash_of_a(7919 * run)}\n"
    assert list(project.pin(source, "--runs", "1").fitted) == ["app.py::f7"]
    assert {"app.py::f1", "app.py::f6"} <= set(project.pin(None, "--no-determinism-check").fitted)


def test_fitted_rungs_of_a_large_project_all_meet_the_gate(project):
    body = "".join(f"def f{n}():\n    return {n}\n" for n in range(70))
    odd = "def odd():\n    return list(set('abcdefg'))\n"
    project.pin({f"m{n}.py": body + odd for n in range(3)})
    assert sorted(project.not_pinned) == [f"src/m{n}.py::odd" for n in range(3)]
