"""The innermost loop of counting: add up rows that are stored as one bit for each state.

Numba's auto-vectoriser cannot turn bits into lanes, so the loop is built from LLVM's portable vector
types. With AVX-512 a row of 64 states costs one masked add; other processors take a few instructions more.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK_BITS = 128
"""Rows are padded to a whole number of blocks, and summed a block at a time."""

MAX_RUN = 255
"""The most rows in one call: unweighted sums are kept in bytes until the call ends."""


@intrinsic  # type: ignore[untyped-decorator]
def add_bit_rows(context: Any, sums: Any, bits: Any, weights: Any, rows: Any, first_row: Any) -> Any:
    """For each i in `first_row + rows`, add bit b of `bits[i]` to `sums[b]`.

    `bits` is (rows, words) of uint64 and `sums` is (64 * words,), both contiguous. If `sums` holds
    floats, each row counts `weights[i]` times; otherwise `weights` is not read.
    """
    weighted = isinstance(sums.dtype, types.Float)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = [context.make_array(signature.args[at])(context, builder, values[at]) for at in range(4)]
        _emit_loops(builder, weighted, values[4], *arrays)
        return context.get_dummy_value()

    return types.void(sums, bits, weights, rows, types.int64), generate


def _emit_loops(builder: Any, weighted: bool, first_row: Any, sums: Any, bits: Any, weights: Any, rows: Any) -> None:
    int64 = ir.IntType(64)
    words_per_step = 1 if weighted else BLOCK_BITS // 64
    lanes = ir.VectorType(ir.DoubleType() if weighted else ir.IntType(8), 64)
    stored = lanes if weighted else ir.VectorType(ir.IntType(32), 64)
    partial = [cgutils.alloca_once(builder, lanes) for _ in range(words_per_step)]
    words = builder.extract_value(bits.shape, 1)
    with cgutils.for_range(builder, builder.udiv(words, int64(words_per_step))) as step:
        first_word = builder.mul(step.index, int64(words_per_step))
        for register in partial:
            builder.store(lanes(None), register)
        with cgutils.for_range(builder, rows.nitems) as visit:
            row = builder.zext(builder.load(builder.gep(rows.data, [visit.index])), int64)
            row = builder.add(row, first_row)
            start = builder.add(builder.mul(row, words), first_word)
            for offset, register in enumerate(partial):
                word = builder.load(builder.gep(bits.data, [builder.add(start, int64(offset))]))
                mask = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
                before = builder.load(register)
                if weighted:
                    weight = _broadcast(builder, builder.load(builder.gep(weights.data, [row])), lanes)
                    after = builder.select(mask, builder.fadd(before, weight), before)
                else:
                    after = builder.sub(before, builder.sext(mask, lanes))
                builder.store(after, register)
        for offset, register in enumerate(partial):
            column = builder.mul(builder.add(first_word, int64(offset)), int64(64))
            place = builder.bitcast(builder.gep(sums.data, [column]), stored.as_pointer())
            old, new = builder.load(place, align=4), builder.load(register)
            total = builder.fadd(old, new) if weighted else builder.add(old, builder.zext(new, stored))
            builder.store(total, place, align=4)


def _broadcast(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector(None), ir.VectorType(ir.IntType(32), vector.count)(None))
