"""What the clients of tests send and get is pinned, and a search goes on from there."""

import re

import pytest

from support.applications import Application, frameworks_python, oldest_python
from support.suites import kept

SHOP = {
    "manage.py": "import os\nos.environ['DJANGO_SETTINGS_MODULE'] = 'site_settings'\n",
    "site_settings.py": """
        SECRET_KEY, ROOT_URLCONF, USE_TZ = "x", "shop.views", True
        INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes",
                          "django.contrib.sessions", "shop"]
        MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware",
                      "django.contrib.auth.middleware.AuthenticationMiddleware"]
    """,
    "shop/__init__.py": "",
    "shop/models.py": """
        import uuid
        from django.db import models

        class Team(models.Model):
            key = models.CharField(max_length=64)

        class Order(models.Model):
            code = models.UUIDField(default=uuid.uuid4, unique=True)
            team = models.ForeignKey(Team, models.CASCADE)
            size = models.IntegerField()
            made = models.DateTimeField(auto_now_add=True)
    """,
    "shop/views.py": """
        import hashlib
        from django.core.mail import send_mail
        from django.http import HttpResponse, JsonResponse, StreamingHttpResponse
        from django.urls import path
        from .models import Order, Team

        def with_a_team(view):
            def wrapper(request, **parts):
                key = hashlib.sha256(request.headers.get("x-key", "").encode()).hexdigest()
                if not Team.objects.filter(key=key).exists():
                    return HttpResponse(status=401)
                return view(request, Team.objects.get(key=key), **parts)
            return wrapper

        @with_a_team
        def place(request, team):
            size = int(request.POST["size"])
            if size > 40:
                return HttpResponse(status=400)
            order = Order.objects.create(team=team, size=size)
            send_mail("Thanks", f"Order {order.code}", "shop@example.com", ["ada@example.com"])
            return JsonResponse({"code": order.code, "made": order.made}, status=201)

        @with_a_team
        def show(request, team, code):
            found = Order.objects.filter(team=team, code=code)
            return JsonResponse({"sizes": [order.size for order in found]})

        @with_a_team
        def export(request, team, code):
            return StreamingHttpResponse(iter(["code\\n", f"{code}\\n"]), content_type="text/csv")

        @with_a_team
        def cancel(request, team, code):
            Order.objects.filter(team=team, code=code).delete()
            return HttpResponse(status=204)

        @with_a_team
        def history(request, team):
            return JsonResponse({"made": [e.made for e in team.order_set.order_by("-made")]})

        urlpatterns = [
            path("orders/", place),
            path("orders/all/", history),
            path("orders/<uuid:code>/cancel/", cancel),
            path("orders/<uuid:code>/", show),
            path("orders/<uuid:code>/csv/", export),
        ]
    """,
    "shop/tests.py": """
        import hashlib, secrets
        from django.test import TestCase
        from .models import Team

        class Orders(TestCase):
            def test_one(self):
                key = secrets.token_urlsafe(24)
                Team.objects.create(key=hashlib.sha256(key.encode()).hexdigest())
                code = self.client.post("/orders/", {"size": 3}, HTTP_X_KEY=key).json()["code"]
                self.client.get(f"/orders/{code}/", HTTP_X_KEY=key)
                self.client.get("/orders/all/", HTTP_X_KEY=key)
                streamed = self.client.get(f"/orders/{code}/csv/", HTTP_X_KEY=key)
                self.assertIn(code.encode(), b"".join(streamed.streaming_content))
    """,
}


def requests_of(project, name):
    return [rung for rungs in kept(project)[name].values() for rung in rungs]


@pytest.mark.parametrize("python", [frameworks_python, oldest_python])
def test_djangos_client_is_recorded_with_linked_masks_and_rows_and_mail(project, python):
    app = Application(project, SHOP, python=python)
    (placed,), (shown,), (exported,) = (
        requests_of(project, e) for e in ("place", "show", "export")
    )
    assert placed.startswith("POST /orders/ form={'size': '3'} headers={'x-key': '<id#1>'} -> 201")
    assert "'code': '<code#1>'" in placed and "Order <code#1>" in placed and "size=3" in placed
    assert shown == "GET /orders/<code#1>/ headers={'x-key': '<id#1>'} -> 200 {'sizes': [3]}"
    assert "'code\\n<code#1>\\n'" in exported
    assert not re.search(r"[0-9a-f]{32}|[0-9a-f-]{36}", placed + shown + exported)
    # With no commit of the pin and no search, these are the pinned rungs alone.
    app.flags += ("--no-search",)
    app.breaks(place=('"Thanks"', '"Thx"', "in `test_one`, POST /orders/", "Thx"))
    app.breaks(show=('/", show)', '/", export)', "GET /orders/<code#1>/"))
    app.holds(("    size = int(", "    __import__('uuid').uuid4()\n    size = int("))


