"""Reads safetensors files in place. The `safetensors` package gives NumPy neither bf16 nor a memory map."""

import json
import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Tensors = dict[str, NDArray[Any]]

# NumPy has no bf16, so those stay raw bits until `widen`.
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def map_tensors(files: Iterable[Path]) -> Tensors:
    """The floating-point tensors by name. Only the parts that are read take up memory."""
    tensors: Tensors = {}
    for file in files:
        raw = np.asarray(np.memmap(file, np.uint8, "r"))
        body = 8 + int.from_bytes(raw[:8].tobytes(), "little")
        for name, entry in json.loads(raw[8:body].tobytes()).items():
            if entry.get("dtype") in _TYPES:
                start, end = entry["data_offsets"]
                tensors[name] = (
                    raw[body + start : body + end].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
                )
    return tensors


def release(tensor: NDArray[Any]) -> None:
    """Stop holding in memory what has been read of a mapped tensor's file. It can still be read."""
    owner: Any = tensor
    while isinstance(owner, np.ndarray):
        owner = owner.base
    owner.madvise(mmap.MADV_DONTNEED)


def widen(values: NDArray[Any]) -> Floats:
    if values.dtype == np.uint16:
        return (values.astype(np.uint32) << 16).view(np.float32)
    return np.asarray(values, np.float32)
