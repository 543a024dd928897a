"""Deciding which of a file's columns are numbers, and with which decimal mark."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sltmle.arrays import Vector

#: Text without spaces round it, in NumPy's strings of any length.
Cells = NDArray[Any]

#: `None` is not here: it is a level of many a variable.
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", ".")

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
#: The mark in 1,234 or 1.234 may as well separate thousands.
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class _Reading(NamedTuple):
    numbers: Vector
    #: Empty for whole numbers.
    mark: str
    #: Some cell, such as 0.5, shows that the mark is a decimal one.
    certain: bool


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def typed_columns(columns: Mapping[str, Cells], separator: str) -> dict[str, NDArray[Any]]:
    """Each column as floats, or as text where it is not numbers or could be read in two ways."""
    readings = {name: _read_numbers(cells) for name, cells in columns.items()}
    marks = {reading.mark for reading in readings.values() if reading and reading.certain}
    if not marks and separator != ";":
        marks = {"."}
    typed: dict[str, NDArray[Any]] = {}
    for name, cells in columns.items():
        reading = readings[name]
        if reading and (
            not reading.mark or marks == {reading.mark} or (reading.mark == "." and reading.certain)
        ):
            typed[name] = reading.numbers
        else:
            typed[name] = cells.astype(object)
            typed[name][np.isin(cells, MISSING)] = None
    return typed


def _read_numbers(cells: Cells) -> _Reading | None:
    # Python would read the code 1_2 as twelve.
    if _holding(cells, "_").size:
        return None
    numbers, mark = _floats(cells), "."
    if numbers is None:
        cells = np.where(np.isin(cells, MISSING), "nan", cells)
        cells = np.strings.replace(cells, "\N{MINUS SIGN}", "-")
        mark = "." if _holding(cells, ".").size else ","
        numbers = _floats(np.strings.replace(cells, mark, "."))
    if numbers is None:
        return None
    marked = _holding(cells, mark)
    certain = not all(_MAYBE_THOUSANDS.fullmatch(cells[row]) for row in marked)
    return _Reading(numbers, mark if marked.size else "", certain)


def _floats(cells: Cells) -> Vector | None:
    try:
        with np.errstate(over="ignore"):
            return cells.astype(float)
    except ValueError:
        return None


def _holding(cells: Cells, character: str) -> NDArray[np.intp]:
    return np.flatnonzero(np.strings.find(cells, character) >= 0)
