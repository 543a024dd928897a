"""One pruned tree and bagged pruned trees, with the parameters of SL.rpart and SL.ipredbagg."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sltmle.arrays import Vector
from sltmle.learners.contract import Learner, Model, SequenceModel, Training
from sltmle.learners.copies import row_sizes
from sltmle.learners.families.ranger import MOST_TREES, UNLIMITED


class PrunedTrees(Learner):
    """The settings of rpart.control."""

    #: A split must lower the risk by more than this share of the root's.
    cp: float = Field(0.01, ge=0)
    minsplit: int = Field(20, ge=1, le=UNLIMITED)
    #: By default a third of `minsplit`.
    minbucket: int | None = Field(None, ge=1, le=UNLIMITED)
    maxdepth: int = Field(30, ge=1, le=UNLIMITED)

    def _grow(
        self,
        training: Training,
        trees: int,
        sampler: Callable[[int], NDArray[np.uint32]],
        sizes: Vector | None = None,
    ) -> SequenceModel:
        from sltmle.learners.kernels.forest import Forest, grow
        from sltmle.learners.kernels.forest_grow import Rules
        from sltmle.learners.kernels.forest_prune import prune

        rules = Rules(
            tried_columns=training.x.shape[1],
            largest_leaf=self.minsplit - 1.0,
            smallest_leaf=float(self.minbucket or max(round(self.minsplit / 3), 1)),
            deepest=self.maxdepth,
            as_rpart=True,
        )
        batches = (
            prune(batch.nodes, batch.root_squares(), self.cp, training.binary)
            for batch in grow(training, rules, trees, sampler, sizes)
        )
        return Forest.of(batches, training)


class Rpart(PrunedTrees):
    name: ClassVar[str] = "rpart"

    def fit(self, training: Training) -> Model:
        every_row = np.arange(len(training.y), dtype=np.uint32)[np.newaxis]
        return self._grow(training, 1, lambda _: every_row, row_sizes(training.weights))


class Bagging(PrunedTrees):
    name: ClassVar[str] = "ipredbagg"
    tree_count: ClassVar[str | None] = "nbagg"

    nbagg: int = Field(100, ge=1, le=MOST_TREES)

    def fit(self, training: Training) -> SequenceModel:
        from sltmle.learners.kernels.forest_draws import random_samples

        return self._grow(training, self.nbagg, random_samples(training, 1.0, True))
