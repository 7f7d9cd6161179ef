"""Debian's build of pjreddie's Darknet. It prints, and exits on a fault, so it gets a process."""

import ctypes
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from ctypes import POINTER, Structure, c_float, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np

LIBRARY = Path("/usr/lib/darknet/libdarknet.so")
ABSENT = f"{LIBRARY} is absent: install the darknet package"


class Matrix(Structure):
    _fields_ = [("rows", c_int), ("columns", c_int), ("values", POINTER(c_void_p))]

    @classmethod
    def of(cls, rows):
        addresses = (c_void_p * len(rows))(*(row.ctypes.data for row in rows))
        return cls(len(rows), rows[0].size, addresses)


class Data(Structure):
    _fields_ = [
        *(("width", c_int), ("height", c_int), ("inputs", Matrix), ("truths", Matrix)),
        *(("shallow", c_int), ("box_counts", c_void_p), ("boxes", c_void_p)),
    ]


class NetworkStart(Structure):
    _fields_ = [("before", c_size_t * 4), ("layers", POINTER(c_size_t))]


def address(function):
    return ctypes.cast(function, c_void_p).value


class Loaded:
    """What the other process holds."""

    def __init__(self):
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        self.library = ctypes.CDLL(str(LIBRARY))
        self.library.load_network.restype = POINTER(NetworkStart)
        self.library.train_network.restype = c_float
        self.library.network_predict.restype = POINTER(c_float)

    def open(self, cfg, weights):
        self.network = self.library.load_network(*map(os.fsencode, (cfg, weights)), 0)

    def connect_region(self):
        """On a CPU a region's backward does nothing. A yolo's hands the deltas back as they are."""
        words, at = self.network.contents.layers, 0
        while words[at] != address(self.library.backward_region_layer):
            at += 1
        words[at] = address(self.library.backward_yolo_layer)

    def predict(self, sample, count):
        """The first `count` outputs for one sample. The batch is 1 from then on."""
        sample = np.ascontiguousarray(sample, np.float32)
        self.library.set_batch_network(self.network, 1)
        output = self.library.network_predict(self.network, c_void_p(sample.ctypes.data))
        return np.array(output[:count], np.float32)

    def learn(self, inputs, truths):
        """One pass. Returns the seconds that it took, on the clock and on all cores."""
        inputs, truths = (np.ascontiguousarray(each, np.float32) for each in (inputs, truths))
        data = Data(inputs=Matrix.of(inputs), truths=Matrix.of(truths))
        start = time.perf_counter(), time.process_time()
        self.cost = self.library.train_network(self.network, data) * len(inputs)
        return time.perf_counter() - start[0], time.process_time() - start[1]

    def loss(self):
        """Of the whole of the last pass."""
        return self.cost

    def save(self, path):
        self.library.save_weights(self.network, os.fsencode(path))


def serve(method, *arguments):
    global loaded
    loaded = loaded or Loaded()
    return getattr(loaded, method)(*arguments)


loaded = None


class Darknet(ProcessPoolExecutor):
    """Calls the methods of Loaded, by name."""

    def __init__(self):
        super().__init__(1, multiprocessing.get_context("spawn"))

    def call(self, method, *arguments):
        return self.submit(serve, method, *arguments).result()
