"""Model files: an `.npz` of fixed-width arrays with a JSON header, and no pickle."""

import json
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from faultscout.files import PathLike, atomic_write
from faultscout.models import records
from faultscout.models.migrations import FORMAT_VERSION, migrate
from faultscout_base.arrays import Array
from faultscout_base.checks import InputError, require

Model = TypeVar("Model")

MAX_UNPACKED_BYTES = 2**30
MAX_HEADER_BYTES = 2**25  # parsed JSON takes many times its size

# Only the engine that a file needs is imported.
ENGINES = {
    "DecisionTree": "gcdt_core",
    "MixedTree": "gcdt_core",
    "LayeredTree": "gcdt_core",
    "AdaptiveTree": "gcdt_core",
    "AutoModel": "gcdt_core",
    "MLP": "nn_lite",
    "Detector": "ugv_sim",
}


class _RefusalError(InputError):
    """A sound file that this version will not open."""


def save(model: Any, path: PathLike) -> None:
    """Write a fitted model. An earlier file at `path` stays whole until the new one is.

    Parameters
    ----------
    model : DecisionTree, plant model, MLP or Detector
    path : str or path
        By convention it ends in `.npz`. Missing folders are made.
    """
    kind = type(model).__name__
    require(kind in ENGINES, f"{kind} objects cannot be saved; these can: {', '.join(ENGINES)}.")
    arrays: dict[str, Array] = {}
    data = records.encode(model, arrays)
    records.decode(records.parse(data, arrays), type(model))  # never write what would not open
    header = json.dumps({"format": "faultscout", "version": FORMAT_VERSION, "model": data})
    arrays["header"] = np.frombuffer(header.encode(), np.uint8)
    _check_size(sum(array.nbytes + 256 for array in arrays.values()), len(header) + 256)
    with atomic_write(path) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load(path: PathLike) -> Any:
    """Read a model that `save` wrote, checking all of it before any kernel sees it.

    Parameters
    ----------
    path : str or path
        A model file of this version of FaultScout, or of an earlier one.

    Returns
    -------
    model
        Fitted, and of the class that was saved.

    Raises
    ------
    InputError
        If the file is damaged, or its format is newer than this version reads.

    Examples
    --------
    >>> from gcdt_core import DecisionTree
    >>> save(DecisionTree().fit([[1.0], [9.0]], ["ok", "leak"]), "tree.npz")
    >>> load("tree.npz").predict([[8.0]]).tolist()
    ['leak']
    """
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_model(_read_arrays(archive))
        except _RefusalError as error:
            raise InputError(f"{path}: {error}") from None
        except Exception as error:  # zip, zlib, NumPy and JSON each fail in many ways of their own
            raise InputError(
                f"{path} is damaged or is not a FaultScout model ({error}). "
                "Copy it again, or make a new one with a fit command."
            ) from error


def load_as(path: PathLike, kind: type[Model], name: str, command: str) -> Model:
    """Load a model of one `kind`. For any other, the error gives its `name` and fit `command`."""
    model = load(path)
    if not isinstance(model, kind):
        raise InputError(
            f"{path} is not a {name}: its kind is {type(model).__name__}. "
            f"Make one with `{command}`."
        )
    return model


def _check_size(whole: int, header: int) -> None:
    parts = ("model", whole, MAX_UNPACKED_BYTES), ("model's header", header, MAX_HEADER_BYTES)
    for part, size, limit in parts:
        if size > limit:
            raise _RefusalError(f"The {part} unpacks to {size:,} bytes; the limit is {limit:,}.")


def _read_arrays(archive: zipfile.ZipFile) -> dict[str, Array]:
    require("header.npy" in archive.namelist(), "it has no header")
    whole = sum(entry.file_size for entry in archive.infolist())
    _check_size(whole, archive.getinfo("header.npy").file_size)
    return {
        name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
        for name in archive.namelist()
    }


def _read_model(arrays: dict[str, Array]) -> Any:
    header = json.loads(arrays["header"].tobytes())
    require(header["format"] == "faultscout" and header["version"] >= 1, "unknown format")
    if header["version"] > FORMAT_VERSION:
        raise _RefusalError(
            f"Its format is version {header['version']}, newer than the {FORMAT_VERSION} that "
            "this FaultScout reads. Upgrade FaultScout."
        )
    record = records.parse(header["model"], arrays)
    migrate(record, header["version"])
    return records.decode(record, getattr(import_module(ENGINES[record.name]), record.name))
