"""Assigning rows to cross-validation folds."""

import numpy as np

from sltmle.arrays import Indices, Matrix, Vector
from sltmle.errors import InputError


def random_folds(
    rows: int, folds: int, seed: int, strata: Indices | None = None, groups: Indices | None = None
) -> Indices:
    """A fold from 0 to `folds - 1` for each row, with every group whole in one fold.

    Groups are shuffled, lined up by the stratum of their first row, and dealt out in turn.
    """
    first_rows, group_of_row = _first_appearances(np.arange(rows) if groups is None else groups)
    _require_enough(len(first_rows), folds, "rows" if groups is None else "distinct rows or groups")
    order = np.random.default_rng(seed).permutation(len(first_rows))
    if strata is not None:
        # Numbering strata as they appear keeps the folds the same when labels are swapped.
        stratum = _first_appearances(strata)[1][first_rows]
        order = order[np.argsort(stratum[order], kind="stable")]
    fold_of_group = np.empty(len(order), dtype=np.int64)
    fold_of_group[order] = np.arange(len(order)) % folds
    return fold_of_group[group_of_row]


def consecutive_folds(rows: int, folds: int) -> Indices:
    """Blocks of neighbouring rows, as equal in size as they can be."""
    _require_enough(rows, folds, "rows")
    return np.arange(rows) * folds // rows


def distinct_rows(*blocks: Matrix | Vector) -> tuple[Indices, Indices]:
    """The first row of each set of equal rows, in order, and the set that each row is in."""
    table = np.ascontiguousarray(np.column_stack(blocks), dtype=np.float64)
    return _first_appearances(table.view(f"V{table.itemsize * table.shape[1]}").ravel())


def _first_appearances(labels: Indices) -> tuple[Indices, Indices]:
    _, first_rows, sorted_label = np.unique(labels, return_index=True, return_inverse=True)
    order = np.argsort(first_rows)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return first_rows[order], rank[sorted_label]


def _require_enough(available: int, folds: int, unit: str) -> None:
    if folds > available:
        raise InputError(f"{folds} folds need at least {folds} {unit}, and there are {available}")
