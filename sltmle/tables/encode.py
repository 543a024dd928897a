"""From a data frame's columns to the numbers that learners see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from sltmle.arrays import Indices, Matrix, Vector
from sltmle.errors import InputError, unknown
from sltmle.tables.cells import is_number
from sltmle.tables.column import Column, indicator_columns
from sltmle.tables.values import Category, first_row, label, learn_column, place, read_column

#: Levels that mean 0 even where they sort last, as `placebo` does after `drug`.
_REFERENCE_LEVELS = frozenset(
    {"control", "none", "placebo", "sham", "unexposed", "untreated", "unvaccinated", "usual care"}
)


@dataclass(frozen=True)
class Encoding:
    """Numbers as they are, yes and no as 1 and 0, and text as indicators less the first level."""

    #: Each variable's levels; none for a number.
    levels: dict[str, tuple[str, ...]]

    @classmethod
    def learn(cls, frame: pd.DataFrame, names: Sequence[str]) -> Self:
        levels: dict[str, tuple[str, ...]] = {}
        for name in names:
            if name in levels:
                raise InputError(f"column {name!r} is listed twice")
            values = learn_column(frame, name)
            levels[name] = ()
            if isinstance(values, Category) and values.logical() is None:
                levels[name] = values.levels
        return cls(levels)

    @property
    def columns(self) -> tuple[Column, ...]:
        return indicator_columns(self.levels)

    def matrix(self, frame: pd.DataFrame) -> Matrix:
        """The rows of `frame`, which may be new data, under `columns`."""
        matrix = np.empty((len(frame), len(self.columns)))
        start = 0
        for name, levels in self.levels.items():
            if levels:
                block = _codes(frame, name, levels)[:, None] == np.arange(1, len(levels))
            else:
                block = _numbers(frame, name)[:, None]
            matrix[:, start : start + block.shape[1]] = block
            start += block.shape[1]
        return matrix


class Response(NamedTuple):
    values: Vector
    binary: bool
    #: Of a binary column: the value that counts as 0, and the one that counts as 1.
    levels: tuple[str, str] | None


def encode_response(frame: pd.DataFrame, name: str, one: object = None) -> Response:
    """An outcome or a treatment. With two values it is binary, and the level `one` counts as 1:
    by default the later, unless that is a word such as `placebo`."""
    return _oriented(_in_sort_order(frame, name), name, one)


def _oriented(response: Response, column: str, one: object) -> Response:
    if response.levels is None:
        if one is not None:
            raise InputError(f"column {column!r} has more than two values, so none counts as 1")
        return response
    first, second = response.levels
    if one is None:
        swap = second.lower() in _REFERENCE_LEVELS and first.lower() not in _REFERENCE_LEVELS
    elif label(one) in response.levels:
        swap = label(one) == first
    else:
        raise InputError(f"column {column!r}: {unknown('level', label(one), response.levels)}")
    return Response(1 - response.values, True, (second, first)) if swap else response


def _in_sort_order(frame: pd.DataFrame, name: str) -> Response:
    values = learn_column(frame, name)
    if isinstance(values, Category):
        logical = values.logical()
        numbers = values.codes.astype(float) if logical is None else logical
    else:
        numbers = values
    distinct, rows = np.unique(numbers, return_index=True)
    labels = [label(frame[name].iloc[row]) for row in rows[:5]]
    if len(distinct) < 2:
        found = f"is {labels[0]} in every row" if labels else "has no rows"
        raise InputError(f"column {name!r} {found}, so there is nothing to learn")
    if len(distinct) == 2:
        return Response((numbers == distinct[1]).astype(float), True, (labels[0], labels[1]))
    if isinstance(values, Category):
        raise InputError(
            f"column {name!r} must hold numbers or two levels, but it has {len(distinct)}: "
            f"{', '.join(map(repr, labels))}{', ...' * (len(distinct) > len(labels))}"
        )
    return Response(numbers, False, None)


def _numbers(frame: pd.DataFrame, name: str) -> Vector:
    values = read_column(frame, name)
    if not isinstance(values, Category):
        return values
    if (logical := values.logical()) is not None:
        return logical
    row, text = first_row(values, [not is_number(level) for level in values.levels])
    raise InputError(f"{place(frame, name, row)}: expected a number, found the text {text[:40]!r}")


def _codes(frame: pd.DataFrame, name: str, levels: tuple[str, ...]) -> Indices:
    values = read_column(frame, name)
    if not isinstance(values, Category):
        distinct, codes = np.unique(values, return_inverse=True)
        values = Category(tuple(map(label, distinct.tolist())), codes)
    position = {level: index for index, level in enumerate(levels)}
    unseen = [level not in position for level in values.levels]
    if any(unseen):
        row, text = first_row(values, unseen)
        raise InputError(
            f"{place(frame, name, row)}: not in the training data: {unknown('level', text, levels)}"
        )
    return np.array([position[level] for level in values.levels], np.int64)[values.codes]
