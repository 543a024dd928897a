"""A whole Super Learner on one core, after imports, beside R's and scikit-learn's stacking.

Each side cross-validates, weighs, refits and predicts its own rows, on the slides' mechanism.
`--binary` splits the outcome at its median, after adding noise.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor, StackingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from benchmarks.harness import best_seconds, print_table, rscript
from sltmle import SuperLearner

FORESTS = ("ranger,glmnet,earth", "ranger")
OTHERS = ("glm", "gam", "glmnet", "earth")
#: Rows, folds and libraries. With ten folds, R's forests would take minutes at the largest size.
CASES = (
    (200, 10, FORESTS + OTHERS),
    (2_000, 10, FORESTS + OTHERS),
    (20_000, 2, FORESTS),
    (20_000, 10, OTHERS),
)


def slides_data(rows: int, binary: bool = False) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(7)
    x1 = rng.normal(size=rows)
    x2 = rng.binomial(1, expit(10 * x1))
    x3 = rng.binomial(1, expit(x1 * x2 + 0.5 * x2))
    x4 = rng.normal(x1 * x2, 0.5 * x3)
    y = x1 + x2 + x2 * x3 + np.sin(x4)
    if binary:
        y = (y + rng.logistic(size=rows) > np.median(y)).astype(int)
    return pd.DataFrame({"x1": x1, "x2": x2, "x3": x3, "x4": x4}), y


def fit_and_predict(estimator, x, y) -> None:
    estimator.fit(x, y).predict(x)


def seconds(estimator, x, y) -> float:
    fit_and_predict(estimator, x[:100], y[:100])
    return best_seconds(partial(fit_and_predict, estimator, x, y), 5 if len(y) < 1000 else 2)


def beside_r(binary: bool):
    for rows, folds, libraries in CASES:
        x, y = slides_data(rows, binary)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "data.csv"
            x.assign(y=y).to_csv(file, index=False)
            in_r = map(float, rscript("super_learner.R", file, folds, *libraries).split())
        for library, theirs in zip(libraries, in_r, strict=True):
            ours = seconds(SuperLearner(library.split(","), folds=folds), x, y)
            yield library, rows, folds, ours, theirs, theirs / ours


def beside_stacking():
    members = [
        ("linear", LinearRegression()),
        ("tree", DecisionTreeRegressor(max_depth=6)),
        ("boosting", HistGradientBoostingRegressor(max_iter=30)),
    ]
    for rows in (200, 2_000, 20_000):
        x, y = slides_data(rows)
        x = x.to_numpy()
        ours = seconds(SuperLearner(members, folds=5, shuffle=False), x, y)
        metalearner = LinearRegression(positive=True, fit_intercept=False)
        theirs = seconds(StackingRegressor(members, metalearner, cv=5), x, y)
        yield rows, ours, theirs, theirs / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", action="store_true")
    binary = parser.parse_args().binary
    with threadpool_limits(1):
        header = ["Library", "Rows", "Folds", "sltmle, s", "R SuperLearner, s", "R / sltmle"]
        print_table(header, beside_r(binary))
        header = ["Rows", "sltmle, s", "StackingRegressor, s", "Stacking / sltmle"]
        print_table(header, beside_stacking())


if __name__ == "__main__":
    main()
