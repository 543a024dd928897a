"""The risks by which learners are compared. Each is a weighted mean, and lower is better."""

import numpy as np

from sltmle.arrays import Vector


def squared_error(predictions: Vector, y: Vector, weights: Vector) -> float:
    return float(weights @ (y - predictions) ** 2 / weights.sum())


def log_loss(predictions: Vector, y: Vector, weights: Vector) -> float:
    """Minus the mean log-likelihood. A confident miss costs much, but not infinitely much."""
    chance_of_observed = np.where(y == 1, predictions, 1 - predictions)
    return float(-weights @ np.log(np.clip(chance_of_observed, 1e-15, 1)) / weights.sum())


def rank_loss(predictions: Vector, y: Vector, weights: Vector) -> float:
    """1 - AUC: the share of (event, non-event) pairs in the wrong order, a tie counting half.

    It is NaN where only one class is present.
    """
    order = np.argsort(predictions)
    ranked = predictions[order]
    starts = np.flatnonzero(np.r_[True, ranked[1:] != ranked[:-1]])
    events = np.add.reduceat((weights * y)[order], starts)
    others = np.add.reduceat((weights * (1 - y))[order], starts)
    pairs = events.sum() * others.sum()
    return float(others @ (np.cumsum(events) - events / 2) / pairs) if pairs else np.nan
