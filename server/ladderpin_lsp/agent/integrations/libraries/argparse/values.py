"""Parsers of arguments, and what they parse."""

from typing import Any

from .....model.calls import Call
from ....objects.adapter import Adapter

_OF_AN_ACTION = ("option_strings", "dest", "nargs", "const", "default", "choices", "required")


def _arguments(parser: Any) -> object:
    return {" ".join(each.option_strings) or each.dest: each for each in parser._actions}


ADAPTERS = (
    Adapter("Namespace", "argparse", content=vars, in_a_test="vars({})"),
    Adapter(
        "ArgumentParser",
        "argparse",
        ("ArgumentParser", "_ArgumentGroup"),
        content=_arguments,
        callable_as=("argparse.ArgumentParser",),
        hints=("ArgumentParser",),
        examples=(Call("argparse.ArgumentParser"),),
        attributes=("add_argument", "add_argument_group", "add_subparsers"),
        needs_import=True,
    ),
    Adapter("Action", "argparse", fields=_OF_AN_ACTION, hidden=("help", "container", "deprecated")),
)
