"""Friedman's gradient boosting machine, and AdaBoost."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
import scipy
from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from sltmle.arrays import Matrix, Vector
from sltmle.errors import InputError
from sltmle.learners.contract import Learner, Model, Training
from sltmle.learners.families.lightgbm import Lightgbm, Share, TreeCount
from sltmle.learners.folds import random_folds
from sltmle.learners.scikit import ScikitEstimator, fit_scikit


class Gbm(Learner):
    """SuperLearner's `SL.gbm` on LightGBM: many small steps, stopped where CV loss is least."""

    name: ClassVar[str] = "gbm"
    synonyms: ClassVar[Mapping[str, str]] = {
        "n_trees": "gbm_trees",
        "ntrees": "gbm_trees",
        "n_estimators": "gbm_trees",
        "learning_rate": "shrinkage",
        "subsample": "bag_fraction",
        "min_data_in_leaf": "n_minobsinnode",
    }

    gbm_trees: TreeCount = 10_000
    #: The number of splits in a tree.
    interaction_depth: Annotated[int, Field(ge=1, le=49)] = 2
    shrinkage: PositiveFloat = 0.001
    bag_fraction: Share = 0.5
    #: 0 uses every tree.
    cv_folds: Annotated[int, Field(ge=0)] = 5
    n_minobsinnode: PositiveInt = 10

    @field_validator("cv_folds")
    @classmethod
    def _none_or_several(cls, folds: int) -> int:
        if folds == 1:
            raise InputError("should be 2 or more, or 0 to use every tree")
        return folds

    def fit(self, training: Training) -> Model:
        trees = self._best_tree_count(training) if self.cv_folds else self.gbm_trees
        return self._engine(trees).fit(training)

    def _best_tree_count(self, training: Training) -> int:
        strata = training.y.astype(np.int64) if training.binary else None
        folds = random_folds(len(training.y), self.cv_folds, training.seed, strata, training.groups)
        engine, total = self._engine(self.gbm_trees), np.zeros(self.gbm_trees)
        for fold in range(self.cv_folds):
            train, test = (training.rows(np.flatnonzero(m)) for m in (folds != fold, folds == fold))
            total += test.weights.sum() * engine.held_out_losses(train, test)
        return int(np.argmin(total)) + 1

    def _engine(self, trees: int) -> Lightgbm:
        return Lightgbm(
            num_iterations=trees,
            learning_rate=self.shrinkage,
            num_leaves=self.interaction_depth + 1,
            min_data_in_leaf=self.n_minobsinnode,
            bagging_fraction=self.bag_fraction,
        )


@dataclass(frozen=True)
class Votes:
    """AdaBoost's weighted vote, read as the log odds that it estimates.

    Scikit-learn's own probabilities divide the vote by the total weight, which holds them near
    a half whatever the data say.
    """

    fitted: ScikitEstimator

    def predict(self, x: Matrix) -> Vector:
        log_odds = np.zeros(len(x))
        for tree, weight, error in zip(
            self.fitted.estimators_,
            self.fitted.estimator_weights_,
            self.fitted.estimator_errors_,
            strict=False,
        ):
            # A tree without errors has an infinite vote, which scikit-learn stores as 1.
            log_odds += (weight if error > 0 else 1e6) * (2 * tree.predict(x) - 1)
        return np.asarray(scipy.special.expit(log_odds))


class Adaboost(Learner):
    """Discrete AdaBoost, or AdaBoost.R2 for a continuous outcome, with scikit-learn's defaults."""

    name: ClassVar[str] = "adaboost"
    synonyms: ClassVar[Mapping[str, str]] = {
        "ntrees": "n_estimators",
        "shrinkage": "learning_rate",
        "maxdepth": "max_depth",
    }

    n_estimators: TreeCount = 50
    learning_rate: PositiveFloat = 1.0
    #: None is 1 for a binary outcome and 3 for a continuous one.
    max_depth: PositiveInt | None = None

    def fit(self, training: Training) -> Model:
        from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        shared = self.model_dump(exclude={"max_depth"}) | {"random_state": training.seed}
        if training.binary:
            tree = DecisionTreeClassifier(max_depth=self.max_depth or 1)
            return Votes(fit_scikit(AdaBoostClassifier(tree, **shared), training).estimator)
        tree = DecisionTreeRegressor(max_depth=self.max_depth or 3)
        return fit_scikit(AdaBoostRegressor(tree, **shared), training)
