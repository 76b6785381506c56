import numpy as np
import pytest

import arcwise as aw
from arcwise.runtime.seeds import new_stream, next_uniform, random_bits, stream_key, uniform_at


@pytest.fixture(autouse=True)
def wrapping():
    with np.errstate(over="ignore"):
        yield


def test_the_generator_is_splitmix64():
    assert [random_bits(0, at) for at in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_a_stream_can_be_entered_anywhere():
    stream = new_stream(1, "task")
    assert [next_uniform(stream) for _ in range(3)][-1] == uniform_at(stream_key(1, "task"), 3)


def test_keys_differ_by_seed_and_path_but_not_by_integer_type():
    assert len({stream_key(seed, *path) for seed in (0, 1) for path in [(), (0,), (1,), ("1",), (0, 1)]}) == 10
    assert stream_key(np.int64(5), 2) == stream_key(5, 2)


@pytest.mark.parametrize("seed", [-1, 1.5, None, True])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(aw.OptionError, match="seed"):
        stream_key(seed)
