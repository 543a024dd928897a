"""What the benchmarks share: timing, calling R, and printing a table."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of several calls; the first may hold imports and compilation."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def rscript(script: str, *arguments: object) -> str:
    """Run a script of benchmarks/r on one thread, and give what it printed."""
    command = [os.environ.get("RSCRIPT", "Rscript"), Path(__file__).parent / "r" / script]
    return subprocess.run(
        [str(word) for word in (*command, *arguments)],
        env=os.environ | ONE_THREAD,
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it has been measured."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
