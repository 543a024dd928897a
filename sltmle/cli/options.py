"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class Format(StrEnum):
    table = "table"
    csv = "csv"
    markdown = "markdown"


FormatOption = Annotated[
    Format, typer.Option("--format", help="csv and markdown print one table and nothing else.")
]


def comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
