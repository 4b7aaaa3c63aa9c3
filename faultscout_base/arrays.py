"""Array types. A model file's arrays are checked against these annotations when it is loaded."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Float32s: TypeAlias = np.ndarray[Any, np.dtype[np.float32]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.int64]]
Int32s: TypeAlias = np.ndarray[Any, np.dtype[np.int32]]
Int16s: TypeAlias = np.ndarray[Any, np.dtype[np.int16]]
Int8s: TypeAlias = np.ndarray[Any, np.dtype[np.int8]]
Bools: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
