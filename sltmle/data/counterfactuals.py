"""For each row, the mean outcome with the treatment set to 1 and to 0, and the chance of treatment.

Noise that bears on only one of the treatment and the outcome is averaged out by formula where it
can be. Noise that bears on both is drawn, so that given it the two are independent, and the mean of
chance times effect is that of A times effect, which the ATT needs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sltmle.arrays import Vector
from sltmle.data.averaging import mean_name, with_means
from sltmle.data.dependence import ancestors, descendants, needed, parents_of, simplify
from sltmle.data.drawing import Columns, Variables, draw_variables, numpy_sampler
from sltmle.data.mechanism import Mechanism
from sltmle.errors import InputError
from sltmle.expressions.evaluate import Evaluation, Sampler
from sltmle.expressions.functions import is_undefined
from sltmle.expressions.tree import Draw, Number, Value, draws_in


class RowMeans(NamedTuple):
    treated: Vector
    control: Vector
    propensity: Vector


@dataclass(frozen=True)
class Counterfactuals:
    treatment: str
    outcome: str
    #: The population's or the file's columns that are kept as they are.
    fixed: Columns
    #: The mechanism's own variables that are drawn anew and bear on the treatment or the outcome.
    redrawn: Variables
    #: Computed once, and then once for each arm.
    common_steps: Variables
    arm_steps: Variables

    @property
    def draws(self) -> list[Draw]:
        """Those that no formula has averaged out."""
        steps = (*self.common_steps.values(), *self.arm_steps.values())
        return list(dict.fromkeys(draw for tree in steps for draw in draws_in(tree)))

    def means(self, given: Columns, sampler: Sampler, n: int) -> RowMeans:
        with np.errstate(all="ignore"):
            common = _run(self.common_steps, dict(given), sampler, n)
            arms = [
                _run(self.arm_steps, common | {self.treatment: arm}, sampler, n)
                for arm in (1.0, 0.0)
            ]
        results = [arm[mean_name(self.outcome)] for arm in arms]
        means = RowMeans(
            *(np.broadcast_to(x, n) for x in (*results, common[mean_name(self.treatment)]))
        )
        if not all(np.isfinite(column).all() for column in means):
            # Drawing the same rows in the plain way names the variable, if one is to blame.
            drawn = {
                name: np.broadcast_to(common[name], n) for name in self.redrawn if name in common
            }
            self.outcomes(given | {k: v for k, v in drawn.items() if _is_defined(v)}, n)
            raise self.no_mean()
        return means

    def outcomes(self, given: Columns, n: int) -> tuple[Vector, Vector]:
        """Plain random draws of the outcome with the treatment set to 1 and to 0."""
        sampler = numpy_sampler(np.random.default_rng(0), n)
        left = {name: tree for name, tree in self.redrawn.items() if name not in given}
        draw_variables(needed(left, [self.treatment]), given, sampler, n)
        left.pop(self.treatment)
        outcomes = []
        for arm in (1, 0):
            try:
                set_to = given | {self.treatment: np.full(n, float(arm))}
                outcomes.append(draw_variables(left, set_to, sampler, n)[self.outcome])
            except InputError as error:
                raise InputError(
                    f"with {self.treatment} set to {arm}, {error}", error.key
                ) from None
        return outcomes[0], outcomes[1]

    def no_mean(self) -> InputError:
        return InputError(
            f"the truth cannot be computed: {self.outcome} has no finite mean, or tails too heavy "
            "to average over. Look for a t() with df of 1 or less, exp() of a heavy tail, or a "
            "division by something that can be near 0",
            ("variables", self.outcome),
        )


def counterfactuals(mechanism: Mechanism, joint: bool) -> Counterfactuals:
    """Unless `joint`, the chance of treatment is left at 0, so that no noise is shared."""
    treatment, outcome = mechanism.roles()
    variables = simplify(mechanism.variables)
    fixed = _fixed_columns(mechanism, variables)
    if not joint:
        variables[treatment] = Number(0.0)
    redrawn = needed({k: v for k, v in variables.items() if k not in fixed}, [treatment, outcome])
    behind_treatment = needed(redrawn, [treatment])
    behind_outcome = needed({k: v for k, v in redrawn.items() if k != treatment}, [outcome])
    shared = {name: tree for name, tree in behind_treatment.items() if name in behind_outcome}
    steps = dict(shared)
    for side in (behind_treatment, behind_outcome):
        free = {name: tree for name, tree in side.items() if name not in shared}
        steps |= with_means(free, mechanism.binary)
    del steps[treatment]
    steps = needed(steps, [mean_name(treatment), mean_name(outcome)])
    parents = parents_of(steps)
    by_arm = descendants(parents, [treatment])
    return Counterfactuals(
        treatment,
        outcome,
        fixed,
        redrawn,
        common_steps={name: tree for name, tree in steps.items() if name not in by_arm},
        arm_steps={name: tree for name, tree in steps.items() if name in by_arm},
    )


def _fixed_columns(mechanism: Mechanism, variables: Variables) -> Columns:
    """A population keeps what was drawn before the treatment, but for the treatment's own noise,
    and any later covariate that the treatment does not affect."""
    if mechanism.population is None:
        return mechanism.rows
    treatment, outcome = mechanism.roles()
    order = list(variables)
    parents = parents_of(variables) | {treatment: ()}
    kept = ancestors(parents, [outcome, *mechanism.covariates]) & {*order[: order.index(treatment)]}
    kept |= ancestors(parents, {*mechanism.covariates} - descendants(parents, [treatment]))
    return {name: mechanism.rows[name] for name in order if name in kept}


def _run(steps: Variables, values: dict[str, Value], sampler: Sampler, n: int) -> dict[str, Value]:
    evaluation = Evaluation(values, sampler, n)
    for name, tree in steps.items():
        values[name] = evaluation.value(tree)
    return values


def _is_defined(column: Vector) -> bool:
    return not np.any(is_undefined(column))
