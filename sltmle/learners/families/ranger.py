"""The random forest, with the parameters and defaults of SL.ranger."""

from collections.abc import Iterator, Mapping
from math import isqrt
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from sltmle.learners.contract import Learner, SequenceModel, Training

if TYPE_CHECKING:
    from sltmle.learners.kernels.forest_grow import Nodes

MOST_TREES = 100_000
#: No tree is deeper, and no node larger, than this.
UNLIMITED = 2**31


class Ranger(Learner):
    """Breiman's forest; for a binary outcome, the mean of the leaves' shares of events."""

    name: ClassVar[str] = "ranger"
    tree_count: ClassVar[str | None] = "num_trees"
    synonyms: ClassVar[Mapping[str, str]] = {"ntree": "num_trees", "ntrees": "num_trees"}

    num_trees: int = Field(500, ge=1, le=MOST_TREES)
    #: The columns tried at a node: by default the root of their number, and at most all of them.
    mtry: int | None = Field(None, ge=1)
    #: A node this small is not split: by default 1 for a binary outcome and 5 otherwise.
    min_node_size: int | None = Field(None, ge=1, le=UNLIMITED)
    min_bucket: int = Field(1, ge=1, le=UNLIMITED)
    #: 0 is no limit.
    max_depth: int = Field(0, ge=0, le=UNLIMITED)
    replace: bool = True
    #: By default 1 with replacement and 0.632 without.
    sample_fraction: float | None = Field(None, gt=0, le=1)

    def fit(self, training: Training) -> SequenceModel:
        from sltmle.learners.kernels.forest import Forest

        return Forest.of(self.grow(training), training)

    def grow(self, training: Training) -> Iterator["Nodes"]:
        from sltmle.learners.kernels.forest import grow
        from sltmle.learners.kernels.forest_draws import random_samples
        from sltmle.learners.kernels.forest_grow import Rules

        columns = training.x.shape[1]
        rules = Rules(
            tried_columns=min(self.mtry or isqrt(columns), columns),
            largest_leaf=float(self.min_node_size or (1 if training.binary else 5)),
            smallest_leaf=float(self.min_bucket),
            deepest=self.max_depth or UNLIMITED,
        )
        fraction = self.sample_fraction or (1.0 if self.replace else 0.632)
        sampler = random_samples(training, fraction, self.replace)
        return (batch.nodes for batch in grow(training, rules, self.num_trees, sampler))
