"""The records of a declaration and of a module in the outline."""

from __future__ import annotations

from typing import Any

from ...model.outline import CLASS, FUNCTION, VALUE, Declaration, ModuleOutline
from ..shapes import ShapeError, expect, optional

_OPTIONAL = "?"


def write_record(declaration: Declaration) -> dict[str, Any]:
    """The key that names its kind holds its members."""
    record = {
        "code": declaration.code,
        "extends": " ".join(declaration.bases),
        "shape": declaration.shape,
        "sketch": declaration.sketch,
        "uses": " ".join(declaration.uses),
    }
    given = {key: value for key, value in record.items() if value}
    return dict(sorted({**given, declaration.kind: " ".join(declaration.members)}.items()))


def write_module(module: ModuleOutline) -> str:
    return " ".join([module.code, *module.imports, *(_OPTIONAL + name for name in module.optional)])


def read_module(record: str) -> ModuleOutline:
    code, *names = record.split(" ")
    packages = tuple(name[1:] for name in names if name.startswith(_OPTIONAL))
    return ModuleOutline(code, tuple(e for e in names if not e.startswith(_OPTIONAL)), packages)


def read_record(record: object, ref: str) -> Declaration:
    what = f"the outline of {ref}"
    found = expect(record, dict, what)
    kinds = [each for each in (CLASS, FUNCTION, VALUE) if each in found]
    if len(kinds) != 1:
        raise ShapeError(f"{what} has not exactly one of `{CLASS}`, `{FUNCTION}` and `{VALUE}`")

    def part(key: str) -> str:
        return optional(found, key, str, f"`{key}` in {what}")

    return Declaration(
        kinds[0],
        members=tuple(part(kinds[0]).split()),
        bases=tuple(part("extends").split()),
        shape=part("shape"),
        uses=tuple(part("uses").split()),
        sketch=part("sketch"),
        code=part("code"),
    )
