"""What passes from a study to the record: jobs, their results, and the study's description.

Scenarios, libraries and estimators appear in jobs and results by identity. Their names are in the
description alone, so a name never decides a number.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Cell(NamedTuple):
    """One number that every replicate is asked for."""

    library: str
    estimator: str
    estimand: str


class Job(NamedTuple):
    """One data set, and the cells that the record lacks for it."""

    scenario: str
    #: Counts from 1.
    iteration: int
    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class CellResult:
    """An estimate, or in `error` the reason why there is none."""

    cell: Cell
    #: On the estimand's own scale: a ratio is a ratio.
    estimate: float | None = None
    #: Of the logarithm, for a ratio. None where the estimator has no interval.
    se: float | None = None
    #: The bootstrap's estimates, kept so that an interval of any level can be read off them.
    resamples: tuple[float, ...] = ()
    #: Finite numbers by name; one that cannot be known is left out.
    diagnostics: dict[str, float] = field(default_factory=dict)
    error: str = ""


@dataclass(frozen=True)
class LearnerResult:
    """One learner's part in one ensemble."""

    #: `outcome` or `treatment`; with `by_arm`, `outcome_treated` and `outcome_control`.
    model: str
    learner: str
    weight: float
    #: None where the learner failed, or stood alone and was not cross-validated.
    cv_risk: float | None
    seconds: float
    error: str = ""


@dataclass(frozen=True)
class LibraryResult:
    library: str
    #: Every fit that the library used counts in full, shared or not.
    seconds: float
    learners: tuple[LearnerResult, ...]


@dataclass(frozen=True)
class JobResult:
    """Everything that one job found, with a `CellResult` for each of its cells."""

    scenario: str
    iteration: int
    cells: tuple[CellResult, ...]
    libraries: tuple[LibraryResult, ...] = ()
    #: How often each warning was given.
    warnings: dict[str, int] = field(default_factory=dict)
    #: The machine failed and not the method (a dead worker, no memory): the next run tries again.
    retry: bool = False

    @classmethod
    def failure(cls, job: Job, error: str, retry: bool = False) -> "JobResult":
        cells = tuple(CellResult(cell, error=error) for cell in job.cells)
        return cls(job.scenario, job.iteration, cells, retry=retry)


@dataclass(frozen=True)
class ScenarioFacts:
    """What the mechanism says, whatever is estimated. Slow to find, so kept in the record."""

    #: By estimand, for every estimand that the kind of outcome allows and that is defined.
    truth: dict[str, float]
    #: The numerical error of each truth; 0 where it is exact.
    truth_error: dict[str, float]
    #: `min`, `p01`, `p99` and `max` of the true propensity; empty where it is not known.
    propensity: dict[str, float]
    #: By estimand: what the true Q and g give on all the rows of a fixed population.
    population_estimate: dict[str, float]
    #: Common causes of treatment and outcome whose path the covariates leave open.
    omitted_confounders: tuple[str, ...]
    #: Covariates that the treatment affects.
    mediators: tuple[str, ...]


@dataclass(frozen=True)
class ScenarioDescription:
    identity: str
    #: Such as `n=500, beta=0.4`.
    name: str
    n: int
    parameters: dict[str, float]
    binary_outcome: bool
    facts: ScenarioFacts


@dataclass(frozen=True)
class EstimatorDescription:
    identity: str
    name: str
    #: Every option with its value, `estimator` among them.
    options: dict[str, Any]
    cross_fitted: bool


@dataclass(frozen=True)
class LibraryDescription:
    identity: str
    name: str
    outcome_learners: tuple[str, ...]
    treatment_learners: tuple[str, ...]
    #: Every Super Learner option with its value: `folds`, `metalearner`, `duplicate_rows`, ...
    options: dict[str, Any]
    estimators: tuple[EstimatorDescription, ...]


@dataclass(frozen=True)
class StudyDescription:
    """A study as its config last described it: all that a report needs beside the rows."""

    name: str
    seed: int
    level: float
    replicates: int
    estimands: tuple[str, ...]
    treatment: str
    outcome: str
    covariates: tuple[str, ...]
    #: Each variable's expression as it was typed, in the order drawn.
    variables: dict[str, str]
    #: `size`, and `r_seed` if given; None for fresh draws.
    population: dict[str, int] | None
    #: The name of a plasmode study's file.
    file: str | None
    scenarios: tuple[ScenarioDescription, ...]
    libraries: tuple[LibraryDescription, ...]
