"""A short cut for counting a small table against a few variables.

Counting a family costs the same however few of its columns are read, mostly for sorting the rows. Here each
state has a bit for each row, and one count is the number of bits that some states share. That is quicker while
there are only hundreds of counts to make. It fills in the same tally.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from arcwise.runtime.arrays import Ints, Words
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.stats.counting import PackedRows, Tally

NO_BITSETS = np.empty((0, 0), np.uint64)

# Sorting and summing 64 rows takes about as long as this many words of a count, and starting a count as this many.
_WORDS_PER_SORT, _WORDS_PER_START = 900, 32
_MIN_ROWS = 256


def state_bitsets(packed: PackedRows) -> Words:
    """Give (states, words), with states numbered as the packed bits are; or nothing where it would not pay."""
    rows = len(packed.bits)
    if rows < _MIN_ROWS or len(packed.weights):
        return NO_BITSETS
    bitsets = np.empty((int(packed.sizes.sum()), -(-rows // 64)), np.uint64)
    _fill_bitsets(packed, bitsets)
    return bitsets


@kernel
def _fill_bitsets(packed: PackedRows, bitsets: Words) -> None:
    for variable in range(len(packed.sizes)):
        for word in range(bitsets.shape[1]):
            codes = packed.codes[variable, 64 * word : 64 * word + 64]
            for state in range(packed.sizes[variable]):
                bits = np.uint64(0)
                for row in range(len(codes)):
                    bits |= np.uint64(codes[row] == state) << np.uint64(row)
                bitsets[packed.first_bit[variable] + state, word] = bits


@subkernel
def bitsets_pay(packed: PackedRows, bitsets: Words, given: Ints, others: Ints, cells: int) -> bool:
    passes, words = len(given) + 2, bitsets.shape[1]
    for y in others:
        passes += packed.sizes[y] - 1
    return bool(cells * passes * (words + _WORDS_PER_START) < _WORDS_PER_SORT * words)


@subkernel
def count_by_bitsets(
    packed: PackedRows, bitsets: Words, tally: Tally, members: Words, x: int, given: Ints, others: Ints, cells: int
) -> None:
    """Fill the tally's slots, and its sums in the columns of `others`. `members` is scratch, (words,)."""
    slots = 0
    for cell in range(cells):
        rest, state = divmod(cell, packed.sizes[x])
        bits = bitsets[packed.first_bit[x] + state]
        for word in range(len(members)):
            members[word] = bits[word]
        for variable in given:
            rest, state = divmod(rest, packed.sizes[variable])
            bits = bitsets[packed.first_bit[variable] + state]
            for word in range(len(members)):
                members[word] &= bits[word]
        total = _shared_bits(members, members)
        tally.slot[cell] = slots if total else -1
        if total:
            for y in others:
                left, last = total, packed.first_bit[y] + packed.sizes[y] - 1
                for column in range(packed.first_bit[y], last):
                    count = _shared_bits(members, bitsets[column])
                    tally.sums[slots, column] = count
                    left -= count
                tally.sums[slots, last] = left
            slots += 1


@subkernel
def _shared_bits(one: Words, other: Words) -> int:
    count = 0
    for word in range(len(one)):
        count += _count_bits(one[word] & other[word])
    return count


@intrinsic  # type: ignore[untyped-decorator]
def _count_bits(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])
