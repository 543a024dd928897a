"""The estimands: each compares the two arms' mean outcomes over some population."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sltmle.arrays import Vector
from sltmle.errors import SltmleError
from sltmle.estimators.estimate import ArmMeans, Estimate


@dataclass(frozen=True)
class Estimand:
    """link(treated mean) - link(control mean), exponentiated if it is a ratio."""

    title: str
    link: Callable[[Vector], Vector] = np.positive
    #: The link's derivative, which carries the influence curve through it (the delta method).
    slope: Callable[[Vector], Vector] = np.ones_like
    #: The link is finite for means strictly between these.
    domain: tuple[float, float] = (-np.inf, np.inf)
    ratio: bool = False
    among_treated: bool = False

    @property
    def null(self) -> float:
        """The value that means no effect."""
        return 1.0 if self.ratio else 0.0

    def population(self, treatment: Vector) -> Vector:
        """Each row's weight in the population that is averaged over. They average 1."""
        return treatment / treatment.mean() if self.among_treated else np.ones(len(treatment))

    def require_defined(self, means: Vector, kind: str) -> None:
        """Refuse arm means at which this estimand is zero, infinite or undefined."""
        for arm, mean in zip(("control", "treated"), means, strict=True):
            if not self.domain[0] < mean < self.domain[1]:
                raise SltmleError(
                    f"there is no finite {self.title}: "
                    f"the {kind} mean outcome of the {arm} arm is {mean:.3g}"
                )

    def value(self, means: Vector) -> float:
        """The estimand at these means of the control and the treated arm."""
        self.require_defined(means, "estimated")
        control, treated = self.link(means)
        return float(np.exp(treated - control) if self.ratio else treated - control)

    def contrast(self, arms: ArmMeans, bounded_share: float) -> Estimate:
        value = self.value(arms.means)
        of_control, of_treated = self.slope(arms.means)[:, None] * arms.influence
        return Estimate(value, of_treated - of_control, bounded_share)


ESTIMANDS = {
    "ate": Estimand("average treatment effect"),
    "rr": Estimand("risk ratio", np.log, np.reciprocal, domain=(0, np.inf), ratio=True),
    "or": Estimand(
        "odds ratio",
        link=lambda risk: np.log(risk / (1 - risk)),
        slope=lambda risk: 1 / (risk * (1 - risk)),
        domain=(0, 1),
        ratio=True,
    ),
    "att": Estimand("average effect on the treated", among_treated=True),
}
