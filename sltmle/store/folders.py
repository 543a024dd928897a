"""Where studies lie in a results folder, and where replaced ones go."""

from datetime import datetime
from itertools import count
from pathlib import Path

from sltmle.store.files import cannot_write
from sltmle.store.schema import RECORD_NAME

#: One level deeper than `find_studies` looks.
REPLACED_FOLDER = ".replaced"


def find_studies(path: Path) -> list[Path]:
    """The study that `path` is (its folder or its record), or else those directly inside it."""
    if path.name == RECORD_NAME and path.is_file():
        return [path.parent]
    if (path / RECORD_NAME).is_file():
        return [path]
    return sorted(record.parent for record in path.glob(f"*/{RECORD_NAME}"))


def move_aside(folder: Path) -> Path:
    """Move a study's whole folder out of the way in one step, and say where it went."""
    stem = f"{folder.name}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    places = (folder.parent / REPLACED_FOLDER / name for name in names)
    place = next(place for place in places if not place.exists())
    try:
        place.parent.mkdir(exist_ok=True)
        return folder.rename(place)
    except OSError as error:
        raise cannot_write(place, error) from error
