"""The study's description as JSON text, and back."""

import json
import sqlite3
from dataclasses import asdict
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from sltmle.study.records import Cell, ScenarioFacts, StudyDescription

Stored = TypeVar("Stored", StudyDescription, ScenarioFacts)


def to_json(value: StudyDescription | ScenarioFacts) -> str:
    return json.dumps(asdict(value))


def from_json(kind: type[Stored], text: str) -> Stored:
    try:
        value: Stored = _adapter(kind).validate_python(json.loads(text))
    except ValueError as error:
        raise sqlite3.DataError("the study's description cannot be read") from error
    return value


def stored_description(connection: sqlite3.Connection) -> StudyDescription:
    (text,) = connection.execute("SELECT description FROM study").fetchone()
    return from_json(StudyDescription, text)


def described_cells(description: StudyDescription) -> list[Cell]:
    """The distinct cells that the description names."""
    cells = (
        Cell(library.identity, estimator.identity, estimand)
        for library in description.libraries
        for estimator in library.estimators
        for estimand in description.estimands
    )
    return list(dict.fromkeys(cells))


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
