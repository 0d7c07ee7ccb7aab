"""Pin, edit, check: one verdict for each kind of edit."""

import pytest

from support.project import SLUG, SLUG_CHANGE, SLUG_EDITED, TRIPLE, TRIPLE_EDITED

REF = "app.py::triple"


def test_an_unchanged_tree_holds_and_a_changed_one_does_not(project):
    project.pin(SLUG + TRIPLE, shared_only=True)
    assert project.states() == {"app.py::slug": "held", REF: "held"}
    project.write(SLUG_EDITED + TRIPLE)
    assert project.states() == {"app.py::slug": "changed", REF: "held"}
    outcome = project.check()["app.py::slug"]
    assert outcome["detail"] == f"{SLUG_CHANGE} (3 of 29 rungs differ)"
    assert (outcome["was"], outcome["now"]) == ('V:"hello,-world!"', 'V:"hello,_world!"')
    assert (outcome["rung"], outcome["file"], outcome["line"]) == (14, "src/app.py", 1)


def body(*lines, head=""):
    return head + "def triple(n):\n" + "".join(f"    {line}\n" for line in lines)


HELD = {
    "parameter renamed": "def triple(amount):\n    result = amount * 3\n    return result\n",
    "print added": body("print(n, chr(0xD800))", "return n * 3"),
    "breakpoint added": body("breakpoint()", "return n * 3"),
    "logging added": body("log.error('%s', n)", "return n * 3", head="import logging as log\n"),
    "path joined": body("os.path.join('a', 'b')", "return n * 3", head="import os\n"),
    "optional parameter": "def triple(n, times=3, *, loud=False):\n    return n * times\n",
    "computed constant": body("return n * TIMES", head="TIMES = len('abc')\n"),
    "annotated constant": body("return n * TIMES", head="TIMES: int = 3\n"),
    "unevaluated annotation": "from __future__ import annotations\n"
    "def triple(n: int[3]) -> 'later':\n    return n * 3\n",
    "unevaluated inner annotation": body(
        "def inner() -> int[3]: return 3",
        "return n * inner()",
        head="from __future__ import annotations\n",
    ),
    "made async": "async " + TRIPLE,
    "became a lambda": "triple = lambda n: n * 3\n",
    "defined under if": "if True:\n    def triple(n):\n        return n * 3\n",
    "script block": TRIPLE + "if __name__ == '__main__':\n    triple = None\n",
    "helper in another file": {
        "app.py": body("return times(n, 3)", head="from maths import times\n"),
        "maths.py": "def times(a, b):\n    return a * b\n",
    },
    "helper in a namespace package": {
        "app.py": body("return times(n)", head="from tools.maths import times\n"),
        "tools/maths.py": "from .table import K\ndef times(a):\n    return a * K\n",
        "tools/table.py": "K = 3\n",
    },
    "class with an unused save": body(
        "return Box().times(n)",
        head="class Box:\n    def times(self, n): return n * 3\n"
        "    def save(self): open('x', 'w')\n",
    ),
}
CHANGED = {
    "always raises": body("raise KeyError(n)"),
    "always None": body("n * 3"),
    "hands back its argument": body("return n"),
    "returns bytes": body("return str(n * 3).encode()"),
    "returns a huge number": body("return 10 ** 9000"),
    "print beside a change": body("print(n)", "return n * 4"),
    "undefined name": body("return m * 3"),
    "exits": body("raise SystemExit"),
    "decorated": "def twice(f):\n    return lambda n: f(f(n))\n@twice\n" + TRIPLE,
    "a change beside a crash": body(
        "if n == 0: ctypes.string_at(0)", "return n * 4", head="import ctypes\n"
    ),
}
NOT_WHAT_IS_LIFTED = {
    "constant reassigned": body("return n * K", head="K = 3\nK *= 2\n"),
    "constant reassigned under if": body("return n * K", head="K = 3\nif K:\n    K = 5\n"),
    "constant is a loop variable": body("return n * K", head="K = 3\nfor K in [7]: pass\n"),
    "constant set by a function": body(
        "return n * K", head="K = 3\ndef setup():\n    global K\n    K = 9\nsetup()\n"
    ),
    "constant set through globals": body("return n * K", head="K = 3\nglobals()['K'] = 4\n"),
    "table filled in later": body("return n * T['k']", head="T = {'k': 3}\nT.update(k=4)\n"),
    "table changed through an alias": body("return n * T[0]", head="T = [3]\nU = T\nU[0] = 4\n"),
    "inner table changed": body("return n * T[0][0]", head="T = ([3],)\nT[0].insert(0, 4)\n"),
    "table filled by a decorator": body(
        "return n * (3 + len(T))", head="T = []\ndef add(f): T.append(1)\n@add\ndef g(): pass\n"
    ),
    "function wrapped later": TRIPLE + "inner = triple\ntriple = lambda n: [inner(n)]\n",
    "function replaced by an import": TRIPLE + "from operator import neg as triple\n",
    "defaults replaced": "def triple(n, k=3):\n    return n * k\ntriple.__defaults__ = (4,)\n",
    "builtin shadowed": body("return n * len('abc')", head="def len(_):\n    return 4\n"),
    "builtin shadowed by a star import": {
        "app.py": body("return n * len('abc')", head="from extras import *\n"),
        "extras.py": "len = lambda _: 4\n",
    },
    "library patched": body("return n * int(math.pi)", head="import math\nmath.pi = 4\n"),
    "library shadowed by the project": {
        "app.py": body("return n * statistics.mode([3])", head="import statistics\n"),
        "statistics.py": "mode = lambda _: 4\n",
    },
    "module name": body("return n * (3 if __name__ == 'builtins' else 4)"),
}
UNPROBEABLE = {
    "write on a path no rung takes": (
        body("if n == 123456: open('audit', 'w')", "return n * 3"),
        "it calls `open`",
    ),
    "effect under an alias": (
        body("if n == 123456: rm('x')", "return n * 3", head="from os import remove as rm\n"),
        "`os.remove`",
    ),
    "effect by a method": (
        body("if n == 123456: P.write_text('')", "return n * 3", head="P = None\nP = P\n"),
        "`.write_text`",
    ),
    "effect in a helper elsewhere": (
        {
            "app.py": body("if n == 123456: jobs.go()", "return n * 3", head="import jobs\n"),
            "jobs.py": "def go():\n    import subprocess\n    subprocess.run(['true'])\n",
        },
        "`go` in src/jobs.py",
    ),
    "syntax error": ("def triple(n:\n", "does not parse"),
    "return outside a function": (TRIPLE + "return\n", "does not parse"),
    "bad encoding": (TRIPLE.encode() + b"\n\n# \xff\n", "cannot be decoded"),
    "failed import": (body("return n * K", head="from nowhere import K\n"), "`nowhere`"),
    "failed import in the call": (body("import nowhere", "return n * 3"), "could not import"),
    "deleted after its definition": (TRIPLE + "del triple\n", "is not a function"),
    "hang": (body("while n == 2: pass", "return n * 3"), "triple(2) did not finish"),
    "runaway recursion": (body("return triple(n) if n == 2 else n * 3"), "RecursionError"),
    "runaway memory": (body("if n == 2: bytearray(8 << 30)", "return n * 3"), "MemoryError"),
}


