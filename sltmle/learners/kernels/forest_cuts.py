"""The best cut of one node on one column.

For a node of size n and total s, a cut that leaves size m and total t on the left lowers the sum of
squares by (t n - s m)^2 / (m (n - m)), over n. That quotient is the cut's score. For an outcome of
0 and 1 the fall in Gini impurity is twice the fall in the sum of squares, so one score serves both.
"""

from typing import NamedTuple

import numpy as np

from sltmle.arrays import Matrix
from sltmle.learners.kernels.compile import step
from sltmle.learners.kernels.forest_table import Points

#: The columns of a bag, which has a row for each point.
SIZE, TOTAL = 0, 1


class Cut(NamedTuple):
    #: Negative if the column cannot be cut. A cut that gains nothing is still a cut.
    score: float
    left_points: int
    left_size: float
    left_total: float


@step
def no_cut() -> Cut:
    return Cut(-1.0, 0, 0.0, 0.0)


@step
def _score(left_size: float, left_total: float, size: float, total: float) -> float:
    imbalance = left_total * size - total * left_size
    return imbalance * imbalance / (left_size * (size - left_size))


@step
def best_cut(
    ordered: Points, ranks: Points, tied: bool, bag: Matrix, size: float, total: float, least: float
) -> Cut:
    """The first of the best cuts of points in rising order that leave `least` on each side."""
    best = no_cut()
    left_size = left_total = 0.0
    for position in range(len(ordered) - 1):
        point = ordered[position]
        left_size += bag[point, SIZE]
        left_total += bag[point, TOTAL]
        if tied and ranks[point] == ranks[ordered[position + 1]]:
            continue
        score = _score(left_size, left_total, size, total)
        if score > best.score and least <= left_size <= size - least:
            best = Cut(score, position + 1, left_size, left_total)
    return best


@step
def only_cut(
    points: Points, ranks: Points, bag: Matrix, size: float, total: float, least: float
) -> Cut:
    """The cut of a column whose ranks are 0 and 1. The points may come in any order."""
    left_points = 0
    left_size = left_total = 0.0
    for point in points:
        is_left = 1 - np.int64(ranks[point])
        left_points += is_left
        left_size += is_left * bag[point, SIZE]
        left_total += is_left * bag[point, TOTAL]
    if not least <= left_size <= size - least:
        return no_cut()
    return Cut(_score(left_size, left_total, size, total), left_points, left_size, left_total)
