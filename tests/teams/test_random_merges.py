"""Two branches make random edits, renames and reviews. If their code merges, so do their pins."""

import itertools
import random
import re
import subprocess
from dataclasses import dataclass, field

import pytest

from support.project import FOLDER
from support.renames import with_names

SOURCE = """\
class Cart:
    def __init__(self, cents: int):
        self.cents = cents
        # Kept as it is given.

    # methods 1
    def due(self, vat: int):
        amount = self.cents
        # due
        return amount * 2 + vat

    # methods 2
    def half(self, step: int):
        amount = self.cents
        # half
        return amount * 3 + step

    # methods 3
# functions 1
def price(count: int):
    amount = count
    # price
    return amount * 4 + 1

# functions 2
def line(count: int):
    amount = price(count)
    # line
    return amount * 5 + 1

# functions 3
def spare(count: int):
    amount = count
    # spare
    return amount * 6 + 1

# functions 4
"""
CALLERS = {"price": ["line"]}
CALLS = {"due": "Cart(1).due({})", "half": "Cart(1).half({})"}
FUNCTIONS = ("due", "half", "price", "line", "spare")
FAST = "--no-determinism-check"


@dataclass
class Branch:
    name: str
    source: str = SOURCE
    renames: dict = field(default_factory=dict)
    calls: dict = field(default_factory=dict)
    touched: set = field(default_factory=set)
    """The functions whose answers or calls it changes."""

    def edit(self, rng, number):
        name, kind = (
            rng.choice(FUNCTIONS),
            rng.choice(["answer", "answer", "tidy", "new", "rename", "call"]),
        )
        body = rf"(# {name}\n +return )amount \* (\d+)"
        if kind == "answer":
            self.source = re.sub(body, rf"\g<1>amount * {number}", self.source)
            self.touched.update([name, *CALLERS.get(name, ())])
        elif kind == "tidy":
            self.source = re.sub(body, r"\g<1>\2 * amount", self.source)
        elif kind == "new":
            place = rng.choice(re.findall(r" *# (?:methods|functions) \d\n", SOURCE))
            indent, first = ("    ", "self, ") if "methods" in place else ("", "")
            new = f"{indent}def new{number}({first}n: int):\n{indent}    return n - {number}\n"
            self.source = self.source.replace(place, new + place)
        elif kind == "rename":
            old = rng.choice([name, "Cart", "cents"])
            self.renames[old] = f"{old}Of{self.name.title()}"
        else:
            self.calls[name] = number
            self.touched.add(name)

    def renamed(self, text):
        return with_names({"": text}, self.renames)[""]

    def work(self, project):
        project.git("switch", "--quiet", "--create", self.name, "main")
        project.write(self.renamed(self.source)).run("review", "--all", "--reason", self.name, FAST)
        for name, number in self.calls.items():
            ref = self.renamed(f"src/app.py::{'Cart.' * (name in CALLS)}{name}")
            call = self.renamed(CALLS.get(name, name + "({})").format(number))
            project.run("update", "--ref", ref, "--call", call, FAST)
        return {reason for found in project.commit().stored.reasons.values() for reason in found}


def branches_whose_code_merges(rng, folder):
    while True:
        numbers, branches = itertools.count(7001), [Branch("one"), Branch("two")]
        for branch in branches:
            for _ in range(rng.randint(1, 3)):
                branch.edit(rng, next(numbers))
            (folder / branch.name).write_text(branch.renamed(branch.source))
        (folder / "base").write_text(SOURCE)
        merge = ["git", "merge-file", "--stdout", "one", "base", "two"]
        if not subprocess.run(merge, cwd=folder, capture_output=True).returncode:
            return branches


@pytest.mark.parametrize("seed", range(16))
def test_if_the_code_merges_the_pin_merges_and_loses_nothing(project, tmp_path, seed):
    one, two = branches_whose_code_merges(random.Random(seed), tmp_path)
    project.pin(SOURCE, FAST).commit()
    reasons = [*one.work(project), *two.work(project)]
    has_a_rename, both = bool(one.renames or two.renames), one.touched & two.touched
    try:
        project.git("merge", "--no-edit", "one")
    except AssertionError:
        assert both or has_a_rename, project.git("diff", FOLDER)
        project.run("merge")

    kept = {reason for found in project.stored.reasons.values() for reason in found}
    assert kept == {*reasons}
    given = " ".join(
        call for entry in project.stored.entries.values() for call in entry.given_rungs
    )
    assert all(str(number) in given for branch in (one, two) for number in branch.calls.values())
    names = {one.renamed(two.renamed(name)) for name in both}
    for ref, state in project.states().items():
        is_in_doubt = re.split("[:.]", ref)[-1] in names
        assert state == "held" or (is_in_doubt and state == "changed"), (ref, one, two)
    project.run("review", "--all", "--reason", "merged", FAST)
    project.run("check", "--strict")
