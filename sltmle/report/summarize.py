"""Summarize studies: the function behind `sltmle summarize`."""

import math
import os
from pathlib import Path

from sltmle.errors import InputError
from sltmle.report.sources import find_sources, read_sources
from sltmle.report.summary import Summary, build_summary


def summarize(
    *paths: str | os.PathLike[str],
    truth: float | None = None,
    level: float | None = None,
    against: str | None = None,
) -> Summary:
    """Measure and diagnose the results at `paths`, by default `results`. Nothing is written.

    A path is a study, a folder of studies, exported CSV files, or results made elsewhere. `truth`
    and `level` say what the last do not say themselves. Every library is compared with the
    library `against`, by default its study's first.

    The summary's `table` is a data frame with the columns of summary.csv.
    """
    if truth is not None and not math.isfinite(truth):
        raise InputError(f"the truth should be a finite number, found {truth}")
    if level is not None and not 0 < level < 1:
        raise InputError(f"the level should lie between 0 and 1, such as 0.95; found {level:g}")
    try:
        sources = find_sources(map(Path, paths or ["results"]))
        return build_summary(read_sources(sources, truth, level), against)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
