"""Runs both ends of each supported range of versions, and refuses a version outside it.

The other files here run the newest releases that the tests' own Python can install.
"""

import pytest

from support.applications import (
    Application,
    frameworks_python,
    newest_python,
    oldest_python,
    python_between,
    unsupported_python,
)
from support.suites import TESTS, pin_with_tests, verdicts

SITE = {
    "manage.py": "import os\nos.environ['DJANGO_SETTINGS_MODULE'] = 'site_settings'\n",
    "club/__init__.py": "",
    "club/models.py": """
        from django.db import models

        class Item(models.Model):
            kind = models.CharField(max_length=10)

            def is_book(self):
                return self.kind == "book"
    """,
    "club/urls.py": """
        from django.core.files.base import ContentFile
        from django.core.files.storage import default_storage
        from django.core.mail import send_mail
        from django.http import HttpResponse
        from django.templatetags.static import static
        from django.urls import path
        from rest_framework.decorators import api_view
        from rest_framework.response import Response

        def logo(request):
            return HttpResponse(static("logo.png"))

        @api_view(["GET"])
        def me(request):
            return Response({"name": request.user.username})

        def welcome() -> None:
            send_mail("Welcome", "", "a@example.com", ["b@example.com"], fail_silently=True)

        def archive() -> None:
            default_storage.save("minutes.txt", ContentFile(b"agreed"))

        urlpatterns = [path("logo/", logo), path("me/", me)]
    """,
}
SETTINGS = """
SECRET_KEY = "x"
ROOT_URLCONF = "club.urls"
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes",
                  "django.contrib.staticfiles", "club"]
STATIC_URL, STATIC_ROOT = "/static/", "collected"
HASHED = "django.contrib.staticfiles.storage.ManifestStaticFilesStorage"
"""
OLDER_BACKENDS = """
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
DEFAULT_FILE_STORAGE = "cloud.Bucket"
STATICFILES_STORAGE = HASHED
"""
NEWER_BACKENDS = """
MAILERS = {"default": {"BACKEND": "django.core.mail.backends.dummy.EmailBackend"},
           "bulk": {"BACKEND": "cloud.Mail", "OPTIONS": {"region": "north"}}}
STORAGES = {"default": {"BACKEND": "cloud.Bucket"}, "staticfiles": {"BACKEND": HASHED},
            "backups": {"BACKEND": "cloud.Bucket", "OPTIONS": {"bucket": "old"}}}
TASKS = {"default": {"BACKEND": "cloud.Queue", "QUEUES": ["default", "slow"]}}
"""
JOBS = """
    from django.core.files.base import ContentFile
    from django.core.files.storage import storages
    from django.core.mail import EmailMessage
    from django.tasks import task

    @task
    def count(members: int) -> int:
        return members + 1

    def recount() -> None:
        count.using(queue_name="slow").enqueue(7)

    def newsletter() -> None:
        EmailMessage("News", to=["c@example.com"]).send(using="bulk")

    def back_up() -> None:
        storages["backups"].save("all.txt", ContentFile(b"everything"))
"""
IN_EVERY_DJANGO = {
    "Item__is_book": ('== "book"', '!= "book"', "kind="),
    "logo": ("logo.png", "logo.svg", "was '/static/logo.png', now '/static/logo.svg'"),
    "me": ("request.user.username", "request.user.email", "was 'owner'"),
    "welcome": ('"Welcome"', '"Goodbye"', "mail to b@example.com", "was 'Welcome'"),
    "archive": ("agreed", "put off", "minutes.txt", "was 'agreed'"),
}


@pytest.mark.parametrize("python", [oldest_python, python_between])
def test_django_with_a_setting_for_each_backend(project, python):
    files = {**SITE, "site_settings.py": SETTINGS + OLDER_BACKENDS}
    app = Application(project, files, budget=10, python=python)
    assert app.not_pinned == {}
    app.breaks(**IN_EVERY_DJANGO)


def test_django_with_tables_of_backends(project):
    files = {**SITE, "site_settings.py": SETTINGS + NEWER_BACKENDS, "club/jobs.py": JOBS}
    app = Application(project, files, budget=10, python=newest_python)
    assert app.not_pinned == {}
    app.breaks(
        **IN_EVERY_DJANGO,
        count=("members + 1", "members + 2"),
        recount=("enqueue(7)", "enqueue(8)", "task count", "was 7, now 8"),
        newsletter=('using="bulk"', 'using="default"', "using"),
        back_up=("everything", "nothing", "backups/all.txt"),
    )


