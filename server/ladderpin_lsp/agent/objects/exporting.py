"""For a type without an adapter that can export itself."""

from __future__ import annotations

from .adapter import Adapter

BY_METHOD = {
    "tolist": Adapter("", "", content=lambda it: it.tolist(), in_a_test="{}.tolist()"),
    "to_dict": Adapter("", "", content=lambda it: it.to_dict(), in_a_test="{}.to_dict()"),
}
