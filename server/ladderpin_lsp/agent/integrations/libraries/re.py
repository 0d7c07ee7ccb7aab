"""Patterns and matches."""

from __future__ import annotations

from ....model.calls import Call
from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter(
        "re.compile",
        "re",
        ("Pattern",),
        content=lambda it: it.pattern,
        in_a_test="{}.pattern",
        fields=("flags",),
        callable_as=("re.compile",),
        hints=("Pattern",),
        examples=(Call("re.compile", ("[a-c]+",)),),
    ),
    Adapter("Match", "re", fields=("group()", "span()", "groups()", "groupdict()")),
)
