"""A wrong setting is an error that names its cause, and `doctor` says what to do."""

import sys

import pytest

from support import tools
from support.project import SLUG, TRIPLE
from support.suites import POINTS_PROJECT

CART = TRIPLE + "class Cart:\n    def size(self):\n        return 1\n"
TABLE = "[tool.ladderpin]\nbudget = 5\n"
WRONG = {
    "[tool]\nladderpin = 3": "`ladderpin` under [tool] must be a table",
    TABLE + "exlude = []": "is not a known key; did you mean exclude?",
    TABLE + "exclude = ['/src/app.py']": "must be a path below the root",
    TABLE + "calls.'src/app.py::tripel' = ['triple(1)']": "did you mean src/app.py::triple?",
    TABLE + "calls.'src/app.py::triple' = ['triple(1']": "it does not parse",
    TABLE + "factories.Kart = ['Cart()']": "is no class that the project names; did you mean Cart?",
    TABLE + "factories.Cart = ['Cart(']": "under `factories` in [tool.ladderpin] cannot be used",
    TABLE + "factories.Cart = ['make_cart()']": "`make_cart` is neither the project's",
    TABLE + "factories.Cart = ['triple(1)']": "it gives a `int`",
    TABLE + "factories.Cart = ['triple(None)']": "it raises TypeError",
}


@pytest.mark.parametrize("text", WRONG, ids=lambda text: text.rpartition("\n")[2])
def test_pin_stops_at_it(project, text):
    project.write({"app.py": CART, "../pyproject.toml": text})
    assert WRONG[text] in project.run("pin", "--no-determinism-check", expect=2).stderr
    assert not project.pin_path.exists()


def test_a_factory_that_only_its_own_module_can_name_is_no_error(project):
    user = "from app import Cart\ndef weigh(cart: Cart):\n    return cart.size() * 2\n"
    files = {"app.py": CART + "def make_cart():\n    return Cart()\n", "user.py": user}
    project.pin(
        {**files, "../pyproject.toml": TABLE + "factories.Cart = ['make_cart()']"},
    )
    assert project.rungs["app.py::Cart.size"][0].startswith("make_cart().size()")
    assert "user.py::weigh" in project.fitted


def test_a_path_is_excluded_however_it_is_spelt(project):
    patterns = ["./src/a.py", "src\\b.py", "src//c/", "./src/app.py::slug", "src/nowhere.py"]
    files = {"a.py": TRIPLE, "b.py": TRIPLE, "c/d.py": TRIPLE, "app.py": TRIPLE + SLUG}
    project.write(
        {**files, "../pyproject.toml": f"{TABLE}exclude = {patterns}".replace("\\\\", "\\")}
    )
    notes = project.json("pin", "--shared-only", "--no-determinism-check")["notes"]
    assert list(project.entries) == ["app.py::triple"]
    assert notes == ["'src/nowhere.py' under `exclude` in [tool.ladderpin] matches nothing"]


BAD_CALLS = {
    "triple(": "it does not parse",
    "slug('a')": "it calls `slug`, and not `triple`",
    "triple(1, 2)": "it does not fit the signature: too many positional arguments",
    "triple(Basket())": "`Basket` is neither the project's",
    "triple(1 + 1)": "it holds more than literals",
    "triple(Decimal('x'))": "making its arguments raises InvalidOperation",
}


def test_each_bad_call_has_its_own_cause(project):
    project.pin({"app.py": TRIPLE + SLUG, "../pyproject.toml": TABLE})
    for call, cause in BAD_CALLS.items():
        update = ("update", "--ref", "src/app.py::triple", "--no-determinism-check")
        assert cause in project.run(*update, "--call", call, expect=2).stderr


def topics(result):
    return {each["title"]: each for each in result["topics"]}


def test_doctor_on_a_sound_project(project):
    found = topics(project.write(POINTS_PROJECT).json("doctor", "--python", sys.executable))
    assert found["Interpreter"]["facts"][1] == "it was asked for"
    assert found["Tests"]["facts"] == ["1 test found, and 0 in the pin"]
    assert found["Modules"]["facts"] == ["1 of 1 can be imported"]
    said = project.run("doctor", LADDERPIN_LANDLOCK="off").stdout
    assert "there is no Landlock" in said and said.endswith("No problem was found\n")


AILING = {
    "app.py": "import click\n" + TRIPLE,
    "lacks.py": "import not_installed\n" + TRIPLE,
    "typo.py": "def f(:\n",
    "../tests/test_it.py": "import not_installed\n",
    "../pyproject.toml": TABLE + "exclude = ['src/gone']",
}


def test_doctor_names_each_problem_and_what_to_do(project):
    found = topics(project.write(AILING).json("doctor", "--python", sys.executable, expect=1))
    assert found["Frameworks"]["facts"] == ["click"]
    unparsed, lacking = found["Modules"]["problems"]
    assert unparsed["text"].startswith("src/typo.py does not parse")
    assert "No module named 'not_installed'" in lacking["text"] and "Install" in lacking["advice"]
    assert "tests/test_it.py" in found["Tests"]["problems"][0]["text"]
    assert "matches nothing" in found["Settings"]["problems"][0]["text"]


async def test_doctor_in_the_editor_needs_no_pin(project, start_editor):
    editor = await start_editor(project.write(AILING))
    assert topics(await editor.execute("ladderpin.doctor"))["Modules"]["problems"]
    assert "- **Problem:** src/typo.py does not parse" in (await editor.shown_file()).read_text()


def test_conda_environments_are_found_like_any_other(project):
    conda = tools.conda_forge("python-3.14", "python=3.14")
    project.write(TRIPLE)

    def chosen(**variables):
        facts = topics(project.json("doctor", VIRTUAL_ENV="", **variables))["Interpreter"]["facts"]
        return facts[0].startswith("Python 3.14"), facts[1]

    assert chosen(CONDA_PREFIX=str(conda)) == (True, "CONDA_PREFIX names it")
    assert "ladderpin's own" in chosen(CONDA_PREFIX=str(conda), CONDA_DEFAULT_ENV="base")[1]
    (project.root / ".conda").symlink_to(conda)
    assert chosen() == (True, "it is the environment in the project's folder")
