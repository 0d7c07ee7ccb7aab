"""A ref names a function: `src/cart.py::Cart.total`, relative to the root."""

PYTHON = "python"
WHOLE_FILE = "*"
"""In place of a name, for an outcome that is about no one function."""


def ref_of(path: str, name: str) -> str:
    return f"{path}::{name}"


def path_of(ref: str) -> str:
    return ref.rpartition("::")[0]


def name_of(ref: str) -> str:
    return ref.rpartition("::")[2]


def is_within(path: str, folder: str) -> bool:
    """Whether a root-relative path is `folder` or lies below it."""
    if path.startswith(("/", "../")) or path[1:3] in (":/", ":\\"):
        return False
    return folder in (".", path) or path.startswith(folder + "/")
