"""Results made elsewhere: the blog script's files, or any CSV of estimates and standard errors."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd

from sltmle.arrays import Mask, Vector
from sltmle.errors import InputError, SltmleError, unknown
from sltmle.estimators.estimands import ESTIMANDS
from sltmle.estimators.inference import wald_interval
from sltmle.identity import canonical
from sltmle.report.results import Case, Names, Results, positions
from sltmle.tables.read import read_table

_BLOG_FILE = re.compile(r"tmle_iterations(.*)\.csv")


def holds_estimates(path: Path) -> bool:
    """Whether a file met in a folder is meant to be summarized, to judge by its first line."""
    with path.open("rb") as file:
        words = set(re.findall(rb"[\w.]+", file.readline(100_000).lower()))
    return b"se" in words and bool(words & {b"ate", b"estimate"})


def read_foreign(
    name: str, files: Sequence[Path], truth: float | None, level: float | None
) -> Results:
    """One study, in which each file is a library unless it has a column that names them."""
    labels = [_label(file) for file in files]
    if len(set(labels)) < len(labels):
        labels = [str(file) for file in files]
    cases: list[Case] = []
    notes: list[str] = []
    for file, label in zip(files, labels, strict=True):
        table = read_table(file).rename(columns=str.lower)
        if len(files) > 1 and "library" in table:
            table["library"] = label + ": " + table["library"].map(_as_name)
        try:
            found = list(_cases(_File(file, table, truth, level), name, label))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        if any(len(np.unique(case.iteration)) < len(case.iteration) for case in found):
            notes.append(
                f"{file.name} repeats iteration numbers, and all its rows are pooled. Columns "
                "named scenario, library, estimator and estimand would keep them apart."
            )
        cases += found
    return Results(name, cases, notes=tuple(notes))


def _label(file: Path) -> str:
    return file.resolve().parent.name if file.name == "tmle_iterations.csv" else file.stem


def _as_name(cell: object) -> str:
    return str(canonical(cell))


class _File:
    """A file's columns as numbers, with what the caller and the files beside it add."""

    def __init__(
        self, path: Path, table: pd.DataFrame, truth: float | None, level: float | None
    ) -> None:
        if table.columns.has_duplicates:
            raise InputError("two columns differ only in capitals; rename one")
        if "se" not in table or not {"ate", "estimate"} & set(table):
            found = ", ".join(table.columns[:20])
            raise InputError(f"needs the columns `ate` or `estimate`, and `se`; it has {found}")
        self.path, self.table, self.level = path, table, level
        self.estimate = self.numbers("estimate" if "estimate" in table else "ate")
        self.se = self.numbers("se")
        self.refuse(self.se < 0, "a standard error cannot be negative")
        self.given_truth = self.beside("tmle_summary", "true_ATE") if truth is None else truth

    def numbers(self, name: str) -> Vector:
        if name not in self.table:
            return np.full(len(self.table), np.nan)
        values = pd.to_numeric(self.table[name], errors="coerce").to_numpy(float)
        self.refuse(
            np.isnan(values) & self.table[name].notna().to_numpy(), f"`{name}` is no number"
        )
        return np.where(np.isfinite(values), values, np.nan)

    def refuse(self, wrong: Mask, message: str) -> None:
        if wrong.any():
            raise InputError(f"line {self.table.index[wrong][0]}: {message}")

    def beside(self, stem: str, row: str) -> float:
        """A number from one of the files that the blog's script writes with this one, or NaN."""
        match = _BLOG_FILE.fullmatch(self.path.name)
        path = self.path.with_name(f"{stem}{match[1]}.csv") if match else None
        if path is None or not path.is_file():
            return np.nan
        table = read_table(path)
        if "value" not in table:
            raise SltmleError(f"{path} should have the column `value`")
        values = pd.to_numeric(table["value"][table.iloc[:, 0] == row], errors="coerce")
        return float(values.iloc[0]) if len(values) else np.nan


def _cases(file: _File, study: str, library: str) -> Iterator[Case]:
    table = file.table
    if table.empty:
        raise InputError("has no rows")
    defaults = {"scenario": "", "library": library, "estimator": "", "estimand": "ate"}
    given = table if "estimator" in table else table.rename(columns={"method": "estimator"})
    keys = pd.DataFrame(
        {
            key: given[key].astype(object).fillna(default).map(_as_name)
            if key in given
            else default
            for key, default in defaults.items()
        },
        table.index,
    )
    keys["estimand"] = keys["estimand"].str.lower()
    truths, lower, upper = (file.numbers(name) for name in ("truth", "ci_lower", "ci_upper"))
    iteration = pd.to_numeric(table.get("iteration", pd.Series(np.nan, table.index)), "coerce")
    for key, at in positions(keys, list(defaults)).items():
        names = Names(study, *key)
        if names.estimand not in ESTIMANDS:
            raise InputError(unknown("estimand", names.estimand, ESTIMANDS))
        ratio = ESTIMANDS[names.estimand].ratio
        truth = _truth(file.given_truth, truths[at])
        estimate, se, limits = file.estimate[at], file.se[at], (lower[at], upper[at])
        if ratio and (truth <= 0 or (estimate <= 0).any()):
            raise InputError(f"`{names.estimand}` must be a ratio above 0, with the SE of its log")
        if np.isnan(limits).all():
            level = file.level or 0.95
            limits = wald_interval(estimate, se, level, ratio)
        else:
            level = file.level or _implied_level(np.log(limits) if ratio else np.array(limits), se)
        numbered = iteration.iloc[at]
        order = numbered.to_numpy(np.int64) if numbered.notna().all() else np.arange(len(at)) + 1
        error = np.where(np.isnan(estimate), "the file has no estimate", "").astype(object)
        seconds = file.beside("simulation_parameters", "runtime_seconds")
        yield Case(names, truth, level, order, estimate, se, *limits, error, seconds=seconds)


def _truth(given: float, column: Vector) -> float:
    known = np.unique(column[~np.isnan(column)]) if np.isnan(given) else np.array([given])
    if len(known) == 0:
        raise InputError("the true value is not known; give it with --truth")
    if len(known) > 1:
        raise InputError("`truth` varies; add a column `scenario` that tells the rows apart")
    return float(known[0])


def _implied_level(limits: Vector, se: Vector) -> float:
    """The level of intervals that are a fixed number of SEs wide; 95% for any others."""
    usable = (se > 0) & np.isfinite(limits).all(axis=0)
    widths = (limits[1] - limits[0])[usable] / (2 * se[usable])
    if len(widths) == 0 or widths.min() <= 0 or np.ptp(widths) > 0.01:
        return 0.95
    level = 2 * NormalDist().cdf(float(np.median(widths))) - 1
    # Two SEs, or a t quantile, are ways to ask for 95%.
    return 0.95 if 0.945 < level < 0.97 else min(round(level, 3), 0.999)
