"""Compare a library with another on the replicates, and so the data sets, that both finished."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sltmle.arrays import Matrix
from sltmle.report.measures import UNDEFINED, Measured, mean
from sltmle.report.results import Case


class Comparison(NamedTuple):
    reference: Case
    pairs: int
    #: This library's coverage less the reference's.
    coverage_difference: Measured
    #: The reference's variance over this library's, less one.
    precision_gain: Measured


def compare_all(cases: Sequence[Case], against: str) -> dict[Case, Comparison]:
    """Each case of one study beside the library `against`, in the same scenario and estimand.

    The reference is that library's estimator of the same name, or else its first.
    """
    references: dict[tuple[str, str], dict[str, Case]] = {}
    for case in cases:
        if case.names.library == against:
            setting = (case.names.scenario, case.names.estimand)
            references.setdefault(setting, {})[case.names.estimator] = case
    found = {}
    for case in cases:
        options = references.get((case.names.scenario, case.names.estimand))
        if options and case.names.library != against:
            reference = options.get(case.names.estimator, next(iter(options.values())))
            found[case] = compare(case, reference)
    return found


def compare(case: Case, reference: Case) -> Comparison:
    _, ours, theirs = np.intersect1d(case.iteration, reference.iteration, return_indices=True)
    both = case.finished[ours] & reference.finished[theirs]
    ours, theirs = ours[both], theirs[both]
    judged = case.has_interval[ours] & reference.has_interval[theirs]
    difference = case.covers[ours].astype(float) - reference.covers[theirs]
    estimates = np.stack(
        [case.scaled(case.estimate[ours]), case.scaled(reference.estimate[theirs])]
    )
    return Comparison(reference, len(ours), mean(difference[judged]), _precision_gain(estimates))


def _precision_gain(estimates: Matrix) -> Measured:
    pairs = estimates.shape[1]
    if pairs < 3:
        return UNDEFINED
    (variance, covariance), (_, reference_variance) = np.cov(estimates).tolist()
    if not (variance > 0 and reference_variance > 0):
        return UNDEFINED
    ratio = reference_variance / variance
    unshared = max(1 - covariance**2 / (variance * reference_variance), 0.0)
    return Measured(ratio - 1, 2 * ratio * math.sqrt(unshared / (pairs - 1)))
