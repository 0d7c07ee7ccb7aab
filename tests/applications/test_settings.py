"""`setup`, `env` and `adapters`, and what a function that is not pinned is told."""

import pytest

from support.applications import Application
from support.project import PIN

FILES = {
    "../pyproject.toml": """
        [tool.ladderpin]
        setup = "pinning:set_up"
        adapters = ["pinning:ADAPTERS"]
        exclude = ["src/pinning.py"]

        [tool.ladderpin.env]
        CURRENCY = "EUR"
        RETRIES = 4
    """,
    "pinning.py": """
        import smtplib
        from unittest import mock

        def set_up():
            smtplib.SMTP = mock.MagicMock()

        ADAPTERS = [
            {
                "type": "threading.Semaphore",
                "read": lambda it: it._value,
                "examples": ["threading.Semaphore(2)"],
            }
        ]
    """,
    "app.py": """
        import os, smtplib, threading

        MAIL = smtplib.SMTP("127.0.0.1", 9)

        def price(cents: int) -> str:
            return f"{cents} {os.environ['CURRENCY']} {os.getenv('RETRIES')}"

        def seats(count: int):
            return threading.Semaphore(abs(count))

        def leave(room: threading.Semaphore) -> None:
            room.release(1)
    """,
}


def test_the_settings_supply_what_cannot_be_guessed(project):
    app = Application(project, FILES, libraries=False)
    assert app.has_rung("price", "price(3) -> '3 EUR 4'")
    app.breaks(
        seats=("abs(count)", "abs(count) + 1", "was Semaphore(3), now Semaphore(4)"),
        leave=("release(1)", "release(2)", "leave(threading.Semaphore(2))"),
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("setup = 'pinning'", '`setup` in [tool.ladderpin] must be a text such as "package.module'),
        ("env = 3", "`env` in [tool.ladderpin] must be a table"),
        ("env = {A = [1]}", "`A` in [tool.ladderpin.env] must be a text, a number or a boolean"),
        ("adapters = ['x']", "`adapters` in [tool.ladderpin] must be a list of texts such as"),
        ("setup = 'absent:run'", "absent:run, raised ModuleNotFoundError for `absent`"),
        ("setup = 'pinning:fail'", "pinning:fail, raised ZeroDivisionError (src/pinning.py:2)"),
        ("adapters = ['pinning:WRONG']", '"read" for Lock must be a function'),
    ],
)
def test_a_bad_setting_is_an_error_that_names_it(project, setting, message):
    pinning = "def fail():\n    1 / 0\nWRONG = [{'type': 'threading.Lock'}]\n"
    project.pin({"app.py": "def f(n: int):\n    return n + 1\n"})
    before = project.pin_files
    project.write({"pinning.py": pinning, "../pyproject.toml": f"[tool.ladderpin]\n{setting}\n"})
    for command in (("pin", "src", "-o", PIN), ("check",)):
        assert message in project.run(*command, expect=2).stderr
    assert project.pin_files == before


def test_pin_groups_the_causes_by_what_each_costs(project):
    connects = "import socket\nsocket.create_connection(('127.0.0.1', 9))\n"
    methods = "".join(f"    def m{n}(self): return {n}\n" for n in range(3))
    project.write(
        {
            "service.py": f"{connects}class Service:\n{methods}",
            "app.py": "from threading import Lock\ndef lock(): return Lock()\ndef f(): return 1\n",
        }
    )
    lines = project.run("pin", "src", "-o", PIN).stdout.splitlines()
    assert lines[2:] == [
        "4 not pinned; `ladderpin show` lists them. The causes:",
        "    3  importing its module tried to use the network (src/service.py:2); "
        "do that in a function, or put something in its place with `setup`",
        "    1  ladderpin cannot see into the `lock` that it returns; teach it under `adapters`",
    ]
