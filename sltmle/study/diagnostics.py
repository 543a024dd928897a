"""Numbers that say why an interval missed, from the fits that were made anyway."""

from dataclasses import dataclass

from sltmle.arrays import Mask
from sltmle.estimators.estimate import Estimate
from sltmle.estimators.estimator import Estimator
from sltmle.estimators.nuisance import Nuisance


@dataclass(frozen=True)
class Evidence:
    """One cell of one replicate, on the first split where there are repeats.

    In each `Nuisance`, a model that was not fitted that way, or is not known, is None.
    """

    estimator: Estimator
    estimand: str
    estimate: Estimate
    #: What the estimator was given. It is in-sample unless the estimator is cross-fitted.
    used: Nuisance
    #: The ensembles' out-of-fold predictions.
    held_out: Nuisance
    #: The mechanism's own Q and g; one object for all the cells of a replicate.
    true: Nuisance
    #: The validation rows with a copy among their training rows; None where no folds were used.
    leaked: Mask | None


def diagnose(evidence: Evidence) -> dict[str, float]:
    bounded_share = evidence.estimate.bounded_share
    return {} if bounded_share is None else {"bounded_share": bounded_share}
