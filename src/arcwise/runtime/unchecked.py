"""Calls a kernel without working out its arguments' types each time.

For named tuples of many arrays, that takes several times as long as a small network's arithmetic.
"""

from typing import Any, cast

import numba

from arcwise.runtime.kernel import Function


def unchecked(compiled: Function) -> Function:
    """Give a stand-in for a kernel. Every call of it must pass exactly the types that the first one does."""
    entry = None

    def call(*arguments: object) -> Any:
        nonlocal entry
        if entry is None:
            entry = cast(Any, compiled).compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return cast(Function, call)