SERVICE = {
    "league/__init__.py": "",
    "league/base.py": """
        from sqlalchemy.ext.asyncio import create_async_engine
        from sqlalchemy.orm import declarative_base

        Base = declarative_base()
        engine = create_async_engine("postgresql+asyncpg://localhost/production")
    """,
    "league/teams.py": """
        from sqlalchemy import Column, Integer, String
        from .base import Base

        class Team(Base):
            __tablename__ = "teams"
            id = Column(Integer, primary_key=True)
            name = Column(String, nullable=False)
    """,
    "league/players.py": """
        from sqlalchemy import Column, ForeignKey, Integer, func, select
        from sqlalchemy.ext.asyncio import AsyncSession
        from sqlalchemy.orm import relationship
        from .base import Base, engine

        class Player(Base):
            __tablename__ = "players"
            id = Column(Integer, primary_key=True)
            team_id = Column(ForeignKey("teams.id"), nullable=False)
            team = relationship("Team")

            def club(self):
                return self.team.name.upper()

        async def headcount() -> int:
            async with AsyncSession(engine) as db:
                return (await db.execute(select(func.count(Player.id)))).scalar() * 2
    """,
    "league/api.py": """
        from fastapi import FastAPI
        from pydantic import BaseModel, Field, validator
        try:
            from pydantic_settings import BaseSettings
        except ImportError:
            from pydantic import BaseSettings

        class Settings(BaseSettings):
            workers: int

        app, settings = FastAPI(), Settings()

        class Entry(BaseModel):
            seats: int = Field(gt=0, le=50)

            @validator("seats")
            def not_unlucky(cls, seats):
                if seats == 13:
                    raise ValueError("unlucky")
                return seats

        class Shirt(BaseModel):
            number: int = Field(ge=1)
            size: int = Field(ge=1)

        def shirt(number: int) -> Shirt:
            return Shirt(number=number, size=1)

        def spare(is_broken: bool) -> Shirt:
            return Shirt(number=0 if is_broken else 1, size=1)

        @app.post("/entries")
        def enter(entry: Entry):
            return {"fee": entry.seats * 5 + settings.workers}
    """,
}


@pytest.mark.parametrize("python", [oldest_python, python_between])
def test_fastapi_pydantic_and_sqlalchemy(project, python):
    app = Application(project, SERVICE, budget=10, python=python)
    assert app.not_pinned == {}
    assert app.has_rung("enter", "POST /entries", "-> 200 {'fee': ")
    app.breaks(
        Player__club=(".upper()", ".title()", "was 'NAME1', now 'Name1'"),
        headcount=("scalar() * 2", "scalar() * 3"),
        Entry__not_unlucky=("seats == 13", "seats == 14", "seats=1"),
        shirt=("number=number, size=1", "number=number, size=2", "size"),
        spare=("0 if is_broken else 1, size=1", "1, size=0 if is_broken else 1", "'number'"),
        enter=("seats * 5", "seats * 6", "body['fee']"),
    )


def test_models_that_name_each_other_in_annotations(project):
    files = {
        "league/__init__.py": "",
        "league/base.py": SERVICE["league/base.py"],
        "league/schemas.py": "class Team:\n    pass\n",
        "league/teams.py": SERVICE["league/teams.py"],
        "league/links.py": """
            from sqlalchemy import Column, ForeignKey, Table
            from .base import Base
            Table("coaching", Base.metadata,
                  Column("coach", ForeignKey("coaches.id")), Column("team", ForeignKey("teams.id")))
        """,
        "league/coaches.py": """
            from sqlalchemy.orm import Mapped, mapped_column, relationship
            from .base import Base

            class Coach(Base):
                __tablename__ = "coaches"
                id: Mapped[int] = mapped_column(primary_key=True)
                teams: Mapped[list["Team"]] = relationship(secondary="coaching")

                def load(self):
                    return len(self.teams) + 1
        """,
        "league/fans.py": """
            from sqlalchemy.orm import Mapped, mapped_column, relationship
            from .base import Base

            class Fan(Base):
                __tablename__ = "fans"
                id: Mapped[int] = mapped_column(primary_key=True)
                idol = relationship("Nobody")

                def cheer(self):
                    return self.id
        """,
    }
    app = Application(project, files, budget=10, python=frameworks_python)
    assert list(app.not_pinned) == ["Fan.cheer"]
    app.breaks(Coach__load=("+ 1", "+ 2", "was 1, now 2"))


