"""A route or a command that no test gets through is pinned with a neighbour's request."""

import pytest

from support.applications import Application, frameworks_python, oldest_python
from support.suites import kept

ROUTERS = "app.include_router(rules)\napp.include_router(plans)\n"
PLANNER = {
    "app.py": """\
import pathlib, uuid
from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException
app, TOKENS, PLANS = FastAPI(), set(), {}

def signed_in(token: str = Header("")):
    if token not in TOKENS:
        raise HTTPException(401)

plans, rules = (APIRouter(dependencies=[Depends(signed_in)]) for _ in range(2))

@plans.post("/plans")
def add(dish: str):
    PLANS[key := uuid.uuid4().hex] = dish
    return {"id": key}

@plans.get("/plans/{id}")
def show(id: str):
    return PLANS.get(id)

def title(dish):
    return dish.title()

@plans.get("/plans/{id}/card")
def card(id: str):
    return pathlib.Path(__file__).with_name("card.txt").read_text() + title(PLANS[id])

@rules.get("/plans/rules")
def list_rules():
    return ["no soup"]

"""
    + ROUTERS,
    "card.txt": "Today: ",
    "test_app.py": """
        import unittest, uuid
        from fastapi.testclient import TestClient
        from app import TOKENS, app

        class Plans(unittest.TestCase):
            def test_shown(self):
                TOKENS.add(token := uuid.uuid4().hex)
                client = TestClient(app, headers={"token": token})
                key = client.post("/plans?dish=stew").json()["id"]
                assert client.get(f"/plans/{key}").json() == "stew"
    """,
}


def planner(project):
    app = Application(project, PLANNER)
    app.flags += ("--no-search",)
    return app


def test_a_route_behind_a_login_gets_the_request_of_a_neighbour(project):
    app = planner(project)
    assert kept(project)["card"] == {
        "test_shown": [
            "GET /plans/<id#1> headers={'token': '<token#1>'} but to GET /plans/<id#1>/card"
            " -> 200 'Today: Stew'"
        ]
    }
    app.holds()
    # The checks that follow start from what that one has kept.
    app.breaks(card=("dish.title()", "dish.upper()", "Today: STEW"))
    app.holds()
    app.breaks(card=("Today: ", "Now: ", "Now: Stew"))
    app.holds(("title(PLANS[id])", "title(PLANS.get(id))"))


def test_a_route_that_another_comes_to_hide(project):
    swapped = "".join(reversed(ROUTERS.splitlines(keepends=True)))
    planner(project).breaks(list_rules=(ROUTERS, swapped, "but to GET /plans/rules", "no soup"))


def test_an_accepted_refusal_stays_pinned(project):
    app = Application(project, PLANNER)
    project.commit()
    app.breaks(list_rules=('return ["no soup"]', "raise HTTPException(403)", "403"))
    project.run("accept", "--all", "--reason", "they are private", *app.flags)
    ((rung,),) = kept(project)["list_rules"].values()
    assert "but to GET /plans/rules -> 403" in rung
    assert project.check(*app.flags)["app.py::list_rules"]["state"] == "held"


def test_without_a_fork_it_is_said_not_to_be_compared(project):
    app = planner(project)
    outcome = project.check(*app.flags, LADDERPIN_START_METHOD="spawn")["app.py::card"]
    assert outcome["state"] != "changed" and "sent in a fork" in outcome["detail"]


NOTES = {
    "app.py": """
        import os, pathlib, click

        @click.group()
        @click.pass_context
        def notes(context):
            context.obj = pathlib.Path(os.environ["NOTES"] + ".db").read_bytes()[4:].split()

        @notes.command()
        @click.pass_obj
        def count(words):
            click.echo(len(words))

        @notes.command()
        @click.argument("number", type=int)
        @click.pass_obj
        def word(words, number):
            click.echo(words[number])
    """,
    "test_app.py": """
        import os, pathlib, unittest
        from click.testing import CliRunner
        from app import notes

        class Notes(unittest.TestCase):
            def test_count(self):
                os.environ["NOTES"] = "mine"
                pathlib.Path("mine.db").write_text("v1: buy milk")
                assert CliRunner().invoke(notes, ["count"]).output == "2\\n"
    """,
}


@pytest.mark.parametrize("python", [frameworks_python, oldest_python])
def test_a_command_gets_the_set_up_of_another(project, python):
    app = Application(project, NOTES, python=python)
    assert kept(project)["word"] == {
        "test_count": ["notes count but as ['word', '1'] -> exit 0; prints 'milk\\n'"]
    }
    app.breaks(word=("words[number]", "words[number - 1]", "`test_count`"))
