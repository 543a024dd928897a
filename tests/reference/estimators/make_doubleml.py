"""Writes doubleml.csv from the predictions in data.csv. Needs DoubleML; run in this folder."""

import doubleml
import pandas as pd
from doubleml.utils import DMLDummyClassifier, DMLDummyRegressor, PSProcessorConfig

data = pd.read_csv("data.csv")
rows = []
for outcome in ("binary", "continuous"):
    for estimand, score in (("ate", "ATE"), ("att", "ATTE")):
        model = doubleml.DoubleMLIRM(
            doubleml.DoubleMLData(data, outcome, "A", ["W1", "W2", "W3"]),
            DMLDummyRegressor(),
            DMLDummyClassifier(),
            score=score,
            ps_processor_config=PSProcessorConfig(clipping_threshold=0.1),
        )
        columns = {"ml_g0": f"{outcome}_q0", "ml_g1": f"{outcome}_q1", "ml_m": "g"}
        given = {name: data[[column]].to_numpy() for name, column in columns.items()}
        model.fit(external_predictions={"A": given})
        rows.append((outcome, estimand, model.coef[0], model.se[0], doubleml.__version__))
names = ["outcome", "estimand", "estimate", "se", "version"]
pd.DataFrame(rows, columns=names).to_csv("doubleml.csv", index=False)
