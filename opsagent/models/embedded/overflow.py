"""Tells whether 8-bit products overflow here, as they do on x86 CPUs without VNNI.

There the runtime multiplies unsigned by signed bytes with an instruction that adds each two products in 16
bits, and saturates: 2 * 255 * 127 is more than 32,767. Unsigned weights take another kernel, which is exact, so a
conversion on such a CPU writes those. A model that has signed ones is computed in `halves`.
"""

from functools import cache

import numpy as np
import onnxruntime

UNSIGNED_MARK = "unsigned"
"""An empty file beside a model that has unsigned weights."""

# Ready made, since importing `onnx` takes half a second. It is what `onnx.parser` makes of:
#   <ir_version: 10, opset_import: ["com.microsoft": 1]>
#   probe (uint8[R,K] x, int8[T,K,N] w, float one, uint8 zero) => (float[T,R,N] y)
#   { y = com.microsoft.MatMulIntegerToFloat(x, w, one, one, zero) }
_PROBE = bytes.fromhex(
    "080a3ab5010a3e0a01780a01770a036f6e650a036f6e650a047a65726f12017922144d61744d756c496e7465676572546f46"
    "6c6f61743a0d636f6d2e6d6963726f736f6674120570726f62655a150a017812100a0e0802120a0a031201520a0312014b5a"
    "1a0a017712150a130803120f0a031201540a0312014b0a0312014e5a0d0a036f6e6512060a04080112005a0e0a047a65726f"
    "12060a0408021200621a0a017912150a130801120f0a031201540a031201520a0312014e42110a0d636f6d2e6d6963726f73"
    "6f66741001"
)


@cache
def overflows() -> bool:
    """Tried on the largest operands, since the runtime's choice of a kernel can't be told from the CPU's flags."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_PROBE, options, ["CPUExecutionProvider"])
    fixed = {
        "w": np.full((2, 64, 16), 127, np.int8),
        "one": np.array(1, np.float32),
        "zero": np.array(128, np.uint8),
    }
    # A single row may have a kernel of its own.
    products = (session.run(None, {"x": np.full((rows, 64), 255, np.uint8), **fixed})[0] for rows in (1, 8))
    return any((product != 64 * 127 * 127).any() for product in products)
