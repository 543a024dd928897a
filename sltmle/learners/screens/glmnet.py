"""SuperLearner's screen.glmnet."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from sltmle.arrays import Indices
from sltmle.learners.contract import Screen, Training
from sltmle.learners.elastic_net import ElasticNet


class GlmnetScreen(Screen):
    """The cross-validated lasso's columns, or the first `minscreen` to enter its path."""

    name: ClassVar[str] = "glmnet"

    alpha: float = Field(default=1.0, ge=0, le=1)
    minscreen: int = Field(default=2, ge=1)
    nfolds: int = Field(default=10, ge=3)
    nlambda: int = Field(default=100, ge=2, le=10_000)

    def select(self, training: Training) -> Indices:
        if training.x.shape[1] <= self.minscreen:
            return np.arange(training.x.shape[1])
        path, chosen = ElasticNet(self.alpha, self.nlambda).choose(training, self.nfolds)
        used = path.coefficients[:, 1:] != 0
        enough = used.sum(axis=1) >= self.minscreen
        if enough.any():
            return np.flatnonzero(used[chosen if enough[chosen] else enough.argmax()])
        # The path ended first, as it does when one column explains everything.
        return np.sort(np.argsort(~used[-1], kind="stable")[: self.minscreen])
