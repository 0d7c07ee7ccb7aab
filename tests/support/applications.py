"""An application with its real libraries: it is pinned once, then broken, then refactored."""

import textwrap

from . import tools

LIBRARIES = (
    "attrs click django<6 djangorestframework email-validator fastapi flask flask-sqlalchemy httpx "
    "numpy pandas psycopg2-binary pydantic-settings python-dotenv python-multipart requests "
    "sqlalchemy[asyncio] typer"
)


def frameworks_python():
    def build(folder):
        tools.pip_install(tools.make_environment(folder), *LIBRARIES.split())

    return tools.cached("frameworks", build) / "bin" / "python"


class Application:
    def __init__(self, project, files, libraries=True, budget=40):
        self.project = project
        files = files if isinstance(files, dict) else {"app.py": files}
        self._files = {name: textwrap.dedent(text) for name, text in files.items()}
        self.flags = ("--python", frameworks_python()) if libraries else ()
        self._files.setdefault("../pyproject.toml", f"[tool.ladderpin]\nbudget = {budget}\n")
        project.commit(self._files)
        before = project.files()
        project.pin(None, *self.flags, fitted=True, gate=True)
        assert set(project.files()) - set(before) == {project.pin_path.name}

    @property
    def not_pinned(self):
        return {_name(ref): why for ref, why in self.project.document["not_pinned"].items()}

    def rungs(self, name):
        (found,) = (each for ref, each in self.project.fitted.items() if _name(ref) == name)
        return [each if isinstance(each, str) else " ".join(each) for each in found["rungs"]]

    def has_rung(self, name, *words):
        return any(all(word in rung for word in words) for rung in self.rungs(name))

    def after(self, *edits):
        """The outcomes by name, after these edits to the files as they were first written."""
        files = dict(self._files)
        for old, new in edits:
            (name,) = (name for name, text in files.items() if old in text)
            assert files[name].count(old) == 1, old
            files[name] = files[name].replace(old, new)
        self.project.write(files)
        outcomes = self.project.check(*self.flags, PYTHONHASHSEED="5")
        return {_name(ref): each for ref, each in outcomes.items()}

    def breaks(self, **by_name):
        """Each is an edit and words of its message. `__` in a name stands for a dot."""
        outcomes = self.after(*(each[:2] for each in by_name.values()))
        for name, (_, _, *words) in by_name.items():
            outcome = outcomes[name.replace("__", ".", 1)]
            assert outcome["state"] == "changed", (name, outcome["detail"])
            assert all(each in outcome["detail"] for each in words), (name, outcome["detail"])

    def holds(self, *edits):
        outcomes = self.after(*edits)
        assert {n: each["detail"] for n, each in outcomes.items() if each["state"] != "held"} == {}


def _name(ref):
    return ref.partition("::")[2]
