"""The true ATE, ATT, risk ratio and odds ratio of a mechanism, each with its numerical error."""

from dataclasses import dataclass

import numpy as np

from sltmle.arrays import Matrix, Vector
from sltmle.data.counterfactuals import Counterfactuals, RowMeans, counterfactuals
from sltmle.data.drawing import count_rows, numpy_sampler, take_rows
from sltmle.data.mechanism import Mechanism
from sltmle.data.oracle import oracle_refusal, true_propensity
from sltmle.data.quasi_random import QuasiRandom, cost
from sltmle.data.sampling import Sample, draw, whole_population
from sltmle.expressions.tree import draws_in

#: Points are added until three standard errors are within this share of the outcome's SD.
TOLERANCE = 1e-4

#: Independent sequences; their spread gives the error.
_SCRAMBLES = 8
_FIRST_POINTS = 2**13
_CHUNK = 2**13
#: In additions, for one sequence.
_BUDGET = 2 * 10**8
_PILOT_ROWS = 20_000


@dataclass(frozen=True)
class Truth:
    #: By estimand, for each that is defined.
    values: dict[str, float]
    #: The standard error of each value; 0 where nothing had to be drawn.
    errors: dict[str, float]
    #: `min`, `p01`, `p99` and `max` of the true propensity; empty where there is no oracle for it.
    propensity: dict[str, float]


def compute_truth(mechanism: Mechanism) -> Truth:
    """An outcome with no finite mean, or none in one arm, is an `InputError`."""
    moments = _moments(counterfactuals(mechanism))
    values = _estimands(moments.mean(axis=0), mechanism.binary_outcome)
    errors = _standard_errors(moments, mechanism.binary_outcome)
    defined = [name for name in values if np.isfinite(values[name] + errors[name])]
    return Truth(
        {name: values[name] for name in defined},
        {name: errors[name] for name in defined},
        _propensity_range(mechanism),
    )


def _sums(means: RowMeans) -> Vector:
    """What is averaged. The effect is summed by itself, so that a large level cannot drown it."""
    effect = means.treated - means.control
    columns = (means.treated, means.control, effect, means.propensity, means.propensity * effect)
    return np.array([column.sum() for column in columns])


def _estimands(moments: Vector, binary: bool) -> dict[str, float]:
    treated, control, effect, share_treated, effect_in_treated = moments
    with np.errstate(all="ignore"):
        values = {"ate": effect, "att": effect_in_treated / share_treated}
        # A ratio of 0 has no logarithm, and so no interval could cover it.
        if binary and min(treated, control) > 0:
            values["rr"] = treated / control
            if max(treated, control) < 1:
                values["or"] = treated * (1 - control) / (control * (1 - treated))
    return {name: float(value) for name, value in values.items()}


def _standard_errors(moments: Matrix, binary: bool) -> dict[str, float]:
    """By the jackknife over the sequences."""
    count = len(moments)
    names = _estimands(moments.mean(axis=0), binary)
    if count == 1:
        return dict.fromkeys(names, 0.0)
    without = [_estimands(np.delete(moments, i, axis=0).mean(axis=0), binary) for i in range(count)]
    return {
        name: float(np.std([each.get(name, np.nan) for each in without]) * np.sqrt(count - 1))
        for name in names
    }


def _moments(model: Counterfactuals) -> Matrix:
    """A row of averages for each sequence, or a single exact one."""
    rows = max(count_rows(model.fixed), 1)
    steps = [*model.common_steps.values(), *model.arm_steps.values(), *model.arm_steps.values()]
    draws = list(dict.fromkeys(draw for tree in steps for draw in draws_in(tree)))
    if not draws:
        means = model.means(model.fixed, numpy_sampler(np.random.default_rng(0), rows), rows)
        return _sums(means)[None] / rows
    sequences = [QuasiRandom(draws, seed) for seed in range(_SCRAMBLES)]
    tolerance = TOLERANCE * _outcome_sd(model, rows)
    affordable = _BUDGET // (sum(map(cost, steps)) + 20) // rows
    per_row = 2 ** max((_FIRST_POINTS // rows).bit_length() - 1, 0)
    first = [_extend(model, sequence, rows, per_row) for sequence in sequences]
    _refuse_heavy_tails(model, first)
    sums = np.array([_sums(means) for means in first])
    while 2 * per_row <= affordable:
        errors = _standard_errors(sums / (rows * per_row), binary=False)
        if not any(3 * error > tolerance for error in errors.values()):
            break
        sums += [_sums(_extend(model, sequence, rows, per_row)) for sequence in sequences]
        per_row *= 2
    return sums / (rows * per_row)


def _extend(model: Counterfactuals, sequence: QuasiRandom, rows: int, per_row: int) -> RowMeans:
    """Give each fixed row the next `per_row` points, a power of 2: such a block is balanced."""
    chunks = []
    for start in range(0, rows * per_row, _CHUNK):
        points = np.arange(start, min(start + _CHUNK, rows * per_row))
        given = take_rows(model.fixed, points // per_row)
        chunks.append(model.means(given, sequence.next_sampler(len(points)), len(points)))
    return RowMeans(*map(np.concatenate, zip(*chunks, strict=True)))


def _outcome_sd(model: Counterfactuals, rows: int) -> float:
    given = take_rows(model.fixed, np.arange(_PILOT_ROWS) * rows // _PILOT_ROWS)
    return float(np.std(model.outcomes(given, _PILOT_ROWS)))


def _refuse_heavy_tails(model: Counterfactuals, runs: list[RowMeans]) -> None:
    """A tail with no mean grows at least eightfold each time that it gets eight times as rare.

    Two sequences are subtracted row by row, so that only what is drawn counts: a file's own rows,
    however wild, are finitely many.
    """
    for arm in (np.array([run.treated for run in runs]), np.array([run.control for run in runs])):
        gaps = np.sort(np.abs(arm[::2] - arm[1::2]), axis=None)
        common, rare, rarest = gaps[[-2048, -256, -32]]
        heavy = rare > 4 * common and rarest > 4 * rare and rarest > 35 * common > 0
        # Values such as probabilities may rise as steeply, but then they level off.
        if heavy and gaps[-1] > 3 * rarest:
            raise model.no_mean()


def _propensity_range(mechanism: Mechanism) -> dict[str, float]:
    if oracle_refusal(mechanism, "treatment"):
        return {}
    sample = whole_population(mechanism)
    if sample is None and mechanism.rows and mechanism.rows.keys() >= set(mechanism.covariates):
        sample = Sample(mechanism.rows)
    propensity = true_propensity(
        mechanism, sample or draw(mechanism, _PILOT_ROWS, np.random.default_rng(0))
    )
    quantiles = np.quantile(propensity, [0, 0.01, 0.99, 1])
    return dict(zip(("min", "p01", "p99", "max"), quantiles.tolist(), strict=True))
