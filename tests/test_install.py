"""The package as users get it: outside the checkout, from a wheel and from a git URL."""

import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.command import ROOT

pytestmark = pytest.mark.install


def call(*words, cwd=None):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_a_study(tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", with_pip=False)
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/sltmle"
    # The dependencies are borrowed from this environment; its editable sltmle is not.
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [sys.executable, "-m", "pip", "--python", python]
    call(*pip, "install", "-q", "--no-deps", "--ignore-installed", requirement)
    work = tmp_path / "work"
    call(command, "init", work)
    assert call(python, "-c", "import sltmle; print(sltmle.__file__)", cwd=work).startswith(
        str(packages)
    )
    call(command, "run", "configs/quick.yaml", "--replicates", "4", cwd=work)
    assert "default" in call(command, "summarize", "results", cwd=work)
    assert (work / "results/report.html").is_file()
