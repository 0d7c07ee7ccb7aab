"""A pin holds only what a clone would show in plain text."""

import pytest

from support.default_pin import pin
from support.project import TRIPLE, Project

SECRET = "made-up-secret"
READS = """
    import conf
    def header(n: int):
        return {"key": open("src/keys/api.txt").read(), "n": n}
    def dsn(name: str):
        return f"{name}:{conf.PASSWORD}"
    """
CONF = "PASSWORD = '{}'\ndef salted(n):\n    return [n, PASSWORD]\n"


def files_with(secret):
    return {"conf.py": CONF.format(secret), "keys/api.txt": secret}


def clone_of(project):
    project.commit().git("clone", "--quiet", ".", "../clone")
    return Project(project.root.parent / "clone")


def encrypt(project):
    project.commit()
    project.git("config", "filter.crypt.clean", "base64")
    project.git("config", "filter.crypt.smudge", "base64 -d")
    rules = {
        "../.gitattributes": "conf.py filter=crypt\n",
        "keys/.gitattributes": "*.txt filter=crypt",
    }
    return project.write(rules)


def test_a_file_that_git_encrypts_stays_out(project):
    pin(encrypt(project), {"app.py": READS, **files_with(SECRET)})
    assert SECRET not in project.pin_text
    assert project.states() == {"app.py::dsn": "held", "app.py::header": "held"}


def test_a_file_that_is_encrypted_later_leaves_the_pin(project):
    pin(project.commit(), {"lib.py": TRIPLE, **files_with(SECRET)})
    outcome = encrypt(project).check()["conf.py::salted"]
    assert (outcome["state"], outcome["detail"]) == (
        "missing",
        "git now ignores or encrypts its file",
    )
    project.run("pin")
    assert SECRET not in project.pin_text


def test_a_file_under_lfs_is_no_secret(project):
    project.commit().write({"../.gitattributes": "*.txt filter=lfs\n"})
    pin(project, {"app.py": READS, **files_with("public")})
    assert "'key': 'public'" in project.pin_text


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_local_edit_that_git_overlooks_is_taken_as_committed(project, flag):
    test = "import app\ndef test_dsn():\n    assert app.dsn(type('N', (str,), {})('a'))\n"
    project.commit({"app.py": READS, "../tests/test_app.py": test, **files_with("changeme")})
    project.git("update-index", flag, "src/conf.py", "src/keys/api.txt", "src/app.py")
    pin(project, files_with(SECRET))
    text = project.pin_text
    assert SECRET not in text and "changeme" in text
    assert project.report()["notes"] == [
        "git is told to overlook local edits to src/conf.py and src/keys/api.txt, "
        "so they were not compared"
    ]
    for checkout in (project, clone_of(project)):
        assert list(checkout.states().values()) == ["held"] * 3
    assert project.json("diff")["outcomes"] == []


def test_a_local_edit_to_the_settings_stays_out_too(project):
    source = "import os\ndef key(n: int):\n    return os.environ['KEY'], n\n"
    project.commit({"app.py": source, "../pyproject.toml": "[tool.ladderpin.env]\nKEY = 'none'\n"})
    project.git("update-index", "--skip-worktree", "pyproject.toml")
    pin(project, {}, settings=f"env.KEY = '{SECRET}'")
    assert "'none'" in project.pin_text and SECRET not in project.pin_text


def test_an_ignored_file_is_absent_within_a_folder_descriptor(project):
    source = """
        import os
        def read(n: int):
            folder = os.open("src/keys", os.O_RDONLY)
            return os.read(os.open("made-up-name", os.O_RDONLY, dir_fd=folder), 99), n
        def names(n: int):
            return os.listdir(os.open("src/keys", os.O_RDONLY)), n
        """
    files = {"keys/made-up-name": SECRET, f"keys/{SECRET}": "", "keys/readme": ""}
    pin(project, {"app.py": source, "lib.py": TRIPLE, "../.gitignore": "made-up-*\n", **files})
    assert SECRET not in project.pin_text
    assert project.states()["app.py::read"] == "held"
