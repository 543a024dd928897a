"""The versions of everything that can change a number."""

import platform
from contextlib import suppress
from importlib import metadata

import sltmle

PACKAGES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "xgboost", "lightgbm")


def package_versions() -> dict[str, str]:
    """Read from the installed files, so that nothing heavy is imported."""
    versions = {"sltmle": sltmle.__version__, "python": platform.python_version()}
    for name in (*PACKAGES, "xgboost-cpu"):
        with suppress(metadata.PackageNotFoundError):
            versions[name.removesuffix("-cpu")] = metadata.version(name)
    return versions


def differences(before: dict[str, str], after: dict[str, str]) -> dict[str, tuple[str, str]]:
    """Both versions of each package on which the two disagree."""
    return {
        name: (before.get(name, "none"), after.get(name, "none"))
        for name in before | after
        if before.get(name) != after.get(name)
    }
