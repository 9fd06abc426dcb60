"""Names for the array types."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Positions = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Rng = int | np.random.Generator | None
