"""Reading a CSV file as people save it."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from sltmle.errors import InputError
from sltmle.tables.cells import JOINT, Cells, is_number, typed_columns, unpack

MAX_BYTES = 500_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 20_000_000

_SEPARATORS = "\t;,|"
#: What R, pandas and readr call a first column of row labels, or leave it without.
_INDEX_NAMES = ("", "Unnamed: 0", "...1")
_CELLS_AT_ONCE = 100_000

_Row = tuple[int, list[str]]


def read_table(path: str | Path) -> pd.DataFrame:
    """The file's columns, as floats or text with NaN where missing, indexed by line number.

    A column that cannot safely be read as numbers stays text, and is refused only if it is used.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"a data file may have {MAX_BYTES // 10**6} MB")
        with path.open(encoding="utf-8-sig", newline="") as file:
            return _table(file)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _table(file: TextIO) -> pd.DataFrame:
    top = []
    for text in file:
        top.append(text)
        if text.strip(f'{_SEPARATORS}" \r\n'):
            break
    separator = _separator(top[-1] if top else "")
    rows = _rows(chain(top, file), separator)
    line, header = next(rows, (0, []))
    if not header:
        raise InputError("the file is empty")
    names = _names(header, line)
    lines, cells = _body(rows, len(names), line)
    if len(names) == 1:
        _check_single_column(lines, unpack(cells[0]), line)
    columns = {}
    for position, name in enumerate(names):
        if position == 0 and name in _INDEX_NAMES:
            continue
        if name:
            columns[name] = cells[position]
        elif any(unpack(cells[position])):
            raise InputError(
                f"column {position + 1} has no name on line {line}; the first line must name "
                "every column, with no title above it"
            )
    return pd.DataFrame(typed_columns(columns, separator), index=pd.Index(lines, name="line"))


def _separator(header: str) -> str:
    """The first separator that the header holds outside quotes: names may hold the later ones."""
    unquoted = "".join(header.split('"')[::2])
    # In a file of one column, a comma can only be a decimal mark.
    return next((separator for separator in _SEPARATORS if separator in unquoted), "\t")


def _rows(lines: Iterator[str], separator: str) -> Iterator[_Row]:
    """Each row that is not blank, with the line on which it starts."""
    reader = csv.reader(
        map(_text_only, lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has a quote that is not closed properly ({error})") from None


def _text_only(line: str) -> str:
    if JOINT in line:
        raise InputError("it holds NUL bytes, so it is not UTF-8 text; save it as 'CSV UTF-8'")
    return line


def _names(header: list[str], line: int) -> list[str]:
    names = [name.strip() for name in header]
    if len(names) > MAX_COLUMNS:
        raise InputError(f"a data file may have {MAX_COLUMNS:,} columns")
    # pandas numbers the columns that have no names from 0, which no row of data is likely to do.
    named = [name for name in names if name]
    counted = named == [str(position) for position in range(len(named))]
    if all(is_number(name.replace(",", ".")) for name in named) and not counted:
        raise InputError(f"line {line} holds numbers; the first line must name the columns")
    name, count = Counter(named).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} columns are named {name!r} on line {line}; rename all but one")
    return names


def _check_single_column(lines: list[int], cells: list[str], header_line: int) -> None:
    divided = [cell for cell in cells if "," in cell or ";" in cell]
    if 2 * len(divided) > len(cells) and not is_number(divided[0].replace(",", ".")):
        raise InputError(
            f"most lines have several values but line {header_line} has one; the first line must "
            "name the columns, with no title above it"
        )
    for gap in np.flatnonzero(np.diff(lines) > 1)[:1]:
        raise InputError(
            f"line {lines[gap] + 1} is blank, which in a file of one column may be a missing "
            "value; fill it in or remove it"
        )


def _body(rows: Iterator[_Row], width: int, header_line: int) -> tuple[list[int], list[Cells]]:
    """The line of each row, and the cells of each column."""
    lines: list[int] = []
    blocks = []
    while block := list(islice(rows, _CELLS_AT_ONCE // width)):
        for line, row in block:
            if len(row) != width:
                raise InputError(
                    f"line {line} has {len(row)} values but line {header_line} has {width}. The "
                    "first line must name the columns, with no title above it, and a value that "
                    "holds the separator must be in quotes"
                )
            lines.append(line)
        if len(lines) > MAX_ROWS or len(lines) * width > MAX_CELLS:
            raise InputError(f"a data file may have {MAX_ROWS:,} rows and {MAX_CELLS:,} values")
        blocks.append([JOINT.join(cells) for cells in zip(*(row for _, row in block), strict=True)])
    if not blocks:
        raise InputError("there are no rows below the column names")
    return lines, [JOINT.join(pieces) for pieces in zip(*blocks, strict=True)]
