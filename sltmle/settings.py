"""The base of everything that a user configures: checked once, then frozen."""

from collections.abc import Mapping
from types import NoneType
from typing import Any, ClassVar, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from sltmle.errors import InputError, unknown


class Settings(BaseModel):
    """Named options with defaults. A subclass declares each as a pydantic field."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    #: Other spellings of an option, such as an engine's own. A dot always reads as an underscore.
    synonyms: ClassVar[Mapping[str, str]] = {}
    #: What the messages call an option.
    option_word: ClassVar[str] = "key"

    @classmethod
    def parse(cls, given: object) -> Self:
        """Check a user's mapping. The first mistake is raised as an `InputError` with its key."""
        if not isinstance(given, Mapping):
            raise InputError(f"expected keys with values, found {_shown(given)}")
        spelling: dict[str, str] = {}
        for key in given:
            plain = str(key).replace(".", "_")
            field = cls.synonyms.get(plain, plain)
            if field not in cls.model_fields:
                known = [*cls.model_fields, *cls.synonyms]
                raise InputError(unknown(cls.option_word, key, known), (key,))
            if field in spelling:
                raise InputError(f"{key!r} and {spelling[field]!r} are the same; keep one", (key,))
            # An empty value leaves the option alone, unless None is a choice of its own.
            if given[key] is not None or NoneType in get_args(cls.model_fields[field].annotation):
                spelling[field] = key
        try:
            settings = cls.model_validate({field: given[key] for field, key in spelling.items()})
        except ValidationError as error:
            raise _first_mistake(error, spelling) from None
        for field, key in spelling.items():
            # Pydantic reads `true` as the number 1, which nobody means.
            if isinstance(given[key], bool) and not isinstance(getattr(settings, field), bool):
                raise InputError(f"expected a number, found {_shown(given[key])}", (key,))
        return settings

    def changed(self) -> dict[str, Any]:
        """The options that are not at their defaults: all that an identity may depend on."""
        return self.model_dump(mode="json", exclude_defaults=True)


def _first_mistake(error: ValidationError, spelling: Mapping[str, str]) -> InputError:
    mistakes = error.errors()
    first = mistakes[0]
    key = tuple(spelling.get(str(field), field) for field in first["loc"][:1])
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(str(cause), (*key, *first["loc"][1:], *cause.key))
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return InputError(f"the key {key[0]!r} is missing")
    if cause is not None:
        return InputError(str(cause), key)
    # A value that fits no member of a union comes back once for each member.
    wanted = dict.fromkeys(
        mistake["msg"].removeprefix("Input ").removeprefix("should be ").partition(", unable")[0]
        for mistake in mistakes
        if mistake["loc"][:1] == first["loc"][:1]
    )
    message = f"should be {' or '.join(wanted)}, found {_shown(first['input'])}"
    return InputError(message, (*key, *first["loc"][1:]))


def _shown(value: object) -> str:
    text = "nothing" if value is None else repr(value)
    return text.lower() if isinstance(value, bool) else text[:80]
