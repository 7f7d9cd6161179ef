"""Darknet networks through ctypes, with numpy in and out. The structs are include/tenure/'s."""

import ctypes
import functools
import os
import struct
from ctypes import POINTER, Structure, byref, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TENURE_PROGRAM", ROOT / "build" / "tenure")).resolve()
FORKS = {None: 0, "pjreddie": 1, "alexeyab": 2}
NO_WEIGHTS, TRAINABLE = 1, 2
CLONE_SHARE, CLONE_COPY = 1, 2
LABEL = np.dtype(
    [("sample", "u4"), ("class_id", "u4"), *((name, "f4") for name in ("x", "y", "w", "h"))]
)


def fields(kind, names):
    return [(name, kind) for name in names.split()]


class Sized(Structure):
    def __init__(self, **values):
        super().__init__(size=ctypes.sizeof(self), **values)


class Error(Structure):
    _fields_ = [*fields(c_uint32, "status input"), ("message", ctypes.c_char * 1016)]


class RuntimeOptions(Sized):
    _fields_ = [
        ("size", c_size_t),
        *fields(c_void_p, "allocator log log_user device"),
        ("kernels", c_char_p),
        *fields(c_uint32, "threads profile"),
    ]


class NetworkOptions(Sized):
    _fields_ = [
        ("size", c_size_t),
        ("seed", c_uint64),
        *fields(c_uint32, "fork flags width height batch reserved"),
    ]


class Shape(Structure):
    _fields_ = fields(c_uint32, "width height channels")

    @property
    def chw(self):
        return (self.channels, self.height, self.width)


class NetworkInfo(Sized):
    _fields_ = [
        ("size", c_size_t),
        *fields(c_uint64, "parameters weights_bytes multiply_adds seen"),
        *fields(c_uint32, "fork layers output_layer batch"),
        *fields(Shape, "input output"),
        *fields(c_uint32, "classes pass_batch"),
    ]


class LayerInfo(Sized):
    _fields_ = [
        ("size", c_size_t),
        ("section", c_char_p),
        ("parameters", c_uint64),
        *fields(c_uint32, "type line"),
        ("output", Shape),
        ("is_output", c_uint32),
    ]


class Lesson(Sized):
    _fields_ = [
        ("size", c_size_t),
        *(("inputs", c_void_p), ("input_count", c_size_t)),
        *(("targets", c_void_p), ("target_count", c_size_t)),
        *(("labels", c_void_p), ("label_count", c_size_t)),
        *(("masks", c_void_p), ("mask_bytes", c_size_t)),
    ]


class TenureError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


@functools.cache
def library():
    return ctypes.CDLL(str(PROGRAM.with_name("libtenure.so")))


def call(name, *arguments):
    """Calls tenure_NAME with an error after the arguments, and raises it."""
    error = Error()
    if status := getattr(library(), "tenure_" + name)(*arguments, byref(error)):
        raise TenureError(status, error.message.decode())


def span(array):
    return array.ctypes.data_as(POINTER(ctypes.c_float)), c_size_t(array.size)


class Network:
    """A network with a runtime of its own. Tensors are [sample][channel][row][column]."""

    def __init__(
        self, cfg, weights=None, *, trainable=False, fork=None, threads=1, kernels=None, **options
    ):
        """`options` are the rest of tenure_network_options: seed, width, height, batch, flags."""
        self.runtime, self.handle, self.samples = c_void_p(), c_void_p(), 0
        settings = RuntimeOptions(threads=threads, kernels=kernels and kernels.encode())
        call("runtime_create", byref(settings), byref(self.runtime))
        wanted = NetworkOptions(fork=FORKS[fork], **options)
        wanted.flags |= TRAINABLE if trainable else 0
        paths = os.fsencode(cfg), weights and os.fsencode(weights)
        try:
            call("network_open", self.runtime, *paths, byref(wanted), byref(self.handle))
        except TenureError:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        library().tenure_network_destroy(byref(self.handle))
        library().tenure_runtime_destroy(byref(self.runtime))

    def clone(self, share=False):
        """It uses this network's runtime, so it works only until this one is closed."""
        twin = Network.__new__(Network)
        twin.runtime, twin.handle, twin.samples = c_void_p(), c_void_p(), 0
        call("network_clone", self.handle, CLONE_SHARE if share else CLONE_COPY, byref(twin.handle))
        return twin

    def resize(self, width=0, height=0, batch=0):
        call("network_resize", self.handle, width, height, batch)

    def describe(self):
        info = NetworkInfo()
        call("network_describe", self.handle, byref(info))
        return info

    def describe_layer(self, layer):
        info = LayerInfo()
        call("network_describe_layer", self.handle, layer, byref(info))
        return info

    def forward(self, inputs):
        """Runs whole samples, in an array of any shape, and returns the output layer's result."""
        inputs, info = np.ascontiguousarray(inputs, np.float32), self.describe()
        call("network_forward", self.handle, *span(inputs))
        self.samples = inputs.size // np.prod(info.input.chw)
        return self.output(info.output_layer)

    def output(self, layer):
        """What a layer gave in the last forward."""
        result = np.empty((self.samples, *self.describe_layer(layer).output.chw), np.float32)
        call("network_output", self.handle, layer, *span(result))
        return result

    def reset(self):
        call("network_reset", self.handle)

    def learn(self, inputs, targets=(), labels=(), masks=()):
        """One pass; returns its loss. A label is (sample, class, x, y, width, height)."""
        arrays = {
            ("inputs", "input_count"): np.ascontiguousarray(inputs, np.float32),
            ("targets", "target_count"): np.ascontiguousarray(targets, np.float32),
            ("labels", "label_count"): np.array([tuple(label) for label in labels], LABEL),
            ("masks", "mask_bytes"): np.ascontiguousarray(masks, np.uint8),
        }
        lesson, loss = Lesson(), ctypes.c_double()
        for (address, count), array in arrays.items():
            setattr(lesson, address, array.ctypes.data if array.size else None)
            setattr(lesson, count, array.size)
        call("network_learn", self.handle, byref(lesson), byref(loss))
        return loss.value

    def save(self, path):
        call("network_save", self.handle, os.fsencode(path))


def write_weights(path, values, fork="pjreddie", seen=0):
    """A .weights file of these floats, under the header that the fork writes."""
    header = struct.pack("<3iQ", 0, 2, 5 if fork == "alexeyab" else 0, seen)
    Path(path).write_bytes(header + np.asarray(values, "<f4").tobytes())


def read_weights(path):
    """The floats of a .weights file, as one flat array."""
    data = Path(path).read_bytes()
    major, minor = struct.unpack_from("<2i", data)
    return np.frombuffer(data, "<f4", offset=20 if 10 * major + minor >= 2 else 16).copy()
