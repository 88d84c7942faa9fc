import numpy as np
import pytest
from numpy.testing import assert_array_equal

from glassgram.text.key_index import KeyIndex, factorise


@pytest.mark.parametrize("size", [0, 1, 7, 3_000])
@pytest.mark.parametrize("crowded", [False, True])
def test_keys_get_their_first_rows_as_in_a_dict(size, crowded):
    rng = np.random.default_rng(size)
    every = rng.integers(2**64, size=2 * size + 1, dtype=np.uint64)
    if crowded:  # Four homes in all, at the table's end, so that runs wrap around.
        every |= np.uint64(2**64 - 2**38)
    keys = rng.choice(every[: size + 1], size)
    rows = {key: row for row, key in reversed(list(enumerate(keys.tolist(), 1)))}
    assert KeyIndex(keys).rows(every).tolist() == [rows.get(key, 0) for key in every.tolist()]
    firsts, numbers = factorise(keys)
    assert_array_equal(firsts + 1, sorted(rows.values()))
    assert_array_equal(keys[firsts][numbers], keys)
