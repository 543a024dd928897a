"""Drawing variables in order, each whole before the next."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sltmle.arrays import Mask
from sltmle.errors import InputError
from sltmle.expressions.distributions import DISTRIBUTIONS
from sltmle.expressions.evaluate import Evaluation, Sampler
from sltmle.expressions.functions import Numbers, is_text
from sltmle.expressions.tree import Draw, Node

#: Each variable's tree, in the order drawn, with the parameters' values put in.
Variables = Mapping[str, Node]
#: A column of floats or of text for each name.
Columns = dict[str, NDArray[Any]]


def draw_variables(variables: Variables, given: Columns, sampler: Sampler, n: int) -> Columns:
    """`given` with `variables` drawn on top. A value that is not finite is an `InputError`."""
    columns = dict(given)
    evaluation = Evaluation(columns, sampler, n)
    with np.errstate(all="ignore"):
        for name, tree in variables.items():
            column = np.asarray(evaluation.value(tree))
            if column.ndim == 0:
                column = np.full(n, column)
            defined = column != "" if is_text(column) else np.isfinite(column)
            if not defined.all():
                cause = evaluation.explain(tree, int(np.argmin(defined)))
                raise InputError(
                    f"{name} is undefined in {n - defined.sum():,} of {n:,} rows drawn: {cause}",
                    ("variables", name),
                )
            columns[name] = column
    return columns


def numpy_sampler(rng: np.random.Generator, n: int) -> Sampler:
    def sample(draw: Draw, parameters: list[Numbers], rows: Mask | None) -> Numbers:
        count = n if rows is None else int(rows.sum())
        return DISTRIBUTIONS[draw.distribution].random(rng, count, *parameters)

    return sample


def take_rows(columns: Columns, rows: NDArray[np.integer[Any]]) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def count_rows(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))
