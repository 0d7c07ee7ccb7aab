"""Digests of the parts of an answer, which still agree when floats differ only by rounding."""

from __future__ import annotations

import hashlib
import re
import struct
from collections.abc import Sequence

from .atoms import float_in
from .printer import spell
from .tree import Atom, Digest, Node, children_of, with_children

_FLOAT = Atom("float")
_MAY_HOLD_A_FLOAT = re.compile(r"[.e][0-9+-]")
_SUM_BITS = 96
_SMALLEST_WEIGHT = 1 << 32
_STEPS_IN_A_DOUBLING = 1 << 52


def digest_of(parts: Sequence[Node]) -> Digest:
    floats: list[float] = []
    # Looking at each part is slow, and most long answers plainly hold no float.
    text = ", ".join(map(spell, parts))
    if _MAY_HOLD_A_FLOAT.search(text):
        text = ", ".join(spell(_without_floats(each, floats)) for each in parts)
    shape = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]
    return Digest(len(parts), shape, f"{_weighted_sum(floats):x}" if floats else "")


def within_rounding(one: Digest, other: Digest, tolerance: float) -> bool:
    """Any one float that moved by more than `tolerance` moves the sum further than this allows."""
    if (one.count, one.shape) != (other.count, other.shape) or not (one.floats and other.floats):
        return False
    modulus = 1 << _SUM_BITS
    gap = (int(one.floats, 16) - int(other.floats, 16)) % modulus
    return min(gap, modulus - gap) <= tolerance * _STEPS_IN_A_DOUBLING * _SMALLEST_WEIGHT


def _weighted_sum(floats: list[float]) -> int:
    """Read as an integer, a float's bits count the floats between it and zero.

    Each place has a weight and a sign of its own, so a swap shows and rounding errors cancel.
    """
    noise = hashlib.shake_128(b"weights").digest(4 * len(floats))
    total = 0
    for number, (extra,) in zip(floats, struct.iter_unpack("<I", noise)):
        (steps,) = struct.unpack("<q", struct.pack("<d", abs(number)))
        weight = _SMALLEST_WEIGHT + extra
        total += steps * weight if (number < 0) == (extra % 2 == 0) else -steps * weight
    return total % (1 << _SUM_BITS)


def _without_floats(node: Node, floats: list[float]) -> Node:
    if (number := float_in(node)) is not None:
        floats.append(number)
        return _FLOAT
    if isinstance(node, Atom):
        return node
    return with_children(node, [_without_floats(each, floats) for each in children_of(node)])
