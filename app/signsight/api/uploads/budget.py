"""Limit the memory, or the disk space, that a worker's uploads take together.

Each request holds a `Claim`, which grows as its bytes arrive. When the `Budget` is used up, one
unfinished upload is cancelled with a 503.
"""

import asyncio
import time

from signsight.api.problems import OverloadedError


class Claim:
    """The bytes of the budget that one request holds. Create it in that request's asyncio task."""

    def __init__(self) -> None:
        self.amount = 0
        self._since = time.monotonic()
        self._task = asyncio.current_task()

    def byte_seconds(self) -> float:
        """Return the bytes held times the claim's age, which is highest for large, slow uploads."""
        return self.amount * (time.monotonic() - self._since)

    def interrupt(self) -> None:
        """Cancel the request that holds this claim."""
        if self._task:
            self._task.cancel()


class Budget:
    """The bytes that all uploads may hold at once.

    When they run out, the unfinished upload with the highest product of size and age is cancelled.
    So clients that send slowly cannot lock the others out.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._used = 0
        self._unfinished: set[Claim] = set()

    def grow(self, claim: Claim, amount: int) -> None:
        """Add `amount` bytes to a claim, cancelling other unfinished uploads if there is no room.

        Raises:
            OverloadedError: If this claim is itself the one that has to give way.
        """
        self._unfinished.add(claim)
        # An upload that is alone may exceed the budget, because trying again could not help it.
        while self._used + amount > self._limit and self._used > claim.amount:
            greediest = max(self._unfinished, key=Claim.byte_seconds)
            if greediest is claim:
                raise OverloadedError
            greediest.interrupt()
            self.release(greediest)
        self._used += amount
        claim.amount += amount

    def mark_complete(self, claim: Claim) -> None:
        """Protect a fully received upload from cancellation. It keeps its bytes until released."""
        self._unfinished.discard(claim)

    def release(self, claim: Claim) -> None:
        """Return all of a claim's bytes to the budget."""
        self._unfinished.discard(claim)
        self._used -= claim.amount
        claim.amount = 0