TOOLS = {
    "web.py": """
        from flask import Flask, abort, request, session
        app = Flask(__name__)
        app.secret_key = "x"

        @app.route("/pages")
        def pages():
            if (page := request.args.get("page", 1, type=int)) < 1:
                abort(400)
            session["page"] = page
            return {"offset": (page - 1) * 20}
    """,
    "commands.py": """
        import attr, click, typer
        app = typer.Typer(name="words")

        @click.command()
        @click.option("--count", default=1)
        def greet(count):
            click.echo("Hello" * (count % 3))

        @app.command()
        def shout(text: str):
            print(text.upper())

        @attr.s
        class Box:
            width: int = attr.ib()

            def area(self) -> int:
                return self.width * 2
    """,
    "clients.py": """
        import httpx, requests

        def close() -> int:
            return requests.post("https://example.com/close").status_code

        def drop() -> int:
            return httpx.delete("https://example.com/drop").status_code
    """,
}
FRAMES = """
    import numpy as np
    import pandas as pd

    def totals(df):
        return df.groupby("region")["amount"].sum()

    def noisy(level: int) -> dict:
        return {"levels": np.array([level % 9, 1]), "noise": np.random.normal()}
"""
OF_FRAMES = {"totals": (".sum()", ".max()", "'region'"), "noisy": ("% 9, 1", "% 9, 2", "levels")}


def test_the_oldest_of_the_other_libraries(project):
    app = Application(project, {**TOOLS, "frames.py": FRAMES}, budget=10, python=oldest_python)
    assert app.not_pinned == {}
    assert app.has_rung("pages", "GET /pages?page=", "-> 400 ''")
    app.breaks(
        **OF_FRAMES,
        pages=('session["page"] = page', "pass", "GET /pages", "session"),
        greet=("default=1", "default=2", "greet: stdout"),
        shout=(".upper()", ".title()", "stdout"),
        Box__area=("* 2\n", "* 3\n", "width="),
        close=("/close", "/reopen", "POST https://example.com/close"),
        drop=("/drop", "/keep", "DELETE https://example.com/drop"),
    )


def test_the_newest_numpy_and_pandas(project):
    Application(project, FRAMES, budget=10, python=newest_python).breaks(**OF_FRAMES)


OLD_CLICK = "it needs click 6.7, and ladderpin supports 7.1.2 to 8.x"
USERS_OF_CLICK = {
    "at_the_top.py": "import click\ndef top(n: int):\n    return click.style(str(n))\n",
    "optional.py": """
        try:
            from click import style
        except ImportError:
            style = str

        def fallback(n: int):
            return style(str(n))
    """,
    "late.py": """
        def lazy(n: int):
            try:
                import click
            except ImportError:
                return None
            return click.style(str(n))

        def plain(n: int):
            return n + 1
    """,
    "../pyproject.toml": "[tool.ladderpin]\nbudget = 10\n",
}


def test_an_unsupported_version_is_not_pinned_and_doctor_says_why(project):
    app = Application(project, USERS_OF_CLICK, python=unsupported_python)
    assert app.not_pinned == dict.fromkeys(["top", "fallback", "lazy"], OLD_CLICK)
    assert app.rungs("plain")
    topics = project.json("doctor", *app.flags, expect=1)["topics"]
    ((title, (problem,)),) = ((it["title"], it["problems"]) for it in topics if it["problems"])
    assert title == "Frameworks"
    assert problem["text"] == f"src/at_the_top.py and src/optional.py: {OLD_CLICK}"


def test_an_unsupported_version_is_not_compared_and_no_edit_is_blamed(project):
    tests = """
        import unittest, late

        class Lazy(unittest.TestCase):
            def test_lazy(self):
                self.assertIn("4", late.lazy(4))
    """
    files = {**USERS_OF_CLICK, "../tests/tests.py": tests}
    app = Application(project, files, python=oldest_python)
    app.flags = ("--python", unsupported_python())
    outcomes = app.after(("def top(n: int):\n", "def top(n: int):\n    n = n + 0\n"))
    assert outcomes.pop("plain")["state"] == "held"
    assert sorted(outcomes) == ["fallback", "lazy", "top"]
    for outcome in outcomes.values():
        assert (outcome["state"], outcome["broken"]) == ("unprobeable", False)
        assert OLD_CLICK in outcome["detail"]
    assert str(unsupported_python()) in project.run("check", *app.flags, expect=2).stderr


def test_an_unsupported_pytest_runs_no_test_and_leaves_the_rest(project):
    files = {"app.py": "def f(n: int):\n    return n + 1\n", TESTS: "def test_f():\n    pass\n"}
    python = "--python", unsupported_python()
    (why,) = pin_with_tests(project, files, *python)["not_imported"].values()
    assert why == "it needs pytest 6.1.2, and ladderpin supports 6.2 to 9.x"
    assert verdicts(project, *python)["f"][0] == "held"
