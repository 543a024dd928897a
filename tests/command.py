"""Running the command, for real or, more quickly, inside the test's own process."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from sltmle.cli.app import main

ROOT = Path(__file__).parents[1]


def sltmle(*arguments, **options):
    command = [sys.executable, "-m", "sltmle", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def invoke(*arguments):
    words = ["sltmle", *map(str, arguments)]
    out, err = io.StringIO(), io.StringIO()
    with patch("sys.argv", words), redirect_stdout(out), redirect_stderr(err):  # noqa: SIM117
        with pytest.raises(SystemExit) as stop:
            main()
    return subprocess.CompletedProcess(words, stop.value.code or 0, out.getvalue(), err.getvalue())