def outcome_after(project, edit, *flags):
    """On the shared ladder, which has inputs of every type."""
    return project.pin(TRIPLE, shared_only=True).write(edit).check(*flags)[REF]


@pytest.mark.parametrize("kind", HELD)
def test_a_harmless_edit_holds(project, kind):
    assert outcome_after(project, HELD[kind])["state"] == "held"


@pytest.mark.parametrize("kind", CHANGED)
def test_a_broken_function_is_a_change(project, kind):
    assert outcome_after(project, CHANGED[kind])["state"] == "changed"


@pytest.mark.parametrize("kind", NOT_WHAT_IS_LIFTED)
def test_the_code_that_really_runs_is_what_is_compared(project, kind):
    assert outcome_after(project, NOT_WHAT_IS_LIFTED[kind])["state"] == "changed"
    assert project.states("--shared-only")[REF] == "unprobeable"


@pytest.mark.parametrize("kind", UNPROBEABLE)
def test_what_cannot_be_run_is_unprobeable_with_its_cause(project, kind):
    edit, cause = UNPROBEABLE[kind]
    outcome = outcome_after(project, edit)
    assert outcome["state"] == "unprobeable"
    assert cause in outcome["detail"]


@pytest.mark.parametrize("signature", ["n, k", "", "n, *, k", "*, n"])
def test_calls_that_no_longer_bind(project, signature):
    assert outcome_after(project, f"def triple({signature}):\n    return 1\n")["state"] == "arity"


