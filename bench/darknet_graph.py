"""Reads the benchmark's networks without Tenure: for random weights, and for an ONNX graph.

It knows only the sections and options that those networks use.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import TensorProto, helper, numpy_helper

Floats = npt.NDArray[np.float32]
Section = dict[str, str]
HEADER = struct.pack("<3iQ", 0, 2, 5, 0)
EPSILON = 1e-5


def read_sections(cfg: Path) -> list[Section]:
    """The first is [net]. Each has its name under "type"."""
    sections: list[Section] = []
    for line in cfg.read_text().splitlines():
        line = line.partition("#")[0].replace(" ", "")
        if line.startswith("["):
            sections.append({"type": line[1:-1]})
        elif line:
            key, _, value = line.partition("=")
            sections[-1][key] = value
    return sections


def earlier_layers(listed: str, index: int) -> list[int]:
    return [n + index if n < 0 else n for n in map(int, listed.split(","))]


def filter_shapes(sections: list[Section]) -> Iterator[tuple[Section, tuple[int, ...]]]:
    """Each convolution, with the shape of its weights."""
    channels, outputs = int(sections[0]["channels"]), list[int]()
    for index, layer in enumerate(sections[1:]):
        groups = int(layer.get("groups", 1))
        if layer["type"] == "convolutional":
            size = int(layer["size"])
            yield layer, (int(layer["filters"]), channels // groups, size, size)
            channels = int(layer["filters"])
        elif layer["type"] == "route":
            channels = sum(outputs[n] for n in earlier_layers(layer["layers"], index)) // groups
        outputs.append(channels)


def is_normalized(layer: Section) -> bool:
    return layer.get("batch_normalize") == "1"


def write_random_weights(sections: list[Section], path: Path) -> None:
    """Scaled so that activations stay near 1 from layer to layer."""
    random, parts = np.random.default_rng(0), []
    for layer, shape in filter_shapes(sections):
        parts.append(random.normal(0, 0.1, shape[0]))
        if is_normalized(layer):
            for middle in (1, 0, 1):  # scale, mean and variance
                parts.append(random.uniform(middle - 0.2, middle + 0.2, shape[0]))
        parts.append(random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape).ravel())
    path.write_bytes(HEADER + np.concatenate(parts).astype("<f4").tobytes())


def folded_filters(sections: list[Section], path: Path) -> Iterator[tuple[Floats, Floats]]:
    """The weights and bias of each convolution, with its batch norm folded in."""
    rest = np.fromfile(path, "<f4", offset=len(HEADER)).astype(np.float64)
    for layer, shape in filter_shapes(sections):
        by_channel = shape[0] * (4 if is_normalized(layer) else 1)
        front, weights, rest = np.split(rest, [by_channel, by_channel + int(np.prod(shape))])
        bias, *norm = front.reshape(-1, shape[0])
        weights = weights.reshape(shape)
        if norm:
            gain = norm[0] / np.sqrt(norm[2] + EPSILON)
            weights, bias = weights * gain[:, None, None, None], bias - norm[1] * gain
        yield weights.astype(np.float32), bias.astype(np.float32)


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | npt.NDArray[Any], **attributes: object) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, values: npt.NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def convolve(self, layer: Section, source: str, weights: Floats, bias: Floats) -> str:
        padding = weights.shape[-1] // 2 if layer.get("pad") == "1" else 0
        sums = self.add(
            "Conv",
            source,
            weights,
            bias,
            kernel_shape=weights.shape[2:],
            strides=[int(layer["stride"])] * 2,
            pads=[padding] * 4,
            group=int(layer.get("groups", 1)),
        )
        if layer["activation"] == "linear":
            return sums
        return self.add({"leaky": "LeakyRelu"}[layer["activation"]], sums, alpha=0.1)


def write_onnx(sections: list[Section], weights: Path, path: Path) -> None:
    """Each yolo layer is one sigmoid of all its channels, which is an output."""
    graph, filters = Graph(), folded_filters(sections, weights)
    value, channels = "input", int(sections[0]["channels"])
    outputs: list[tuple[str, int]] = []
    heads = []
    for index, layer in enumerate(sections[1:]):
        match layer["type"]:
            case "convolutional":
                value = graph.convolve(layer, value, *next(filters))
                channels = int(layer["filters"])
            case "route":
                parts = [outputs[n] for n in earlier_layers(layer["layers"], index)]
                value = (
                    graph.add("Concat", *(p[0] for p in parts), axis=1)
                    if parts[1:]
                    else parts[0][0]
                )
                channels = sum(p[1] for p in parts) // int(layer.get("groups", 1))
                if "groups" in layer:
                    first = int(layer["group_id"]) * channels
                    limits = (np.array([n]) for n in (first, first + channels, 1))
                    value = graph.add("Slice", value, *limits)
            case "shortcut":
                value = graph.add("Add", value, outputs[earlier_layers(layer["from"], index)[0]][0])
            case "maxpool":
                size, stride = int(layer["size"]), int(layer["stride"])
                pads = [(size - stride) // 2] * 4
                value = graph.add(
                    "MaxPool", value, kernel_shape=[size] * 2, strides=[stride] * 2, pads=pads
                )
            case "upsample":
                scales = np.array([1, 1, *[int(layer["stride"])] * 2], np.float32)
                modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
                value = graph.add("Resize", value, "", scales, **modes)
            case "yolo":
                heads.append(graph.add("Sigmoid", value))
            case other if other != "dropout":
                raise SystemExit(f"the benchmark has no ONNX for [{other}]")
        outputs.append((value, channels))

    shape = [1, *(int(sections[0][key]) for key in ("channels", "height", "width"))]
    body = helper.make_graph(
        graph.nodes,
        path.stem,
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(head, TensorProto.FLOAT, None) for head in heads],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(body, opset_imports=opsets, ir_version=8), path)
