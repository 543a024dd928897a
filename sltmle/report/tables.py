"""The one place where tables become text: for a terminal, as CSV and as Markdown."""

import re
import shutil
import textwrap
from itertools import zip_longest

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from rich.cells import cell_len

#: A spreadsheet runs a cell that starts with one of these. The apostrophe that guards such a cell
#: is itself among them, so that the guard can be taken off again without doubt.
_RISKY_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")
_GAP = "  "
_NARROWEST_TEXT = 12


def render_table(frame: pd.DataFrame, format: str = "table") -> str:
    """`frame` without its index as `table`, `csv` or `markdown`, ending in a newline.

    Only CSV keeps full precision. Cells that are already text are shown as they are.
    """
    return {"table": _for_terminal, "csv": to_csv, "markdown": _as_markdown}[format](frame)


def to_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """CSV that R, pandas and a spreadsheet all read: full precision, TRUE and FALSE, inert text."""
    safe = {_guarded(name): _csv_column(column) for name, column in frame.items()}
    return pd.DataFrame(safe).to_csv(index=False, header=header, lineterminator="\n")


def unguarded(text: str) -> str:
    """A cell of `to_csv` as it was before it was made safe for spreadsheets."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_RISKY_STARTS) else text


def printable(text: str) -> str:
    """`text` on one line and without the control codes that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def paragraphs(*lines: str) -> str:
    """Each line folded to the screen's width, and ended."""
    return "".join(f"{textwrap.fill(printable(line), screen_width())}\n" for line in lines)


def screen_width() -> int:
    """The terminal's width, and 100 where there is none or it is narrower."""
    return max(100, shutil.get_terminal_size((100, 24)).columns)


def shown(value: object) -> str:
    """One cell for people to read: four significant digits, and nothing for a missing value."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if value is None or value is pd.NA:
        return ""
    if isinstance(value, float):
        if np.isnan(value):
            return ""
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return printable(str(value))


def holds_numbers(cells: list[str]) -> bool:
    """Whether a column reads as numbers, such as `-0.02`, `<0.001`, `95.1% (0.7)` or `2 min`."""
    return all(re.fullmatch(r"[-+<>\d.,e%() ]*( s| min| h)?|-?inf", cell) for cell in cells)


def _guarded(value: object) -> object:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, str) and value.startswith(_RISKY_STARTS):
        value = f"'{value}"
    # The csv module leaves a lone carriage return unquoted, and readers take it for a row's end.
    return value.replace("\r", " ") if isinstance(value, str) else value


def _csv_column(column: "pd.Series[float]") -> "pd.Series[float]":
    if is_numeric_dtype(column) and not is_bool_dtype(column):
        return column
    return pd.Series([_guarded(value) for value in column.tolist()], column.index, dtype=object)


def shown_columns(frame: pd.DataFrame) -> list[list[str]]:
    return [[shown(cell) for cell in (name, *column.tolist())] for name, column in frame.items()]


def _as_markdown(frame: pd.DataFrame) -> str:
    columns = []
    for cells in shown_columns(frame):
        # An underscore inside a word, as in `mean_se`, is no emphasis.
        markup = r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])"
        name, *values = (re.sub(markup, r"\\\g<0>", cell) for cell in cells)
        columns.append([name, "---:" if holds_numbers(cells[1:]) else "---", *values])
    return "".join(f"| {' | '.join(row)} |\n" for row in zip(*columns, strict=True))


def _for_terminal(frame: pd.DataFrame) -> str:
    columns = shown_columns(frame)
    numeric = [holds_numbers(cells[1:]) for cells in columns]
    widths = _fitted_widths(columns, numeric)
    header, *body = zip(*columns, strict=True)
    lines = []
    for row in (header, tuple("-" * width for width in widths), *body):
        folded = [
            textwrap.wrap(cell, width) if len(cell) > width else [cell]
            for cell, width in zip(row, widths, strict=True)
        ]
        for pieces in zip_longest(*folded, fillvalue=""):
            lines.append(_GAP.join(map(_padded, pieces, widths, numeric)).rstrip())
    return "\n".join(lines) + "\n"


def _padded(cell: str, width: int, to_the_right: bool) -> str:
    space = " " * (width - cell_len(cell))
    return space + cell if to_the_right else cell + space


def _fitted_widths(columns: list[list[str]], numeric: list[bool]) -> list[int]:
    """Narrow the widest text until the table fits. Text then folds; numbers never do."""
    widths = [max(map(cell_len, cells)) for cells in columns]
    text = [index for index, is_numeric in enumerate(numeric) if not is_numeric]
    excess = sum(widths) + len(_GAP) * (len(widths) - 1) - screen_width()
    for _ in range(excess if text else 0):
        widest = max(text, key=widths.__getitem__)
        if widths[widest] > _NARROWEST_TEXT:
            widths[widest] -= 1
    return widths
