"""The names of array types, and the check of the shapes that a step is given."""

import inspect
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Counts: TypeAlias = sparse.csr_array
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Step = TypeVar("Step", bound=Callable[..., Any])


def shapes(**axes: str) -> Callable[[Step], Step]:
    """Make a step take arrays of floats, and refuse those that do not have the given axes.

    Each argument has a letter for each axis, as in `X="ND"`. One letter means one length.
    """

    @lru_cache
    def check(*given: tuple[int, ...]) -> None:
        lengths: dict[str, int] = {}
        for (name, letters), shape in zip(axes.items(), given, strict=True):
            lengths = dict(zip(letters, shape, strict=False)) | lengths
            if shape != tuple(lengths.get(letter) for letter in letters):
                known = ", ".join(f"{letter} = {length}" for letter, length in lengths.items())
                raise ValueError(
                    f"{name} has shape {shape}, but must be ({', '.join(letters)}), with {known}."
                )

    def decorate(step: Any) -> Any:
        @wraps(step)
        def checked(*values: Any, **named: Any) -> Any:
            if named or len(values) != len(axes):
                values = inspect.signature(step).bind(*values, **named).args
            arrays = [np.asarray(value, np.float64) for value in values]
            check(*[array.shape for array in arrays])
            return step(*arrays)

        return checked

    return decorate
