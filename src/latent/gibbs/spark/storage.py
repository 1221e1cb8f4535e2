"""Checkpoints and outputs in Spark's own file system, Hadoop's, which reaches HDFS and S3."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np

from latent.checkpoints import Checkpoint

if TYPE_CHECKING:
    from pyspark import SparkContext


class HadoopCheckpoint(Checkpoint):
    """A `Checkpoint` at an address.

    HDFS and S3 refuse to rename one file over another. So the old state steps aside as
    `<address>.previous` until the new one is in place, and is read if a crash leaves only it.
    """

    def __init__(self, context: SparkContext, *arguments: Any) -> None:
        self.context = context
        super().__init__(*arguments)

    def _prepare(self, path: str | os.PathLike[str]) -> str:
        with _file_system(self.context, str(path)) as (files, file):
            files.create(file.suffix(".partial"), True).close()
            files.delete(file.suffix(".partial"), False)
        return str(path)

    def _open(self, path: str) -> BytesIO | None:
        with _file_system(self.context, path) as (files, file):
            for saved in file, file.suffix(".previous"):
                if files.exists(saved):
                    with closing(files.open(saved)) as stream:
                        return BytesIO(stream.readAllBytes())
        return None

    def _write(self, path: str, arrays: dict[str, Any]) -> None:
        np.savez(content := BytesIO(), **arrays)
        with _file_system(self.context, path) as (files, file):
            partial, previous = file.suffix(".partial"), file.suffix(".previous")
            with closing(files.create(partial, True)) as stream:
                stream.write(content.getvalue())
            if files.exists(file):
                files.delete(previous, False)
                files.rename(file, previous)
            if not files.rename(partial, file):
                raise OSError(f"The new checkpoint could not be moved to {path}.")
            files.delete(previous, False)


def check_new_folder(context: SparkContext, address: str) -> None:
    """Refuse a folder that exists or cannot be made, which Spark would notice only at the end."""
    with _file_system(context, address) as (files, folder):
        if files.exists(folder):
            raise FileExistsError(f"{address} exists. Give the name of a new folder.")
        if not files.mkdirs(folder):
            raise OSError(f"The folder {address} cannot be made. Choose another place.")
        files.delete(folder, False)


@contextmanager
def _file_system(context: Any, address: str) -> Iterator[tuple[Any, Any]]:
    """Give Hadoop's `FileSystem` and `Path` for an address. Java's errors become `OSError`."""
    from py4j.protocol import Py4JJavaError

    try:
        path = context._jvm.org.apache.hadoop.fs.Path(address)
        yield path.getFileSystem(context._jsc.hadoopConfiguration()), path
    except Py4JJavaError as error:
        raise OSError(f"Spark cannot use {address}: {error.java_exception.getMessage()}") from None
