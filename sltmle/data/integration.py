"""Averaging the rows' counterfactual means over the rows, and over the draws left in them."""

from typing import Self

import numpy as np

from sltmle.arrays import Matrix, Vector
from sltmle.data.counterfactuals import Counterfactuals, RowMeans
from sltmle.data.drawing import count_rows, numpy_sampler, take_rows
from sltmle.data.quasi_random import QuasiRandom, cost, find_rotation

#: Points are added until four standard errors are within this share of the outcome's SD.
TOLERANCE = 1e-4

#: Independent sequences; their spread gives the error.
_SCRAMBLES = 8
_FIRST_POINTS = 2**13
_CHUNK = 2**13
#: In additions, for one sequence.
_BUDGET = 25 * 10**7
_PILOT_ROWS = 20_000


def integrate(model: Counterfactuals, bounded: bool) -> Matrix:
    """For each of several sequences, or just once if nothing is drawn, a row of five means.

    They are of the treated and the control outcome, their difference, the propensity, and the
    propensity times the difference. An outcome that is not `bounded` has its tails checked.
    """
    rows = _row_count(model)
    if not model.draws:
        means = model.means(model.fixed, numpy_sampler(np.random.default_rng(0), rows), rows)
        return np.array([_sums(means) / rows])
    pilot = take_rows(model.fixed, np.arange(_PILOT_ROWS) * rows // _PILOT_ROWS)
    target = TOLERANCE / 4 * np.std(model.outcomes(pilot, _PILOT_ROWS))
    steps = [*model.common_steps.values(), *model.arm_steps.values(), *model.arm_steps.values()]
    affordable = _BUDGET // (sum(map(cost, steps)) + 50) // rows
    average = _Average(model)
    if not bounded and _has_heavy_tails(average.first):
        raise model.no_mean()
    if average.error() > target and 2 * average.per_row <= affordable:
        average = average.better_rotated()
    while average.error() > target and 2 * average.per_row <= affordable:
        average.double()
    return average.sums / (rows * average.per_row)


class _Average:
    """Sums over each sequence. Every fixed row has a block of 2^k points, which is balanced."""

    def __init__(self, model: Counterfactuals, rotation: Matrix | None = None) -> None:
        self.model = model
        self.rows = _row_count(model)
        self.per_row: int = 2 ** max((_FIRST_POINTS // self.rows).bit_length() - 1, 0)
        self.sequences = [QuasiRandom(model.draws, seed, rotation) for seed in range(_SCRAMBLES)]
        self.sums = np.zeros((_SCRAMBLES, 5))
        #: Each sequence's first chunk.
        self.first = [self._extend(seed) for seed in range(_SCRAMBLES)]

    def double(self) -> None:
        for seed in range(_SCRAMBLES):
            self._extend(seed)
        self.per_row *= 2

    def error(self) -> float:
        """The larger standard error, of the ATE and of the ATT."""
        _, _, effect, treated, effect_in_treated = self.sums.T
        effects = [effect / (self.rows * self.per_row)]
        if treated.all():
            effects.append(effect_in_treated / treated)
        return float(np.std(effects, axis=1, ddof=1).max() / np.sqrt(_SCRAMBLES))

    def better_rotated(self) -> Self:
        rotation = find_rotation(self.model.draws, 0, np.column_stack(self.first[0]))
        if rotation is None:
            return self
        return min(self, type(self)(self.model, rotation), key=_Average.error)

    def _extend(self, seed: int) -> RowMeans:
        total = self.rows * self.per_row
        for start in range(0, total, _CHUNK):
            points = np.arange(start, min(start + _CHUNK, total))
            given = take_rows(self.model.fixed, points // self.per_row)
            sampler = self.sequences[seed].next_sampler(len(points))
            means = self.model.means(given, sampler, len(points))
            self.sums[seed] += _sums(means)
            if start == 0:
                first = means
        return first


def _row_count(model: Counterfactuals) -> int:
    return max(count_rows(model.fixed), 1)


def _sums(means: RowMeans) -> Vector:
    # The effect is summed by itself, so that a large level cannot drown it.
    effect = means.treated - means.control
    columns = (means.treated, means.control, effect, means.propensity, means.propensity * effect)
    return np.array([column.sum() for column in columns])


def _has_heavy_tails(runs: list[RowMeans]) -> bool:
    """A tail with no mean grows at least eightfold each time that it gets eight times as rare.

    Two sequences are subtracted row by row, so that only what is drawn counts: a file's own rows,
    however wild, are finitely many.
    """
    for arm in (np.array([run.treated for run in runs]), np.array([run.control for run in runs])):
        gaps = np.sort(np.abs(arm[::2] - arm[1::2]), axis=None)
        common, rare, rarest = gaps[[-2048, -256, -32]]
        heavy = rare > 4 * common and rarest > 4 * rare and rarest > 35 * common > 0
        # A bounded value may rise as steeply, but then it levels off.
        if heavy and gaps[-1] > 3 * rarest:
            return True
    return False
