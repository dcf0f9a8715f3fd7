"""The memory that a worker's requests may take together."""

import ctypes
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from signsight.api.problems import OverloadedError

_LARGE = 300 * 2**20
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class Budget:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lock = threading.Lock()  # Decoding claims from its own thread.
        self.used = 0

    def change(self, claim: "Claim", amount: int) -> None:
        with self._lock:
            # A request that is alone always runs: the limits allowed it, and retrying cannot help.
            if amount > 0 and self.used + amount > self._limit and self.used > claim.amount:
                raise OverloadedError
            self.used += amount
            claim.amount += amount


class Claim:
    """One request's part of the budget, given back however the request ends."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.amount = 0

    def grow(self, amount: int) -> None:
        self._budget.change(self, amount)

    @contextmanager
    def borrowed(self, amount: int) -> Iterator[None]:
        self.grow(amount)
        if amount > _LARGE and _GLIBC:
            _GLIBC.malloc_trim(0)  # It hoards what the locator freed, which no budget counts.
        try:
            yield
        finally:
            self.grow(-amount)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.grow(-self.amount)
