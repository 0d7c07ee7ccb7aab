"""Classes that have no function, and what routes, forms and schemas declare."""

import pytest

from support.applications import Application

SITE = {
    "manage.py": "import os\nos.environ['DJANGO_SETTINGS_MODULE'] = 'site_settings'\n",
    "site_settings.py": """
        SECRET_KEY, ROOT_URLCONF = "x", "depot.urls"
        INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "depot"]
        MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware",
                      "django.contrib.auth.middleware.AuthenticationMiddleware"]
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates",
                      "APP_DIRS": True}]
    """,
    "depot/__init__.py": "",
    "depot/models.py": """
        from django.core.validators import MaxValueValidator
        from django.db import models

        class Crate(models.Model):
            label = models.CharField(max_length=12)
            remark = models.TextField(blank=True)
            weight = models.IntegerField(default=5, validators=[MaxValueValidator(90)])
    """,
    "depot/templates/depot/crate_list.html": """
        {% for crate in object_list %}
        <li>{{ crate.label }}
        <i>{{ crate.remark }}</i>
        {% endfor %}
    """,
}
GENERIC = {
    **SITE,
    "depot/views.py": """
        from django.contrib.auth.mixins import PermissionRequiredMixin
        from django.http import JsonResponse
        from django.views.generic import ListView
        from rest_framework import permissions, serializers, viewsets
        from .models import Crate

        class Page(ListView):
            ordering = "label"

        class Crates(PermissionRequiredMixin, Page):
            model = Crate
            permission_required = "depot.view_crate"

        class CrateSerializer(serializers.ModelSerializer):
            class Meta:
                model = Crate
                fields = ["id", "label"]

        class CrateApi(viewsets.ModelViewSet):
            queryset = Crate.objects.order_by("pk")
            serializer_class = CrateSerializer
            permission_classes = [permissions.IsAdminUser]

        def total(request):
            return JsonResponse({"crates": Crate.objects.count()})
    """,
    "depot/urls.py": """
        from django.urls import path
        from rest_framework.routers import SimpleRouter
        from . import views
        router = SimpleRouter()
        router.register("api", views.CrateApi)
        urlpatterns = [path("crates/", views.Crates.as_view()), path("total/", views.total),
                       *router.urls]
    """,
}
AS_A_CLASS = (
    (
        "def total(request):\n    return J",
        "from django.views import View\n"
        "class Total(View):\n  def get(self, request):\n    return J",
    ),
    ("views.total", "views.Total.as_view()"),
)


def test_generic_views_serializers_and_models_go_by_their_class(project):
    app = Application(project, GENERIC)
    project.commit()
    assert app.has_rung("Crates", "GET /crates/ user='may depot.view_crate'", "-> 200")
    assert app.has_rung("CrateApi", "DELETE /api/1/ user='staff' -> 204")
    assert app.has_rung("Crate", "weight=90") and app.has_rung("Crate", "weight=91", "max_value")
    app.breaks(
        Crates=("view_crate", "change_crate", "GET /crates/"),
        CrateApi=("IsAdminUser", "IsAuthenticated", "/api/"),
        CrateSerializer=('"id", "label"', '"label"'),
        Crate=("default=5", "default=6", "weight"),
    )
    app.breaks(Crates=("crate.remark", "crate.remrk", "crate_list.html`, which was edited"))
    app.breaks(Crates=("{% endfor %}", "{% endfro %}", "Invalid block tag", "crate_list.html:5)"))
    app.holds(
        ("    remark =", "    # Free text.\n    remark ="),
        ("    model = Crate\n    p", "    def extra(self): pass\n    model = Crate\n    p"),
        but_new={"Crates.extra"},
    )


def test_a_view_that_becomes_a_class_is_compared_at_its_url(project):
    app = Application(project, GENERIC)
    project.commit()
    app.holds(*AS_A_CLASS)
    outcome = app.after(*AS_A_CLASS, ('"crates":', '"boxes":'))["total"]
    assert outcome["state"] == "changed" and "GET /total/" in outcome["detail"]
    app.holds(*AS_A_CLASS)
    project.run("update", *app.flags)
    assert (
        app.has_rung("Total.get", "GET /total/")
        and "src/depot/views.py::total" not in project.rungs
    )
    project.run("check", "--strict", *app.flags)


def test_async_views_uploads_headers_and_groups(project):
    files = {
        **SITE,
        "depot/views.py": """
            import functools
            from django import forms
            from django.http import HttpResponse, JsonResponse
            from django.views.decorators.http import require_POST
            from .models import Crate

            async def heaviest(request):
                crate = await Crate.objects.order_by("-weight").afirst()
                return JsonResponse({"label": crate and crate.label})

            @require_POST
            def lines(request):
                return JsonResponse({"lines": request.FILES["list"].read().count(b"\\n")})

            class Manifest(forms.Form):
                scan = forms.FileField()

            def with_a_key(view):
                @functools.wraps(view)
                def wrapper(request):
                    if request.META.get("HTTP_X_KEY") != "open-sesame":
                        return HttpResponse(status=401)
                    return view(request)
                return wrapper

            @with_a_key
            def vault(request):
                return HttpResponse("gold")

            def desk(request):
                if not request.user.groups.filter(name="Clerks").exists():
                    return HttpResponse(status=403)
                return HttpResponse("stamps")
        """,
        "depot/urls.py": """
            from django.urls import path
            from . import views
            urlpatterns = [path(f"{name}/", getattr(views, name))
                           for name in ("heaviest", "lines", "vault", "desk")]
        """,
    }
    app = Application(project, files)
    app.breaks(
        heaviest=('"-weight"', '"weight"', "GET /heaviest/"),
        lines=('count(b"\\n")', 'count(b"\\n") + 1', "POST /lines/"),
        Manifest=("FileField()", "FileField(max_length=2)", "scan"),
        vault=('"gold"', '"lead"', "open-sesame"),
        desk=('"stamps"', '"ink"', "user='in Clerks'"),
    )


