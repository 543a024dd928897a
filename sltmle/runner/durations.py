"""A time limit as people write it."""

import re

from sltmle.errors import InputError

_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "min": 60, "s": 1}
_PART = r"(\d+(?:\.\d+)?) *(d|h|min|m|s) *"


def parse_duration(value: str | float) -> float:
    """Seconds, from `6h`, `90m`, `1h30m` or a bare number of seconds."""
    text = str(value).strip().lower()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        text += "s"
    parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+", text) else []
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if seconds <= 0:
        raise InputError(
            f"a time limit is above zero and looks like 45s, 90m, 6h or 1h30m, not {value!r}"
        )
    return seconds
