"""Unpenalised regression: SuperLearner's glm, glm.interaction and lm."""

from typing import ClassVar

from sltmle.learners.contract import Learner, Model, Training
from sltmle.learners.regression import fit_regression


class Glm(Learner):
    """Logistic regression for a binary outcome, and least squares otherwise."""

    name: ClassVar[str] = "glm"

    def fit(self, training: Training) -> Model:
        return fit_regression(training.x, training.y, training.weights, training.binary)
