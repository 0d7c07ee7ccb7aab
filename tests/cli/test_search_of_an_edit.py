"""What the search of two versions aims at, and that its budget is work."""

import contextlib
import sys
import textwrap

import pytest

from ladderpin_lsp.model.protocol.common import Tree, WorldSettings
from ladderpin_lsp.model.protocol.search import (
    FindDifferenceRequest,
    FindResult,
    OldNames,
    SearchRequest,
)
from ladderpin_lsp.pool.pool import Pool
from ladderpin_lsp.pool.process import Launch
from ladderpin_lsp.pool.task import Task
from support.applications import frameworks_python

AIMED = {
    "a new member": (
        "def f(tag: str, depth: int = 0):\n    return tag in ('a',)\n",
        ("'a',", "'a', 'area'"),
        "f('area') was False, now True",
    ),
    "a method": (
        "def f(text: str):\n    return text.isdigit()\n",
        ("isdigit", "isdecimal"),
        "f('\u00b2') was True, now False",
    ),
    "a format": (
        "def f(text: str):\n    return len('%-70s' % text)\n",
        ("70s", "70.70s"),
        "was 71, now 70",
    ),
    "a key of a dict": (
        "def f(form):\n"
        "    '''\n    >>> f({'fields': {'name': 1}})\n    '''\n"
        "    return [n for key, n in form['fields'].items() if key.partition('$$')[1] == '']\n",
        ("key.partition('$$')[1] == ''", "not key.endswith('$$')"),
        "'$$",
    ),
    "a line that only a rounded number reaches": (
        "from datetime import timedelta as T\n"
        "def f(seconds: float):\n"
        "    hours, rest = divmod(T(seconds=abs(seconds)), T(hours=1))\n"
        "    if f'{rest / T(minutes=1):.2f}' == '60.00':\n"
        "        return hours + 1\n"
        "    return hours\n",
        ("hours + 1", "hours + 2"),
        ".999",
    ),
    "a hinted type that no example has": (
        "def f(size: float | str, unit='B'):\n"
        "    '''\n    >>> f(1), f(300), f(-300)\n    '''\n"
        "    return '%d' % size if type(size) is not str and size < 900 else unit\n",
        ("'%d' % size", "f'{size}'"),
        ".5'",
    ),
}
SITE = {
    "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n",
    "settings.py": """
        import os
        SECRET_KEY = "x"
        ROOT_URLCONF = "urls"
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates",
                      "DIRS": [os.path.join(os.path.dirname(__file__), "pages")]}]
        CURRENCY = "EUR"
    """,
    "urls.py": """
        from django.urls import path
        import views
        urlpatterns = [
            path("about/", views.about),
            path("price/", views.price),
            path("hello/", views.hello),
            path("vote/", views.vote),
            path("same/", views.same),
        ]
    """,
    "views.py": """
        from django.conf import settings
        from django.http import HttpResponse
        from django.shortcuts import render
        def about(request):
            return render(request, "about.html")
        def price(request):
            return HttpResponse(settings.CURRENCY)
        def hello(request):
            return HttpResponse("Hello")
        def vote(request):
            if request.method == "POST":
                return HttpResponse("Thanks")
            return HttpResponse("Vote")
        def same(request):
            return HttpResponse("Same")
    """,
    "pages/about.html": "{% extends 'frame.html' %}",
    "pages/frame.html": "{% include 'footer.html' %}",
    "pages/footer.html": "Since 1999",
}


def details(project, *flags, expect, **options):
    report = project.json("diff", "--no-tests", *flags, expect=expect, **options)
    return {outcome["ref"].partition("::")[2]: outcome["detail"] for outcome in report["outcomes"]}


@pytest.mark.parametrize(("source", "edit", "words"), AIMED.values(), ids=AIMED)
def test_it_aims_at_what_differs(project, source, edit, words):
    assert words in details(project.commit(source).write(source.replace(*edit)), expect=1)["f"]


def test_two_ways_to_open_a_file_do_not_differ_on_a_path_that_names_none(project):
    source = "from pathlib import Path\ndef f(path: str):\n    return Path(path).read_text()\n"
    project.commit(source).write(source.replace("Path(path).read_text()", "open(path).read()"))
    assert details(project, "--seconds", "8", expect=0)["f"].startswith("no difference")


def test_a_format_is_not_tried_on_a_fraction_where_only_whole_numbers_are_meant(project):
    source = """
        class Fault:
            def __init__(self, position=-1):
                self.position = position
            def place(self):
                return "at %d" % self.position
    """
    project.commit(source).write(source.replace('"at %d" % self.position', 'f"at {self.position}"'))
    assert details(project, expect=0)["Fault.place"].startswith("no difference in")


