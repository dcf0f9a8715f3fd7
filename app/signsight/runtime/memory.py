"""Give memory back to the system."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def release_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread's heap alone, which adds up."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
