"""What a run says while it works: a bar on a terminal, and a few dated lines in a log."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from sltmle.report.wording import duration

#: A log's lines come ever further apart, so that a minute's run and a night's both have a few.
FIRST_GAP_SECONDS = 5.0
LONGEST_GAP_SECONDS = 3_600.0


class Log:
    """Messages on standard error."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._on_terminal = sys.stderr is not None and sys.stderr.isatty()

    def say(self, message: str) -> None:
        if not self._quiet:
            self.error(message)

    def error(self, message: str) -> None:
        stamp = "" if self._on_terminal else f"{datetime.now():%Y-%m-%d %H:%M:%S} "
        # A log on a full disk, or a closed pipe, is no reason to give up the study.
        with suppress(OSError):
            for line in message.splitlines():
                print(
                    stamp + re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line), file=sys.stderr, flush=True
                )

    @contextmanager
    def progress(self, name: str, done: int, total: int) -> Iterator[Callable[[int], None]]:
        """Gives the function to call with each count of newly finished replicates."""
        pace = _Pace(done, total)
        if self._on_terminal and not self._quiet:
            with _bar(name, pace) as advance:
                yield advance
        else:
            yield _Lines(name, pace, self).advance


class _Pace:
    def __init__(self, done: int, total: int) -> None:
        self.done = self._done_before = done
        self.total = total
        self._started = self._last_result = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def advance(self, count: int) -> None:
        if count:
            self.done += count
            self._last_result = time.monotonic()

    def __str__(self) -> str:
        text = f"{self.done:,} of {self.total:,} ({self.done * 100 // self.total}%)"
        if self._done_before < self.done < self.total:
            each = (self._last_result - self._started) / (self.done - self._done_before)
            text += f", about {duration(max(1, each * (self.total - self.done)))} left"
        return text


class _Lines:
    def __init__(self, name: str, pace: _Pace, log: Log) -> None:
        self._name, self._pace, self._log = name, pace, log
        self._due = FIRST_GAP_SECONDS

    def advance(self, count: int) -> None:
        pace = self._pace
        pace.advance(count)
        if count and pace.elapsed >= self._due and pace.done < pace.total:
            self._log.say(f"{self._name}: {pace}")
            self._due = pace.elapsed + min(pace.elapsed, LONGEST_GAP_SECONDS)


@contextmanager
def _bar(name: str, pace: _Pace) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TimeElapsedColumn(), TextColumn("{task.fields[pace]}"))
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2)
    task = bar.add_task(name, total=pace.total, completed=pace.done, pace=pace)

    def advance(count: int) -> None:
        pace.advance(count)
        bar.advance(task, count)

    bar.start()
    try:
        yield advance
    finally:
        # After a hang-up there is no terminal to tidy.
        with suppress(OSError):
            bar.stop()
