"""One data set from a mechanism: fresh draws, a resampled population, or a resampled file."""

from dataclasses import dataclass

import numpy as np

from sltmle.arrays import Indices, Matrix
from sltmle.data.drawing import Columns, count_rows, draw_variables, numpy_sampler, take_rows
from sltmle.data.mechanism import Mechanism
from sltmle.data.r_random import r_sampler
from sltmle.errors import InputError


@dataclass(frozen=True)
class Sample:
    #: A column for each used column of the file, and then for each variable.
    values: Columns
    #: The population's row that each row copies. Plasmode rows have fresh outcomes: no copies.
    source_rows: Indices | None = None


def draw(mechanism: Mechanism, n: int, rng: np.random.Generator) -> Sample:
    mechanism.check_size(n)
    given: Columns = {}
    if mechanism.rows:
        rows = rng.integers(count_rows(mechanism.rows), size=n)
        given = take_rows(mechanism.rows, rows)
        if mechanism.population:
            return Sample(given, rows)
    columns = draw_variables(mechanism.variables, given, numpy_sampler(rng, n), n)
    mechanism.check_treatment(columns)
    return Sample(columns)


def draw_as_r(mechanism: Mechanism, n: int, r_seed: int) -> Sample:
    """The n fresh rows that R draws after `set.seed(r_seed)`, whatever population is given."""
    if mechanism.rows and not mechanism.population:
        raise InputError("a file's rows cannot be resampled from R's seed", ("file",))
    mechanism.check_size(n)
    sampler = r_sampler(mechanism.variables, r_seed, n)
    return Sample(draw_variables(mechanism.variables, {}, sampler, n))


def whole_population(mechanism: Mechanism) -> Sample | None:
    return Sample(dict(mechanism.rows)) if mechanism.population else None


def covariate_matrix(mechanism: Mechanism, sample: Sample) -> Matrix:
    """What the learners see, under `mechanism.columns`."""
    columns = []
    for name in mechanism.covariates:
        values, levels = sample.values[name], mechanism.kinds[name].levels
        columns += [values == level for level in levels[1:]] if levels else [values]
    if not columns:
        return np.empty((count_rows(sample.values), 0))
    return np.stack(columns, axis=1, dtype=float)
