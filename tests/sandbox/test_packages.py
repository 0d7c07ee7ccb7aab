"""A package is imported once for many of its modules, and each answers as it would alone."""

from support.default_pin import pin

SEES = "from shop import SEEN\ndef seen():\n    return list(SEEN)\n"


def rungs(project):
    return project.rungs


def test_a_module_is_imported_in_a_fork_of_its_package(project):
    package = "import os\nSEEN = []\nos.register_at_fork(after_in_child=lambda: SEEN.append(1))\n"
    module = "from shop import SEEN\nAT_IMPORT = len(SEEN)\ndef forks():\n    return AT_IMPORT\n"
    files = {"shop/__init__.py": package, "shop/plain/__init__.py": ""}
    pin(project, {**files, "shop/plain/cart.py": module})
    assert rungs(project) == {"shop/plain/cart.py::forks": ["forks() -> 1"]}


def test_no_module_sees_what_a_neighbour_or_another_package_did(project):
    files, expected = {"shop/__init__.py": "SEEN = []\n"}, {}
    for folder in ("a", "b", "c"):
        files[f"shop/{folder}/__init__.py"] = f"from shop import SEEN\nSEEN.append('{folder}')\n"
    for folder in ("", "a", "b", "c"):
        for name in ("x", "y", "z"):
            path = "/".join(filter(None, ["shop", folder, f"{name}.py"]))
            files[path] = f"{SEES}SEEN.append('{name}')\n"
            expected[f"{path}::seen"] = [f"seen() -> {[*folder, name]}"]
    assert rungs(pin(project, files)) == expected
    assert set(project.states("--no-cache").values()) == {"held"}


def test_a_package_gets_the_stand_in_for_a_variable_that_its_module_needs(project):
    package = "import os\nSEEN = ['SHOP_REGION' in os.environ]\n"
    module = f"import os\nassert os.environ.get('SHOP_REGION'), 'set SHOP_REGION'\n{SEES}"
    pin(project, {"shop/__init__.py": package, "shop/cart.py": module})
    assert rungs(project) == {"shop/cart.py::seen": ["seen() -> [True]"]}


def test_a_package_that_would_import_on_a_second_try_is_broken(project):
    pin(project, {"shop/__init__.py": "SEEN = []\n", "shop/cart.py": SEES})
    once = "import sys\nif not hasattr(sys, 'tried'):\n    sys.tried = True\n    1 / 0\n"
    project.write({"shop/__init__.py": f"{once}SEEN = []\n"})
    assert project.check()["shop/cart.py::seen"]["broken"]
