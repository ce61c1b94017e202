"""Adds adapters to a converted graph as it is loaded, so that the weights on disk stay the base model's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from opsagent.models.embedded.adapter_file import Pairs
from opsagent.models.embedded.llama_config import LlamaConfig
from opsagent.models.embedded.llama_graph import ADAPTED, PRODUCT, left_of_gain, rotation
from opsagent.models.embedded.weights import Floats

# The products of a layer, in the graph's order.
_PRODUCTS = (ADAPTED["qkv"], ADAPTED["out"], *((part,) for part in ADAPTED["in"]), ADAPTED["down"])


def adapt(graph: GraphProto, adapters: list[Pairs], folder: Path, gate: str, choice: str) -> None:
    """`folder` is the converted model's. The adapters all change the same weights.

    `gate` names a new input, which is 1 where an adapter is on and else 0, and `choice` one with its place.
    """
    config, constants = LlamaConfig.read(folder), {one.name: one for one in graph.initializer}
    weights = (
        [f"model.layers.{n}.{part}" for part in parts] for n in range(config.layers) for parts in _PRODUCTS
    )
    nodes: list[NodeProto] = []
    factor: Floats | float = 1.0
    for node in graph.node:
        nodes.append(node)
        if node.op_type == "SimplifiedLayerNormalization":
            factor = left_of_gain(_stored(constants[node.input[1]], folder))
        elif node.op_type == PRODUCT and (names := next(weights, None)) and names[0] in adapters[0]:
            is_normed = not names[0].endswith((*ADAPTED["out"], *ADAPTED["down"]))
            scale = factor if is_normed else config.residual_scale
            each = [_joined([pairs[name] for name in names], scale) for pairs in adapters]
            tiles, _, width = constants[node.input[1]].dims
            tiled = [(down, up.reshape(-1, tiles, width).transpose(1, 0, 2)) for down, up in each]
            nodes += _beside(node, graph, gate, choice, tiled)
    graph.input.append(helper.make_tensor_value_info(gate, TensorProto.FLOAT, []))
    graph.input.append(helper.make_tensor_value_info(choice, TensorProto.INT32, []))
    del graph.node[:]
    graph.node.extend(nodes)


def _stored(constant: TensorProto, folder: Path) -> Floats:
    place = {entry.key: entry.value for entry in constant.external_data}
    return np.fromfile(folder / place["location"], np.float32, constant.dims[0], offset=int(place["offset"]))


def _joined(pairs: list[tuple[Floats, Floats]], factor: Floats | float) -> tuple[Floats, Floats]:
    """As one pair, for the stacked weights and their rotated input."""
    down = np.concatenate([down for down, _ in pairs]) * factor
    turn = rotation(down.shape[1])
    up = np.block(
        [[own if own is its else np.zeros_like(own) for _, own in pairs] for _, its in pairs],
    )
    return (down.reshape(-1, len(turn)) @ turn).reshape(down.shape).T, up


def _beside(
    product: NodeProto, graph: GraphProto, gate: str, choice: str, each: list[tuple[Floats, Floats]]
) -> Iterator[NodeProto]:
    """The nodes that add the chosen adapter's share to `product`, whose name for its result they take over."""
    (levels, _, _, _, zero, *_), (total,) = product.input, product.output
    base, x, low, share, down, up, masks, mask, own = (
        f"{total}.{part}" for part in "base x low share down up masks mask own".split()
    )
    product.output[0] = base
    downs, ups = zip(*each, strict=True)
    # They lie side by side as one of a higher rank, and a mask keeps the chosen one's part.
    constants = {
        down: np.concatenate(downs, 1),
        up: np.concatenate(ups, 1),
        masks: np.eye(len(each)).repeat([one.shape[1] for one in downs], 1),
    }
    for name, matrix in constants.items():
        graph.initializer.append(numpy_helper.from_array(np.ascontiguousarray(matrix, np.float32), name))
    yield helper.make_node("DequantizeLinear", [levels, gate, zero], [x])
    yield helper.make_node("MatMul", [x, down], [low])
    yield helper.make_node("Gather", [masks, choice], [mask])
    yield helper.make_node("Mul", [low, mask], [own])
    yield helper.make_node("MatMul", [own, up], [share])
    yield helper.make_node("Add", [base, share], [total])