def test_schemas_tables_and_their_bounds_and_choices(project):
    source = """
        from typing import Literal, Optional
        from fastapi import FastAPI, Query, UploadFile
        from pydantic import UUID4, BaseModel, Field
        from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

        class Strict(BaseModel):
            model_config = {"extra": "forbid"}

        class Booking(Strict):
            guest: UUID4
            name: str
            seats: int = Field(2, ge=1, le=20)
            meal: Literal["fish", "meat", "none"] = "none"
            note: Optional[str] = None

        class Base(DeclarativeBase):
            pass

        class Room(Base):
            __tablename__ = "room"
            id: Mapped[int] = mapped_column(primary_key=True)
            name: Mapped[str]
            beds: Mapped[int] = mapped_column(default=2)

        app = FastAPI()

        @app.get("/rooms")
        def rooms(limit: int = Query(5, le=50)):
            return {"limit": limit}

        @app.post("/plans")
        def plans(plan: UploadFile):
            return {"size": len(plan.file.read())}
    """
    app = Application(project, source)
    project.commit()
    for words in (["seats=20) -> Booking"], ["seats=21) -> raises"], ["'fish'"], ["'meat'"]):
        assert app.has_rung("Booking", *words), words
    assert app.has_rung("rooms", "limit=50 -> 200") and app.has_rung("rooms", "limit=51 -> 422")
    app.breaks(
        Booking=('"meat", ', "", "meat"),
        Room=("default=2", "default=1", "beds"),
        rooms=("le=50", "le=49", "limit=50"),
        plans=("read())", "read(2))", "POST /plans"),
    )
    app.breaks(Booking=("Optional[str] = None", "str = None", "note=None"))
    app.holds(("Field(2, ge=1, le=20)", "Field(default=2, le=20, ge=1)"))


RECEIPT = """{% extends "layout.html" %}{% block main %}
{% if size > 5 %}Bulk: {{ size }}{% else %}Single{% endif %}
{% for note in notes %}{{ note }}{% endfor %}
{% endblock %}"""
LAYOUT = "{% if banner %}{{ banner }}{% endif %}{% block main %}{% endblock %}"
IN_DJANGO = """
    from django.shortcuts import render
    from django.urls import path

    def receipt(request, size):
        return render(request, "receipt.html", {"size": size, "notes": []})

    urlpatterns = [path("receipt/<int:size>/", receipt)]
"""
IN_FLASK = """
    from flask import Flask, render_template

    app = Flask(__name__)

    @app.get("/receipt/<int:size>/")
    def receipt(size):
        return render_template("receipt.html", size=size, notes=[])
"""


@pytest.mark.parametrize(
    "files",
    [{**SITE, "depot/urls.py": IN_DJANGO}, {"depot/__init__.py": IN_FLASK}],
    ids=["django", "flask"],
)
def test_the_branches_and_variables_of_a_template_are_sought_and_counted(project, files):
    pages = {"depot/templates/receipt.html": RECEIPT, "depot/templates/layout.html": LAYOUT}
    app = Application(project, {**files, **pages})
    strength = app.after()["receipt"]["strength"]
    assert "shows 3 of 5 parts of its templates" in strength["text"] and strength["weak"]
    app.breaks(receipt=("Bulk", "Crate", "GET /receipt/"))
    app.breaks(receipt=("Single", "One", "GET /receipt/"))


def test_modules_share_their_application_and_a_key_may_have_a_type_of_its_own(project):
    files = {
        "inn/__init__.py": "",
        "inn/tables.py": """
            import uuid
            from sqlalchemy import CHAR, TypeDecorator, create_engine
            from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

            class GUID(TypeDecorator):
                impl, cache_ok = CHAR, True

                def process_bind_param(self, value, dialect):
                    return value and uuid.UUID(str(value)).hex

            class Base(DeclarativeBase):
                pass

            class User(Base):
                __tablename__ = "user"
                id: Mapped[str] = mapped_column(GUID, primary_key=True)
                name: Mapped[str]
        """,
        "inn/guests.py": """
            from fastapi import APIRouter, Depends, HTTPException
            router, unmounted = APIRouter(), APIRouter()

            def get_current_user():
                raise HTTPException(401)

            @router.get("/me")
            def me(user=Depends(get_current_user)):
                return {"name": user.name.upper()}

            @unmounted.get("/later")
            def later():
                return "soon"
        """,
        "inn/main.py": """
            from fastapi import FastAPI
            from . import guests, tables
            app = FastAPI()
            app.include_router(guests.router, prefix="/v1")
        """,
        "inn/script.py": "def nights(days: int):\n    return days - 1\n",
    }
    app = Application(project, files)
    app.breaks(
        me=(".upper()", ".lower()", "GET /v1/me user="),
        later=('"soon"', '"never"', "GET /later"),
        nights=("days - 1", "days - 2"),
    )
