"""Taking pandas' frames and series apart into plain data, and putting them together again.

pandas is imported only when such a value is met, so nothing else needs it.
"""

import sys
from typing import Any

import numpy as np


def is_labelled(value: Any) -> bool:
    """Whether `value` is a DataFrame or a Series."""
    pandas = sys.modules.get("pandas")
    return bool(pandas and isinstance(value, (pandas.DataFrame, pandas.Series)))


def take_apart(value: Any) -> dict[str, Any]:
    """The labels and the columns of a frame or a series, as plain data."""
    index = _index_parts(value.index)
    if value.ndim == 1:
        return {"index": index, "name": value.name, "values": _column_parts(value)}
    columns = [_column_parts(column) for _, column in value.items()]
    return {"index": index, "columns": _index_parts(value.columns), "values": columns}


def put_together(parts: dict[str, Any]) -> Any:
    """The frame or series that `take_apart` was given."""
    import pandas as pd

    index = _index(parts["index"])
    if "columns" not in parts:
        return _column(parts["values"]).set_axis(index).rename(parts["name"])
    columns = {number: _column(column) for number, column in enumerate(parts["values"])}
    frame = pd.DataFrame(columns, index=range(len(index)))
    return frame.set_axis(index).set_axis(_index(parts["columns"]), axis=1)


def same_kinds(first: Any, second: Any) -> bool:
    """Whether two frames, or two series, have the same dtypes."""
    return all(
        map(np.all, [first.dtypes == second.dtypes, first.index.dtype == second.index.dtype])
    )


def _index_parts(index: Any) -> list[Any]:
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    return [[level.name, _column_parts(level)] for level in levels]


def _index(parts: list[Any]) -> Any:
    import pandas as pd

    levels = [pd.Index(_column(values), name=name) for name, values in parts]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)


def _column_parts(column: Any) -> list[Any]:
    pd, dtype, values = sys.modules["pandas"], column.dtype, column.array
    if isinstance(dtype, pd.CategoricalDtype):
        return ["categories", values.codes, _column_parts(dtype.categories), dtype.ordered]
    if isinstance(dtype, pd.DatetimeTZDtype):
        return ["zoned", values.tz_convert(None).to_numpy(), str(dtype.tz)]
    if isinstance(dtype, pd.IntervalDtype):
        return ["intervals", _column_parts(values.left), _column_parts(values.right), dtype.closed]
    if isinstance(dtype, pd.PeriodDtype):
        return ["items", [str(period) for period in values], str(dtype)]
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return ["array", column.to_numpy()]
    items = [None if item is pd.NA or item is pd.NaT else item for item in values]
    return ["items", items, str(dtype)]


def _column(parts: list[Any]) -> Any:
    import pandas as pd

    match parts:
        case ["categories", codes, categories, ordered]:
            return pd.Series(pd.Categorical.from_codes(codes, _column(categories), ordered))
        case ["zoned", instants, zone]:
            return pd.Series(instants).dt.tz_localize("UTC").dt.tz_convert(zone)
        case ["intervals", left, right, closed]:
            ends = _column(left), _column(right)
            return pd.Series(pd.arrays.IntervalArray.from_arrays(*ends, closed))
        case ["items", items, dtype]:
            return pd.Series(items, dtype=dtype)
    return pd.Series(parts[1])
