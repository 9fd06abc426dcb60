"""Users' arrays and data frames, whichever library they are from."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .arguments import listing
from .calls import Calls
from .memory import require_memory


def is_pandas(data: object) -> bool:
    return hasattr(data, "iloc")


def by_name(values: Any, names: Sequence[Hashable], argument: str) -> Any:
    """A pandas object in the order of `names`, if those label it. All else is unchanged."""
    if not is_pandas(values) or not (labels := set(values.index)) & set(names):
        return values
    if absent := [name for name in names if name not in labels]:
        if list(values.index) == list(range(len(values))):
            return values
        raise ValueError(f"{argument} has no entry for {listing(absent)}")
    if not values.index.is_unique:
        raise ValueError(f"{argument} repeats {listing(values.index[values.index.duplicated()])}")
    return values.loc[list(names)]


def native(data: Any) -> Any:
    """A pandas or NumPy object in place of a polars, Arrow, sparse or structured one."""
    if is_pandas(data):
        return data
    if hasattr(data, "collect_schema") and hasattr(data, "lazy"):
        data = data.lazy().collect()
    if hasattr(data, "categories"):
        import pandas as pd

        return pd.Series(data)
    if hasattr(data, "to_pandas"):
        return data.to_pandas()
    if hasattr(data, "toarray"):
        require_memory(16 * math.prod(data.shape), f"a dense copy of shape {data.shape}")
        return data.toarray()
    if getattr(getattr(data, "dtype", None), "names", None):
        import pandas as pd

        return pd.DataFrame(data)
    return data


def as_table(data: Any, what: str, row: str = "sample") -> Any:
    """A data frame or a two-dimensional array; or packed calls."""
    if isinstance(data, Calls):
        return data
    if is_pandas(data := native(data)):
        return data.to_frame() if data.ndim == 1 else data
    try:
        array = unmasked(data)
    except ValueError:
        raise ValueError(f"the rows of {what} differ in length") from None
    if array.ndim != 2:
        raise ValueError(f"{what} must have a row for each {row}, not the shape {array.shape}")
    if array.dtype.kind in "biuf":
        return array
    import pandas as pd

    return pd.DataFrame(array, columns=default_names(array.shape[1]))


def unmasked(data: Any) -> np.ndarray[Any, Any]:
    """An array with NaN where a masked array has no value."""
    return np.asarray(data.astype(float).filled(np.nan) if hasattr(data, "filled") else data)


def default_names(count: int) -> list[Hashable]:
    return [f"x{j}" for j in range(count)]
