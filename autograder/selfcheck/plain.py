"""Plain data as JSON: all that passes between a student's code and the judge.

An array subclass arrives as an ordinary array, and nothing that arrives can run code.
"""

import base64
import sys
from collections.abc import Collection, Iterator, Mapping, Set
from typing import Any

import numpy as np

from . import frames

#: The kinds of dtype whose bytes are their values: numbers, text, dates and durations.
PLAIN_KINDS = "biufcUmM"


class NotPlainError(TypeError):
    """A value is not made of arrays, numbers, text, lists and dictionaries."""


def is_sparse(value: Any) -> bool:
    """Whether `value` is one of SciPy's sparse matrices."""
    # SciPy is slow to import, and a value cannot be sparse unless somebody has imported it.
    return bool((sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(value))


def encode(value: Any) -> Any:
    """Return `value` in a form that `json.dumps` takes."""
    if isinstance(value, np.generic) and value.dtype.kind not in "cmM":
        value = float(value) if isinstance(value, np.floating) else value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if is_sparse(value):
        rows = sys.modules["scipy.sparse"].csr_array(value)
        return {"sparse": encode([rows.data, rows.indices, rows.indptr, rows.shape])}
    if frames.is_labelled(value):
        return {"labelled": encode(frames.take_apart(value))}
    if hasattr(value, "__array__") or isinstance(value, complex):
        array = np.asarray(value)
        if array.dtype.kind not in PLAIN_KINDS:
            return encode(array.tolist())
        return {"array": [array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()]}
    if isinstance(value, Mapping):
        return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [encode(item) for item in value]}
    if isinstance(value, Set):
        return {"set": [encode(item) for item in sorted(value, key=repr)]}
    if isinstance(value, Collection | Iterator):
        return [encode(item) for item in value]
    raise NotPlainError(f"a {type(value).__name__} is not an array, a number, text or a list")


def decode(tree: Any, labels: bool = True) -> Any:
    """Return a new copy of what `encode` was given. Without `labels`, frames become arrays."""
    match tree:
        case list():
            return [decode(item, labels) for item in tree]
        case {"array": [dtype, shape, data]} if np.dtype(dtype).kind in PLAIN_KINDS:
            return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()
        case {"sparse": parts}:
            from scipy import sparse

            *arrays, shape = decode(parts)
            matrix = sparse.csr_array(tuple(arrays), shape=shape)
            matrix.check_format(full_check=True)  # SciPy's C code trusts the indices.
            return matrix
        case {"labelled": parts}:
            labelled = frames.put_together(decode(parts))
            return labelled if labels else decode(encode(labelled.to_numpy()))
        case {"dict": items}:
            return {decode(key): decode(item, labels) for key, item in items}
        case {"tuple": items}:
            return tuple(decode(items, labels))
        case {"set": items}:
            return set(decode(items))
        case dict():
            raise NotPlainError("unknown kind of value")
    return tree


def leaves(value: Any) -> Iterator[Any]:
    """Everything that lies in nested lists, tuples and dictionaries."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def refuse_loss(value: Any, is_input: bool) -> None:
    """Raise `NotPlainError` if `value` would mean something else after `encode` and `decode`.

    A result need only keep its contents. An input must keep its methods too: students call them.
    """
    if isinstance(value, np.generic) or is_sparse(value):
        return
    if frames.is_labelled(value):
        if not frames.same_kinds(value, decode(encode(value))):
            raise NotPlainError(f"this {type(value).__name__} would arrive with other dtypes")
        return
    is_array = type(value) is np.ndarray or (type(value) is np.matrix and not is_input)
    kept = (type(None), bool, int, float, complex, str, list, tuple, dict, set, frozenset, range)
    if is_array and value.dtype.names:
        raise NotPlainError("a structured array would arrive without the names of its fields")
    if not is_array and type(value) not in kept and (is_input or hasattr(value, "__array__")):
        arrived = type(decode(encode(value))).__name__
        raise NotPlainError(f"a {type(value).__name__} would arrive as a plain {arrived}")
    if isinstance(value, Mapping):
        refuse_loss(list(value.items()), is_input)
    elif isinstance(value, list | tuple | Set):
        for item in value:
            refuse_loss(item, is_input)
