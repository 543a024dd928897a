"""`sltmle.run`: carry out the studies that some configs describe."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from sltmle.errors import InputError, SltmleError
from sltmle.runner.changes import name_clash, same_study
from sltmle.runner.durations import parse_duration
from sltmle.runner.progress import Log
from sltmle.runner.session import Outcome, Session
from sltmle.runner.stopping import Stop
from sltmle.study.plan import Plan, load_plan

MOST_WORKERS = 1_024


class Failures:
    """Lets the other configs of a call go on when one fails."""

    def __init__(self, total: int, log: Log) -> None:
        self._total, self._log = total, log
        self._errors: dict[Path, SltmleError] = {}

    def add(self, config: Path, error: SltmleError) -> None:
        if self._total == 1:
            raise error
        self._log.error(f"error: {error}")
        self._errors[config] = error

    def raise_if_any(self) -> None:
        if self._errors:
            # Of the kind with the lowest exit code: a busy study must not hide a failed one.
            gravest = min(self._errors.values(), key=lambda error: error.exit_code)
            names = ", ".join(map(str, self._errors))
            message = f"{len(self._errors)} of {self._total} configs did not go through: {names}"
            raise type(gravest)(message) from gravest


def run(
    configs: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    results: str | PathLike[str] = "results",
    replicates: int | None = None,
    workers: int | None = None,
    time_limit: str | float | None = None,
    restart: bool = False,
    scheduler: str | None = None,
    quiet: bool = False,
) -> list[Outcome]:
    """Compute whatever the record of each config's study lacks, and export its files.

    `configs` is one path or several, which run in turn. `replicates` stands in for each config's
    own count. `workers` defaults to the cores that this process may use; `scheduler` is the address
    of a Dask cluster to use instead. `time_limit` is in seconds or like "6h", for the whole call.
    `restart` first moves a study's results aside.

    Returns an `Outcome` for each study that was reached. Raises `SltmleError` if a study failed,
    after trying the others, and `KeyboardInterrupt` after a signal, once the files are exported.
    """
    given = [configs] if isinstance(configs, str | PathLike) else configs
    paths = [Path(config) for config in given]
    check_workers(workers)
    if workers is not None and scheduler is not None:
        raise InputError("--workers is for this machine; with --scheduler, the cluster decides")
    stop = Stop(None if time_limit is None else parse_duration(time_limit))
    log = Log(quiet)
    session = Session(Path(results), workers, scheduler, restart, stop, log)
    failures = Failures(len(paths), log)
    outcomes: list[Outcome] = []
    with stop.listening():
        for path, plan in load_plans(paths, replicates, failures):
            if stop.overtime >= 0 and any(outcome.computed or outcome.left for outcome in outcomes):
                log.say(f"{plan.name}: not reached within the time limit")
                continue
            try:
                outcomes.append(session.run(plan))
            except SltmleError as error:
                failures.add(path, error)
            stop.raise_if_signalled()
    failures.raise_if_any()
    return outcomes


def check_workers(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS:,}, not {workers}")


def load_plans(
    paths: list[Path], replicates: int | None, failures: Failures
) -> list[tuple[Path, Plan]]:
    """Every config is read first, so that a mistake in the last shows now and not in an hour."""
    plans: dict[str, tuple[Path, Plan]] = {}
    for path in paths:
        try:
            plan = load_plan(path, replicates)
            _, first = plans.setdefault(plan.name, (path, plan))
            if not same_study(plan, first):
                raise name_clash(plan, first)
            if plan.replicates > first.replicates:
                plans[plan.name] = (path, plan)
        except SltmleError as error:
            failures.add(path, error)
    return list(plans.values())
