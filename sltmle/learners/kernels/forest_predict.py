"""Sending rows down stored trees.

All the rows that reach a node are parted in one loop without branches. Walking each row down by
itself would stall the processor at every node.
"""

import numpy as np
from numpy.typing import NDArray

from sltmle.arrays import Matrix, Vector
from sltmle.learners.kernels.compile import kernel, step
from sltmle.learners.kernels.forest_table import Points

ONE = np.uint64(1)


@kernel
def add_leaves(
    columns: NDArray[np.signedinteger],
    values: Vector,
    trees: int,
    x_by_column: Matrix,
    lists: Points,
    waiting: Points,
    sums: Vector,
) -> None:
    """Add to each row's sum its leaf in each of the first trees, which are laid out as `Nodes`.

    `lists` is room for two lists of the rows, and `waiting` for the right branches still to visit.
    """
    node = 0
    for _ in range(trees):
        for row in range(len(sums)):
            lists[0, row] = row
        start, stop, side, depth = 0, len(sums), 0, 0
        while depth >= 0:
            rows, column, value = lists[side, start:stop], columns[node], values[node]
            node += 1
            if column >= 0:
                side = 1 - side
                middle = start + _part(rows, x_by_column[column], value, lists[side, start:stop])
                waiting[depth, 0], waiting[depth, 1], waiting[depth, 2] = middle, stop, side
                stop, depth = middle, depth + 1
            else:
                for index in range(len(rows)):
                    sums[rows[index]] += value
                depth -= 1
                start, stop, side = waiting[depth, 0], waiting[depth, 1], waiting[depth, 2]


@step
def _part(rows: Points, column: Vector, threshold: float, out: Points) -> int:
    """Fill `out` from the front with rows that go left and from the back with the others."""
    left, right = np.uint64(0), np.uint64(len(rows)) - ONE
    for index in range(len(rows)):
        row = rows[index]
        goes_left = np.uint64(column[row] <= threshold)
        out[left] = out[right] = row
        left += goes_left
        right += goes_left - ONE
    return int(np.int64(left))
