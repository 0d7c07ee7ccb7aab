"""The rows of a query, and a connection to the world's database as an input."""

from ....model.calls import Call
from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter("Row", "sqlite3", plain=lambda it: dict(zip(it.keys(), it))),
    Adapter(
        "a connection",
        "sqlite3",
        callable_as=("sqlite3.connect",),
        hints=("Connection",),
        examples=(Call("sqlite3.connect", ("database.sqlite3",)),),
        parameter_names=("conn", "connection", "con", "db"),
        attributes=("cursor", "executemany", "executescript"),
        needs_import=True,
    ),
)
