"""What `stat` says of a file, without what differs from one checkout to the next."""

from __future__ import annotations

import functools
import os
import stat

from .clock import INSTANT

AT_THE_INSTANT = int(INSTANT * 1e9)
_TIMES = ("st_atime", "st_mtime", "st_ctime", "st_birthtime")
_OWNER, _SIZE_OF_A_FOLDER = 1000, 4096


def written_at(found: os.stat_result, nanoseconds: int) -> os.stat_result:
    return os.stat_result((*found[:7], *[nanoseconds // 10**9] * 3), _extras(nanoseconds))


@functools.lru_cache(maxsize=64)
def _extras(nanoseconds: int) -> dict[str, float]:
    extras = {
        **dict.fromkeys(_TIMES, nanoseconds / 10**9),
        **{f"{name}_ns": nanoseconds for name in _TIMES},
        **dict.fromkeys(("st_file_attributes", "st_reparse_tag"), 0),
    }
    return {name: value for name, value in extras.items() if hasattr(os.stat_result, name)}


def of_a_link(path: str, target: str) -> os.stat_result:
    numbers = stat.S_IFLNK | 0o777, abs(hash(path)), 0, 1, _OWNER, _OWNER, len(target), 0, 0, 0
    return written_at(os.stat_result(numbers), AT_THE_INSTANT)


def of_any_machine(found: os.stat_result, is_checked_out: bool) -> os.stat_result:
    """Its numbers still tell files apart, and move with the hash seed, so the gate sees them."""
    mode, is_a_folder = found.st_mode, stat.S_ISDIR(found.st_mode)
    if is_checked_out:
        mode = stat.S_IFMT(mode) | (0o755 if mode & stat.S_IXUSR else 0o644)
    number, device = (abs(hash(str(each))) for each in (found.st_ino, found.st_dev))
    size = _SIZE_OF_A_FOLDER if is_a_folder else found.st_size
    return os.stat_result((mode, number, device, 1, _OWNER, _OWNER, size, *found[7:]))
