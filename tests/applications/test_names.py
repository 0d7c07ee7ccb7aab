"""A project's fields, columns and functions may have the names that ladderpin uses itself."""

from support.applications import Application

NAMES = ["kind", "model", "name", "fields", "data", "key", "table", "cls", "args", "method"]
EVERY_FIELD = "".join(f"\n    {name} = MODULE.CharField(max_length=9)" for name in NAMES)

DJANGO = f"""
from django import forms
from django.db import models
from rest_framework import serializers

class Item(models.Model):{EVERY_FIELD.replace("MODULE", "models")}

    def label(self):
        return self.kind + self.model + self.name + self.fields + self.key + self.table

class Order(forms.Form):{EVERY_FIELD.replace("MODULE", "forms")}

    def clean_kind(self):
        return self.cleaned_data["kind"].upper()

class Parcel(serializers.Serializer):{EVERY_FIELD.replace("MODULE", "serializers")}

    def validate_kind(self, kind):
        return kind.title()
"""


def test_fields_of_models_forms_and_serializers(project):
    app = Application(project, {"shop/__init__.py": "", "shop/models.py": DJANGO}, budget=10)
    assert app.not_pinned == {}
    app.breaks(
        Item__label=("self.kind + self.model", "self.model + self.kind", "kind="),
        Order__clean_kind=(".upper()", ".lower()", "world.submit(Order, "),
        Parcel__validate_kind=(".title()", ".lower()", "world.deserialize(Parcel, "),
    )


PLAIN = """
    import sqlite3

    SCHEMA = 'CREATE TABLE trip (kind TEXT NOT NULL, self TEXT NOT NULL, "from" TEXT NOT NULL)'

    def trips():
        db = sqlite3.connect("trips.db")
        return db.execute('SELECT kind, self, "from" FROM trip ORDER BY kind').fetchall()

    def book(kind: str) -> None:
        with sqlite3.connect("trips.db") as db:
            db.execute("INSERT INTO trip VALUES (?, 'me', 'Oslo')", [kind])

    def notify(client) -> None:
        client.send(self=client.self, name=client.name, kind=client.kind, method="sms")

    def look_up(client):
        return client.get("a", method="post", self=1)

    def gives(result: int) -> int:
        return result + 1
"""


def test_columns_members_keywords_and_functions(project):
    app = Application(project, PLAIN, libraries=False)
    assert app.not_pinned == {}
    app.breaks(
        trips=("BY kind", "BY kind DESC", "was 'Hello, World!', now 'xyz'"),
        book=("'Oslo'", "'Rome'", "was 'Oslo', now 'Rome'"),
        notify=('"sms"', '"mail"', "method='sms'", "method='mail'"),
        look_up=("self=1)", "self=1), 2"),
        gives=("result + 1", "result + 2", "gives(0) was 1, now 2"),
    )
