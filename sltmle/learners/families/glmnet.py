"""SuperLearner's glmnet: the lasso or elastic net, with its penalty chosen by cross-validation."""

from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field, NonNegativeFloat

from sltmle.errors import InputError
from sltmle.learners.contract import Learner, Model, Training
from sltmle.learners.elastic_net import ElasticNet, Loss
from sltmle.tables.column import Column


def _listed(value: object) -> object:
    values = value if isinstance(value, list | tuple) else [value]
    if not values or any(isinstance(item, bool) for item in values):
        raise InputError("should be a number or a list of numbers")
    return values


#: R's `lambda`: one penalty, or several to choose from.
Penalties = Annotated[tuple[NonNegativeFloat, ...], BeforeValidator(_listed)]


class Glmnet(Learner):
    """`alpha` is 1 for the lasso, 0 for ridge regression, and in between for an elastic net."""

    name: ClassVar[str] = "glmnet"
    synonyms: ClassVar[Mapping[str, str]] = {
        "lambda": "penalty",
        "use_min": "useMin",
        "type_measure": "loss",
    }

    alpha: float = Field(default=1.0, ge=0, le=1)
    nfolds: int = Field(default=10, ge=3)
    nlambda: int = Field(default=100, ge=2, le=10_000)
    useMin: bool = True
    loss: Loss = "deviance"
    lambda_min_ratio: float | None = Field(default=None, gt=0, lt=1)
    penalty: Penalties | None = None

    def check(self, columns: Sequence[Column], binary: bool) -> None:
        if self.loss in ("class", "auc") and not binary:
            message = f"the loss {self.loss!r} needs a binary outcome; use deviance, mse or mae"
            raise InputError(message, ("loss",))

    def fit(self, training: Training) -> Model:
        net = ElasticNet(self.alpha, self.nlambda, self.lambda_min_ratio, self.penalty)
        path, chosen = net.choose(training, self.nfolds, self.loss, least=self.useMin)
        return path.model(chosen)
