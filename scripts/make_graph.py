#!/usr/bin/env python3
"""Write deberta.onnx: the network of DeBERTa-v3-base with a three-way classifier, without its weights.

Needs the `onnx` package. The English and the multilingual model share this graph, since they differ only in
their weights and their words. tests/text/test_model.py compares its output with that of the original models.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from behaviorci.engine.models.files import ENGLISH_MODEL, WEIGHTS, fetch
from behaviorci.engine.models.network import GRAPH, ROTATED_BLOCK, graph_weights, map_tensors, rotation

LAYERS = 12
HEADS = 12
HEAD_WIDTH = 64
WIDTH = HEADS * HEAD_WIDTH
# Later layers specialize in entailment, and keep less of what kind of sentence they read.
GIST_LAYER = 6


class GraphWriter:
    """Each method adds nodes and returns the name of their result. Tensors are [token, feature]."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants = [numpy_helper.from_array(rotation(), "rotation")]

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, *values: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(values), name))
        return name

    def reshape(self, tensor: str, *shape: int) -> str:
        return self.add("Reshape", tensor, self.constant(*shape))

    def normalize(self, tensor: str, layer: str) -> str:
        return self.add("LayerNormalization", tensor, f"{layer}.weight", f"{layer}.bias", epsilon=1e-7)

    def gelu(self, tensor: str) -> str:
        return self.add("Gelu", tensor, domain="com.microsoft")

    def dense(self, tensor: str, layer: str) -> str:
        return self.add("Gemm", tensor, f"{layer}.weight", f"{layer}.bias", transB=1)

    def dense_8_bit(self, tensor: str, *layers: str) -> list[str]:
        """Layers with one input, which is rotated and then scaled so that each token uses all 8 bits."""
        blocks = self.add("MatMul", self.reshape(tensor, -1, ROTATED_BLOCK), "rotation")
        rotated = self.add("Reshape", blocks, self.add("Shape", tensor))
        largest = self.add("ReduceMax", self.add("Abs", rotated), axes=[1])
        scaled = self.add("Div", rotated, largest)
        results = []
        for layer in layers:
            weights = f"{layer}.weight", f"{layer}.scale"
            product = self.add("DynamicQuantizeMatMul", scaled, *weights, domain="com.microsoft")
            results.append(self.add("Add", self.add("Mul", product, largest), f"{layer}.bias"))
        return results

    def by_distance(self, heads: str, layer: str, rows: str) -> str:
        """Each token's attention to its distance from each other token."""
        vectors = self.add("Slice", f"{layer}.distances", "first_row", "end_row", self.constant(1))
        scores = self.add("MatMul", heads, self.reshape(vectors, HEADS, HEAD_WIDTH, -1))
        return self.add("GatherElements", scores, rows, axis=2)

    def swap_last_axes(self, tensor: str) -> str:
        return self.add("Transpose", tensor, perm=[0, 2, 1])

    def attention(self, tensor: str, layer: str, rows: str) -> str:
        names = [f"{layer}.{part}_proj" for part in ("query", "key", "value")]
        query, key, value = (
            self.add("Transpose", self.reshape(projected, -1, HEADS, HEAD_WIDTH), perm=[1, 0, 2])
            for projected in self.dense_8_bit(tensor, *names)
        )
        scores = self.add(
            "Sum",
            self.add("MatMul", query, self.swap_last_axes(key)),
            self.by_distance(query, names[1], rows),
            self.swap_last_axes(self.by_distance(key, names[0], self.swap_last_axes(rows))),
        )
        scaled = self.add("Div", scores, self.constant(np.float32((3 * HEAD_WIDTH) ** 0.5)))
        mixed = self.add("MatMul", self.add("Softmax", scaled), value)
        return self.reshape(self.add("Transpose", mixed, perm=[1, 0, 2]), -1, WIDTH)

    def output_block(self, tensor: str, residual: str, layer: str) -> str:
        [projected] = self.dense_8_bit(tensor, f"{layer}.dense")
        return self.normalize(self.add("Add", projected, residual), f"{layer}.LayerNorm")

    def network(self) -> None:
        rows = self.add("Expand", "rows", self.constant(HEADS, 1, 1))
        tokens = self.normalize("words", "deberta.embeddings.LayerNorm")
        for index in range(LAYERS):
            layer = f"deberta.encoder.layer.{index}"
            if index == GIST_LAYER:
                self.add("ReduceMean", tokens, axes=[0], output="gist")
            attended = self.attention(tokens, f"{layer}.attention.self", rows)
            if index == LAYERS - 1:  # The classifier reads only the first token.
                attended, tokens = (self.add("Gather", each, self.constant(0)) for each in (attended, tokens))
            tokens = self.output_block(attended, tokens, f"{layer}.attention.output")
            [inner] = self.dense_8_bit(tokens, f"{layer}.intermediate.dense")
            tokens = self.output_block(self.gelu(inner), tokens, f"{layer}.output")
        pooled = self.gelu(self.dense(tokens, "pooler.dense"))
        self.add("Softmax", self.dense(pooled, "classifier"), output="probabilities")


def placeholder(name: str, values: np.ndarray) -> TensorProto:
    """A weight's name, type and shape. Its values are handed over when the graph is loaded."""
    tensor = TensorProto(
        name=name, data_type=helper.np_dtype_to_tensor_dtype(values.dtype), dims=values.shape
    )
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=WEIGHTS)
    return tensor


def main() -> None:
    writer = GraphWriter()
    writer.network()
    weights = [placeholder(*weight) for weight in graph_weights(map_tensors(fetch(ENGLISH_MODEL) / WEIGHTS))]
    inputs = [
        helper.make_tensor_value_info("words", TensorProto.FLOAT, ["tokens", WIDTH]),
        helper.make_tensor_value_info("rows", TensorProto.INT64, ["tokens", "tokens"]),
        helper.make_tensor_value_info("first_row", TensorProto.INT64, [1]),
        helper.make_tensor_value_info("end_row", TensorProto.INT64, [1]),
    ]
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("probabilities", "gist")
    ]
    graph = helper.make_graph(writer.nodes, "deberta", inputs, outputs, writer.constants + weights)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    GRAPH.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())


if __name__ == "__main__":
    main()
