"""The learner that ignores every column."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sltmle.arrays import Matrix, Vector
from sltmle.learners.contract import Learner, Training


@dataclass(frozen=True)
class Constant:
    value: float

    def predict(self, x: Matrix) -> Vector:
        return np.full(len(x), self.value)


class Mean(Learner):
    """The mean of the outcome."""

    name: ClassVar[str] = "mean"

    def fit(self, training: Training) -> Constant:
        return Constant(float(training.weights @ training.y / training.weights.sum()))
