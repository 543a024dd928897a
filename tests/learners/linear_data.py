"""Data for the tests of the linear learners."""

import numpy as np

from sltmle.learners.contract import Training
from sltmle.tables.column import Column


def training_of(x, y, binary, weights=None, columns=None):
    """Read-only, so that a learner that writes to its input fails."""
    arrays = [
        np.array(a, dtype=float) for a in (x, y, np.ones(len(y)) if weights is None else weights)
    ]
    for array in arrays:
        array.flags.writeable = False
    columns = columns or tuple(Column(f"x{index + 1}") for index in range(arrays[0].shape[1]))
    return Training(*arrays, binary, columns)


def simulated(rows, columns, binary, seed=0):
    """Correlated columns, of which the first three matter, one through its square."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    signal = x[:, 0] - 0.7 * x[:, 1] + 0.4 * x[:, 2] ** 2 + 0.6 * x[:, 0] * x[:, 1] - 0.5
    noise = rng.logistic(size=rows) if binary else rng.normal(size=rows)
    return training_of(x, signal + noise > 0 if binary else signal + noise, binary)
