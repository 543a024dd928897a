"""Deciding which of a file's columns are numbers, and with which decimal mark."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sltmle.arrays import Vector

#: A column's cells in one string, with `JOINT` between them: a string for each is far larger.
Cells = str
JOINT = "\0"

#: `None` is not here: it is a level of many a variable.
MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "."}

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
#: The mark in 1,234 or 1.234 may as well separate thousands.
_MAYBE_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")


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
            typed[name] = np.array([None if x in MISSING else x for x in unpack(cells)], object)
    return typed


def unpack(column: Cells) -> list[str]:
    return [cell.strip() for cell in column.split(JOINT)]


def _read_numbers(column: Cells) -> _Reading | None:
    # Python would read the code 1_2 as twelve.
    if "_" in column:
        return None
    numbers, mark = _floats(column), "."
    if numbers is None:
        column = JOINT.join("nan" if cell in MISSING else cell for cell in unpack(column))
        column = column.replace("\N{MINUS SIGN}", "-")
        mark = "." if "." in column else ","
        numbers = _floats(column.replace(mark, "."))
    if numbers is None:
        return None
    if mark not in column:
        return _Reading(numbers, "", certain=False)
    marked = (cell for cell in column.split(JOINT) if mark in cell)
    return _Reading(numbers, mark, not all(map(_MAYBE_THOUSANDS.fullmatch, marked)))


def _floats(column: Cells) -> Vector | None:
    try:
        return np.fromiter(map(float, column.split(JOINT)), float)
    except ValueError:
        return None
