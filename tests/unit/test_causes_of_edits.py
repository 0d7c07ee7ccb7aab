"""Which functions an edit outside them selects, and under which key of their fingerprints."""

import textwrap

import pytest

from ladderpin_lsp.agent.analysis.changed_functions import changed_functions
from ladderpin_lsp.agent.analysis.outside.touches import touches
from ladderpin_lsp.model.protocol.analysis import ChangedFunctionsRequest, ImportEffectsRequest
from ladderpin_lsp.model.protocol.common import Tree

DJANGO = {
    "settings.py": """
        ROOT_URLCONF = "urls"
        MIDDLEWARE = ["a.B"]
        BASE = 10
        PER_PAGE = BASE * 2
        CURRENCY = "EUR"
        UNUSED = 1
    """,
    "urls.py": """
        from django.urls import include, path
        import views
        urlpatterns = [
            path("about/", views.about, name="about"),
            path("<slug:word>/", views.page),
            path("shop/", include("shop")),
            path("old/", include([path("home/", views.home), path("out/", views.away)])),
        ]
    """,
    "shop.py": """
        from django.urls import path
        from views import Items, price
        urlpatterns = [path("items/", Items.as_view()), path("price/<int:n>/", price, name="price")]
    """,
    "views.py": """
        from django.conf import settings
        from django.shortcuts import redirect, render
        def about(request):
            return render(request, "site/about.html")
        def page(request, word):
            return render(request, "site/page.html")
        def home(request):
            return settings.PER_PAGE
        def away(request):
            return redirect("about")
        def price(request, n):
            return getattr(settings, "CURRENCY", "")
        class Items:
            model = Item
            def get_queryset(self):
                return []
        def no_view():
            return 1
    """,
    "templates/site/about.html": '{% extends "frame.html" %}',
    "templates/site/page.html": "{% url 'price' 1 %}",
    "templates/site/item_list.html": "items",
    "templates/frame.html": "{% include 'bits/footer.html' %}",
    "templates/bits/footer.html": "All rights reserved",
}
FLASK = {
    "app.py": """
        from flask import Flask, current_app, url_for
        app = Flask(__name__)
        @app.get("/a")
        def first():
            return current_app.config["LIMIT"]
        @app.get("/b")
        def second():
            return "b"
        @app.get("/c")
        def third():
            return url_for("second")
    """,
    "blog.py": """
        from flask import Blueprint
        pages = Blueprint("blog", __name__)
        @pages.route("/")
        def posts():
            return "posts"
    """,
    "factory.py": """
        from flask import Flask
        def create():
            from blog import pages
            made = Flask(__name__)
            made.config.update(LIMIT=5)
            made.register_blueprint(pages, url_prefix="/blog")
    """,
}
PLAIN = {
    "schema.sql": "CREATE TABLE notes (stars INT DEFAULT 3);\nCREATE TABLE tags (name TEXT);",
    "store.py": """
        def stars(db):
            return db.execute("SELECT stars FROM notes")
        def tags(db):
            return db.execute("SELECT name FROM tags")
    """,
    "prices.py": """
        import json
        from math import floor as cut
        class Price:
            rate = 1
            def gross(self, net):
                return net * self.rate
            def kind(self):
                return "price"
        class Luxury(Price):
            rate = 3
        class Order:
            fee: int = 5
        def total(order: Order):
            return order.fee
        def label(order: Order):
            return "order"
        def _half(n):
            return n / 2
        def share(n):
            return _half(n)
        def whole(n):
            return cut(n)
        def twice(function):
            return lambda n: function(n) * 2
        @twice
        def doubled(n):
            return n
        A = next(COUNT)
        B = next(COUNT)
        def gap():
            return A - B
        RULES = {}
        def rule(name):
            return RULES[name]
    """,
    "plugin.py": "from prices import RULES\nRULES['eu'] = 20\n",
}
ABOUT = '    path("about/", views.about, name="about"),\n'
PAGE = '    path("<slug:word>/", views.page),\n'
URLS, SHOP = "urls.py::urlpatterns", "shop.py::urlpatterns"
EDITS = {
    "a route": (DJANGO, '"home/"', '"start/"', URLS, "home"),
    "a route that is named": (DJANGO, '"about/"', '"us/"', URLS, "about away"),
    "a route that a template names": (DJANGO, '"price/', '"cost/', SHOP, "price page"),
    "a prefix": (DJANGO, '"shop/"', '"store/"', URLS, "Items.get_queryset price page"),
    "the prefix of a list": (DJANGO, '"old/"', '"new/"', URLS, "home away"),
    "a route that hides another": (DJANGO, ABOUT + PAGE, PAGE + ABOUT, URLS, "about"),
    "a setting": (DJANGO, "EUR", "USD", "settings.py::CURRENCY", "price"),
    "a derived setting": (DJANGO, "= 10", "= 11", "settings.py::PER_PAGE", "home"),
    "a setting that nothing reads": (DJANGO, "UNUSED = 1", "UNUSED = 2", "", ""),
    "middleware": (
        *(DJANGO, "a.B", "a.C", "settings.py::MIDDLEWARE"),
        "about page home away price Items.get_queryset",
    ),
    "an included template": (DJANGO, "All", "No", "templates/bits/footer.html", "about"),
    "the template of a model": (
        *(DJANGO, "\nitems", "\nthings", "templates/site/item_list.html"),
        "Items.get_queryset",
    ),
    "a route in a decorator": (FLASK, '"/b"', '"/bb"', "app.py::app", "second third"),
    "the body of one view": (FLASK, '"posts"', '"all"', "blog.py::posts", "posts"),
    "a view beside others": (FLASK, 'return "b"', 'return "B"', "app.py::second", "second"),
    "a blueprint's prefix": (FLASK, '"/blog"', '"/news"', "factory.py", "create posts"),
    "a configuration": (FLASK, "LIMIT=5", "LIMIT=6", "factory.py", "first"),
    "a table": (PLAIN, "DEFAULT 3", "DEFAULT 4", "schema.sql", "stars"),
    "a subclass": (PLAIN, "rate = 3", "rate = 4", "prices.py::Luxury", "Price.gross"),
    "a hinted class": (PLAIN, "int = 5", "int = 6", "prices.py::Order", "total"),
    "a decorator": (PLAIN, "(n) * 2", "(n) * 3", "prices.py::twice", "twice doubled"),
    "a deleted helper": (
        PLAIN,
        "def _half(n):\n    return n / 2\n",
        "",
        "prices.py::_half",
        "share",
    ),
    "an import": (PLAIN, "floor as", "ceil as", "prices.py", "whole"),
    "an order": (PLAIN, "A = next(COUNT)\nB", "B = next(COUNT)\nA", "prices.py", "gap"),
    "an import's effect": (PLAIN, "= 20", "= 21", "plugin.py", "rule"),
    "an import for its effect": (
        *(PLAIN, "\ndef stars", "\nimport patches\ndef stars", "store.py"),
        "stars tags",
    ),
}


def written(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return Tree(str(root))


@pytest.mark.parametrize(("files", "old", "new", "cause", "names"), EDITS.values(), ids=EDITS)
def test_an_edit_selects_its_users_under_one_key(tmp_path, files, old, new, cause, names):
    files = {path: "\n" + textwrap.dedent(text) for path, text in files.items()}
    (edited,) = (path for path, text in files.items() if old in text)
    before = written(tmp_path / "old", files)
    now = written(tmp_path / "new", {**files, edited: files[edited].replace(old, new)})
    touched = touches(ImportEffectsRequest(before, now, (edited,))).touched
    data = () if edited.endswith(".py") else (edited,)
    found = {}
    for path in (path for path in files if path.endswith(".py")):
        changed = changed_functions(ChangedFunctionsRequest(before, now, path, data, touched))
        for name in changed.old.keys() & changed.new.keys():
            differing = changed.old[name].parts.items() ^ changed.new[name].parts.items()
            # A function that holds the edit differs under its own ref as well.
            keys = {key for key, _ in differing} - ({f"{path}::{name}"} - {cause})
            found.update({name: keys} if keys or not differing else {})
    assert found == {name: {cause} for name in names.split()}
