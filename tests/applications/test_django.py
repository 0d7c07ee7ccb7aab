"""Django and Django REST framework, with no setting and no test."""

import shutil
import textwrap

from support.applications import Application, frameworks_python
from support.project import REPOSITORY, Project

SITE = {
    "manage.py": """
        import os
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    """,
    "config/__init__.py": "",
    "config/settings.py": """
        import os
        SECRET_KEY = os.environ["SECRET_KEY"]
        ROOT_URLCONF = "config.urls"
        INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes",
                          "django.contrib.sessions", "rest_framework", "notes"]
        MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware",
                      "django.middleware.csrf.CsrfViewMiddleware",
                      "django.contrib.auth.middleware.AuthenticationMiddleware"]
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates",
                      "APP_DIRS": True}]
        DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "production"}}
    """,
    "config/urls.py": """
        from django.urls import include, path
        from rest_framework.routers import DefaultRouter
        from notes import api, views
        router = DefaultRouter()
        router.register("notes", api.Notes, basename="note")
        urlpatterns = [
            path("notes/", views.NoteList.as_view()),
            path("notes/<int:pk>/delete/", views.delete),
            path("search/", views.search),
            path("api/", include(router.urls)),
        ]
    """,
    "notes/__init__.py": "",
    "notes/models.py": """
        from django.conf import settings
        from django.db import models

        class NoteQuerySet(models.QuerySet):
            def pinned(self):
                return self.filter(is_pinned=True)

        class Stamped(models.Model):
            views = models.IntegerField(default=0)

            class Meta:
                abstract = True

            def seen(self):
                self.views += 1
                self.save()

        class Note(Stamped):
            owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
            title = models.CharField(max_length=40)
            is_pinned = models.BooleanField(default=False)
            objects = NoteQuerySet.as_manager()

            def label(self):
                return f"{self.title} by {self.owner.username}"
    """,
    "notes/forms.py": """
        from django import forms

        class Invitation(forms.Form):
            email = forms.EmailField()
            seats = forms.IntegerField(max_value=8)

            def clean_email(self):
                return self.cleaned_data["email"].lower()
    """,
    "notes/views.py": """
        from django.contrib.auth.decorators import login_required
        from django.contrib.auth.mixins import LoginRequiredMixin
        from django.http import HttpResponseForbidden, JsonResponse
        from django.shortcuts import get_object_or_404, redirect
        from django.views.generic import ListView
        from .models import Note

        class NoteList(LoginRequiredMixin, ListView):
            def get_queryset(self):
                return Note.objects.filter(owner=self.request.user).order_by("title")

        @login_required
        def delete(request, pk):
            note = get_object_or_404(Note, pk=pk)
            if note.owner != request.user:
                return HttpResponseForbidden()
            note.delete()
            return redirect("/notes/")

        def search(request):
            found = Note.objects.filter(title__icontains=request.GET.get("q", ""))
            return JsonResponse({"count": found.count()})
    """,
    "notes/templates/notes/note_list.html": """
        <form>{% csrf_token %}</form>
        {% for note in object_list %}
          <li>{{ note.title }}</li>
        {% endfor %}
    """,
    "notes/api.py": """
        from rest_framework import permissions, serializers, viewsets
        from .models import Note

        class NoteSerializer(serializers.ModelSerializer):
            length = serializers.SerializerMethodField()

            class Meta:
                model = Note
                fields = ["id", "title", "length"]

            def get_length(self, note):
                return len(note.title)

            def validate_title(self, title):
                if title.startswith("!"):
                    raise serializers.ValidationError("No.")
                return title

        class Notes(viewsets.ModelViewSet):
            queryset = Note.objects.all()
            serializer_class = NoteSerializer
            permission_classes = [permissions.IsAuthenticated]

            def perform_create(self, serializer):
                serializer.save(owner=self.request.user, is_pinned=False)
    """,
    "notes/templatetags/__init__.py": "",
    "notes/templatetags/counts.py": """
        from django import template
        from ..models import Note
        register = template.Library()

        @register.simple_tag
        def pinned_count(user):
            return Note.objects.filter(owner=user, is_pinned=True).count()
    """,
    "notes/management/__init__.py": "",
    "notes/management/commands/__init__.py": "",
    "notes/management/commands/purge.py": """
        from django.core.management import BaseCommand
        from notes.models import Note

        class Command(BaseCommand):
            def add_arguments(self, parser):
                parser.add_argument("--dry-run", action="store_true")

            def handle(self, dry_run, **options):
                old = Note.objects.filter(is_pinned=False)
                self.stdout.write(f"{old.count()} to delete")
                if not dry_run:
                    old.delete()
    """,
}


