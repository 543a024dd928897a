"""The true ATE, ATT, risk ratio and odds ratio of a mechanism, each with its numerical error."""

from dataclasses import dataclass

import numpy as np

from sltmle.arrays import Matrix, Vector
from sltmle.data.counterfactuals import counterfactuals
from sltmle.data.integration import integrate
from sltmle.data.mechanism import Mechanism
from sltmle.data.oracle import oracle_refusal, true_propensity
from sltmle.data.sampling import Sample, draw, whole_population

_OVERLAP_ROWS = 20_000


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
    binary = mechanism.binary_outcome
    joint, marginal = (
        counterfactuals(mechanism, joint=True),
        counterfactuals(mechanism, joint=False),
    )
    with np.errstate(all="ignore"):
        moments = integrate(joint, bounded=binary)
        # Only the ATT needs the treatment; without it, a linear model's means are exact.
        if joint.draws and not marginal.draws:
            moments[:, :3] = integrate(marginal, bounded=binary)[:, :3]
        values = _estimands(moments.mean(axis=0), binary)
        errors = _standard_errors(moments, binary)
    defined = [name for name in values if np.isfinite(values[name] + errors[name])]
    if "ate" not in defined:
        raise joint.no_mean()
    return Truth(
        {name: values[name] for name in defined},
        {name: errors[name] for name in defined},
        _propensity_range(mechanism),
    )


def _estimands(moments: Vector, binary: bool) -> dict[str, float]:
    treated, control, effect, share_treated, effect_in_treated = moments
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
    table = np.array([[each.get(name, np.nan) for name in names] for each in without])
    errors = np.std(table - table[0], axis=0) * np.sqrt(count - 1)
    return dict(zip(names, errors.tolist(), strict=True))


def _propensity_range(mechanism: Mechanism) -> dict[str, float]:
    if oracle_refusal(mechanism, "treatment"):
        return {}
    sample = whole_population(mechanism)
    if sample is None and mechanism.rows and mechanism.rows.keys() >= set(mechanism.covariates):
        sample = Sample(mechanism.rows)
    propensity = true_propensity(
        mechanism, sample or draw(mechanism, _OVERLAP_ROWS, np.random.default_rng(0))
    )
    quantiles = np.quantile(propensity, [0, 0.01, 0.99, 1])
    return dict(zip(("min", "p01", "p99", "max"), quantiles.tolist(), strict=True))
