"""Asks Linux to refuse writes, programs, sockets and signals, which also binds C extensions."""

from __future__ import annotations

import ctypes
import functools
import os
import signal
import struct
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38

_EXECUTE, _WRITE_FILE = 1 << 0, 1 << 1
_MAKE_AND_REMOVE = 0b1_1111_1111 << 4
_REFER, _TRUNCATE, _NAMED_SOCKETS = 1 << 13, 1 << 14, 1 << 16
_BIND_AND_CONNECT_TCP, _BIND_AND_SEND_UDP = 0b11, 0b1100
_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11


@functools.cache
def libc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if sys.platform == "linux" else None


def _call(name: str, *arguments: int | bytes) -> int:
    library = libc()
    if library is None:
        return -1
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    return int(getattr(library, name)(*words))


def version() -> int:
    """The kernel's Landlock ABI, or 0 without one."""
    return max(_call("syscall", _CREATE_RULESET, 0, 0, 1), 0)


def die_with_parent() -> None:
    if sys.platform == "linux":
        _call("prctl", _PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


def restrict(writable: str | None) -> None:
    abi = version()
    if not abi:
        return
    write = _WRITE_FILE | (_TRUNCATE if abi >= 3 else 0)
    files = _EXECUTE | write | _MAKE_AND_REMOVE | (_REFER if abi >= 2 else 0)
    files |= _NAMED_SOCKETS if abi >= 9 else 0
    network = (_BIND_AND_CONNECT_TCP if abi >= 4 else 0) | (_BIND_AND_SEND_UDP if abi >= 10 else 0)
    scopes = _ABSTRACT_SOCKETS_AND_SIGNALS if abi >= 6 else 0
    handled = struct.pack("=QQQ", files, network, scopes)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    if ruleset < 0:
        return
    for path, rights in ((os.devnull, write), (writable, files & ~_EXECUTE)):
        if path is not None:
            parent = os.open(path, os.O_RDONLY)
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, parent), 0)
            os.close(parent)
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
