"""An application with its real libraries: it is pinned once, then broken, then refactored."""

import hashlib
import textwrap

from ladderpin_lsp.agent.integrations import versions

from . import tools

LIBRARIES = (
    "attrs click django<6 djangorestframework email-validator fastapi flask flask-sqlalchemy httpx "
    "numpy pandas psycopg2-binary pydantic-settings python-dotenv python-multipart requests "
    "sqlalchemy[asyncio] typer"
)
FOOTER = "depot/templates/footer.html"
PAGES = {
    "manage.py": "import os\nos.environ['DJANGO_SETTINGS_MODULE'] = 'site_settings'\n",
    "site_settings.py": """
        SECRET_KEY, ROOT_URLCONF, INSTALLED_APPS = "x", "depot.views", ["depot"]
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates",
                      "APP_DIRS": True}]
    """,
    "depot/__init__.py": "",
    "depot/views.py": """
        from django.shortcuts import render
        from django.urls import path

        def about(request):
            return render(request, "page.html", {"title": "About"})

        def home(request):
            return render(request, "page.html", {"title": "Home"})

        urlpatterns = [path("about/", about), path("home/", home)]
    """,
    "depot/templates/page.html": '<h1>{{ title }}</h1>\n{% include "footer.html" %}\n',
    FOOTER: "<hr>\n<p>Open daily</p>\n",
}
"""Two views whose pages include one template."""


def frameworks_python():
    def build(folder):
        tools.pip_install(tools.make_environment(folder), *LIBRARIES.split())

    return tools.cached("frameworks", build) / "bin" / "python"


def _python_with(label, version, requirements):
    """Names the environment by what it holds, so that a cached one is never out of date."""
    digest = hashlib.sha256(" ".join([version, *requirements]).encode()).hexdigest()[:8]
    return tools.python_with(f"{label}-{digest}", version, *requirements)


def _oldest(library):
    return f"{library.name}=={library.oldest}"


def oldest_python():
    """Has the oldest supported version of each library, but for one that needs pydantic 2."""
    pins = [_oldest(it) for it in versions.LIBRARIES if it.name != "pydantic-settings"]
    return _python_with("oldest", "3.9", [*pins, "greenlet"])


def python_between():
    """Has the first releases of later series, where these differ from both ends of a range."""
    (settings,) = (it for it in versions.LIBRARIES if it.name == "pydantic-settings")
    pins = "django==4.2 djangorestframework==3.14 fastapi==0.100 pydantic==2.0.2 sqlalchemy==2.0"
    return _python_with("between", "3.11", [*pins.split(), _oldest(settings), "greenlet"])


def newest_python():
    """Has the libraries whose newest release needs a later Python than `frameworks_python` has."""
    requirements = ["django<6.2", "djangorestframework", "numpy", "pandas"]
    return _python_with("newest", "3.13", requirements)


def unsupported_python():
    return _python_with("unsupported", "3.9", ["click==6.7", "pytest==6.1.2"])


class Application:
    def __init__(self, project, files, libraries=True, budget=40, python=frameworks_python):
        self.project = project
        files = files if isinstance(files, dict) else {"app.py": files}
        self._files = {name: textwrap.dedent(text) for name, text in files.items()}
        self.flags = ("--python", python()) if libraries else ()
        self._files.setdefault("../pyproject.toml", f"[tool.ladderpin]\nbudget = {budget}\n")
        project.commit(self._files)
        before = project.files_besides_the_pin()
        project.pin(None, *self.flags)
        assert project.files_besides_the_pin() == before

    @property
    def not_pinned(self):
        return {_name(ref): why for ref, why in self.project.not_pinned.items()}

    def rungs(self, name):
        (found,) = (each for ref, each in self.project.rungs.items() if _name(ref) == name)
        return found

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

    def holds(self, *edits, but_new=()):
        outcomes = self.after(*edits)
        assert all(outcomes.pop(name)["state"] == "unpinned" for name in but_new)
        alarms = {n: each["detail"] for n, each in outcomes.items() if each["state"] != "held"}
        assert not alarms, alarms


def _name(ref):
    return ref.partition("::")[2]
