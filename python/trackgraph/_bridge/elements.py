"""Element types, by the numbers that the Go package array gives them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

NAMES = (
    "absent",
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
)
BY_NAME = {name: element for element, name in enumerate(NAMES) if element}
DTYPES: dict[int, np.dtype[Any]] = {
    element: np.dtype(name) for name, element in BY_NAME.items() if name != "bfloat16"
}
BY_DTYPE = {dtype: element for element, dtype in DTYPES.items()}
SIZES = {BY_NAME["bfloat16"]: 2} | {element: dtype.itemsize for element, dtype in DTYPES.items()}

# Booleans cross as bytes, because Arrow would pack them into bits.
ARROW_TYPES = {
    element: pa.uint8() if dtype.kind == "b" else pa.from_numpy_dtype(dtype)
    for element, dtype in DTYPES.items()
}
# DataType.to_pandas_dtype needs pandas in older versions of pyarrow.
DTYPE_OF_ARROW = {pa.from_numpy_dtype(dtype): dtype for dtype in DTYPES.values()}
