"""An additive model of natural cubic splines, lightly ridged."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from sltmle.arrays import Vector
from sltmle.learners.additive import AdditiveBasis
from sltmle.learners.contract import Learner, Model, Training


class Splines(Learner):
    """Each column gets `df` terms, with knots at quantiles of its distinct values.

    A column with few values gets as many terms as it can use. Every term has variance 1 and the
    penalty `ridge` times the number of terms, so a wider model is held more firmly.
    """

    name: ClassVar[str] = "splines"

    df: int = Field(default=4, ge=1, le=50)
    ridge: float = Field(default=0.25, gt=0)

    def fit(self, training: Training) -> Model:
        basis = AdditiveBasis.learn(training, self._knots)
        penalty = np.full(len(basis.terms), self.ridge * len(basis.terms))
        return basis.fit(training, lambda _: penalty)

    def _knots(self, distinct: Vector) -> Vector:
        ranks = np.linspace(0, len(distinct) - 1, min(self.df + 1, len(distinct)))
        return np.interp(ranks, np.arange(len(distinct)), distinct)