def test_a_search_goes_on_from_the_state_that_a_test_built(project):
    app = Application(project, SHOP)
    project.commit()
    app.breaks(
        show=(
            "found = Order.objects.filter(team=team, code",
            "found = Order.objects.filter(code",
            "but with shop_order.team_id stored as another",
        )
    )
    app.breaks(history=('"-made"', '"made"', "but with shop_order copied a second later"))
    app.breaks(cancel=(").delete()", ")", "but to GET /orders/<code#1>/cancel/", "shop_order"))
    app.breaks(place=("size > 40", "size >= 40", "but with size=40", "now 400"))
    project.run("accept", "--all", "--reason", "forty is too many", *app.flags)
    project.run("check", *app.flags)


def test_the_search_finds_nothing_in_a_refactoring(project):
    app = Application(project, SHOP)
    project.commit()
    app.holds(
        ("size > 40", "not size <= 40"),
        (
            "filter(team=team, code=code)\n",
            "select_related('team').filter(code=code).filter(team=team)\n",
        ),
    )


ASGI = {
    "app.py": """
        import gzip, uuid
        from fastapi import FastAPI, Header, HTTPException
        from starlette.middleware.gzip import GZipMiddleware
        app, TOKENS, VISITS = FastAPI(), set(), {}
        app.add_middleware(GZipMiddleware, minimum_size=1)

        @app.post("/sessions")
        def sign_in():
            TOKENS.add(token := uuid.uuid4().hex)
            return {"token": token}

        @app.post("/visits")
        def book(day: str, token: str = Header("")):
            VISITS.setdefault(token, []).append(day)

        @app.get("/visits")
        def visits(since: str, token: str = Header("")):
            if token not in TOKENS:
                raise HTTPException(401)
            return [day for day in VISITS[token] if day >= since]
    """,
    "test_app.py": """
        import asyncio, unittest, httpx
        from fastapi.testclient import TestClient
        from app import app

        class Visits(unittest.TestCase):
            def test_listed(self):
                with TestClient(app) as client:
                    signed = {"token": client.post("/sessions").json()["token"]}
                    client.post("/visits?day=2031-05-06", headers=signed)
                    client.get("/visits?since=2030-01-01", headers=signed)

            def test_with_httpx(self):
                async def sign_in():
                    transport = httpx.ASGITransport(app)
                    await httpx.AsyncClient(transport=transport).post("http://t/sessions?by=httpx")
                asyncio.run(sign_in())
    """,
}


def test_starlettes_client_and_that_of_httpx(project):
    app = Application(project, ASGI)
    project.commit()
    assert requests_of(project, "visits") == [
        "GET /visits?since=2030-01-01 headers={'token': '<token#1>'} -> 200 ['2031-05-06']"
    ]
    assert "POST /sessions?by=httpx -> 200 {'token': '<token#1>'}" in requests_of(
        project, "sign_in"
    )
    app.breaks(visits=("day >= since", "day > since", "but to GET /visits?since=2031-05-06"))


FLASK = {
    "app.py": """
        import sqlite3, uuid
        from flask import Flask, request

        def create_app(database=":memory:"):
            app, connection = Flask(__name__), sqlite3.connect(database)
            connection.execute("create table note (id primary key, text)")

            @app.post("/notes")
            def add():
                row = uuid.uuid4().hex, request.json["text"]
                connection.execute("insert into note values (?, ?)", row)
                listed = connection.execute("select text from note order by id")
                return {"texts": [text for (text,) in listed]}

            return app
    """,
    "test_app.py": """
        import unittest
        from app import create_app

        class Notes(unittest.TestCase):
            def test_two(self):
                client = create_app().test_client()
                for text in "ab":
                    client.post("/notes", json={"text": text})
    """,
}


@pytest.mark.parametrize("python", [frameworks_python, oldest_python])
def test_flasks_client_and_an_answer_that_rests_on_the_order_of_ids(project, python):
    app = Application(project, FLASK, python=python)
    project.commit()
    assert requests_of(project, "create_app") == [
        "POST /notes {'text': 'a'} -> 200 {'texts': ['a']}; "
        "note inserted [Row(id='<id#1>', text='a')]"
    ]
    app.holds(("uuid.uuid4().hex", "(uuid.uuid4(), uuid.uuid4().hex)[1]"))


