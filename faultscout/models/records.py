"""Typed records to JSON and arrays, and back.

Reading has two stages, so that a migration can work between them: `parse` gives `SavedRecord`s, and
`decode` makes the model's own classes of them. Decoding follows the type annotations, never the
data, so a file can only fill in the records that its kind of model is made of. Each record's own
`check` then vouches for shapes and indices.
"""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from faultscout_base.arrays import Array
from faultscout_base.checks import MAX_COLUMNS, InputError, require


@dataclasses.dataclass
class SavedRecord:
    """A model, or a part of one, as a file holds it: a class's name and its unchecked fields."""

    name: str
    fields: dict[str, Any]


class _WrongTypeError(InputError):
    """Data does not fit an annotation, though it may fit another member of a union."""


def encode(value: Any, arrays: dict[str, Array], path: str = "model") -> Any:
    """`value` as JSON data. Its arrays go into `arrays`, named by their path."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OT":
            return encode(value.tolist(), arrays, path)
        arrays[path] = value
        return {"array": path}
    if names := _field_names(type(value)):
        values = {name: encode(getattr(value, name), arrays, f"{path}.{name}") for name in names}
        return {"record": type(value).__name__, "fields": values}
    if isinstance(value, Mapping):
        return {"items": encode(list(value.items()), arrays, path)}
    if isinstance(value, Collection):
        return [encode(item, arrays, f"{path}.{index}") for index, item in enumerate(value)]
    raise InputError(f"A model file cannot hold {path}, whose type is {type(value).__name__}.")


def parse(data: Any, arrays: Mapping[str, Array]) -> Any:
    """What `encode` wrote, as `SavedRecord`s, arrays, dictionaries, lists and plain values."""
    match data:
        case {"array": name}:
            return arrays[name]
        case {"record": name, "fields": fields}:
            return SavedRecord(name, {key: parse(value, arrays) for key, value in fields.items()})
        case {"items": items}:
            return dict(parse(items, arrays))
        case list():
            return [parse(item, arrays) for item in data]
    return data


def decode(data: Any, hint: Any, path: str = "model") -> Any:
    """The value of type `hint` that `parse` read as `data`."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return _decode_union(data, arguments, path)
    match data:
        case np.ndarray() if origin is np.ndarray:
            return _typed_array(data, get_args(arguments[1])[0], path)
        case np.ndarray() if origin in (tuple, list, Sequence):
            # Such as `monitored`. An array with an empty axis can claim any length in a few bytes.
            require(data.ndim == 1 and len(data) <= MAX_COLUMNS, "too long a list")
            return decode(data.tolist(), hint, path)
        case SavedRecord(name, fields) if name == getattr(hint, "__name__", None):
            return _decode_record(fields, hint, path)
        case dict() if origin in (dict, Mapping):
            key_hint, value_hint = arguments
            return {
                decode(key, key_hint, path): decode(value, value_hint, path)
                for key, value in data.items()
            }
        case list() if origin in (tuple, list, Sequence):
            is_fixed = origin is tuple and arguments[-1] is not ...
            hints = arguments if is_fixed else arguments[:1] * len(data)
            items = [decode(*pair, path) for pair in zip(data, hints, strict=True)]
            return items if origin is list else tuple(items)
        case int() | float() if hint in (float, np.float32):
            return hint(data)
        case None | bool() | int() | float() | str():
            if hint in (Any, type(data)) or (origin is Literal and data in arguments):
                return data
    raise _WrongTypeError(f"{path} has the wrong type")


def _field_names(kind: type) -> tuple[str, ...]:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", ())


def _decode_union(data: Any, hints: Sequence[Any], path: str) -> Any:
    for hint in hints:
        with suppress(_WrongTypeError):
            return decode(data, hint, path)
    raise _WrongTypeError(f"{path} has the wrong type")


def _typed_array(array: Array, scalar: Any, path: str) -> Array:
    if not (array.dtype.kind in "biufUSmM" if scalar is Any else array.dtype.type is scalar):
        raise _WrongTypeError(f"{path} has the wrong type")
    return np.asarray(array, dtype=array.dtype.newbyteorder("="), order="C")


def _decode_record(data: Any, kind: Any, path: str) -> Any:
    hints, names = get_type_hints(kind), _field_names(kind)
    if set(data) != set(names):
        raise InputError(f"{path} has the wrong fields")
    values = {name: decode(data[name], hints[name], f"{path}.{name}") for name in names}
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    fitted = {field.name: values.pop(field.name) for field in fields if not field.init}
    record = kind(**values)
    for name, value in fitted.items():
        object.__setattr__(record, name, value)
    if hasattr(record, "check"):
        record.check()
    return record
