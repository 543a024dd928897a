"""A summary's tables with their cells worded for people, shared by the terminal and the page."""

import math
from collections.abc import Sequence

import pandas as pd

from sltmle.report.measures import MEASURES, Measured, counts
from sltmle.report.summary import Row, StudySummary
from sltmle.report.wording import decimals_for, duration, level_text, number, percent

LOG_SCALE = "bias and SEs on the log scale"


def settings(study: StudySummary) -> dict[str, list[Row]]:
    """The rows of each scenario and estimand, under a heading that says what they share."""
    groups: dict[str, list[Row]] = {}
    for row in study.rows:
        case = row.case
        truth = f"true {case.names.estimand.upper()} {case.truth:.6g}"
        parts = (case.names.scenario, truth, f"{level_text(case.level)} intervals")
        heading = "; ".join(filter(None, (*parts, LOG_SCALE if case.ratio else "")))
        groups.setdefault(heading, []).append(row)
    return groups


def coverage_table(rows: Sequence[Row]) -> pd.DataFrame:
    """The main figures of rows that share a scenario and an estimand."""
    spreads = [row.performance["empirical_se"].value for row in rows]
    smallest = min((spread for spread in spreads if spread > 0), default=0.01)
    # One number of decimals for all, so that the eye can run down a column.
    decimals = decimals_for(smallest)

    def fixed(name: str) -> list[str]:
        values = (row.performance[name].value for row in rows)
        form = f"z.{decimals}f" if 1e-5 < smallest < 1e7 else ".3g"
        return ["-" if math.isnan(value) else format(value, form) for value in values]

    def shares(name: str) -> list[str]:
        return [percent(row.performance[name].value) for row in rows]

    columns = {
        **_names(rows, "library", "estimator"),
        "reps": [str(counts(row.case)["replicates"]) for row in rows],
        "failed": [str(counts(row.case)["failed"]) for row in rows],
        "coverage (MCSE)": [with_error(row.performance["coverage"], True) for row in rows],
        "below": shares("below"),
        "above": shares("above"),
        "bias": fixed("bias"),
        "emp SE": fixed("empirical_se"),
        "mean SE": fixed("mean_se"),
        "time": [duration(row.case.seconds) for row in rows],
    }
    if all(math.isnan(row.case.seconds) for row in rows):
        del columns["time"]
    return pd.DataFrame(columns)


def measures_table(rows: Sequence[Row], names: Sequence[str]) -> pd.DataFrame:
    columns = {
        MEASURES[name].label: [
            with_error(row.performance[name], MEASURES[name].is_share) for row in rows
        ]
        for name in names
    }
    return pd.DataFrame({**_names(rows, "library", "estimator"), **columns})


def comparison_table(rows: Sequence[Row]) -> pd.DataFrame:
    """Empty where no row has a reference."""
    compared = [(row, row.comparison) for row in rows if row.comparison]
    return pd.DataFrame(
        {
            **_names([row for row, _ in compared], "library", "estimator"),
            "against": [", ".join(filter(None, one.reference.names[2:4])) for _, one in compared],
            "pairs": [str(one.pairs) for _, one in compared],
            "coverage difference (MCSE)": [
                with_error(one.coverage_difference, True, "+").replace("%", "")
                for _, one in compared
            ],
            "precision gain (MCSE)": [
                with_error(one.precision_gain, True, "+") for _, one in compared
            ],
        }
    )


def with_error(measured: Measured, is_share: bool, sign: str = "") -> str:
    """Such as `94.6% (0.7)` or `0.0131 (0.00029)`."""
    value, mcse = measured
    text = percent(value, sign) if is_share else number(value)
    if math.isnan(value) or math.isnan(mcse):
        return text
    return f"{text} ({100 * mcse:.1f})" if is_share else f"{text} ({number(mcse, 2)})"


def _names(rows: Sequence[Row], *keys: str) -> dict[str, list[str]]:
    columns = {key: [getattr(row.case.names, key) for row in rows] for key in keys}
    return {key: names for key, names in columns.items() if any(names)}
