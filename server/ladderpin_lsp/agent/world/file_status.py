"""What `stat` says of a file, without what differs from one checkout to the next."""

from __future__ import annotations

import os
import stat

from .clock import INSTANT

_TIMES = dict.fromkeys(("st_atime", "st_mtime", "st_ctime", "st_birthtime"), INSTANT)
_EXTRAS = {
    **_TIMES,
    **{f"{name}_ns": int(INSTANT * 1e9) for name in _TIMES},
    **dict.fromkeys(("st_file_attributes", "st_reparse_tag"), 0),
}
_KNOWN_HERE = {name: each for name, each in _EXTRAS.items() if hasattr(os.stat_result, name)}
_OWNER, _SIZE_OF_A_FOLDER = 1000, 4096


def at_the_instant(found: os.stat_result) -> os.stat_result:
    return os.stat_result((*found[:7], *[int(INSTANT)] * 3), _KNOWN_HERE)


def of_any_machine(found: os.stat_result, is_checked_out: bool) -> os.stat_result:
    """Its numbers still tell files apart, and move with the hash seed, so the gate sees them."""
    mode, is_a_folder = found.st_mode, stat.S_ISDIR(found.st_mode)
    if is_checked_out:
        mode = stat.S_IFMT(mode) | (0o755 if mode & stat.S_IXUSR else 0o644)
    number, device = (abs(hash(str(each))) for each in (found.st_ino, found.st_dev))
    size = _SIZE_OF_A_FOLDER if is_a_folder else found.st_size
    return os.stat_result((mode, number, device, 1, _OWNER, _OWNER, size, *found[7:]))
