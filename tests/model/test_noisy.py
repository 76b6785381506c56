import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcwise.model.noisy import noisy_max_node
from arcwise.model.variable import Variable
from arcwise.runtime.errors import ModelError, TooLargeError


def variable(name, count):
    return Variable(name, tuple(range(count)))


@given(st.lists(st.integers(1, 3), max_size=3), st.integers(1, 3), st.booleans(), st.integers(0, 99))
def test_the_child_takes_the_highest_level_that_any_cause_reaches(sizes, width, highest_first, seed):
    rng = np.random.default_rng(seed)
    effects = [rng.dirichlet(np.ones(width), size) for size in sizes]
    leak = rng.dirichlet(np.ones(width))
    expected = np.zeros((*sizes, width))
    for key in np.ndindex(*sizes):
        rows = [leak, *(effect[state] for effect, state in zip(effects, key, strict=True))]
        for levels in itertools.product(range(width), repeat=len(rows)):
            chance = math.prod(row[level] for row, level in zip(rows, levels, strict=True))
            expected[key][(min if highest_first else max)(levels)] += chance
    parents = [variable(f"p{i}", size) for i, size in enumerate(sizes)]
    node = noisy_max_node(variable("c", width), parents, effects, leak, highest_first=highest_first)
    np.testing.assert_allclose(node.probabilities, expected, atol=1e-14)


def test_a_faulty_row_is_named_by_its_cause():
    with pytest.raises(ModelError, match=r"c given p=1 sums to 0\.9"):
        noisy_max_node(variable("c", 2), [variable("p", 2)], [[[1, 0], [0.5, 0.4]]], [1, 0])


def test_forty_causes_are_refused_before_they_are_expanded():
    parents = [variable(f"p{i}", 2) for i in range(40)]
    with pytest.raises(TooLargeError, match="40 parents"):
        noisy_max_node(variable("c", 2), parents, [np.eye(2)] * 40, [1, 0])
