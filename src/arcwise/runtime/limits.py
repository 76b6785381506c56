"""Every size past which arcwise refuses a job. docs/limits.md gives the same figures to users."""

import math
from collections.abc import Iterable

from arcwise.runtime.errors import TooLargeError

MAX_STATES = 5_000
"""States of one variable."""

MAX_TABLE_CELLS = 2**26
"""Cells of one node's probability table."""

MAX_PARENTS = 60
"""Discrete parents of one node. Only parents with a single state can reach it before the limit on cells."""

MAX_CACHE_BYTES = 2**32
"""Memory for the scores that a structure search keeps."""

MAX_VARIABLES = 10_000
"""Columns of a table to learn from."""

MAX_CLIQUE_CELLS = 2**31
"""Cells of one clique in exact inference. Cliques are streamed, so this bounds time."""

MAX_MESSAGE_CELLS = 2**27
"""Cells of all the messages between cliques. Each takes 16 bytes."""

MAX_SAMPLE_CELLS = 2**32
"""Rows times variables in one sample."""

MAX_FILE_BYTES = 2**33
"""Bytes of a file that is read whole, after decompression."""


def check_table_size(name: str, state_counts: Iterable[int]) -> None:
    """Refuse a node whose table would be too large, given the state counts of its parents and itself."""
    sizes = [int(count) for count in state_counts]
    cells = math.prod(sizes)
    if cells > MAX_TABLE_CELLS:
        size = f"{cells:,}" if cells < 10**18 else f"about 10^{math.log10(cells):.0f}"
        raise TooLargeError(
            f'The table of "{name}", with its {len(sizes) - 1} parents, would have {size} cells; '
            f"the limit is {MAX_TABLE_CELLS:,}. Give it fewer parents, or merge states."
        )
    if len(sizes) - 1 > MAX_PARENTS:
        raise TooLargeError(f'"{name}" has {len(sizes) - 1} parents; the limit is {MAX_PARENTS}.')
