"""The docs point only at what exists."""

import re

import pytest

from support.project import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)


def test_the_architecture_page_names_real_files():
    folders = ("server", "tests")
    files = [each.as_posix() for name in folders for each in (REPOSITORY / name).rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", (REPOSITORY / "docs/architecture.md").read_text("utf-8"))
    assert (
        named and [each for each in named if not any(f.endswith(f"/{each}") for f in files)] == []
    )


def test_no_page_lets_npx_fetch_a_package():
    assert [
        page.name for page in PAGES if re.search(r"npx (?!--no )", page.read_text("utf-8"))
    ] == []
