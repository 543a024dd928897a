"""`sltmle run`."""

from pathlib import Path
from typing import Annotated

import typer

Configs = Annotated[list[Path], typer.Argument(metavar="CONFIG...", help="YAML study files.")]
Results = Annotated[Path, typer.Option(metavar="DIR", help="Holds a folder for each study.")]
Replicates = Annotated[
    int | None, typer.Option(metavar="N", help="In place of the config's count.")
]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Processes.  [default: the usable cores]")
]


def run(
    configs: Configs,
    results: Results = Path("results"),
    replicates: Replicates = None,
    workers: Workers = None,
    time_limit: Annotated[
        str | None, typer.Option(metavar="TIME", help="Stop cleanly after, say, 90m or 6h.")
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Move the study's results aside and begin again.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only errors.")] = False,
) -> None:
    """Run studies, or go on with them: only what is missing is computed.

    Each replicate is stored as it finishes, so it is safe to stop at any time.

    \b
    Examples:
      sltmle run configs/lib3.yaml --replicates 100
      sltmle run configs/lib1.yaml configs/lib2.yaml --time-limit 6h
      sltmle run configs/blog.yaml --scheduler tcp://127.0.0.1:8786
    """
    from sltmle.errors import SltmleError
    from sltmle.runner.progress import Log
    from sltmle.runner.run import run as run_studies
    from sltmle.runner.stopping import Stopped

    try:
        run_studies(
            configs,
            results=results,
            replicates=replicates,
            workers=workers,
            time_limit=time_limit,
            restart=restart,
            scheduler=scheduler,
            quiet=quiet,
        )
    except (Stopped, SltmleError) as end:
        # Through the log, which dates its lines.
        Log().error(str(end) if isinstance(end, Stopped) else f"error: {end}")
        raise typer.Exit(end.exit_code) from None
