"""The terms of a MARS model, and the least-squares fit that grows with them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sltmle.arrays import Matrix, Vector
from sltmle.learners.kernels.mars_knots import DEPENDENT

#: A factor is max(x - knot, 0), max(knot - x, 0), or x - knot.
ABOVE, BELOW, LINE = 1, -1, 0


class Factor(NamedTuple):
    column: int
    knot: float
    side: int

    def at(self, x: Matrix) -> Vector:
        distance: Vector = x[:, self.column] - self.knot
        return distance if self.side == LINE else np.maximum(self.side * distance, 0)


#: A product of factors. The intercept has none.
Term = tuple[Factor, ...]


def evaluate(terms: Sequence[Term], x: Matrix) -> Matrix:
    """A column for each term."""
    values = np.ones((len(terms), len(x)))
    for row, term in zip(values, terms, strict=True):
        for factor in term:
            row *= factor.at(x)
    return values.T


class Basis:
    """Terms, and the QR decomposition of their values, which are triangle.T @ directions."""

    def __init__(self, outcome: Vector, most_terms: int) -> None:
        self._outcome = outcome
        self.terms: list[Term] = []
        self.directions = np.empty((most_terms, len(outcome)))
        self.triangle = np.zeros((most_terms, most_terms))
        #: The outcome's, on the directions.
        self.coefficients = np.zeros(most_terms)
        self.residual_squares = float(outcome @ outcome)

    def add(self, term: Term, values: Vector) -> bool:
        """Add a term unless the others span it, and say whether it was added."""
        size = len(self.terms)
        known, left, shares = self.directions[:size], values, np.zeros(size)
        for _ in range(2):  # Once leaves a nearly spanned term far from orthogonal.
            along = known @ left
            left, shares = left - along @ known, shares + along
        squares = left @ left
        if size == len(self.directions) or squares <= DEPENDENT * (values @ values):
            return False
        self.terms.append(term)
        self.directions[size] = left / np.sqrt(squares)
        self.triangle[:size, size], self.triangle[size, size] = shares, np.sqrt(squares)
        self.coefficients[size] = self.directions[size] @ self._outcome
        self.residual_squares -= self.coefficients[size] ** 2
        return True