@pytest.mark.parametrize("root_is_a_package", [False, True])
def test_a_namespace_package_is_imported_as_python_would(project, root_is_a_package):
    folder = ".." if root_is_a_package else "shop"
    project.write({f"{folder}/app.py": TRIPLE, f"{folder}/table.py": "K = 3"})
    project.write({"../__init__.py": ""} if root_is_a_package else {"shop/fractions.py": ""})
    project.run("pin", ".", "--no-determinism-check")
    imports = ("from .table import K", "from fractions import Fraction")
    project.write({f"{folder}/app.py": body(*imports, "return n * K")})
    assert list(project.states().values()) == ["held"]


def test_a_raise_that_became_a_hang_does_not_hold(project):
    project.pin(body("assert n != 1", "return n * 3"))
    project.write(body("while n == 1: pass", "return n * 3"))
    assert project.states() == {REF: "unprobeable"}


def test_an_edit_to_a_helper_moves_its_caller(project):
    caller = "def label(n):\n    return [triple(n)]\n"
    project.pin(TRIPLE + caller).write(TRIPLE_EDITED + caller)
    assert project.states() == {REF: "changed", "app.py::label": "changed"}


def test_a_function_that_is_not_what_was_lifted_has_no_shared_rungs(project):
    project.pin(NOT_WHAT_IS_LIFTED["constant reassigned"])
    assert (list(project.entries), list(project.fitted)) == ([], [REF])


@pytest.mark.parametrize("ladder", ["cross1/v2/d3b2ba61ccb7", "cross1/v3/000000000000"])
def test_another_ladder_version_or_digest_is_expired(project, ladder):
    project.pin(TRIPLE, shared_only=True).edit_pin(
        lambda pin: pin["entries"][0].update(ladder=ladder)
    )
    assert project.write(TRIPLE_EDITED).states() == {REF: "expired"}


def test_a_vector_of_the_wrong_length_is_not_compared(project):
    project.pin(TRIPLE, shared_only=True).edit_pin(lambda pin: pin["entries"][0]["vector"].pop())
    assert project.states() == {REF: "expired"}


def test_a_long_answer_is_shown_in_full_beside_its_hash(project):
    project.pin(body("return 'ab' * 150 + str(n)"), shared_only=True).write(
        body("return 'cd' * 150 + str(n)")
    )
    text = project.run("check", expect=1).stdout
    assert "pinned only as a hash" in text
    assert repr("cd" * 150 + "0") in text


def test_a_carriage_return_is_not_a_newline(project):
    project.pin(body(r"return str(n) + '\r'")).write(body(r"return str(n) + '\n'"))
    assert r"was '0\r', now '0\n'" in project.check()[REF]["detail"]


ACCENTED = "def triple(n):\n    return str(n) + '''é\n'''\n"
SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Latin-1": lambda text: f"# -*- coding: latin-1 -*-\n{text}".encode("latin-1"),
    "form feed": lambda text: f"\f\n# \u2028\n{text}".encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_an_ordinary_file_just_works(project, form):
    name = "crème brûlée/a b.py"
    project.pin({name: ACCENTED})
    assert project.write({name: SAVED_AS[form](ACCENTED)}).states() == {f"{name}::triple": "held"}
    project.write({name: SAVED_AS[form](ACCENTED.replace("é", "ê"))})
    assert project.states() == {f"{name}::triple": "changed"}
