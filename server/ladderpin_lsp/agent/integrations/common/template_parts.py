"""Numbers the parts of the project's templates, so that a search can tell which a call shows.

A part is a variable, which is shown if it is not empty, or the body of an `if` or a `for`. The
parts of a layout that others extend do not count, since all pages share them. No pinned answer
comes from a template that is followed.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator


def numbers_for(file: object, root: str) -> Iterator[int]:
    """They are alike in every checkout."""
    first = zlib.crc32(os.fsencode(os.path.relpath(str(file), root))) << 16
    return iter(range(first, first + (1 << 16)))
