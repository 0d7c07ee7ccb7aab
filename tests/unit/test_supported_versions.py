"""The ranges of supported versions."""

import re

import pytest

from ladderpin_lsp.agent.integrations.versions import LIBRARIES
from support.project import REPOSITORY

BY_NAME = {library.name: library for library in LIBRARIES}


def test_the_docs_have_the_same_table():
    page = (REPOSITORY / "docs" / "frameworks.md").read_text("utf-8")
    section = page.partition("## Supported versions")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (\S+) \| (\d.*) \|$", section, re.MULTILINE)
    assert rows == [(library.name, library.supported) for library in LIBRARIES]


@pytest.mark.parametrize(
    ("name", "supported", "refused"),
    [
        ("Django", ["3.2", "5.2.20", "6.1.14"], ["3.1.14", "6.2a1", "6.10", "2028.0"]),
        ("SQLAlchemy", ["1.4.24", "1.4.100", "2.1.0b1"], ["1.4", "1.4.9", "2.2.0"]),
        ("pydantic", ["1.10.2", "2.99.post1"], ["1.8.2", "3.0.0.dev0"]),
        ("Flask", ["2", "3.1.3+local"], ["1.1.4", "4"]),
        ("attrs", ["19.2.0", "31.1.0"], ["19.1.0"]),
    ],
)
def test_the_ends_of_a_range(name, supported, refused):
    assert list(filter(BY_NAME[name].supports, [*supported, *refused])) == supported
