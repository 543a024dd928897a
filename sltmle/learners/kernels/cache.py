"""Where compiled kernels are kept between runs.

numba's own cache raises where nothing is writable, fails for good on a damaged file, and misses an
edit to a helper in another module. Here each of those only means compiling again.
"""

import hashlib
import os
import pickle
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps

SEAL_SIZE = hashlib.sha256().digest_size

# numba leaves these without annotations.
_rebuild: Callable[..., object] = CompileResult._rebuild
_start_runtime: Callable[[object], None] = rtsys.initialize
_pickle: Callable[[object], bytes] = dumps


class KernelCache(NullCache):
    """One file for each kernel and signature: a seal, then the pickled machine code.

    The seal is a digest of the code and of all that it was made from, so a stale file and a damaged
    one are both passed over unread, and then replaced.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._source = _source_digest(function.__module__)
        self._folders = _candidate_folders(Path(function.__code__.co_filename).parent)

    def load_overload(self, sig: object, target_context: Any) -> object:
        # numba would import all of its compiler here, and SciPy's linear algebra with it. Code that
        # works on numbers and arrays needs only the runtime.
        _start_runtime(target_context)
        name = self._file_name(sig, target_context.codegen())
        for folder in self._folders:
            with suppress(OSError), (folder / name).open("rb") as file:
                if _is_private(folder.stat()) and _is_private(os.fstat(file.fileno())):
                    seal, code = file.read(SEAL_SIZE), file.read()
                    if seal == self._seal(name, code):
                        return _rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, sig: object, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # Addresses that hold for this process only.
            return
        name, code = self._file_name(sig, cres.codegen), _pickle(cres._reduce())
        for folder in self._folders:
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if _is_private(folder.stat()):
                    _replace(folder / name, self._seal(name, code) + code)
                    return

    def _file_name(self, signature: object, codegen: Any) -> str:
        """Machines and environments that share a folder each get files of their own."""
        target = (signature, codegen.magic_tuple(), sys.version, numba.__version__, np.__version__)
        checked = os.environ.get("NUMBA_BOUNDSCHECK")
        return f"{self._name}-{hashlib.sha256(repr((target, checked)).encode()).hexdigest()[:16]}"

    def _seal(self, name: str, code: bytes) -> bytes:
        return hashlib.sha256(self._source + name.encode() + code).digest()


def _candidate_folders(beside: Path) -> list[Path]:
    """The folder that numba was told to use, or else the install's and then the user's."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "sltmle")]
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    # With no home at all the tilde stays, and would name a folder in the working directory.
    return [beside / "__pycache__" / "kernels", *[users / "sltmle"] * users.is_absolute()]


def _is_private(status: os.stat_result) -> bool:
    """Whether only this user or root can write there. Loading a pickle runs what it holds."""
    shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return status.st_uid in (0, os.geteuid()) and not shared


def _replace(path: Path, content: bytes) -> None:
    handle, name = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


@cache
def _source_digest(module_name: str) -> bytes:
    """A digest of a module, and of the modules beside it whose functions or classes it imports."""
    module = sys.modules[module_name]
    origins = {str(getattr(value, "__module__", "")) for value in vars(module).values()}
    siblings = sorted(
        origin
        for origin in origins - {module_name}
        if origin in sys.modules and sys.modules[origin].__package__ == module.__package__
    )
    source = Path(str(module.__file__)).read_bytes()
    return hashlib.sha256(source + b"".join(map(_source_digest, siblings))).digest()
