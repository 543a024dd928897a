"""Exporting a study's files, but only when those on disk no longer show the record."""

import json
from contextlib import suppress
from pathlib import Path

import sltmle
from sltmle.store.files import PARTIAL_SUFFIX
from sltmle.store.write import Record


def export_if_stale(folder: Path, record: Record) -> None:
    """The record forgets its note on the exports whenever it changes; a new one is left last."""
    note = record.exports()
    if note is not None and note == _note(folder, list(json.loads(note)["sizes"])):
        return
    # pandas and the report take longer to import than a run with nothing to do may last.
    from sltmle.report.export import export_study

    before = _files(folder)
    export_study(folder)
    written = []
    for name, stamp in _files(folder).items():
        is_partial = name.endswith(PARTIAL_SUFFIX)
        if stamp != before.get(name) and not is_partial:
            written.append(name)
        elif stamp == before.get(name) and is_partial:
            # Left by an export that was killed.
            (folder / name).unlink(missing_ok=True)
    record.note_exports(_note(folder, written))


def _note(folder: Path, names: list[str]) -> str:
    """Sizes and not dates, which a copy of the folder would change."""
    sizes = {name: (folder / name).stat().st_size for name in names if (folder / name).is_file()}
    return json.dumps({"version": sltmle.__version__, "sizes": sizes})


def _files(folder: Path) -> dict[str, tuple[int, int]]:
    """Each file below `folder`, with what tells it from one that is written in its place."""
    files = {}
    for path in sorted(folder.rglob("*")):
        # A `summarize` beside us may rename a file between the listing and the look.
        with suppress(FileNotFoundError):
            if path.is_file():
                status = path.stat()
                files[path.relative_to(folder).as_posix()] = (status.st_ino, status.st_mtime_ns)
    return files
