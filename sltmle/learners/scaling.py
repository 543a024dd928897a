"""Putting columns on one scale, so that a penalty treats them alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sltmle.arrays import Matrix, Vector
from sltmle.learners.regression import ALIASING


@dataclass(frozen=True)
class Scaling:
    """Each variable's weighted mean, and one over its SD or else 0 if it is constant."""

    centres: Vector
    factors: Vector

    @classmethod
    def standardise(cls, variables: Matrix, weights: Vector) -> Self:
        """Give each row of `variables` mean 0 and variance 1, in place, and say how."""
        shares = weights / weights.sum()
        centres = variables @ shares
        variables -= centres[:, None]
        spreads = np.sqrt([np.square(variable) @ shares for variable in variables])
        varies = spreads > ALIASING * np.abs(centres)
        factors = np.divide(1, spreads, out=np.zeros(len(spreads)), where=varies)
        variables *= factors[:, None]
        return cls(centres, factors)

    def apply(self, x: Matrix) -> Matrix:
        """`x` standardised, with a row for each variable."""
        return (np.ascontiguousarray(x.T) - self.centres[:, None]) * self.factors[:, None]
