"""Cost-complexity pruning (Breiman, Friedman, Olshen and Stone 1984, chapter 3)."""

import numpy as np

from sltmle.arrays import Indices, Mask, Vector
from sltmle.learners.kernels.compile import kernel
from sltmle.learners.kernels.forest_grow import LEAF, Nodes


def prune(nodes: Nodes, root_squares: Vector, complexity: float, binary: bool) -> Nodes:
    """Of each tree, the smallest part with the least risk + complexity * root's risk * leaves.

    As in rpart, risk is the number misclassified for a binary outcome, and else the sum of squares.
    """
    ends = np.empty(len(nodes.columns), dtype=np.int64)
    _find_ends(nodes.columns, ends)
    roots = [0]
    while ends[roots[-1]] < len(ends):
        roots.append(ends[roots[-1]])
    gains, root_risks = nodes.gains, root_squares
    if binary:
        errors = np.minimum(nodes.totals, nodes.sizes - nodes.totals)
        splits = np.flatnonzero(nodes.columns != LEAF)
        gains, root_risks = np.zeros(len(ends)), errors[roots]
        gains[splits] = errors[splits] - errors[splits + 1] - errors[ends[splits + 1]]
    # A split that exactly pays for itself goes, whichever way the rounding falls.
    prices = np.repeat((complexity + 1e-14) * root_risks, ends[roots] - roots)
    profits, kept = gains - prices, np.zeros(len(ends), dtype=np.bool_)
    _keep_profitable(ends, profits, kept)
    columns = np.where(profits > 0, nodes.columns, LEAF)
    values = np.where(profits > 0, nodes.values, nodes.totals / nodes.sizes)
    return Nodes(*(field[kept] for field in nodes._replace(columns=columns, values=values)))


@kernel
def _find_ends(columns: Indices, ends: Indices) -> None:
    """Where each node's branch ends. A split's right child is at the end of its left child's."""
    for node in range(len(columns) - 1, -1, -1):
        ends[node] = node + 1 if columns[node] == LEAF else ends[ends[node + 1]]


@kernel
def _keep_profitable(ends: Indices, profits: Vector, kept: Mask) -> None:
    """Turn each split's own profit into the most that its branch can make, and mark what stays."""
    for node in range(len(ends) - 1, -1, -1):
        if ends[node] == node + 1:
            profits[node] = 0.0
        else:
            profits[node] = max(profits[node] + profits[node + 1] + profits[ends[node + 1]], 0.0)
    node = 0
    while node < len(ends):
        kept[node] = True
        node = node + 1 if profits[node] > 0 else ends[node]
