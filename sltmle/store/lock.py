"""One run at a time for each study.

The lock is the operating system's, so it ends with its process, however that ends. Its file lies
beside the study's folder, which can then be moved aside while the lock is held.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sltmle.errors import StudyBusyError
from sltmle.store.files import cannot_write

#: `is_running` takes the lock for an instant, which must not turn a run away.
PATIENCE_SECONDS = 0.25


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    lock = FileLock(_lock_file(folder))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=PATIENCE_SECONDS)
    except Timeout:
        raise StudyBusyError(
            f"another run is working on {folder}; `sltmle status` shows how far it is"
        ) from None
    except OSError as error:
        raise cannot_write(folder.parent, error) from error
    try:
        yield
    finally:
        lock.release()


def is_running(folder: Path) -> bool | None:
    """Whether a run holds the study; None where this user may not ask."""
    path = _lock_file(folder)
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return None


def _lock_file(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.parent / f".{folder.name}.lock"
