"""Projects that have tests of their own."""

from ladderpin_lsp.pinfile.folder.syntax import note_of_a_turn

from . import tools

PLUGINS = (
    "django<6 fastapi freezegun httpx pytest pytest-asyncio pytest-cov pytest-django pytest-mock "
    "pytest-randomly pytest-timeout pytest-xdist time-machine"
)
CONFIGURATION = "[tool.ladderpin]\nbudget = 10\n\n[tool.pytest.ini_options]\npythonpath = ['src']\n"
TESTS = "../tests/test_app.py"

# No search finds a card that is signed.
POINTS = """\
import hashlib

def points(card):
    if hashlib.sha256(card.signature().encode()).hexdigest()[:8] != "fc7033a9":
        raise PermissionError
    return card.visits * 3
"""
POINTS_TESTS = """\
import pytest
from app import points

@pytest.fixture
def card():
    class Card:
        visits = 7

        def signature(self):
            return "-".join("regular")

    return Card()

def test_a_regular(card):
    assert points(card) > 0
"""
POINTS_PROJECT = {"app.py": POINTS, TESTS: POINTS_TESTS, "../pyproject.toml": CONFIGURATION}
POINTS_CHANGE = "in `test_a_regular`, points(Card(visits=7)) was 21, now 28"


def plugins_python():
    def build(folder):
        tools.pip_install(tools.make_environment(folder), *PLUGINS.split())

    return tools.cached("pytest-plugins", build) / "bin" / "python"


def pin_with_tests(project, files, *flags, **options):
    """What `pin --json` says of the tests."""
    project.write({"../pyproject.toml": CONFIGURATION, **files})
    before = project.files_besides_the_pin()
    result = project.json("pin", "src", "-o", project.pin_path.name, *flags, **options)
    assert project.files_besides_the_pin() == before
    return result["tests"]


def _as_a_line(rung):
    note = note_of_a_turn(rung.turn)
    return f"{rung.call} -> {rung.answer[2:]}" + (note and f"  # {note}")


def kept(project):
    """By the name of each function, its rungs under each test, which goes by its last name."""
    return {
        ref.partition("::")[2]: {
            test.rpartition("::")[2]: list(map(_as_a_line, each.calls))
            for test, each in entry.tested.tests.items()
        }
        for ref, entry in project.stored.entries.items()
        if entry.tested
    }


def answered(project, name):
    """All its rungs, since one that is fitted is not kept under a test as well."""
    (ref,) = (ref for ref in project.stored.entries if ref.endswith(f"::{name}"))
    fitted = project.rungs.get(ref.removeprefix("src/"), [])
    under_tests = (line for lines in kept(project)[name].values() for line in lines)
    return {line.partition("  # ")[0] for line in (*fitted, *under_tests)}


def edit(project, name, *pairs):
    path = (project.root / "src" / name).resolve()
    text = path.read_text()
    for old, new in zip(pairs[::2], pairs[1::2]):
        assert old in text, old
        text = text.replace(old, new)
    path.write_text(text)


def verdicts(project, *flags, **options):
    outcomes = project.check(*flags, **options).items()
    return {ref.partition("::")[2]: (each["state"], each["detail"]) for ref, each in outcomes}


def not_held(project, *flags, **options):
    return {k: v for k, v in verdicts(project, *flags, **options).items() if v[0] != "held"}
