"""What a column of a numeric matrix stands for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Column(NamedTuple):
    """A numeric variable, or the indicator of one level of a text variable."""

    variable: str
    level: str | None = None

    def __str__(self) -> str:
        return self.variable if self.level is None else f"{self.variable}[{self.level}]"


def indicator_columns(levels: Mapping[str, Sequence[str]]) -> tuple[Column, ...]:
    """One column for a variable without levels, and otherwise one for each level but the first."""
    columns: list[Column] = []
    for variable, own in levels.items():
        columns += [Column(variable, level) for level in own[1:]] if own else [Column(variable)]
    return tuple(columns)
