"""Save a long fit's state so that it can go on after an interruption.

A checkpoint is a NumPy `.npz` archive with no pickled objects. Beside the state's arrays it holds
`header`, a JSON string with the format's version, a digest of the data and the settings.
"""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np

from latent.arrays import Array, Counts

VERSION = 1
#: A fit saves its state after this many iterations or sweeps, and at its end.
CHECKPOINT_EVERY = 10

_OTHER_DATA = "was saved by a fit to other data"


def digest(*arrays: Any) -> str:
    """Return a hash of the arrays' shapes and values, whatever type they are stored in."""
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(repr(np.shape(array)).encode())
        hashed.update(np.ascontiguousarray(array, dtype="<f8").data)
    return hashed.hexdigest()


def settings_of(estimator: Any, *names: str) -> dict[str, Any]:
    """Return the named settings, and `random_state` if it is a number: a generator has moved on."""
    seed = estimator.random_state if isinstance(estimator.random_state, int | np.integer) else None
    return {name: getattr(estimator, name) for name in names} | {"random_state": seed}


def is_address(path: object) -> bool:
    """Tell an address such as `hdfs://host/file` from a path such as `file` or `C:/file`."""
    return bool(re.match(r"[a-z][a-z0-9+.-]+:/", str(path), re.IGNORECASE))


class OtherDataError(ValueError):
    """A checkpoint was saved by a fit to other data."""


class Checkpoint:
    """The file that holds one fit's state. With `path=None` nothing is saved or loaded.

    `data` is the count matrix, or a string that identifies data too large to hold. `settings` has
    everything else that decides the result, as numbers, strings or lists; it leaves out the number
    of iterations, so that a finished fit can be extended.
    """

    def __init__(
        self, path: str | os.PathLike[str] | None, data: Counts | str, settings: Mapping[str, Any]
    ) -> None:
        # A path that cannot work should fail now, not after the first ten iterations.
        self.path = None if path is None else self._prepare(path)
        if self.path is None:
            return
        if not isinstance(data, str):
            data = digest(data.shape, data.indptr, data.indices, data.data)
        header = {"version": VERSION, "data": data, "settings": dict(settings)}
        self.header = json.dumps(header, default=lambda value: value.tolist())

    def save(self, **state: Any) -> None:
        """Replace the file in one step: a crash leaves the old state or the new, never a part."""
        if self.path is not None:
            self._write(self.path, {"header": self.header, **state})

    def load(self) -> dict[str, Array] | None:
        """Return the saved arrays, or None if there is no file yet. Refuse another fit's file."""
        if self.path is None or (file := self._open(self.path)) is None:
            return None
        try:
            with file, np.lib.npyio.NpzFile(file) as archive:
                state = dict(archive)
            header = json.loads(str(state.pop("header")))
            difference = _difference(header, json.loads(self.header))
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
            difference = "is damaged, or is not a checkpoint"
        if difference:
            raise (OtherDataError if difference == _OTHER_DATA else ValueError)(
                f"{self.path} {difference}. To start afresh, delete it or choose another path."
            )
        return state

    def resume(self, trace: str, setting: str, most: int) -> dict[str, Array] | None:
        """Return what `load` does, unless the fit is past the `most` iterations of its `setting`.

        `trace` names the saved array that has one entry for each iteration.
        """
        state = self.load()
        if state is not None and len(state[trace]) > most:
            raise ValueError(
                f"{self.path} already holds {len(state[trace])} iterations, more than "
                f"{setting}={most}. Raise {setting}, or delete the file to start afresh."
            )
        return state

    # Spark replaces these three, to keep the file on a cluster's file system.

    def _prepare(self, path: str | os.PathLike[str]) -> Any:
        if is_address(path):
            raise ValueError(f"The checkpoint {path} is an address. Give a path on this machine.")
        local = Path(path).expanduser()
        local.parent.mkdir(parents=True, exist_ok=True)
        return local

    def _open(self, path: Any) -> IO[bytes] | None:
        return path.open("rb") if path.exists() else None

    def _write(self, path: Any, arrays: dict[str, Any]) -> None:
        partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
        try:
            with partial.open("wb") as file:
                np.savez(file, **arrays)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _difference(saved: dict[str, Any], wanted: dict[str, Any]) -> str | None:
    if saved["version"] != wanted["version"]:
        return f"is in checkpoint format {saved['version']}, and this release reads {VERSION}"
    if saved["data"] != wanted["data"]:
        return _OTHER_DATA
    then, now = saved["settings"], wanted["settings"]
    changes = [
        f"{name} was {then.get(name)!r} and is now {now.get(name)!r}"
        for name in sorted(then | now)
        if then.get(name) != now.get(name)
    ]
    return f"was saved with other settings: {'; '.join(changes)}" if changes else None
