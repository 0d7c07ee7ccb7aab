"""Dates, times and time zones."""

from __future__ import annotations

from typing import Any

from ....model.calls import Call, Ref
from ...objects.adapter import Adapter


def _iso(value: Any) -> object:
    return value.isoformat()


def _moment(value: Any) -> str:
    """With the name of its zone, unless that says no more than its offset."""
    zone = getattr(value.tzinfo, "key", None) or value.tzname() or ""
    return f"{value.isoformat()} {zone}".partition(" UTC")[0].strip()


_MOMENT_IN_A_TEST = (
    "' '.join([{0}.isoformat(), getattr({0}.tzinfo, 'key', None) or {0}.tzname() or ''])"
    ".partition(' UTC')[0].strip()"
)


ADAPTERS = (
    Adapter(
        "datetime",
        "datetime",
        content=_moment,
        in_a_test=_MOMENT_IN_A_TEST,
        callable_as=("datetime", "datetime.fromisoformat"),
        hints=("datetime",),
        examples=(
            Call("datetime", (2021, 3, 14, 15, 9, 26)),
            Call("datetime", (2020, 2, 29)),
            Call("datetime", (1999, 12, 31, 23, 59, 59), {"tzinfo": Ref("timezone.utc")}),
        ),
        repr_is_a_call=True,
    ),
    Adapter(
        "date",
        "datetime",
        content=_iso,
        in_a_test="{}.isoformat()",
        callable_as=("date", "date.fromisoformat"),
        hints=("date",),
        examples=tuple(
            Call("date", each) for each in ((2021, 3, 14), (2020, 2, 29), (1999, 12, 31))
        ),
        repr_is_a_call=True,
    ),
    Adapter(
        "time",
        "datetime",
        content=_iso,
        in_a_test="{}.isoformat()",
        callable_as=("time", "time.fromisoformat"),
        hints=("time",),
        examples=(Call("time", (15, 9, 26)), Call("time", (0, 0))),
        repr_is_a_call=True,
    ),
    Adapter(
        "timedelta",
        "datetime",
        fields=("days", "seconds", "microseconds"),
        callable_as=("timedelta",),
        hints=("timedelta",),
        examples=(
            Call("timedelta", (), {"seconds": 90}),
            Call("timedelta", (2, 3661, 1500)),
            Call("timedelta", (400,)),
            Call("timedelta", (0,)),
            Call("timedelta", (), {"microseconds": 2000}),
        ),
        repr_is_a_call=True,
    ),
    Adapter(
        "timezone",
        "datetime",
        content=lambda it: (it.utcoffset(None), it.tzname(None)),
        in_a_test="({0}.utcoffset(None), {0}.tzname(None))",
        callable_as=("timezone", "timezone.utc"),
        hints=("timezone", "tzinfo"),
        examples=(Ref("timezone.utc"),),
        repr_is_a_call=True,
    ),
    Adapter("ZoneInfo", "zoneinfo", fields=("key",)),
)
