"""The learner that knows the answer."""

from collections.abc import Sequence
from typing import ClassVar

from sltmle.errors import InputError
from sltmle.learners.contract import Learner, Model, Training
from sltmle.tables.column import Column

_NO_MECHANISM = "'oracle' is a simulated mechanism's true function, and real data have none"


class Oracle(Learner):
    """The mechanism's true Q or g."""

    name: ClassVar[str] = "oracle"

    def fit(self, training: Training) -> Model:
        # A simulation never comes here: it hands the true values to the fitter ready-made.
        raise InputError(_NO_MECHANISM)

    def check(self, columns: Sequence[Column], binary: bool) -> None:
        raise InputError(_NO_MECHANISM)
