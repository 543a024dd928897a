"""The true E[Y | A, covariates] and P(A = 1 | covariates), where the mechanism gives them."""

from functools import lru_cache
from typing import Literal

import numpy as np

from sltmle.arrays import Vector
from sltmle.data.averaging import mean_name, with_means
from sltmle.data.dependence import ancestors, descendants, needed, parents_of, simplify
from sltmle.data.drawing import Columns, Variables, count_rows
from sltmle.data.mechanism import Mechanism
from sltmle.data.sampling import Sample
from sltmle.errors import InputError
from sltmle.expressions.evaluate import Evaluation
from sltmle.expressions.tree import Value, draws_in, names_in, spell

Model = Literal["outcome", "treatment"]


def oracle_refusal(mechanism: Mechanism, model: Model) -> str | None:
    """Why this model has no oracle, or None if it has one."""
    steps = _steps(mechanism, model)
    return steps if isinstance(steps, str) else None


def true_outcome(mechanism: Mechanism, sample: Sample) -> tuple[Vector, Vector]:
    """Each row's mean outcome if treated, and if not."""
    treatment, _ = mechanism.roles()
    n = count_rows(sample.values)
    treated, control = (
        _compute(mechanism, "outcome", sample.values | {treatment: np.full(n, arm)})
        for arm in (1.0, 0.0)
    )
    return treated, control


def true_propensity(mechanism: Mechanism, sample: Sample) -> Vector:
    return _compute(mechanism, "treatment", sample.values)


def _compute(mechanism: Mechanism, model: Model, columns: Columns) -> Vector:
    steps = _steps(mechanism, model)
    if isinstance(steps, str):
        raise InputError(steps)
    values: dict[str, Value] = dict(columns)
    evaluation = Evaluation(values)
    with np.errstate(all="ignore"):
        for name, tree in steps.items():
            values[name] = evaluation.value(tree)
    return np.full(count_rows(columns), values[name], dtype=float)


@lru_cache(maxsize=4)
def _steps(mechanism: Mechanism, model: Model) -> Variables | str:
    """What computes the oracle from the columns that learners see, or why nothing does."""
    treatment, outcome = mechanism.roles()
    target = outcome if model == "outcome" else treatment
    seen = {*mechanism.covariates, treatment} - {target}
    variables = simplify(mechanism.variables)
    parents = parents_of(variables)
    affected = descendants(parents, [target])
    for name in mechanism.covariates:
        if name in affected:
            return f"the covariate {name} is affected by {target}"
    hidden = needed({name: tree for name, tree in variables.items() if name not in seen}, [target])
    # What is seen says something of the noise behind it, which so cannot be averaged over.
    behind = ancestors(parents, seen)
    after_treatment = descendants(parents, [treatment])
    for name in hidden:
        noisy = name != target and draws_in(hidden[name])
        if noisy and name in after_treatment and draws_in(hidden[target]):
            return f"{target} depends on the mediator {name}, which the learners do not see"
        if noisy and name in behind:
            return _unseen(target, name)
    steps = needed(with_means(hidden, mechanism.binary), [mean_name(target)])
    for tree in steps.values():
        for parent in names_in(tree):
            if parent not in seen and parent not in steps:
                return _unseen(target, parent)
        for draw in draws_in(tree):
            owner = next(each for each in hidden if draw in draws_in(hidden[each]))
            if owner != target:
                return _unseen(target, owner)
            return f"no formula gives the mean of {target} over its draw {spell(draw)[:60]}"
    return steps


def _unseen(target: str, name: str) -> str:
    return f"{target} depends on {name}, which is not among the covariates"
