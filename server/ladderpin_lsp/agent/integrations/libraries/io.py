"""Files in memory. Where a returned one stands counts, since its reader starts there."""

from __future__ import annotations

from typing import Any

from ....model.calls import Call
from ...objects.adapter import Adapter


def _value(file: Any) -> object:
    return file.getvalue()


ADAPTERS = (
    Adapter(
        "StringIO",
        "io",
        content=_value,
        in_a_test="{}.getvalue()",
        result_fields=("tell()",),
        callable_as=("StringIO",),
        hints=("StringIO", "TextIO", "IO"),
        examples=(Call("StringIO", ("one\ntwo\n",)), Call("StringIO", ("",))),
    ),
    Adapter(
        "BytesIO",
        "io",
        content=_value,
        in_a_test="{}.getvalue()",
        result_fields=("tell()",),
        callable_as=("BytesIO",),
        hints=("BytesIO", "BinaryIO"),
        examples=(Call("BytesIO", (b"one\ntwo\n",)), Call("BytesIO", (b"",))),
    ),
)
