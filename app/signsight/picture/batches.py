"""Group pictures into batches, so that small ones share one run of the network."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from signsight.picture.picture import Picture

Item = TypeVar("Item")

# At most this many pictures share one inference batch. Larger batches are no faster per picture,
# and they would keep other requests waiting.
MAX_BATCH_PICTURES = 64
# An inference batch is closed once its pictures need this many bytes to decode. A large photo gains
# nothing from batching, and this way it is freed before the next one is loaded.
_MAX_BATCH_BYTES = 8 * 2**20


def in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Yield the items in order, in batches that are limited by count and by decoding memory.

    No item is taken from `items` before its batch is due. An item that is not a `Picture`, such as
    the error for an unreadable file, keeps its position and counts as no memory.
    """
    batch: list[Item] = []
    memory = 0
    for item in items:
        batch.append(item)
        memory += item.memory if isinstance(item, Picture) else 0
        if len(batch) == MAX_BATCH_PICTURES or memory >= _MAX_BATCH_BYTES:
            yield batch
            batch, memory = [], 0
    if batch:
        yield batch
