"""`sltmle status`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sltmle.cli.options import Format, FormatOption


def status(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A results folder, or one study in it.")
    ] = Path("results"),
    format: FormatOption = Format.table,
) -> None:
    """Show what is done, failed and left of each study, and whether it is running.

    \b
    Examples:
      sltmle status
      sltmle status /data/results --format csv
    """
    from sltmle.runner.status import Status

    found = Status(folder)
    sys.stdout.write(found.text(format))
    for line in (*found.notes, *(f"error: {error}" for error in found.errors)):
        print(line, file=sys.stderr)
    if found.errors:
        raise typer.Exit(found.errors[0].exit_code)