COMMANDS = """
    import pathlib, zlib
    import click, typer

    @click.group()
    @click.pass_context
    def notes(context):
        context.obj = pathlib.Path("n.txt")

    @notes.command()
    @click.option("--yes", is_flag=True)
    @click.pass_obj
    def clear(file, yes):
        if zlib.crc32(file.read_bytes()) == 0xA755D1E1:
            if not yes:
                click.confirm("Sure?", abort=True)
            file.write_text("")
            click.echo("cleared")

    tool = typer.Typer()

    @tool.command()
    def greet(name: str):
        print("Hello,", name)
"""
COMMAND_TESTS = """
    import pathlib, unittest
    import click.testing, typer.testing
    from app import notes, tool

    class Commands(unittest.TestCase):
        def test_clear(self):
            pathlib.Path("n.txt").write_text(f"#notes v{6 * 7}")
            click.testing.CliRunner().invoke(notes, ["clear", "--yes"])

        def test_greet(self):
            typer.testing.CliRunner().invoke(tool, ["Ada Lovelace"])
"""


@pytest.mark.parametrize("python", [frameworks_python, oldest_python])
def test_the_runners_of_click_and_typer(project, python):
    app = Application(project, {"app.py": COMMANDS, "test_app.py": COMMAND_TESTS}, python=python)
    project.commit()
    assert requests_of(project, "clear") == [
        "notes clear --yes -> exit 0; prints 'cleared\\n'; n.txt holds"
    ]
    assert requests_of(project, "greet") == [
        "greet 'Ada Lovelace' -> exit 0; prints 'Hello, Ada Lovelace\\n'"
    ]
    app.breaks(clear=('file.write_text("")', "pass", "notes clear --yes", "n.txt"))
    app.breaks(clear=("if not yes:", "if yes is None:", "but as ['clear']"))


def test_a_response_that_shows_what_earlier_tests_left_is_pinned_as_it_is_alone(project):
    source = """
        from flask import Flask
        app, tickets = Flask(__name__), []

        @app.post("/tickets")
        def draw():
            tickets.append(1)
            return {"number": len(tickets)}, 201
    """
    source += "".join(
        f"""
        @app.post("/desks/{desk}")
        def desk_{desk}():
            allowed = {{"access-control-allow-methods": ", ".join({{"PUT", "POST", "GET"}})}}
            return {{"desk": "{desk}", **draw()[0]}}, allowed
        """
        for desk in "abc"
    )
    tests = {
        f"test_{desk}.py": f"""
            import unittest
            from app import app

            class Desk(unittest.TestCase):
                def test_{desk}(self):
                    assert app.test_client().post("/desks/{desk}").status_code == 200
        """
        for desk in "abc"
    }
    app = Application(project, {"app.py": source, **tests})
    for desk in "abc":
        (request,) = requests_of(project, f"desk_{desk}")
        assert request.startswith(f"POST /desks/{desk} -> 200 {{'desk': '{desk}', 'number': 1}}")
        assert "'GET, POST, PUT'" in request
    app.holds()


def test_rows_are_given_to_an_owner_in_another_team(project):
    models = """
        class Clerk(models.Model):
            team = models.ForeignKey(Team, models.CASCADE)

        class Parcel(models.Model):
            clerk = models.ForeignKey(Clerk, models.CASCADE)
    """
    views = """
        from .models import Clerk, Parcel

        @with_a_team
        def parcels(request, team):
            me = Clerk.objects.earliest("pk")
            return JsonResponse({"count": Parcel.objects.filter(clerk__team=me.team).count()})

        urlpatterns.append(path("parcels/", parcels))
    """
    test = """
            def test_parcels(self):
                team = Team.objects.create(key=hashlib.sha256(b"sesame").hexdigest())
                team.clerk_set.create().parcel_set.create()
                self.client.get("/parcels/", HTTP_X_KEY="sesame")
    """
    more = {"shop/models.py": models, "shop/views.py": views, "shop/tests.py": test}
    app = Application(project, {name: SHOP[name] + more.get(name, "") for name in SHOP})
    project.commit()
    app.breaks(parcels=("filter(clerk__team=me.team).", "", "clerk_id.team_id"))


def test_the_success_that_is_kept_is_one_that_did_something(project):
    view = """
        @with_a_team
        def close(request, team):
            Order.objects.filter(team=team).delete()
            return JsonResponse({"notice": "closed " * 60})

        urlpatterns.append(path("close/", close))
    """
    tests = """
            def test_closed_twice(self):
                team = Team.objects.create(key=hashlib.sha256(b"sesame").hexdigest())
                team.order_set.create(size=2)
                for _ in range(2):
                    self.client.post("/close/", HTTP_X_KEY="sesame")
    """
    more = {"shop/views.py": view, "shop/tests.py": tests}
    Application(project, {name: SHOP[name] + more.get(name, "") for name in SHOP})
    (request,) = requests_of(project, "close")
    assert "shop_order deleted" in request