def test_the_count_of_inputs_does_not_depend_on_speed(project):
    source = "import textwrap\ndef f(text: str, n: int):\n    return textwrap.wrap(text + '.', 9)\n"
    project.commit(source).write(source.replace("text + '.'", "f'{text}.'"))
    first = details(project, expect=0)
    assert "no difference in" in first["f"]
    assert details(project, expect=0, PYTHONHASHSEED="7", PYTHONMALLOC="debug") == first


def test_a_search_that_stalls_is_not_compared(project):
    source = "def f(n: int):\n    return sum(range(6_000_000)) + n\n"
    project.commit(source).write(source.replace("+ n", "- -n"))
    report = project.json("diff", "--no-tests", "--seconds", "0.01", "--timeout", "5")
    (outcome,) = report["outcomes"]
    assert outcome["state"] == "unprobeable"
    assert "its search stalled" in outcome["detail"]


def test_edits_around_views_are_found_at_their_urls(project):
    edits = {"1999": "2001", "EUR": "USD", '"hello/"': '"hi/"', "Thanks": "Thank you"}
    edited = dict(SITE)
    for old, new in edits.items():
        edited = {path: text.replace(old, new) for path, text in edited.items()}
    found = details(project.commit(SITE).write(edited), "--python", frameworks_python(), expect=1)
    assert sorted(found) == ["about", "hello", "price", "vote"]
    assert "'Since 1999', now 'Since 2001'" in found["about"]
    assert "'EUR', now 'USD'" in found["price"]
    assert "was 200 'Hello', now 404" in found["hello"]
    assert "POST" in found["vote"] and "'Thanks', now 'Thank you'" in found["vote"]


def test_an_edited_table_is_found_in_the_query_that_reads_it(project):
    files = {
        "schema.sql": "CREATE TABLE notes (id INTEGER PRIMARY KEY, stars INT DEFAULT 3);",
        "app.py": """
            import sqlite3
            def add():
                db = sqlite3.connect("notes.db")
                db.execute("INSERT INTO notes DEFAULT VALUES")
                return db.execute("SELECT max(stars) FROM notes").fetchone()[0]
        """,
    }
    project.commit(files).write({"schema.sql": files["schema.sql"].replace("3", "4")})
    assert "was 3, now 4" in details(project, expect=1)["add"]


GUARDED = """
    import zlib
    def f(key: str, n: int):
        if zlib.crc32(key.encode(errors="replace")) == zlib.crc32(bytes([111, 112, 51, 110])):
            return n * (n > 4100)
"""
GUARDED_VIEW = """
    import zlib
    from django.http import HttpResponse
    def f(request):
        key, n = (request.GET.get(name, "1") for name in "kn")
        if zlib.crc32(key.encode(errors="replace")) == zlib.crc32(bytes([111, 112, 51, 110])):
            return HttpResponse(n.isascii() and n.isdigit() and int(n) > 4100)
        return HttpResponse()
"""
ITS_SITE = {
    **{name: SITE[name] for name in ("manage.py", "settings.py")},
    "urls.py": "from django.urls import path\nimport app\nurlpatterns = [path('f/', app.f)]\n",
}


@pytest.mark.parametrize(
    ("files", "seed", "version", "call"),
    [
        ({"app.py": GUARDED}, "f('op3n', 1)", "old", "f('op3n', 4100)"),
        ({"app.py": GUARDED}, "f('op3n', 1)", "new", "f('op3n', 4100)"),
        (
            {"app.py": GUARDED_VIEW, **ITS_SITE},
            "GET /f/?k=op3n&n=1",
            "old",
            "GET /f/?k=op3n&n=4100",
        ),
    ],
)
def test_a_written_call_of_either_version_is_varied(tmp_path, files, seed, version, call):
    def search_of(name, operator):
        (root := tmp_path / name).mkdir()
        for path, text in files.items():
            (root / path).write_text(textwrap.dedent(text).replace("> 4100", f"{operator} 4100"))
        seeds = {"f": {seed: "test_f"}} if name == version else {}
        return SearchRequest(
            Tree(str(root), world=WorldSettings()), "app.py", (), (), {}, 40, 60, seeds
        )

    request = FindDifferenceRequest(
        "f", search_of("new", ">="), 2.0, search_of("old", ">"), OldNames("f"), 0
    )
    python = frameworks_python() if "urls.py" in files else sys.executable
    with contextlib.closing(Pool(Launch(str(python), str(tmp_path)), 1)) as pool:
        found = pool.ask(request, FindResult, request.longest_wait, Task())
    assert found.suspects[0].shrunk == call


def test_a_page_that_no_request_gets_to_is_not_compared(project):
    views = """
        from django.http import HttpResponseNotFound
        from django.shortcuts import render
        def f(request):
            if request.META.get("REMOTE_USER") is None:
                return HttpResponseNotFound()
            return render(request, "page.html")
    """
    project.commit({**ITS_SITE, "app.py": views, "pages/page.html": "Old"})
    project.write({"pages/page.html": "New"})
    found = details(project, "--python", frameworks_python(), expect=0)
    assert found == {"f": "every call was turned away"}
