"""A mechanism: how one scenario's rows arise, checked whole before any work starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from sltmle.data.binary import binary_variables
from sltmle.data.definitions import bind, check_roles, choose_covariates, parse_variables
from sltmle.data.drawing import (
    Columns,
    Variables,
    count_rows,
    draw_variables,
    numpy_sampler,
    take_rows,
)
from sltmle.data.plasmode import FileColumns, take_columns
from sltmle.data.r_random import MAX_R_SEED, r_sampler
from sltmle.errors import InputError, under
from sltmle.expressions.kinds import Kind
from sltmle.expressions.tree import Number, spell
from sltmle.identity import derive_seed
from sltmle.settings import Settings
from sltmle.tables.column import Column, indicator_columns

if TYPE_CHECKING:
    import pandas as pd

MAX_POPULATION = 1_000_000
#: Rows times variables, in a population or in one data set.
MAX_VALUES = 50_000_000

_TRIAL_ROWS = 10_000


class Population(Settings):
    """One set of rows, drawn once, that every replicate resamples."""

    size: int = Field(ge=2, le=MAX_POPULATION, description="How many rows it has.")
    r_seed: int | None = Field(
        None, ge=-MAX_R_SEED, le=MAX_R_SEED, description="Draw it as R does after set.seed()."
    )


@dataclass(frozen=True, eq=False)
class Mechanism:
    variables: Variables
    treatment: str | None
    outcome: str | None
    covariates: tuple[str, ...]
    #: Of the variables and of the file's columns that are used.
    kinds: Mapping[str, Kind]
    #: Those that can only be 0 or 1.
    binary: frozenset[str]
    #: What replicates resample: a population, a file's columns, or nothing for fresh draws.
    rows: Columns
    population: Population | None
    definitions: Mapping[str, object]

    @property
    def binary_outcome(self) -> bool:
        return self.outcome in self.binary

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns of the covariates' matrix, the same whichever levels a sample holds."""
        return indicator_columns(
            {
                name: [
                    x if isinstance(x, str) else spell(Number(x)) for x in self.kinds[name].levels
                ]
                for name in self.covariates
            }
        )

    def roles(self) -> tuple[str, str]:
        """The treatment and the outcome, where both are needed."""
        if self.treatment is None or self.outcome is None:
            raise InputError("a study needs the keys `treatment` and `outcome`")
        return self.treatment, self.outcome

    def canonical(self) -> dict[str, object]:
        """All that decides the rows but n, the parameters and the seed, by key below `data`."""
        return dict(self.definitions)

    def check_size(self, n: int) -> None:
        if n * len(self.kinds) > MAX_VALUES:
            raise InputError(
                f"{n:,} rows of {len(self.kinds):,} variables are more than {MAX_VALUES:,} values"
            )

    def check_treatment(self, columns: Columns) -> None:
        if self.treatment is None or self.treatment in self.binary:
            return
        treatment = columns[self.treatment]
        others = treatment[~np.isin(treatment, (0, 1))]
        if others.size:
            raise InputError(
                f"the treatment {self.treatment} must be 0 or 1, as bernoulli() or a comparison "
                f"is, but it can be {others[0].item()!r}",
                ("variables", self.treatment),
            )


def build_mechanism(
    *,
    variables: Mapping[str, str],
    parameters: Mapping[str, float],
    treatment: str | None,
    outcome: str | None,
    covariates: Sequence[str] | None,
    table: "pd.DataFrame | None",
    population: Population | None,
    seed: int,
) -> Mechanism:
    """Check a config's `data`, down to a trial draw. An error's key is relative to `data`."""
    if table is not None and population is not None:
        raise InputError("give `file` or `population`, not both", ("population",))
    columns = frozenset(() if table is None else map(str, table.columns))
    expressions = parse_variables(variables, parameters, columns)
    check_roles(list(variables), columns, treatment, outcome)
    seen = choose_covariates(covariates, list(variables), columns, treatment, outcome)
    file = FileColumns()
    if table is not None:
        used = {name for expression in expressions.values() for name in expression.names}
        with under("file"):
            file = take_columns(table, columns & {*used, *seen})
    trees, kinds = bind(expressions, parameters, file)
    for name in (treatment, outcome):
        if name is not None and kinds[name].text:
            raise InputError(f"{name} must be a number, not text", ("variables", name))
    spelling = {f"variables.{name}": each.canonical for name, each in expressions.items()}
    mechanism = Mechanism(
        variables=trees,
        treatment=treatment,
        outcome=outcome,
        covariates=seen,
        kinds=kinds,
        binary=binary_variables(trees, file.binary),
        rows=file.columns,
        population=population,
        definitions={
            "variables": list(variables),
            **spelling,
            "treatment": treatment,
            "outcome": outcome,
            "covariates": list(seen),
            "population": population and population.changed(),
            "file": file.digest() if file.columns else None,
        },
    )
    if population is None:
        _check_arms(mechanism, _trial_draw(mechanism))
        return mechanism
    stream = derive_seed("population", seed, list(spelling.items()))
    rows = _draw_population(mechanism, population, stream)
    _check_arms(mechanism, rows)
    return replace(mechanism, rows=rows)


def _check_arms(mechanism: Mechanism, columns: Columns) -> None:
    mechanism.check_treatment(columns)
    if mechanism.treatment is not None and np.ptp(treatment := columns[mechanism.treatment]) == 0:
        raise InputError(
            f"the treatment {mechanism.treatment} is {treatment[0]:g} in all {len(treatment):,} "
            "rows drawn, so there is no other arm to compare with",
            ("variables", mechanism.treatment),
        )


def _trial_draw(mechanism: Mechanism) -> Columns:
    """Enough rows to meet most invalid values now, every row of a file among them."""
    size = count_rows(mechanism.rows)
    n = max(size, _TRIAL_ROWS)
    with under("file"):
        mechanism.check_size(size)
    given = take_rows(mechanism.rows, np.arange(n) % max(size, 1))
    return draw_variables(mechanism.variables, given, numpy_sampler(np.random.default_rng(0), n), n)


def _draw_population(mechanism: Mechanism, population: Population, stream: int) -> Columns:
    with under("population", "size"):
        mechanism.check_size(population.size)
    if population.r_seed is None:
        sampler = numpy_sampler(np.random.default_rng(stream), population.size)
    else:
        sampler = r_sampler(mechanism.variables, population.r_seed, population.size)
    return draw_variables(mechanism.variables, {}, sampler, population.size)
