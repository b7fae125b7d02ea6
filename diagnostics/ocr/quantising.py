"""Makes a model multiply in 8-bit integers, which is quicker than in floats.

onnxruntime's own tool keeps convolutions as they are, and runs them slowly in integers. But most
of the work is in those one pixel wide, which are products of matrices.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

Weights = NDArray[np.float32]

_RUNTIME = "com.microsoft"
# With fewer, rounding a layer's input costs about as much as it saves.
_FEWEST_WEIGHTS = 18_000


def quantised(model: bytes) -> bytes:
    parsed = onnx.load_from_string(model)
    graph = parsed.graph
    layers = dict(_quicker_layers(graph))
    nodes = [new for node in graph.node for new in layers.get(node.output[0], [node])]
    needed = {name for node in nodes for name in node.input}
    stored = [each for each in graph.initializer if each.name in needed]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, stored))
    parsed.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
    return bytes(parsed.SerializeToString())


def _quicker_layers(graph: onnx.GraphProto) -> Iterator[tuple[str, list[NodeProto]]]:
    """What replaces the node with each output. A layer is a product, and then a bias added."""
    stored = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    for product, add in pairwise(graph.node):
        if add.op_type != "Add" or product.op_type not in ("Conv", "MatMul"):
            continue
        weights, bias = stored.get(product.input[1]), stored.get(add.input[1])
        if weights is None or bias is None or weights.size < _FEWEST_WEIGHTS:
            continue
        if weights.shape[2:] in ((), (1, 1)):
            layer = _dense if product.op_type == "MatMul" else _pointwise
            yield product.output[0], []
            yield add.output[0], list(layer(product.input[0], weights, bias, add.output[0]))


def _pointwise(source: str, kernel: Weights, bias: Weights, result: str) -> Iterator[NodeProto]:
    before, after = f"{result}.before", f"{result}.after"
    yield helper.make_node("Transpose", [source], [before], perm=[0, 2, 3, 1])
    yield from _dense(before, kernel[:, :, 0, 0].T, bias.ravel(), after)
    yield helper.make_node("Transpose", [after], [result], perm=[0, 3, 1, 2])


def _dense(source: str, matrix: Weights, bias: Weights, result: str) -> Iterator[NodeProto]:
    steps = np.abs(matrix).max(axis=0).clip(1e-12) / 127
    levels = (matrix / steps).round().astype(np.int8)
    names = [f"{result}.{part}" for part in ("levels", "steps", "zero", "bias")]
    for name, value in zip(names, (levels, steps, np.zeros_like(levels[0]), bias), strict=True):
        yield helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value))
    yield helper.make_node("DynamicQuantizeMatMul", [source, *names], [result], domain=_RUNTIME)
