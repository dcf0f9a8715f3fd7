"""Control when freed heap memory returns to the operating system, where the C library is glibc."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None

# The options of glibc's `mallopt` that `keep_freed_memory` sets, by their numbers in malloc.h.
_TOP_PAD, _MMAP_THRESHOLD = -2, -3
# The bytes of freed memory that each thread's heap keeps. Detection in a 4K picture needs less.
_KEPT_BYTES = 64 * 2**20
# An allocation of at least this many bytes gets its own memory mapping (mmap), which returns to the
# operating system as soon as it is freed. This is the largest value that glibc accepts.
_MIN_UNKEPT_ALLOCATION_BYTES = 32 * 2**20


def keep_freed_memory() -> None:
    """Let this process reuse one picture's memory for the next. Without glibc, do nothing.

    By default glibc may return a large picture's memory at once. Asking the operating system for
    it again then takes a tenth of the time for a 4K scene.
    """
    if _GLIBC:
        _GLIBC.mallopt(_TOP_PAD, _KEPT_BYTES)
        _GLIBC.mallopt(_MMAP_THRESHOLD, _MIN_UNKEPT_ALLOCATION_BYTES)


def release_freed_memory() -> None:
    """Return freed heap memory to the operating system. Without glibc, do nothing.

    glibc keeps what a thread has freed for that thread's own use, which adds up over several
    threads.
    """
    if _GLIBC:
        _GLIBC.malloc_trim(0)
