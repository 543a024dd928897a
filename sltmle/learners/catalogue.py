"""Every learner and screen by name. A class in `families` or `screens` needs no registering."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import TypeVar

from sltmle.errors import InputError, unknown
from sltmle.learners.contract import Learner, Screen

Entry = TypeVar("Entry", Learner, Screen)


@cache
def learners() -> dict[str, type[Learner]]:
    return _discover("sltmle.learners.families", Learner)  # type: ignore[type-abstract]


@cache
def screens() -> dict[str, type[Screen]]:
    return _discover("sltmle.learners.screens", Screen)  # type: ignore[type-abstract]


def find_screen(name: object) -> type[Screen]:
    plain = str(name).removeprefix("screen.")
    if plain not in screens():
        raise InputError(unknown("screen", plain, screens()))
    return screens()[plain]


def _discover(package: str, base: type[Entry]) -> dict[str, type[Entry]]:
    return {
        member.name: member
        for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
        for member in vars(import_module(module.name)).values()
        if isinstance(member, type) and issubclass(member, base) and "name" in vars(member)
        if isinstance(vars(member)["name"], str)
    }
