"""The network as an ONNX graph, built from its weights and run by onnxruntime."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from corruptbench.images import Array
from corruptbench.methods.repair.network import layout
from corruptbench.methods.repair.weights import Network

_OPSET, _FORMAT = 17, 8  # old enough for every onnxruntime that we allow


@dataclass(frozen=True)
class Value:
    """A graph's input, or a node's output."""

    graph: "Graph"
    name: str

    def __add__(self, other: "Value") -> "Value":
        return self.graph.node("Add", [self.name, other.name])

    def __mul__(self, other: "Value") -> "Value":
        return self.graph.node("Mul", [self.name, other.name])


class Graph:
    """The network's operations, which here add nodes."""

    def __init__(self, network: Network) -> None:
        self.design = network.design
        self._layers = dict(zip(layout(network.design), network.layers, strict=True))
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._weights: list[Any] = []

    def input(self) -> Value:
        name = f"input {len(self._inputs)}"
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * 4))
        return Value(self, name)

    def node(self, operator: str, inputs: list[str], **attributes: Any) -> Value:
        name = f"node {len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return Value(self, name)

    def convolve(self, layer: str, maps: Value) -> Value:
        kernel, bias = (values.astype(np.float32) for values in self._layers[layer])
        names = f"{layer} kernel", f"{layer} bias"
        self._weights += map(numpy_helper.from_array, (kernel, bias), names)
        side = kernel.shape[-1]
        strides, pads = [2 - side % 2] * 2, [(side - 1) // 2] * 4
        return self.node("Conv", [maps.name, *names], strides=strides, pads=pads)

    def relu(self, maps: Value) -> Value:
        return self.node("Relu", [maps.name])

    def enlarge(self, maps: Value) -> Value:
        return self.node("DepthToSpace", [maps.name], blocksize=2, mode="CRD")

    def compiled(self, outputs: Sequence[Value], threads: int) -> Callable[..., list[Array]]:
        """A function from arrays for the inputs, in their order, to arrays for `outputs`."""
        ends = [helper.make_tensor_value_info(end.name, TensorProto.FLOAT, None) for end in outputs]
        graph = helper.make_graph(self._nodes, "repair", self._inputs, ends, self._weights)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_FORMAT)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        names = [given.name for given in self._inputs]
        return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))
