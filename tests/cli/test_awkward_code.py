"""Whole commands get through code whose objects resist being looked at."""

SOURCE = """
    from typing import Protocol

    class Settings(dict):
        __getattr__ = dict.__getitem__

    class Job:
        def __init__(self):
            self.stats = {}
        def __iter__(self):
            self.stats.clear()
            yield 1

    class State:
        def __init__(self, job: Job):
            self.job = job

    class Store(Protocol):
        def __init__(self, prefix: str):
            self.prefix = prefix
        @staticmethod
        def version(major: int):
            return 2 * major

    class Memory(Store):
        pass

    class Task:
        def __init__(self, run):
            self._parts = Settings(run=run)
        def __getattr__(self, name):
            return self._parts[name]
        def __call__(self, n: int):
            return self.run(n)

    @Task
    def double(n: int):
        return Settings(n=2 * n)
"""


def test_such_code_is_pinned_and_its_edits_are_seen(project):
    project.write(SOURCE)
    assert project.json("pin", "src")["faults"] == {}
    guarded = {"app.py::Store.version", "app.py::double"}
    assert {*guarded, "app.py::State.__init__"} <= project.fitted.keys()
    assert set(project.states().values()) == {"held"}
    project.write(SOURCE.replace("2 *", "3 *"))
    assert {ref for ref, state in project.states().items() if state != "held"} == guarded


def test_scan_reports_an_error_whose_message_cannot_be_made(project):
    project.write("""
        class Missing(KeyError):
            def __str__(self):
                return self.no_such_attribute
        def first(names: list[str]):
            if not names:
                raise Missing()
            return names[0]
        """)
    cards = project.json("scan", "src", expect=None)["cards"]
    assert [card["status"] for card in cards if card["ref"] == "src/app.py::first"] == ["expected"]
