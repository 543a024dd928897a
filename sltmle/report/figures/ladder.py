"""The layout of figures with one labelled line for each item, under headings."""

from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from matplotlib.axes import Axes

from sltmle.report.figures.canvas import LINE_HEIGHT, RULE, WIDTH, Canvas, folded, text_width

Item = TypeVar("Item")

#: As many as fit on a page.
LINES_A_SHEET = 42
_WIDEST_LABEL = 2.4
_TOP, _BOTTOM, _GAP = 0.28, 0.45, 0.3


class Rung(NamedTuple, Generic[Item]):
    heading: str
    label: str
    item: Item


def sheets(rungs: Sequence[Rung[Item]]) -> Iterator[list[Rung[Item]]]:
    """Break before a heading, unless what stands under one is longer than a sheet."""
    groups: dict[str, list[Rung[Item]]] = {}
    for rung in rungs:
        groups.setdefault(rung.heading, []).append(rung)
    sheet: list[Rung[Item]] = []
    for group in groups.values():
        for start in range(0, len(group), LINES_A_SHEET):
            piece = group[start : start + LINES_A_SHEET]
            lines = len(sheet) + len({rung.heading for rung in sheet})
            if sheet and lines + len(piece) > LINES_A_SHEET:
                yield sheet
                sheet = []
            sheet += piece
    if sheet:
        yield sheet


class Ladder:
    """Labels on the left, and beside them axes whose y is inches from the top of the figure."""

    def __init__(self, rungs: Sequence[Rung[Item]], right: float = 0.2) -> None:
        labels = [folded(rung.label, _WIDEST_LABEL) for rung in rungs]
        self.left = max(text_width(line) for lines in labels for line in lines) + 0.3
        self.right = WIDTH - right
        texts: list[tuple[float, float, list[str], bool]] = []
        heights, y = [], _TOP + 0.04
        for position, (rung, lines) in enumerate(zip(rungs, labels, strict=True)):
            if rung.heading and (position == 0 or rung.heading != rungs[position - 1].heading):
                heading = folded(rung.heading, WIDTH - 0.2, bold=True)
                texts.append((0.05, y + 0.05 + LINE_HEIGHT * len(heading) / 2, heading, True))
                y += 0.07 + LINE_HEIGHT * len(heading)
            step = LINE_HEIGHT * len(lines) + (0.04 if len(rungs) > 12 else 0.12)
            heights.append(y + step / 2)
            texts.append((0.17, y + step / 2, lines, False))
            y += step
        self.heights, self.bottom = np.array(heights), y + 0.04
        self.canvas = Canvas(self.bottom + _BOTTOM)
        for x, middle, lines, bold in texts:
            self.canvas.text(x, middle, "\n".join(lines), bold=bold)
            if bold:
                # A heading may run across the axes, whose lines must not strike it through.
                self.canvas.figure.texts[-1].set_bbox({"fc": "white", "ec": "none", "pad": 1})

    def panels(self, titles: Sequence[str]) -> list[Axes]:
        width = (self.right - self.left + _GAP) / len(titles) - _GAP
        panels = []
        for position, title in enumerate(titles):
            left = self.left + position * (width + _GAP)
            axes = self.canvas.axes(left, _TOP, width, self.bottom - _TOP)
            axes.set(ylim=(self.bottom, _TOP), yticks=[], xlabel=title)
            axes.spines["left"].set_visible(False)
            across = axes.get_yaxis_transform()
            axes.hlines(self.heights, 0, 1, color=RULE, lw=0.5, zorder=1, transform=across)
            panels.append(axes)
        return panels
