"""Turns a Llama model's safetensors into an 8-bit ONNX graph.

Inputs: `hidden` (the new tokens' embeddings), `last` and `total` (the last position, and the length with
the new tokens), `first_kept` (the first row that needs logits), and a `past` buffer for each layer's keys
and values. Outputs: `logits`, and a `present` for each `past`, meant to be bound to the same memory.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from opsagent.models.embedded.llama_config import LlamaConfig
from opsagent.models.embedded.weights import Floats, Tensors, release, widen

_CONTRIB = "com.microsoft"
_PAGE = 65536
_ROTATED = 64
_TILE = 128


def _hadamard(size: int) -> Floats:
    matrix = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return np.asarray(matrix / np.sqrt(size), np.float32)


class LlamaGraph:
    def __init__(self, config: LlamaConfig, tensors: Tensors, data: BinaryIO) -> None:
        """Weights go to `data` as they are made, so that only one tile is in memory at a time."""
        self._config = config
        self._tensors = tensors
        self._data = data
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self, layer_done: Callable[[int], None]) -> bytes:
        config = self._config
        angles = np.outer(np.arange(config.context_tokens), config.rotary_frequencies())
        rotary = [self._stored(turn(angles).astype(np.float32)) for turn in (np.cos, np.sin)]
        hidden = "hidden"
        for layer in range(config.layers):
            hidden = self._layer(layer, hidden, rotary)
            layer_done(layer + 1)
        head = "model.embed_tokens" if config.tied_embeddings else "lm_head"
        logits = self._normed_linear(hidden, "model.norm", [head], config.logit_scale)
        self._nodes.append(helper.make_node("Identity", [logits], ["logits"]))

        value, real, whole = helper.make_tensor_value_info, TensorProto.FLOAT, TensorProto.INT32
        cache: list[int | str] = [1, config.kv_heads, "capacity", config.head_size]
        inputs = [
            value("hidden", real, [1, "tokens", config.hidden_size]),
            value("last", whole, [1]),
            value("total", whole, [1]),
            value("first_kept", whole, [1]),
            *(value(f"past{index}", real, cache) for index in range(2 * config.layers)),
        ]
        outputs = [value("logits", real, None)]
        outputs += [value(f"present{index}", real, cache) for index in range(2 * config.layers)]
        graph = helper.make_graph(self._nodes, "llama", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())

    def _linear(self, x: str, names: list[str], factor: Floats | float) -> str:
        """`x @ (weight * factor).T` for the named weights, stacked, in 8 bits with a scale by token and output.

        A few channels hold huge values, which would leave no precision for the rest. Rotating both sides by
        the same orthogonal matrix spreads them out and leaves the product as it was.
        """
        matrices = [self._tensors[f"{name}.weight"] for name in names]
        outputs, inputs = sum(map(len, matrices)), matrices[0].shape[1]
        rotation = _hadamard(np.gcd(inputs, _ROTATED))
        # The runtime would repack a plain matrix into its own memory, for seconds at every start. A stack of
        # narrow tiles it reads straight from the mapped file, in order.
        width = int(np.gcd.reduce([*map(len, matrices), _TILE]))
        scales: list[Floats] = []

        def quantised() -> Iterator[NDArray[np.int8]]:
            for matrix in matrices:
                for start in range(0, len(matrix), width):
                    tile = widen(matrix[start : start + width]) * factor
                    tile = (tile.reshape(-1, len(rotation)) @ rotation).reshape(width, inputs)
                    scales.append(np.maximum(np.abs(tile).max(axis=1), 1e-12) / np.float32(127))
                    yield np.rint(tile / scales[-1][:, None]).astype(np.int8).T
                release(matrix)

        tiles = self._streamed(quantised(), np.dtype(np.int8), (outputs // width, inputs, width))
        tile_scales = self._stored(np.stack(scales)[:, None])

        x = self._op("Reshape", x, self._constant([-1, len(rotation)]))
        x = self._op("Reshape", self._op("MatMul", x, self._constant(rotation)), self._constant([-1, inputs]))
        peak = self._op("ReduceMax", self._op("Abs", x), self._constant([1]))
        step = self._op("Mul", peak, self._constant(np.float32(1 / 127)))
        one, zero = self._constant(np.float32(1)), self._constant(np.uint8(128))
        x = self._op("QuantizeLinear", self._op("Div", x, step), one, zero)
        product = self._op("MatMulIntegerToFloat", x, tiles, one, tile_scales, zero, domain=_CONTRIB)
        product = self._op("Transpose", product, perm=[1, 0, 2])
        return self._op("Mul", self._op("Reshape", product, self._constant([1, -1, outputs])), step)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def _constant(self, values: Any) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def _stored(self, values: NDArray[Any]) -> str:
        return self._streamed([values], values.dtype, values.shape)

    def _streamed(self, pieces: Iterable[NDArray[Any]], dtype: np.dtype[Any], shape: tuple[int, ...]) -> str:
        """A constant kept in the data file, on a page boundary so that it can be mapped."""
        offset = self._data.seek(-self._data.tell() % _PAGE, 1)
        length = sum(self._data.write(piece.tobytes()) for piece in pieces)
        tensor = TensorProto(
            name=f"c{len(self._constants)}",
            data_type=helper.np_dtype_to_tensor_dtype(dtype),
            dims=shape,
            data_location=TensorProto.EXTERNAL,
        )
        for key, text in ("location", Path(self._data.name).name), ("offset", offset), ("length", length):
            tensor.external_data.add(key=key, value=str(text))
        self._constants.append(tensor)
        return str(tensor.name)

    def _normed_linear(self, x: str, norm: str, names: list[str], factor: float = 1) -> str:
        gain = widen(self._tensors[f"{norm}.weight"])
        # The gain is uneven too. Sharing it between the two sides loses less than leaving it on one.
        moved = np.sqrt(np.maximum(np.abs(gain), 1e-4))
        x = self._op(
            "SimplifiedLayerNormalization", x, self._stored(gain / moved), epsilon=self._config.norm_epsilon
        )
        return self._linear(x, names, moved * factor)

    def _layer(self, layer: int, hidden: str, rotary: list[str]) -> str:
        config, prefix = self._config, f"model.layers.{layer}"
        qkv = [f"{prefix}.self_attn.{part}_proj" for part in "qkv"]
        packed = self._normed_linear(hidden, f"{prefix}.input_layernorm", qkv)
        attended, keys, values = f"attended{layer}", 2 * layer, 2 * layer + 1
        turns = config.rotary_layers[layer]
        self._nodes.append(
            helper.make_node(
                "GroupQueryAttention",
                [packed, "", "", f"past{keys}", f"past{values}", "last", "total", *(rotary if turns else [])],
                [attended, f"present{keys}", f"present{values}"],
                domain=_CONTRIB,
                num_heads=config.heads,
                kv_num_heads=config.kv_heads,
                do_rotary=int(turns),
                scale=float(config.attention_scale),
            )
        )
        if layer == config.layers - 1:
            # Past the last attention, a token matters only if its logits are wanted.
            rows = ["first_kept", "total", self._constant(np.array([1], np.int32))]
            hidden, attended = self._op("Slice", hidden, *rows), self._op("Slice", attended, *rows)
        hidden = self._op(
            "Add", hidden, self._linear(attended, [f"{prefix}.self_attn.o_proj"], config.residual_scale)
        )

        both = [f"{prefix}.mlp.gate_proj", f"{prefix}.mlp.up_proj"]
        packed = self._normed_linear(hidden, f"{prefix}.post_attention_layernorm", both)
        gate, up = f"gate{layer}", f"up{layer}"
        self._nodes.append(helper.make_node("Split", [packed], [gate, up], axis=2, num_outputs=2))
        inner = self._op("Mul", self._op("QuickGelu", gate, alpha=1.0, domain=_CONTRIB), up)
        return self._op(
            "Add", hidden, self._linear(inner, [f"{prefix}.mlp.down_proj"], config.residual_scale)
        )
