"""Return freed heap memory to the operating system, where the C library is glibc."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def release_freed_memory() -> None:
    """Return freed heap memory to the operating system. Without glibc, do nothing.

    glibc keeps what a thread has freed for that thread's own use, which adds up over several
    threads.
    """
    if _GLIBC:
        _GLIBC.malloc_trim(0)
