"""What a column of a numeric matrix stands for."""

from typing import NamedTuple


class Column(NamedTuple):
    """A numeric variable, or the indicator of one level of a text variable."""

    variable: str
    level: str | None = None

    def __str__(self) -> str:
        return self.variable if self.level is None else f"{self.variable}[{self.level}]"
