"""Windows has no process groups to kill. A job ends all its processes when its handle is closed."""

from __future__ import annotations

import ctypes
import sys

_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
_SIZE_OF_THE_LIMITS, _PLACE_OF_THE_FLAGS = 144 if sys.maxsize > 1 << 32 else 112, 16


def end_children_with_us() -> None:
    """We hold the only handle, so it closes however this process ends."""
    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = ctypes.create_string_buffer(_SIZE_OF_THE_LIMITS)
        ctypes.c_uint32.from_buffer(limits, _PLACE_OF_THE_FLAGS).value = _KILL_ON_CLOSE
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, _SIZE_OF_THE_LIMITS)
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
