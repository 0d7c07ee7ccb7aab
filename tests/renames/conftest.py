import shutil

import pytest

from support.project import Project
from support.renames import SETTINGS, SHOP


@pytest.fixture(scope="session")
def _pinned_shop(tmp_path_factory):
    files = {**SHOP, "../pyproject.toml": SETTINGS}
    return Project(tmp_path_factory.mktemp("shop")).pin(files).commit()


@pytest.fixture
def shop(_pinned_shop, tmp_path):
    """Pinned and committed."""
    return Project(shutil.copytree(_pinned_shop.root, tmp_path / "shop"))
