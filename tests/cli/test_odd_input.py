"""Text in a pin is never executed, and input past our limits gets a clear refusal."""

import pytest

from ladderpin_lsp.model import calls
from support.project import TRIPLE


@pytest.mark.parametrize(
    "call",
    [
        "os.getenv('HOME')",
        "triple(len(os.listdir()))",
        "triple(eval('1'))",
        "triple(__import__('os').getpid())",
        "triple(triple.__globals__)",
        "triple([n for n in (1,)])",
        "triple(" + "[" * 5000 + "]" * 5000 + ")",
        "triple('" + "a" * calls.LONGEST_CALL + "')",
    ],
    ids=lambda call: call[:30],
)
def test_the_text_of_a_rung_is_never_executed(project, call):
    project.pin("import os\n" + TRIPLE)
    project.change_ladder("app.py::triple", "fitted", calls=(call,), answers=("F:'not run'",))
    assert project.states() == {"app.py::triple": "arity"}


def test_past_the_limits_there_is_a_clear_refusal(project):
    project.pin({"app.py": TRIPLE, "deep.py": TRIPLE, "ok.py": TRIPLE})
    project.write({"app.py": TRIPLE + "#" * (8 << 20), "deep.py": "x = " + "(" * 5000 + ")" * 5000})
    found = project.check()
    assert "larger than 8 MiB" in found["app.py::triple"]["detail"]
    assert "nested" in found["deep.py::triple"]["detail"]
    assert found["ok.py::triple"]["state"] == "held"
    project.write({"../pyproject.toml": "[tool.ladderpin]\ninclude = " + "[" * 5000})
    assert "nested" in project.run("check", expect=2).stderr
    project.pin_path.write_text("[" * 1_000_000)
    assert "nested" in project.run("check", expect=2).stderr
