"""One column of a data frame, checked: finite numbers, or the levels of a category."""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sltmle.arrays import Indices, Vector
from sltmle.errors import InputError, unknown
from sltmle.tables.cells import is_number

MAX_LEVELS = 200

_LOGICAL_WORDS = {"false": 0.0, "true": 1.0, "no": 0.0, "yes": 1.0}
_LOGICAL_SPELLINGS = _LOGICAL_WORDS | {"f": 0.0, "t": 1.0, "n": 0.0, "y": 1.0, "0": 0.0, "1": 1.0}
_DRESSED_NUMBER = re.compile(r"[-+(]*[$€£¥]?\s?[-+]?[.,]?\d[\d.,'\u2019\s]*[%$€£¥]?\)?-?")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?")


class Category(NamedTuple):
    """Text, as the position of each row's value among the levels that occur."""

    levels: tuple[str, ...]
    codes: Indices

    def logical(self) -> Vector | None:
        """0 and 1, if the levels are words such as yes and no."""
        words = [level.casefold() for level in self.levels]
        found = set(words)
        # Letters alone, such as F and N, may stand for anything unless they make a pair.
        plain = found <= {"f", "t"} or found <= {"n", "y"} or not found.isdisjoint(_LOGICAL_WORDS)
        if not (plain and found <= _LOGICAL_SPELLINGS.keys()):
            return None
        return np.array([_LOGICAL_SPELLINGS[word] for word in words])[self.codes]


def read_column(frame: pd.DataFrame, name: str) -> Vector | Category:
    """The column `name`. A missing or infinite value is refused."""
    column = _column(frame, name)
    missing = np.flatnonzero(column.isna().to_numpy())
    if missing.size:
        others = f", and so are {missing.size - 1:,} more" if missing.size > 1 else ""
        raise InputError(
            f"{place(frame, name, missing[0])}: the value is missing (empty, NA or the like)"
            f"{others}; fill in or remove such rows, or rename the level if NA is one"
        )
    if column.dtype.kind in "mMc":
        raise InputError(f"column {name!r} holds {column.dtype} values; turn them into numbers")
    if column.dtype.kind not in "biuf":
        return _category(column)
    numbers = column.to_numpy(dtype=float)
    infinite = np.flatnonzero(np.isinf(numbers))
    if infinite.size:
        raise InputError(f"{place(frame, name, infinite[0])}: the value is infinite")
    return numbers


def learn_column(frame: pd.DataFrame, name: str) -> Vector | Category:
    """As `read_column`, but text that does not look like a category is refused too."""
    values = read_column(frame, name)
    declared = isinstance(frame[name].dtype, pd.CategoricalDtype)
    if isinstance(values, Category) and not declared and values.logical() is None:
        _refuse_spoilt_numbers(frame, name, values)
        _refuse_ids(name, values)
        refuse_near_duplicates(frame, name, values)
    return values


def place(frame: pd.DataFrame, name: str, position: int | np.integer[Any]) -> str:
    """A cell, in the words of a message."""
    word = "line" if frame.index.name == "line" else "row"
    return f"column {name!r}, {word} {frame.index[int(position)]}"


def label(value: object) -> str:
    """A value as the name of a level, in which 1 and 1.0 are the same."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return unicodedata.normalize("NFC", str(value).strip())


def first_row(category: Category, flagged: list[bool]) -> tuple[int, str]:
    """The position and the text of the first row whose level is flagged."""
    row = int(np.argmax(np.array(flagged)[category.codes]))
    return row, category.levels[category.codes[row]]


def _column(frame: pd.DataFrame, name: str) -> "pd.Series[Any]":
    if name not in frame.columns:
        raise InputError(unknown("column", name, map(str, frame.columns)))
    column = frame[name]
    if column.ndim > 1:
        raise InputError(f"several columns are named {name!r}; rename all but one")
    return column.infer_objects()


def _category(column: "pd.Series[Any]") -> Category:
    ordered = isinstance(column.dtype, pd.CategoricalDtype)
    codes: NDArray[Any]
    codes, found = pd.factorize(column, sort=ordered)
    labels = [label(value) for value in found]
    levels = list(dict.fromkeys(labels))
    if not ordered:
        # R orders levels without regard to case.
        levels.sort(key=lambda level: (level.casefold(), level.swapcase()))
    position = {level: index for index, level in enumerate(levels)}
    return Category(tuple(levels), np.array([position[text] for text in labels], np.int64)[codes])


def _refuse_spoilt_numbers(frame: pd.DataFrame, name: str, category: Category) -> None:
    """Numbers that were read as text must not turn into indicators unnoticed."""
    plain = np.array([is_number(level) for level in category.levels], dtype=bool)
    dates = [_DATE.fullmatch(level) is not None for level in category.levels]
    if dates and all(dates):
        raise InputError(
            f"column {name!r} holds dates such as {category.levels[0]!r}; turn them into numbers"
        )
    numeric = plain | np.array([bool(_DRESSED_NUMBER.fullmatch(x)) for x in category.levels], bool)
    if not numeric.any() or (numeric.mean() < 0.5 and numeric[category.codes].mean() < 0.5):
        return
    if not numeric.all():
        row, text = first_row(category, list(~numeric))
        raise InputError(
            f"{place(frame, name, row)}: {text[:40]!r} is not a number, though most of the column "
            "is. Correct it or, if the column is a category, start every level with a letter"
        )
    doubtful = list(~plain) if not plain.all() else ["." in level for level in category.levels]
    if any(doubtful):
        row, text = first_row(category, doubtful)
        raise InputError(
            f"{place(frame, name, row)}: {text[:40]!r} cannot safely be read as a number; write "
            "numbers with no thousands separator or unit, and with one decimal mark throughout"
        )


def _refuse_ids(name: str, category: Category) -> None:
    count, rows = len(category.levels), len(category.codes)
    if count > min(MAX_LEVELS, max(rows // 2, 5)):
        raise InputError(
            f"column {name!r} has {count:,} different texts in {rows:,} rows, such as "
            f"{category.levels[0][:40]!r}: too many for a category. Leave it out if it is an id, "
            "or else merge levels or write it as plain numbers"
        )


def refuse_near_duplicates(frame: pd.DataFrame, name: str, category: Category) -> None:
    """North and north are most likely one level, but Aa and aa are two: only the user knows."""
    spellings: dict[str, str] = {}
    for code in np.argsort(-np.bincount(category.codes), kind="stable"):
        level = category.levels[code]
        key = "".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".,;")
        if spellings.setdefault(key, level) != level:
            raise InputError(
                f"{place(frame, name, np.argmax(category.codes == code))}: {level!r} is nearly "
                f"the level {spellings[key]!r}; spell them alike or, if they differ, further apart"
            )
