"""The measured process of darknet.py: opens one engine, then answers a JSON object a line."""

import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import numpy.typing as npt
from child import peak_mb, reply

Floats = npt.NDArray[np.float32]
WARM_UP_PASSES = 3


class Head(NamedTuple):
    layer: int
    anchors: int
    scale_x_y: float


class Setup(NamedTuple):
    engine: str
    cfg: str
    weights: str
    onnx: str
    picture: str  # a .npy file
    heads: list[Head]
    threads: int


class Engine(Protocol):
    version: str

    def forward(self, picture: Floats) -> list[Floats]:
        """What is timed: from the input to each yolo layer's output, in the caller's hands."""

    def comparable(self, picture: Floats) -> list[Floats]:
        """The sigmoid of each yolo layer's input."""


def sigmoid(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-values)), np.float32)


class Tenure:
    def __init__(self, binding: Any, setup: Setup) -> None:
        self.binding, self.heads = binding, setup.heads
        self.network = binding.Network(setup.cfg, setup.weights, threads=setup.threads)
        self.network.samples = 1
        self.version = ""

    def forward(self, picture: Floats) -> list[Floats]:
        self.binding.call("network_forward", self.network.handle, *self.binding.span(picture))
        return [self.network.output(head.layer) for head in self.heads]

    def comparable(self, picture: Floats) -> list[Floats]:
        outputs = self.forward(picture)
        for head, output in zip(self.heads, outputs, strict=True):
            boxes = output.reshape(head.anchors, -1, *output.shape[2:])
            boxes[:, :2] = (boxes[:, :2] + (head.scale_x_y - 1) / 2) / head.scale_x_y
            boxes[:, 2:4] = sigmoid(boxes[:, 2:4])
        return outputs


class OpenCV:
    def __init__(self, cv2: Any, setup: Setup) -> None:
        cv2.setNumThreads(setup.threads)
        self.network = cv2.dnn.readNetFromDarknet(setup.cfg, setup.weights)
        self.network.enableWinograd(setup.engine == "opencv")
        self.outputs = self.network.getUnconnectedOutLayersNames()
        self.before_heads = [f"conv_{head.layer - 1}" for head in setup.heads]
        self.version = str(cv2.__version__)

    def forward(self, picture: Floats) -> list[Floats]:
        self.network.setInput(picture)
        return list(self.network.forward(self.outputs))

    def comparable(self, picture: Floats) -> list[Floats]:
        self.network.setInput(picture)
        return [sigmoid(output) for output in self.network.forward(self.before_heads)]


class OnnxRuntime:
    def __init__(self, onnxruntime: Any, setup: Setup) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = setup.threads
        self.session = onnxruntime.InferenceSession(setup.onnx, options, ["CPUExecutionProvider"])
        self.version = str(onnxruntime.__version__)

    def forward(self, picture: Floats) -> list[Floats]:
        return list(self.session.run(None, {"input": picture}))

    comparable = forward


ENGINES: dict[str, tuple[str, Callable[[Any, Setup], Engine]]] = {
    "tenure": ("darknet_binding", Tenure),
    "opencv": ("cv2", OpenCV),
    "opencv_plain": ("cv2", OpenCV),
    "onnxruntime": ("onnxruntime", OnnxRuntime),
}


def time_passes(engine: Engine, picture: Floats, seconds: float) -> list[float]:
    for _ in range(WARM_UP_PASSES):
        engine.forward(picture)
    moments = [time.perf_counter()]
    while moments[-1] - moments[0] < seconds:
        engine.forward(picture)
        moments.append(time.perf_counter())
    return [float(each) for each in np.diff(moments)]


def main() -> None:
    setup = Setup(*json.loads(sys.argv[1]))
    setup = setup._replace(heads=[Head(*head) for head in setup.heads])
    picture = np.load(setup.picture)
    interpreter_mb = peak_mb()
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
    name, create = ENGINES[setup.engine]
    module = importlib.import_module(name)
    imported_mb = peak_mb()
    start = time.perf_counter()
    engine = create(module, setup)
    engine.forward(picture)
    reply(
        {
            "first_s": time.perf_counter() - start,
            "version": engine.version,
            "interpreter_mb": interpreter_mb,
            "imported_mb": imported_mb,
        }
    )
    for line in sys.stdin:
        request = json.loads(line)
        if "seconds" in request:
            reply({"passes": time_passes(engine, picture, request["seconds"])})
        else:
            np.save(request["save"], np.concatenate(engine.comparable(picture), axis=None))
            reply({})


if __name__ == "__main__":
    main()
