import itertools
import time

import pytest

from signsight.picture import Picture
from signsight.picture.batches import MAX_BATCH_PICTURES, in_batches
from signsight.runtime.parallel import thread_map
from signsight.text.wording import some_of
from tests.support import crop, encoded, photo


def test_outputs_keep_their_order_when_the_first_is_slowest():
    def slept(seconds):
        time.sleep(seconds)
        return seconds

    assert list(thread_map(slept, [0.05, 0.02, 0, 0.01], threads=3)) == [0.05, 0.02, 0, 0.01]


def test_an_endless_input_is_taken_only_a_little_ahead():
    numbers = itertools.count()
    assert next(thread_map(str, numbers, threads=2)) == "0"
    assert next(numbers) <= 4


def test_a_failure_reaches_the_caller_in_its_place():
    outputs = thread_map(int, ["1", "two", "3"], threads=2)
    assert next(outputs) == 1
    with pytest.raises(ValueError, match="two"):
        next(outputs)


def test_crops_share_a_batch_and_a_photo_ends_it():
    small, large = Picture(encoded(crop(side=32))), Picture(encoded(photo(size=(1400, 800))))
    items = [small, "an error", large, large, *[small] * (MAX_BATCH_PICTURES + 1)]
    assert [len(batch) for batch in in_batches(items)] == [3, 1, MAX_BATCH_PICTURES, 1]


def test_a_long_list_is_cut_short_and_counted():
    assert some_of("abc") == "a, b, c"
    assert some_of(range(1203), most=2) == "0, 1 and 1,201 more"
