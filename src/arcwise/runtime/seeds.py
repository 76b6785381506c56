"""Random streams that depend on a seed and a number, and on nothing else.

Kernels use SplitMix64 (Steele, Lea and Flood 2014). Its n-th value is a hash of n, so a stream can be
entered at any point, and rows can be shared among threads without changing a result.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from arcwise.runtime.errors import check_number
from arcwise.runtime.kernel import subkernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def stream_key(seed: int, *path: int | str) -> int:
    """Derive an independent seed of 63 bits from a seed and a path, such as a task's number."""
    check_number("seed", seed, whole=True)
    digest = hashlib.blake2b(repr((int(seed), *path)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def new_stream(seed: int, *path: int | str) -> NDArray[np.int64]:
    """Make the state that `next_uniform` and `next_below` advance: a key and a position."""
    return np.array([stream_key(seed, *path), 0], np.int64)


@subkernel
def random_bits(key: int, position: int) -> np.uint64:
    mixed = np.uint64(key) + np.uint64(position + 1) * _GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@subkernel
def uniform_at(key: int, position: int) -> float:
    """Give a stream's value at a position, from 0 up to but not including 1."""
    return float(np.int64(random_bits(key, position) >> np.uint64(11))) * 2.0**-53


@subkernel
def next_uniform(stream: NDArray[np.int64]) -> float:
    stream[1] += 1
    return uniform_at(stream[0], stream[1])


@subkernel
def next_below(stream: NDArray[np.int64], bound: int) -> int:
    return int(next_uniform(stream) * bound)
