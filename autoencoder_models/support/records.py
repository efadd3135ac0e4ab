"""Dataclasses as the JSON of a model file, and back."""

from dataclasses import asdict, fields
from typing import Any, TypeVar

Json = dict[str, Any]
Record = TypeVar("Record")

STORED_AS = "stored_as"  # in a field's metadata: its key in a model file, where that is not its name


def to_json_dict(record: Any) -> Json:
    """The record's fields, by their keys in a model file."""
    values = asdict(record)
    return {key: values[name] for name, key in _stored_keys(record).items()}


def from_json_dict(kind: type[Record], stored: Json) -> Record:
    """The way back. Keys that belong to another task are passed over."""
    return kind(**{name: stored[key] for name, key in _stored_keys(kind).items() if key in stored})


def _stored_keys(record: Any) -> dict[str, str]:
    return {field.name: field.metadata.get(STORED_AS, field.name) for field in fields(record)}
