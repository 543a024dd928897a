"""Keeping the columns that a random forest gains most from, as screen.randomForest does."""

from collections.abc import Mapping
from math import isqrt
from typing import ClassVar

import numpy as np
from pydantic import Field

from sltmle.arrays import Indices, Vector
from sltmle.learners.contract import Screen, Training
from sltmle.learners.families.ranger import MOST_TREES, UNLIMITED, Ranger


class ForestScreen(Screen):
    name: ClassVar[str] = "randomForest"
    synonyms: ClassVar[Mapping[str, str]] = {"n_var": "nVar"}

    nVar: int = Field(10, ge=1)
    ntree: int = Field(1000, ge=1, le=MOST_TREES)
    #: By default a third of the columns for a binary outcome, and otherwise the root of their
    #: number. That is the screen's default in R, and the reverse of randomForest's own.
    mtry: int | None = Field(None, ge=1)
    nodesize: int | None = Field(None, ge=1, le=UNLIMITED)

    def select(self, training: Training) -> Indices:
        columns = training.x.shape[1]
        if columns <= self.nVar:
            return np.arange(columns)
        return np.sort(np.argsort(-self.importance(training), kind="stable")[: self.nVar])

    def importance(self, training: Training) -> Vector:
        """Each column's fall in impurity over all the splits on it, up to a common factor."""
        columns = training.x.shape[1]
        mtry = self.mtry or (max(columns // 3, 1) if training.binary else isqrt(columns))
        forest = Ranger(num_trees=self.ntree, mtry=mtry, min_node_size=self.nodesize)
        importance = np.zeros(columns)
        for nodes in forest.grow(training):
            splits = nodes.columns >= 0
            importance += np.bincount(nodes.columns[splits], nodes.gains[splits], columns)
        return importance
