"""A summary as plain text: each study's tables, then its verdicts."""

import textwrap
from collections.abc import Iterator

from sltmle.report.summary import Row, StudySummary, Summary
from sltmle.report.tables import printable, render_table
from sltmle.report.views import comparison_table, coverage_table, settings

RERUN_HINT = (
    "A changed library needs a new name, and changed data a new study name or --restart; "
    "the results so far are kept either way."
)


def as_text(summary: Summary, compared: bool) -> str:
    """With `compared`, the paired comparisons stand below each table."""
    blocks = [block for study in summary.studies for block in _study(study, compared)]
    if any(row.diagnosis.changes for row in summary.rows):
        blocks.append(_paragraph(RERUN_HINT))
    return "\n".join(blocks)


def _study(study: StudySummary, compared: bool) -> Iterator[str]:
    for heading, rows in settings(study).items():
        yield _paragraph(f"{study.results.name}: {heading}") + render_table(coverage_table(rows))
        if compared and not (comparisons := comparison_table(rows)).empty:
            yield render_table(comparisons)
    if study.notes:
        yield "".join(map(_paragraph, study.notes))
    if calm := [row for row in study.rows if not row.diagnosis.explanation]:
        yield "".join(map(_verdict, calm))
    yield from (_verdict(row) for row in study.rows if row.diagnosis.explanation)


def _verdict(row: Row) -> str:
    diagnosis = row.diagnosis
    points = filter(None, (*diagnosis.explanation, diagnosis.advice))
    headline = _paragraph(f"{row.label}: {diagnosis.headline}", later="    ")
    return headline + "".join(_paragraph(point, "  - ", "    ") for point in points)


def _paragraph(text: str, first: str = "", later: str = "") -> str:
    filled = textwrap.fill(
        printable(text), 100, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
    return f"{filled}\n"
