"""The pin that users get by default, with a small budget."""

from . import tools
from .suites import CONFIGURATION


def pin(project, files, *flags, settings="", **options):
    """`settings` are more lines for [tool.ladderpin]."""
    files = files if isinstance(files, dict) else {"app.py": files}
    table = CONFIGURATION.replace("\n", f"\n{settings}\n", 1)
    project.write({"../pyproject.toml": table, **files})
    return project.pin(None, *flags, **options)


def environment(folder, **modules):
    """Makes one with these modules installed, and gives its `site-packages`."""
    tools.make_environment(folder)
    (site,) = folder.glob("lib/*/site-packages")
    for name, text in modules.items():
        (site / f"{name}.py").write_text(text)
    return site