def test_a_site(tmp_path):
    as_on_windows = {
        name: "\ufeff" + textwrap.dedent(SITE[name]).replace("\n", "\r\n")
        for name in ("manage.py", "config/settings.py")
    }
    app = Application(Project(tmp_path / "mon café"), {**SITE, **as_on_windows}, budget=24)
    assert app.not_pinned == {}
    assert app.has_rung("NoteList.get_queryset", "GET /notes/ -> 302", "/accounts/login/")
    assert app.has_rung("delete", "GET /notes/1/delete/ user='other' -> 403")
    assert app.has_rung("Command.handle", "manage.py purge --dry-run -> exit 0; prints")
    app.breaks(
        NoteList__get_queryset=("filter(owner=self.request.user)", "all()", "GET /notes/ user="),
        delete=("note.owner != request.user", "False", "user='other'", "was 403"),
        search=("title__icontains", "title__iexact", "GET /search/", "body['count']"),
        NoteQuerySet__pinned=("self.filter(", "self.exclude(", "sql"),
        Stamped__seen=("        self.save()\n", "", "updated rows of"),
        Note__label=("} by {", "} of {", "'xyz by "),
        Invitation__clean_email=("max_value=8", "max_value=9", "seats=9"),
        NoteSerializer__get_length=("len(note.title)", "len(note.title) + 1"),
        NoteSerializer__validate_title=('raise serializers.ValidationError("No.")', "pass"),
        Notes__perform_create=("user, is_pinned=False", "user, is_pinned=True", "POST /api/notes/"),
        pinned_count=("owner=user, ", ""),
        Command__handle=("if not dry_run:", "if True:", "--dry-run"),
    )
    title = "    title = models.CharField(max_length=40)\n"
    app.holds(
        (title, ""),
        (
            "    objects = Note",
            f"{title}    colour = models.CharField(max_length=9)\n    objects = Note",
        ),
        ('"No."', '"A title cannot start like that."'),
        ("  <li>", "<li>"),
        ("found.count()", "len(found)"),
    )


def test_a_reusable_app_needs_no_settings_and_its_environment_may_be_a_link(project, tmp_path):
    files = {name: SITE[name] for name in ("notes/__init__.py", "notes/models.py")}
    files["notes/fields.py"] = """
        from django.db import models

        class Shouted(models.CharField):
            def pre_save(self, model_instance, add):
                return getattr(model_instance, self.attname).upper()
    """
    app = Application(project, files, budget=24)
    assert app.not_pinned == {}
    (tmp_path / "linked").symlink_to(frameworks_python().parents[1])
    app.flags = ("--python", tmp_path / "linked" / "bin" / "python")
    app.breaks(Note__label=("} by {", "} of {"), Shouted__pre_save=(".upper()", ".title()"))


def test_a_view_says_404_once_for_each_way_to_be_refused(project):
    shutil.copytree(REPOSITORY / "examples" / "helpdesk", project.root, dirs_exist_ok=True)
    project.restore_pin({}).run("pin", "tickets/views.py", "--python", frameworks_python())
    rungs = project.rungs["tickets/views.py::close_ticket"]
    # With no row, and with one that is hidden from each of the three users.
    assert len([rung for rung in rungs if " -> 404" in rung]) <= 4 < len(rungs)


def test_the_example_holds_and_its_one_test_misses_what_the_pin_catches(project):
    shutil.copytree(REPOSITORY / "examples" / "helpdesk", project.root, dirs_exist_ok=True)
    flags = ("--python", frameworks_python())
    assert set(project.states(*flags).values()) == {"held"}
    views = project.root / "tickets" / "views.py"
    views.write_text(views.read_text().replace("filter(owner=request.user)", "all()"))
    assert project.states(*flags)["tickets/views.py::my_tickets"] == "changed"
    project.run("manage.py", "test", tool=(frameworks_python(),), HELPDESK_SECRET_KEY="x")
